"""Tell audio that lies beyond a model's training clips. results/unlike_audio.csv has the rates.

Predictions rise with the distance from those clips, so out there they measure only strangeness.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memorability.models.layer_kernels import Block, distinctiveness, split_blocks

_FOLDS = 10


@dataclass(frozen=True)
class Surroundings:
    """The training clips in one table's first blocks, whose columns `spans` gives."""

    table: str
    training: NDArray
    spans: NDArray
    limit: float = np.inf

    @classmethod
    def of(
        cls, table: str, training: NDArray, spans: NDArray, groups: NDArray | None = None
    ) -> "Surroundings":
        """The limit is Tukey's fence for the clips' own distances, which odd clips cannot stretch.

        Each is measured as new audio is: neither it nor its group sets the scale or is a neighbour.
        """
        training = training[:, : spans[-1, 1]]
        codes = np.arange(len(training)) if groups is None else np.unique_inverse(groups)[1]
        tests = [codes % _FOLDS == fold for fold in np.unique(codes % _FOLDS)]
        own = [cls(table, training[~test], spans).distances(training[test]) for test in tests]
        low, high = np.quantile(np.concatenate(own), [0.25, 0.75]).tolist()
        return cls(table, training, spans, high + 1.5 * (high - low))

    @cached_property
    def _blocks(self) -> list[Block]:
        return [Block(part) for part in split_blocks(self.training, self.spans)]

    def distances(self, rows: NDArray) -> NDArray:
        """Each row's distinctiveness, as the mean over the blocks."""
        pairs = zip(self._blocks, split_blocks(rows, self.spans), strict=True)
        return np.mean([distinctiveness(one.squared_distances(x)) for one, x in pairs], axis=0)

    def excludes(self, rows: NDArray) -> bool:
        """Whether a clip with these rows lies beyond the training clips."""
        return bool(self.distances(rows).mean() > self.limit)
