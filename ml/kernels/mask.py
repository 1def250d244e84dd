"""Computes an object's mask from the prototypes and its coefficients."""

from array import array

import micropython
from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from micropython import ptr8, ptr32, uint

    from ml.kernels.layout import TensorLayout

_KERNEL_CHANNELS = const(32)
_WEIGHT_SUM = const(1 << 21)  # Of the weights' magnitudes. Times 255, it fits an int.


def compute_mask(
    layout: "TensorLayout",
    tensor: "Any",
    width: int,
    coefficients: "Any",
    columns: range,
    rows: range,
) -> "Any":
    """Return 255 in each cell where the coefficients times the prototypes sum to more than 0.

    The prototypes have `width` columns. They stay raw: their scale cannot change a sign, and their
    zero point adds the same offset to every sum.
    """
    channel_count, zero_point = layout.channel_count, layout.zero_point
    first_cell = rows[0] * width + columns[0]
    mask = np.zeros((len(rows), len(columns)), dtype=np.uint8)
    if layout.dtype == "b" and layout.channels_last and channel_count == _KERNEL_CHANNELS:
        values = coefficients.tolist()
        total = sum(map(abs, values))
        if 0 < total < 1e30:
            gain = _WEIGHT_SUM / total
            weights = array("i", [round(value * gain) for value in values])
            offset = (zero_point + 128) * sum(weights)
            _fill_int8_mask(
                tensor, weights, first_cell, width, len(columns), len(rows), offset, mask
            )
        return mask
    if layout.channels_last:
        cells = tensor.reshape((-1, channel_count))
    else:
        cells = tensor.reshape((channel_count, -1)).T
    limit = zero_point * np.sum(coefficients) + 0.01 if zero_point else 0.0
    for row in range(len(rows)):
        start = first_cell + row * width
        mask[row] = (np.dot(cells[start : start + len(columns)], coefficients) > limit) * 255
    return mask


# fmt: off
@micropython.viper
def _fill_int8_mask(p: ptr8, w: ptr32, first_cell: int, width: int, column_count: int,
                    row_count: int, offset: int, mask: ptr8) -> object:
    """For 32 int8 channels, channels last, at a third of the cost of ulab's `dot`.

    `p` arrives as the tensor, and moves from cell to cell. Loads are unsigned, so XOR with 128
    gives the value plus 128. The shift extends the sign of the difference over the byte.
    """
    tensor = uint(p)
    for index in range(column_count * row_count):
        cell = first_cell + index + index // column_count * (width - column_count)
        p = ptr8(tensor + cell * _KERNEL_CHANNELS)
        mask[index] = 255 & ((offset - (
            (p[0] ^ 128) * w[0] + (p[1] ^ 128) * w[1] + (p[2] ^ 128) * w[2]
            + (p[3] ^ 128) * w[3] + (p[4] ^ 128) * w[4] + (p[5] ^ 128) * w[5]
            + (p[6] ^ 128) * w[6] + (p[7] ^ 128) * w[7] + (p[8] ^ 128) * w[8]
            + (p[9] ^ 128) * w[9] + (p[10] ^ 128) * w[10] + (p[11] ^ 128) * w[11]
            + (p[12] ^ 128) * w[12] + (p[13] ^ 128) * w[13] + (p[14] ^ 128) * w[14]
            + (p[15] ^ 128) * w[15] + (p[16] ^ 128) * w[16] + (p[17] ^ 128) * w[17]
            + (p[18] ^ 128) * w[18] + (p[19] ^ 128) * w[19] + (p[20] ^ 128) * w[20]
            + (p[21] ^ 128) * w[21] + (p[22] ^ 128) * w[22] + (p[23] ^ 128) * w[23]
            + (p[24] ^ 128) * w[24] + (p[25] ^ 128) * w[25] + (p[26] ^ 128) * w[26]
            + (p[27] ^ 128) * w[27] + (p[28] ^ 128) * w[28] + (p[29] ^ 128) * w[29]
            + (p[30] ^ 128) * w[30] + (p[31] ^ 128) * w[31]
        )) >> 31)
    return None
# fmt: on
