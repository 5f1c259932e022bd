"""Time stretching and pitch shifting with Rubber Band, in process or through its program."""

from typing import Literal

import numpy as np

from memorability.audio.format import Audio

Engine = Literal["pedalboard", "pyrubberband"]


def stretch(samples: Audio, length: int, *, rate: int, engine: Engine = "pedalboard") -> Audio:
    """Bring mono audio to exactly `length` samples, with its pitch kept."""
    # Resamplers round the length; a millisecond is no reason to run a phase vocoder.
    if abs(len(samples) - length) > rate // 1000:
        samples = _run(samples, rate, engine, speed=len(samples) / length, semitones=0)
    return _fit(samples, length)


def shift(samples: Audio, semitones: int, *, rate: int, engine: Engine = "pedalboard") -> Audio:
    """Transpose mono audio, with its length and RMS level kept."""
    if semitones == 0:
        return samples
    shifted = _fit(_run(samples, rate, engine, speed=1, semitones=semitones), len(samples))
    # Rubber Band loses a few dB, which would mark the shifted copies in every level feature.
    return shifted * np.float32(samples.std(dtype=np.float64) / shifted.std(dtype=np.float64))


def _run(samples: Audio, rate: int, engine: Engine, *, speed: float, semitones: int) -> Audio:
    if engine == "pedalboard":
        import pedalboard

        return pedalboard.time_stretch(
            samples[None], rate, speed, semitones, high_quality=False, preserve_formants=False
        )[0]

    import pyrubberband

    # The program works on 16-bit files, so leave it room below full scale.
    scale = 4 * float(np.abs(samples).max())
    if semitones:
        result = pyrubberband.pitch_shift(samples / scale, rate, semitones)
    else:
        result = pyrubberband.time_stretch(samples / scale, rate, speed)
    return (result * scale).astype(np.float32)


def _fit(samples: Audio, length: int) -> Audio:
    return np.pad(samples[:length], (0, max(0, length - len(samples))))
