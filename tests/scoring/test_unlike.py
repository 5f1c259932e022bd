"""The limit for audio beyond the training clips, on simulated features."""

import numpy as np
import pytest

from memorability.scoring.model import Surroundings

WIDTH = 200
SPANS = np.array([[0, WIDTH // 2], [WIDTH // 2, WIDTH]])


def excerpts(rng, songs, each):
    """Songs differ in a few directions, and their excerpts hardly at all."""
    directions = np.random.default_rng(0).normal(size=(20, WIDTH))
    centres = np.repeat(rng.normal(size=(songs, 20)) @ directions, each, axis=0)
    return centres + rng.normal(size=centres.shape), np.repeat(np.arange(songs), each)


@pytest.mark.parametrize(("songs", "each"), [(16, 1), (200, 1), (20, 12)])
def test_new_clips_of_the_same_kind_are_seldom_marked_and_others_are(songs, each):
    rng, marked = np.random.default_rng(1), []
    for _ in range(20):
        x, groups = excerpts(rng, songs, each)
        around, new = Surroundings.of("table", x, SPANS, groups), excerpts(rng, 50, 1)[0]
        marked.append([np.mean(around.distances(one) > around.limit) for one in (new, 3 * new)])
    alike, unlike = np.mean(marked, axis=0)
    assert alike < 0.08 and unlike > 0.95


def test_a_few_odd_training_clips_do_not_stretch_the_limit():
    rng = np.random.default_rng(1)
    x, _ = excerpts(rng, 200, 1)
    x[:6] *= 4
    around = Surroundings.of("table", x, SPANS)
    assert np.mean(around.distances(3 * excerpts(rng, 50, 1)[0]) > around.limit) > 0.95
