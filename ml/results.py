"""Functions that identify the structure of a post-processor's result."""

from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeGuard

    from ml.typedefs import Detection, Result

    AnyResult = Result | Sequence[Detection]

# The kinds of extra. An extra is the optional third item of a detection.
MASK = "mask"
CORNERS = "corners"
KEYPOINTS = "keypoints"


def is_single_class(result: object) -> "TypeGuard[list[Detection]]":
    """Return whether `result` is a flat list of detections, instead of one list per class.

    The firmware's BlazeFace, BlazePalm, FaceLandmarks and MoveNet return a flat list. The list
    from `best_first` is flat too, but is not accepted: its third items are class ids.
    """
    first = result[0] if isinstance(result, list) and result else None
    if not (isinstance(first, tuple) and len(first) > 1 and isinstance(first[1], float)):
        return False
    return len(first) == 2 or not isinstance(first[2], int)


def get_extra_kind(extra: object) -> str:
    """Return `MASK` for a uint8 array, `CORNERS` for any other (4, 2) array, else `KEYPOINTS`.

    Four keypoints without confidences have the same shape as corners, and give `CORNERS`.
    """
    if getattr(extra, "dtype", None) == np.uint8:
        return MASK
    return CORNERS if getattr(extra, "shape", None) == (4, 2) else KEYPOINTS
