"""The three augmentations that the paper gives its transformer's training audio."""

import numpy as np
import pedalboard
from numpy.typing import NDArray
from scipy import signal

PROBABILITY = 0.4
WIDEST_MASK = 48


def band_stop_and_reverb(
    samples: NDArray[np.float32], rng: np.random.Generator, *, rate: int
) -> NDArray[np.float32]:
    """Each of the two with probability 0.4. The paper gives no ranges, so these are ours."""
    if rng.random() < PROBABILITY:
        centre = np.exp(rng.uniform(np.log(200), np.log(4000)))
        half_width = 2 ** rng.uniform(0.25, 0.75)
        edges = [centre / half_width, centre * half_width]
        sections = signal.butter(2, edges, "bandstop", fs=rate, output="sos")
        samples = signal.sosfilt(sections, samples).astype(np.float32)
    if rng.random() < PROBABILITY:
        # Freeverb doubles its dry level, so 0.5 passes the direct sound as it is.
        reverb = pedalboard.Reverb(
            room_size=rng.uniform(0.1, 0.9),
            damping=rng.uniform(0.2, 0.8),
            wet_level=rng.uniform(0.1, 0.4),
            dry_level=0.5,
        )
        samples = reverb(samples, rate)
    return samples


def mask_frequencies(bank: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    """Zero one run of up to 48 bins of a (frames, bins) filterbank."""
    width = rng.integers(WIDEST_MASK + 1)
    start = rng.integers(bank.shape[1] - width + 1)
    masked = bank.copy()
    masked[:, start : start + width] = 0
    return masked
