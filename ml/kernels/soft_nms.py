"""Gaussian Soft-NMS (Bodla et al., 2017): the score decay that the NMS kernel calls."""

import math

import micropython
from micropython import const

from ml.kernels import overlap_limit

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.kernels.candidates import Candidates


def compute_iou_cutoff(min_score: float, sigma: float) -> float:
    """Return the IoU above which even a score of 1 decays to less than `min_score`."""
    if min_score <= 0:
        return 1
    return min(math.sqrt(-sigma * math.log(min(min_score, 1))), 1)


class ScoreDecay:
    """Lowers `candidates.scores` during one call of the NMS kernel."""

    def __init__(self, candidates: "Candidates", min_score: float, sigma: float) -> None:
        self._scores, self._batcher = candidates.scores, candidates.batcher
        self._min_score, self._rate = min_score, -1 / sigma
        self._remaining_count = overlap_limit.MAX_OVERLAP_COUNT

    @micropython.native
    def lower_score(self, index: int, intersection: int, union: int) -> bool:
        """Multiply a score by exp(-IoU**2 / sigma). Returns whether it stays in this batch."""
        self._remaining_count = remaining_count = self._remaining_count - 1
        if remaining_count < 0:
            raise overlap_limit.create_error()
        scores, iou = self._scores, intersection / union
        scores[index] *= math.exp(iou * iou * self._rate)
        if scores[index] < self._min_score:
            return False
        return not (self._batcher and self._batcher.defer(index))
