"""`utils.threshold` for any array or view.

Viper can address only contiguous memory. So ulab compares the scores into a contiguous mask, and
the scan kernel lists the mask's hits.
"""

import math

import micropython
from micropython import const
from ulab import numpy as np

from ml.kernels.threshold import find_nonzero

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

_MAX_SCORE_COUNT = const(65535)  # Indices are uint16.
_MIN_SCAN_SIZE = const(512)  # Below this, `np.nonzero` costs less than setting up the kernel.


@micropython.native
def find_passing(scores: "Any", threshold: float, scale: float, max_axis: "int | None") -> "Any":
    """Return the indices of the scores that pass, after reducing `max_axis` if it is not None."""
    if max_axis is not None:
        scores = _reduce_to_best(scores, scale, max_axis)
    size = scores.size
    if size > _MAX_SCORE_COUNT:
        raise ValueError(f"scores must have at most {_MAX_SCORE_COUNT} items, got {size}")
    threshold += 0.0  # ulab gives a large int too narrow a dtype.
    if scale < 0:
        mask = scores < threshold
    elif scores.dtype != np.int16:
        mask = scores > threshold
    elif -32768 <= threshold < 32767:  # ulab's `int16 > float` reads the array as unsigned.
        mask = scores > math.floor(threshold)
    else:
        mask = scores < (1e6 if threshold < 0 else -1e6)
    if size < _MIN_SCAN_SIZE or size != len(mask):
        return np.nonzero(mask)[0]
    indices = np.empty(size, dtype=np.uint16)
    return indices[: find_nonzero(mask, indices)]


@micropython.native
def _reduce_to_best(scores: "Any", scale: float, axis: int) -> "Any":
    """Return the best score along `axis`, ignoring NaN."""
    shape = scores.shape
    if len(shape) == 1:
        return scores
    if not scores.size:
        return np.zeros(0)
    if len(shape) > 2 or shape[0] > _MAX_SCORE_COUNT or shape[1] > _MAX_SCORE_COUNT:
        raise ValueError(f"scores must be 2-D and at most {_MAX_SCORE_COUNT} a side, got {shape}")
    if shape[axis & 1] == 1:
        return scores[:, 0] if axis & 1 else scores[0]
    best = np.max(scores, axis=axis) if scale >= 0 else np.min(scores, axis=axis)
    if best.itemsize > 2 and (total := np.sum(best)) != total:  # A leading NaN hides its row.
        if scale >= 0:
            return np.max(np.maximum(scores, -math.inf), axis=axis)
        return np.min(np.minimum(scores, math.inf), axis=axis)
    return best
