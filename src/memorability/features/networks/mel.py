"""The mel spectrograms that networks take, equal to librosa's, which is slow to import."""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor

RATE = 16_000


def mel_power(audio: Tensor, *, bands: int, fft_size: int, hop: int, padding: str) -> Tensor:
    """(rows, samples) at 16 kHz to (rows, bands, frames)."""
    window = torch.hann_window(fft_size, device=audio.device)
    spectrum = torch.stft(
        audio, fft_size, hop, window=window, pad_mode=padding, return_complex=True
    )
    return _filters(bands, fft_size).to(audio.device) @ spectrum.abs().square()


@cache
def _filters(bands: int, fft_size: int) -> Tensor:
    """Slaney's filters: triangles of equal area, spaced linearly to 1 kHz and then by ratio."""
    step = math.log(6.4) / 27
    mels = np.linspace(0, 15 + math.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(fft_size, 1 / RATE)
    triangles = [
        np.interp(hertz, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0])
        for band in range(bands)
    ]
    return torch.tensor(np.stack(triangles), dtype=torch.float32)
