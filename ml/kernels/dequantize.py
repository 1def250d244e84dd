"""Dequantizes the candidates' boxes, and no others, into the fixed point that NMS uses."""

import math
from array import array

import micropython
from micropython import const

from ml.kernels import INTEGER_RANGES, compute_gain

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from micropython import ptr8, ptr16, ptr32, uint

    from ml.kernels.candidates import Candidates
    from ml.kernels.layout import TensorLayout

_MAX_COORDINATE = const((1 << 26) - 1)

# The parameters of `_read_boxes`.
_FIRST_ANCHOR = const(0)
_ANCHOR_COUNT = const(1)
_OFFSET = const(2)
_ANCHOR_STRIDE = const(3)
_CHANNEL_STRIDE = const(4)
_IS_CENTRE_AND_SIZE = const(5)
_MAX_EXPONENT = const(6)  # That of the largest float that fits, or 0 for an integer tensor.
_IS_16_BIT = const(7)
_SIGN_BIT = const(8)
_ZERO = const(9)  # The zero point plus the sign bit.
_MAX_STEPS = const(10)  # Values further from the zero point saturate.
_GAIN = const(11)
_GAIN_SHIFT = const(12)


class BoxReader:
    """The four box channels of a tensor, for `dequantize(..., where=)`.

    The model's input is `width` x `height` in the channels' real unit. By default one raw step
    becomes a power of two, so that quantized boxes have an exact IoU; `gain` overrides that. Centre
    and size are converted to corners, and other values are left as they are.
    """

    def __init__(
        self,
        layout: "TensorLayout",
        width: float,
        height: float,
        is_centre_and_size: bool = True,
        gain: float = 0,
    ) -> None:
        self.layout, self.index = layout, layout.index
        width, height = width / layout.scale, height / layout.scale
        gain = gain or compute_gain(width, height)
        self.extent = width * gain, height * gain
        parameters = [
            layout.first_anchor, layout.anchor_count, layout.offset, layout.anchor_stride,
            layout.channel_stride, int(is_centre_and_size),
        ]  # fmt: skip
        if layout.dtype == "f":
            # The exponent has a bias of 127; the mantissa gets 25 fraction bits.
            parameters.append(127 + 25 + 1 - math.frexp(gain)[1])
        else:
            minimum, maximum = INTEGER_RANGES[layout.dtype]
            max_steps, shift = min(int(_MAX_COORDINATE / gain) or 1, 65535), 0
            while gain % 1 and gain < 8192 and shift < 31:  # Times 16 bits, it must fit an int.
                gain, shift = 2 * gain, shift + 1
            parameters += (
                0, maximum >> 8, -minimum, layout.zero_point - minimum, max_steps,
                min(round(gain), _MAX_COORDINATE), shift,
            )  # fmt: skip
        self._parameters = array("i", parameters)

    def read_boxes(self, tensor: "Any", candidates: "Candidates") -> None:
        """Write the boxes of those candidates whose anchors are in this tensor.

        Values saturate at four times the input's size. A box that is not finite becomes empty.
        The caller must have validated `tensor`.
        """
        candidates.extent = self.extent
        _read_boxes(candidates.boxes, self._parameters, tensor, candidates)


@micropython.viper
def _read_boxes(box: ptr32, parameters: ptr32, words: ptr32, candidates: object) -> object:
    if TYPE_CHECKING:
        assert isinstance(candidates, Candidates)
    boxes, anchors = uint(box), ptr16(candidates.anchors)
    values_u16, values_u8 = ptr16(words), ptr8(words)
    first, index = int(candidates.first), int(candidates.count)
    while index - first:
        index -= 1
        anchor = anchors[index] - parameters[_FIRST_ANCHOR]
        if not (anchor - parameters[_ANCHOR_COUNT] & (anchor ^ -1)) >> 31:  # In another tensor.
            continue
        box = ptr32(boxes + (index << 4))
        position = anchor * parameters[_ANCHOR_STRIDE] + parameters[_OFFSET]
        side = -4  # Counting up to 0 needs no comparison.
        while side and not parameters[_MAX_EXPONENT]:
            value = values_u16[position] if parameters[_IS_16_BIT] else values_u8[position]
            value = (value ^ parameters[_SIGN_BIT]) - parameters[_ZERO]  # Loads are unsigned.
            if (parameters[_MAX_STEPS] - value | parameters[_MAX_STEPS] + value) >> 31:
                value = parameters[_MAX_STEPS] * (value >> 31 | 1)
            box[side & 3] = (value * parameters[_GAIN]) >> parameters[_GAIN_SHIFT]
            position += parameters[_CHANNEL_STRIDE]
            side += 1
        while side:  # A float is its mantissa, shifted by its exponent.
            bits = words[position]
            shift = parameters[_MAX_EXPONENT] - (bits >> 23)
            if not shift >> 5:
                box[side & 3] = ((bits & 0x7FFFFF | 0x800000) << 2) >> shift
            elif (bits >> 23) + 1 & 255:  # Negative, too small or too large.
                shift = parameters[_MAX_EXPONENT] - ((bits >> 23) & 255)
                value = (shift >> 31) & _MAX_COORDINATE
                if not shift >> 5:
                    value = ((bits & 0x7FFFFF | 0x800000) << 2) >> shift
                box[side & 3] = value * (bits >> 31 | 1)
            else:  # Infinity or NaN.
                box[0] = box[1] = box[2] = box[3] = -_MAX_COORDINATE
                break
            position += parameters[_CHANNEL_STRIDE]
            side += 1
        if parameters[_IS_CENTRE_AND_SIZE]:
            box[0] = box[0] - (box[2] >> 1)
            box[1] = box[1] - (box[3] >> 1)
            box[2] = box[2] + box[0]
            box[3] = box[3] + box[1]
    return None
