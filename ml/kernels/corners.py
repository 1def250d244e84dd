"""`CornerReader`: dequantizes boxes that a network gives as two corners."""

import micropython
from micropython import const

from ml.kernels.dequantize import BoxReader

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from micropython import ptr32

    from ml.kernels.candidates import Candidates
    from ml.kernels.layout import TensorLayout

_MAX_SIZE = const((1 << 26) - 1)
_MIN_COORDINATE = const(-3 << 23)  # This centres a range of `_MAX_SIZE` on the input.


class CornerReader(BoxReader):
    """Clamps the corners, so that no box is larger than NMS allows."""

    def __init__(self, layout: "TensorLayout", width: float, height: float) -> None:
        super().__init__(layout, width, height, False)

    def read_boxes(self, tensor: "Any", candidates: "Candidates") -> None:
        super().read_boxes(tensor, candidates)
        _clamp(candidates.boxes, 4 * candidates.count, 4 * candidates.first)


@micropython.viper
def _clamp(coordinates: ptr32, end: int, start: int) -> object:
    for index in range(start, end):
        value = coordinates[index] - _MIN_COORDINATE
        if value >> 26:
            coordinates[index] = _MIN_COORDINATE + (_MAX_SIZE if value > 0 else 0)
    return None
