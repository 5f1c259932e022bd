"""The type of audio in memory: float32, with time on the last axis."""

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]
