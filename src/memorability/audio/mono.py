"""Mix channels to one, so that the same music gives the same samples in any layout."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import av
import numpy as np

from memorability.audio.format import Audio

# ITU-R BS.775's downmix. It drops the bass channel, which here counts only if it sounds alone.
_WEIGHTS = {"FC": 2**0.5, "LFE": 1e-4} | dict.fromkeys(["BL", "BR", "SL", "SR"], 0.5**0.5)
_WEIGHTS |= {f"AMBI{number}": 1e-9 for number in range(1, 64)}
_SILENT_POWER = 1e-6
_INVERTED_CORRELATION = -0.1
# The end of the subformat by which a WAV file says that it is ambisonic.
_B_FORMAT = bytes.fromhex("2107d3118644c8c1ca000000")
_say_once = cache(logging.getLogger(__name__).warning)


def channel_names(path: Path, layout: av.AudioLayout) -> list[str]:
    """In ambisonics the first channel is the mono mix, and the others only give directions."""
    names = [channel.name for channel in layout.channels]
    with path.open("rb") as file:
        if _B_FORMAT in file.read(4096):
            return [f"AMBI{number}" for number in range(len(names))]
    if len(names) in (4, 9, 16) and "AMBI0" not in names:
        _say_once(
            f"{path}: its {len(names)} channels are mixed as loudspeakers. If they are ambisonic, "
            "save the first channel alone"
        )
    return names


class Mixer:
    """A weighted mean that leaves out silent channels and turns inverted ones back.

    Both are judged on all the audio so far, so the mix settles after the first block with sound.
    """

    def __init__(self, channels: Sequence[str]) -> None:
        self._weights = np.array([_WEIGHTS.get(name, 1.0) for name in channels])
        self._scatter = np.zeros((len(channels), len(channels)))

    def mix(self, block: Audio) -> Audio:
        """`block` has a row for each channel."""
        if len(block) == 1:
            return block[0]
        centred = block - block.mean(axis=1, keepdims=True)
        self._scatter += centred @ centred.T
        power = self._scatter.diagonal()
        weights = self._weights * (power >= _SILENT_POWER * power.max())
        lead = (weights * power).argmax()
        inverted = self._scatter[lead] < _INVERTED_CORRELATION * np.sqrt(power * power[lead])
        # The first channel keeps its sign, whichever of two alike channels leads just now.
        signs = np.where(inverted == inverted[weights.nonzero()[0][0]], 1, -1)
        return (signs * weights / weights.sum()).astype(np.float32) @ block
