"""Maps keypoints from the model's input to the image."""

from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


def map_keypoints(keypoints: "Any", width: float, height: float, roi: "Sequence[float]") -> "Any":
    """Map columns 0 and 1 of a float array in place, from a `width` x `height` input onto `roi`."""
    x, y, w, h = roi
    other_count = keypoints.shape[1] - 2
    keypoints *= np.array((w / width, h / height) + (1,) * other_count)
    if x or y:
        keypoints += np.array((x, y) + (0,) * other_count)
    return keypoints
