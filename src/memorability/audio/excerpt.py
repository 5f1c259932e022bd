"""Which part of a file becomes a clip."""

from pathlib import Path

import numpy as np

from memorability.audio import clip
from memorability.audio.decode import decode
from memorability.audio.format import LONGEST_S, RATE, Audio, Fit

INTRO_S = 90


def read_excerpt(
    source: Path,
    start_s: float | None,
    end_s: float | None,
    *,
    rate: int = RATE,
    fit: Fit = "stretch",
) -> tuple[Audio, tuple[float, float] | None]:
    """The audio to prepare, and its times unless it is the whole file.

    With no times given, a file with a short sound is taken whole and a long one gets a proposal.
    """
    audio = decode(source, rate=rate, until_s=end_s or INTRO_S)
    longest = round(LONGEST_S * rate)
    if start_s is not None and end_s is not None:
        times = start_s, end_s
    elif len(audio) <= longest or clip.is_silent(audio):
        return audio[:longest], None
    elif np.ptp(clip.kept_span(audio, fit, rate=rate)) <= longest:
        return audio, None
    else:
        from memorability.audio.propose import propose

        times = propose(audio, rate=rate)
    return clip.cut(audio, *times, name=str(source), rate=rate), times
