"""What a clip is."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

# In memory, with time on the last axis.
Audio = NDArray[np.float32]

# The rate of the paper's features. An encoder with a higher one hears a clip's `Origin`.
RATE = 22_050
CLIP_SECONDS = 5
LEVEL_DBFS = -20
# The lengths that may become a clip. The study's excerpts ran from 3.8 to 10.2 s.
SHORTEST_S = 0.5
SHORTEST_STRETCHED_S = 1.0
LONGEST_S = 12.0

# How an excerpt comes to a clip's length: as in the study, as suits a model, or not at all.
Fit = Literal["stretch", "natural", "none"]


class Origin(NamedTuple):
    """How a clip was made from a file, so that it can be made again at a higher rate."""

    file: Path
    start_s: float = 0
    end_s: float | None = None
    fit: Fit = "none"
    engine: Literal["pedalboard", "pyrubberband"] = "pedalboard"
