"""Time all labels on one shared kernel against a plain loop of scikit-learn's SVC.

The data are generated, at the size of Pachet and Roy's: 32,978 titles, 632 labels, 98 features.
Both sides standardise, train on the same balanced subsets of one half and predict the other half.
Both get one core, so the gain is the method's. The loop is timed on a sample of the labels, spread
evenly over their sizes, and scaled up.
"""

import argparse
import os
import resource
import sys
import time
from unittest.mock import patch

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from memorability.hits.classifiers import Svms, balanced
from memorability.hits.groups import balanced_halves
from memorability.hits.scores import min_f

TITLES, LABELS, FEATURES, SAMPLE = 32_978, 632, 98, 12
AGREEMENT = 0.01
MEMORY_LIMIT_GB = 8


def generate(titles: int, labels: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Correlated features, and labels from noise to clear signal, true of 0.2% to 50% of titles."""
    causes = rng.normal(size=(titles, 20))
    features = causes @ rng.normal(size=(20, FEATURES)) + 2 * rng.normal(size=(titles, FEATURES))
    signal = causes @ rng.normal(size=(20, labels)) / np.sqrt(20) * rng.uniform(0, 2, labels)
    leaning = signal + rng.normal(size=(titles, labels))
    rates = np.geomspace(max(0.002, 40 / titles), 0.5, labels)
    cuts = [np.quantile(column, 1 - rate) for column, rate in zip(leaning.T, rates, strict=True)]
    return features, leaning > cuts


def shared_kernel(signs: np.ndarray, known: np.ndarray, new: np.ndarray) -> np.ndarray:
    return Svms(known, signs).decide(new)


def plain_loop(signs: np.ndarray, known: np.ndarray, new: np.ndarray) -> np.ndarray:
    scaler = StandardScaler().fit(known)
    known, new = scaler.transform(known), scaler.transform(new)
    return np.column_stack(
        [
            SVC(gamma=1 / FEATURES).fit(known[own != 0], own[own != 0] > 0).predict(new)
            for own in signs.T
        ]
    )


def timed(work, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    return result, np.array([time.perf_counter() - wall, time.process_time() - cpu])


def measure(titles: int = TITLES, labels: int = LABELS) -> tuple[float, float]:
    """Seconds for all labels: the plain loop's, then ours."""
    rng = np.random.default_rng(0)
    features, truth = generate(titles, labels, rng)
    artists = np.arange(titles)
    train = balanced_halves(truth, artists, rng)
    signs = balanced(truth[train], rng)
    halves = features[train], features[~train]
    # Labels are in order of size, so these are the middles of equal strata.
    sample = ((np.arange(SAMPLE) + 0.5) * labels / SAMPLE).astype(int).tolist()

    with threadpool_limits(1), patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1"):
        decisions, ours = timed(shared_kernel, signs, *halves)
        said, sampled = timed(plain_loop, signs[:, sample], *halves)
    plain = sampled * labels / SAMPLE

    tested = truth[~train][:, sample]
    gap = np.abs(min_f(tested, said) - min_f(tested, decisions[:, sample] > 0)).max()
    unit = 1 if sys.platform == "darwin" else 1024
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    print(f"{titles:,} titles, {labels} labels, {FEATURES} features; one core each")
    print(f"plain loop: {plain[0]:.0f} s ({plain[1]:.0f} s of CPU), from {SAMPLE} labels")
    print(f"shared kernel: {ours[0]:.0f} s ({ours[1]:.0f} s of CPU), all labels")
    print(f"speed-up: {plain[0] / ours[0]:.1f}x ({plain[1] / ours[1]:.1f}x by CPU time)")
    print(f"largest difference in min-F: {gap:.5f}; peak memory: {peak_gb:.1f} GB")
    print(f"load average: {os.getloadavg()[0]:.1f}")
    if gap > AGREEMENT or peak_gb > MEMORY_LIMIT_GB:
        raise AssertionError(f"min-F must agree to {AGREEMENT}, in under {MEMORY_LIMIT_GB} GB")
    return float(plain[0]), float(ours[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--titles", type=int, default=TITLES)
    parser.add_argument("--labels", type=int, default=LABELS)
    measure(**vars(parser.parse_args()))
