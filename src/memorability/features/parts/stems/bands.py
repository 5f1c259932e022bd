"""A stand-in for Spleeter: a harmonic-percussive split (Fitzgerald, 2010), then frequency bands.

"Drums" is the percussive part. Of the harmonic part, "bass" lies below 250 Hz, "vocals" from there
to 2 kHz, where a melody's fundamentals are, and "other" above. These are not the instruments.
"""

from collections.abc import Callable

import numpy as np
import scipy.fft

from memorability.audio.format import RATE, Audio
from memorability.audio.median import sustained_and_broadband
from memorability.features.extraction.spectral import FFT_SIZE, HOP
from memorability.jit import librosa
from memorability.study.params.features import HandcraftedOptions

KERNEL = 31
BASS_TOP_HZ, VOCALS_TOP_HZ = 250, 2000


def load(options: HandcraftedOptions) -> Callable[[Audio], Audio]:
    return separate


def separate(samples: Audio) -> Audio:
    """(samples,) to (4, samples): vocals, bass, drums, other. The four add up to the mix."""
    spectrum = librosa.stft(samples, n_fft=FFT_SIZE, hop_length=HOP)
    sustained, broadband = sustained_and_broadband(np.abs(spectrum), KERNEL)
    harmonic = spectrum * librosa.util.softmask(sustained, broadband, power=2, split_zeros=True)
    hertz = scipy.fft.rfftfreq(FFT_SIZE, 1 / RATE)[:, None]
    bands = [
        (hertz >= BASS_TOP_HZ) & (hertz < VOCALS_TOP_HZ),
        hertz < BASS_TOP_HZ,
        hertz >= VOCALS_TOP_HZ,
    ]
    vocals, bass, other = (
        librosa.istft(harmonic * band, hop_length=HOP, length=len(samples)) for band in bands
    )
    return np.stack([vocals, bass, samples - vocals - bass - other, other])
