"""`StrideReader`: the boxes of one stride of a raw head, from distances to the cell centre."""

import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from micropython import ptr16, ptr32, uint

    from ml.kernels.candidates import Candidates

_MAX_DISTANCE = const(3 << 23)  # A box then stays within the 2**26 that NMS allows.


class StrideReader:
    """For `dequantize(..., where=)`. `distance_reader` writes the four distances of a box.

    The grid has `column_count` cells across, each `stride` pixels or `cell_size` in fixed point.
    """

    def __init__(
        self,
        distance_reader: "Any",
        stride: int,
        column_count: int,
        cell_size: int,
        extent: "tuple[float, float]",
    ) -> None:
        self._distance_reader, self.layout = distance_reader, distance_reader.layout
        self.index, self.stride, self.column_count = self.layout.index, stride, column_count
        self.cell_size, self.extent = cell_size, extent

    def read_boxes(self, tensor: "Any", candidates: "Candidates") -> None:
        """Write the boxes of those candidates whose anchors are in this stride."""
        first_anchor, anchors = self.layout.first_anchor, candidates.anchors
        end_anchor = first_anchor + self.layout.anchor_count
        # Candidates are in the order of their strides, so the first and the last bound the rest.
        if anchors[candidates.first] < end_anchor and anchors[candidates.count - 1] >= first_anchor:
            self.layout.validate(tensor)
            self._distance_reader.read_boxes(tensor, candidates)
            _convert_to_corners(
                candidates.boxes, anchors, candidates, first_anchor, end_anchor, self.column_count,
                self.cell_size,
            )  # fmt: skip
            candidates.extent = self.extent


# fmt: off
@micropython.viper
def _convert_to_corners(box: ptr32, anchors: ptr16, candidates: object, first_anchor: int,
                        end_anchor: int, column_count: int, cell_size: int) -> object:
    if TYPE_CHECKING:
        assert isinstance(candidates, Candidates)
    boxes = uint(box)
    for index in range(int(candidates.first), int(candidates.count)):
        anchor = anchors[index]
        if anchor < first_anchor or anchor >= end_anchor:
            continue
        box = ptr32(boxes + (index << 4))
        for side in range(4):
            if box[side] > _MAX_DISTANCE:
                box[side] = _MAX_DISTANCE
        anchor -= first_anchor
        row = anchor // column_count
        x = (anchor - row * column_count) * cell_size + (cell_size >> 1)
        y = row * cell_size + (cell_size >> 1)
        box[0] = x - box[0]
        box[1] = y - box[1]
        box[2] = x + box[2]
        box[3] = y + box[3]
    return None
# fmt: on
