"""An encoder hears the band that the source has, in the excerpt that every extractor hears."""

import numpy as np
import pytest
import soundfile
from signals import tone

from memorability.audio import full_band
from memorability.features.extraction.cache import Sound, extracted
from memorability.study.manifest import Entry
from memorability.study.params.features import HearOptions
from memorability.study.prepare import ClipStore

# The share of power in each band of 1 kHz, up to 20 kHz.
BANDS = """
import torch, types

def load_model():
    return types.SimpleNamespace(sample_rate=48_000)

def get_scene_embeddings(audio, model):
    power = torch.fft.rfft(audio).abs().square()[:, :100_000].reshape(len(audio), 20, -1).sum(2)
    return power / power.sum(1, keepdim=True)
"""


@pytest.mark.parametrize(
    ("times", "whole", "low"),
    [((10, 15), False, [3]), ((10.5, 14.5), False, [3]), ((10, 25), True, [3, 4, 5])],
)
def test_a_tone_at_15_khz_is_heard(tmp_path, monkeypatch, times, whole, low):
    monkeypatch.setattr(full_band, "_STRETCH_S", 8)
    steps = np.concatenate([tone(500 + 1000 * n, 5, rate=48_000, peak=0.2) for n in range(1, 7)])
    source = tmp_path / "a.flac"
    soundfile.write(source, steps + tone(15_500, 30, rate=48_000, peak=0.2), 48_000)
    entry = Entry("a", "row 2", file=source, start_s=times[0], end_s=times[1])
    [prepared], _ = ClipStore(tmp_path / "clips", whole=whole).prepare_all([entry])
    (tmp_path / "bands.py").write_text(BANDS)
    options = HearOptions(module=str(tmp_path / "bands.py"))
    rows = extracted(options, tmp_path / "rows", tracks="stretch" if whole else None)
    table = rows.table([Sound("a", prepared.file, "content")])
    expected = np.zeros(20)
    expected[low], expected[15] = 0.5 / len(low), 0.5
    np.testing.assert_allclose(table.values[0], expected, atol=0.05)
    assert table.origin["rate"] == "48000"
