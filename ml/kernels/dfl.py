"""`DflReader`: decodes the box distances of YOLOv8 and YOLO11 from 8-bit logits.

Each of a box's four distances is a distribution over 16 bins (distribution focal loss, DFL). The
distance in cells is the mean bin of their softmax.
"""

import micropython
from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from micropython import ptr8, ptr16, ptr32, uint

    from ml.kernels.candidates import Candidates
    from ml.kernels.layout import TensorLayout

_BIN_COUNT = const(16)
_WEIGHT_ONE = const(16384.0)


class DflReader:
    """Reads a channels-last tensor of one stride, whose cells are `cell_size` in fixed point."""

    def __init__(self, layout: "TensorLayout", cell_size: int) -> None:
        self.layout, self.cell_size = layout, cell_size
        # A bin's weight in the softmax, from 255 raw steps below the highest bin up to that bin.
        weights = np.exp(np.arange(-255, 1) * layout.scale) * _WEIGHT_ONE
        self._weights = np.array(weights, dtype=np.uint16)

    def read_boxes(self, tensor: "Any", candidates: "Candidates") -> None:
        """Write the four distances of those candidates whose anchors are in this tensor."""
        layout = self.layout
        _read_distances(
            tensor, self._weights, candidates, layout.first_anchor, layout.anchor_count,
            self.cell_size, 128 if layout.dtype == "b" else 0,
        )  # fmt: skip


# fmt: off
@micropython.viper
def _read_distances(bins: ptr8, weights: ptr16, candidates: object, first_anchor: int,
                    anchor_count: int, cell_size: int, sign_bit: int) -> object:
    """`bins` arrives as the tensor. `weights` moves so that a side's highest bin has the weight 1.

    Flipping the sign bit makes int8 unsigned, as viper loads it. Summing the running total from the
    last bin down counts bin k's weight k times: the numerator of the mean, with no multiplication.
    """
    if TYPE_CHECKING:
        assert isinstance(candidates, Candidates)
    tensor, all_weights = uint(bins), uint(weights)
    distances, anchors = ptr32(candidates.boxes), ptr16(candidates.anchors)
    for index in range(int(candidates.first), int(candidates.count)):
        anchor = anchors[index] - first_anchor
        if anchor < 0 or anchor >= anchor_count:
            continue
        for side in range(4):
            bins = ptr8(tensor + ((anchor << 2) + side) * _BIN_COUNT)
            highest = 0
            position = _BIN_COUNT
            while position:
                position -= 1
                if (bins[position] ^ sign_bit) > highest:
                    highest = bins[position] ^ sign_bit
            weights = ptr16(all_weights + ((255 - highest) << 1))
            moment = (
                (total := weights[bins[15] ^ sign_bit])
                + (total := weights[bins[14] ^ sign_bit] + total)
                + (total := weights[bins[13] ^ sign_bit] + total)
                + (total := weights[bins[12] ^ sign_bit] + total)
                + (total := weights[bins[11] ^ sign_bit] + total)
                + (total := weights[bins[10] ^ sign_bit] + total)
                + (total := weights[bins[9] ^ sign_bit] + total)
                + (total := weights[bins[8] ^ sign_bit] + total)
                + (total := weights[bins[7] ^ sign_bit] + total)
                + (total := weights[bins[6] ^ sign_bit] + total)
                + (total := weights[bins[5] ^ sign_bit] + total)
                + (total := weights[bins[4] ^ sign_bit] + total)
                + (total := weights[bins[3] ^ sign_bit] + total)
                + (total := weights[bins[2] ^ sign_bit] + total)
                + (total := weights[bins[1] ^ sign_bit] + total)
            )
            mean = (moment << 10) // (weights[bins[0] ^ sign_bit] + total)
            distances[(index << 2) + side] = mean * (cell_size >> 10)
    return None
# fmt: on
