"""Finds the raw scores that are above a quantized threshold.

Nearly all scores lie close to one background value. A *window* is a range of 2**k raw values around
that value, none of them above the threshold. A 32-bit word holds up to four scores, and all of them
are in the window if `(word - low) & mask` is 0.

A prefilter tests a whole block of words at once, and lists the blocks that may hold a hit. Its
arguments are the tensor, `low`, `mask`, the first block's byte offset, the bytes from one block to
the next, that times the block count, and a uint16 buffer. It writes the block numbers there in
descending order, and returns their count. `scan_scores` then compares the scores of those blocks.

A float32 is compared as its *sort key*: its bit pattern, with all bits but the sign inverted if it
is negative. Sort keys have the order of the floats.
"""

import math
import struct
from array import array

import micropython
from micropython import const

from ml.kernels import INTEGER_RANGES, import_module

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from micropython import ptr8, ptr16, ptr32, uint

    from ml.kernels.candidates import Candidates
    from ml.kernels.layout import TensorLayout

_SHORT_BLOCK_WORDS = const(20)
_LONG_BLOCK_WORDS = const(64)
_MAX_BLOCK_COUNT = const(65535)  # Block numbers are uint16. Later blocks are not prefiltered.
_ONE_BITS = const(0x3F800000)  # The bit pattern of 1.0.
_MAX_SCORE_BITS = const(0x3FC00000)  # The bit pattern of 1.5.

# The parameters of `scan_scores`. Positions and lengths are in elements.
_START = const(0)
_END = const(1)
_BLOCK_LENGTH = const(2)
_BLOCK_STRIDE = const(3)
_LANE_SHIFT = const(4)  # A word holds 2**this elements.
_SIGN_MASK = const(5)  # A signed integer's sign bit; a float's other 31 bits.
_THRESHOLD = const(6)
_LOW = const(7)
_MASK = const(8)
_PREFILTERED_COUNT = const(9)
_WRITES_CANDIDATES = const(10)  # If 0, only indices are written, and the rest are not needed.
_OFFSET = const(11)
_ROW_LENGTH = const(12)
_CHANNELS_LAST = const(13)
_FIRST_ANCHOR = const(14)
_SLOT_MASK = const(15)
_CLASS_MASK = const(16)
_NEEDS_DECODING = const(17)
_CACHES_SCORES = const(18)


class ScoreScan:
    """A range of classes in a score tensor, for `threshold(..., where=)`.

    `slots` is a uint16 for each anchor, shared by a model's scans; it is needed only if an anchor
    can pass in several classes. `class_thresholds` has a real threshold for each class.
    """

    background = 0.0  # The real value of a typical element.
    decodes_floats = False  # Whether a float32 element must pass through `decode_score`.
    caches_scores = True  # Whether `decode_score` depends on the raw value alone.
    # The threshold that it is configured for, and the size, dtype and strides of a valid tensor.
    configuration: "tuple[Any, ...]" = (None,) * 4

    def __init__(
        self,
        layout: "TensorLayout",
        first_class: int,
        end_class: int,
        slots: "bytearray | None" = None,
        class_thresholds: "array[float] | None" = None,
    ) -> None:
        self.layout, self.index = layout, layout.index
        dtype, row_length = layout.dtype, layout.anchor_stride
        lane_shift = 0 if dtype == "f" else 1 if dtype in "hH" else 2
        start = layout.offset + first_class * layout.channel_stride
        length = end_class - first_class
        if layout.channels_last and length < row_length:  # Each row is a block.
            self._row_block: tuple[int, int] | None = length, row_length
            end = start + (layout.anchor_count - 1) * row_length + length
        else:  # `configure` chooses the blocks, which start on a word.
            self._row_block = None
            end = start + length * layout.anchor_count
            start &= -1 << lane_shift
        caches_scores = self.caches_scores and lane_shift == 2
        self.parameters = array("i", (
            start, end, 0, 0, lane_shift,
            -INTEGER_RANGES[dtype][0] if lane_shift else 0x7FFFFFFF, 0, 0, 0, 0, 1,
            layout.offset, row_length * layout.channel_stride, int(layout.channels_last),
            layout.first_anchor, -1 if slots else 0, -1 if class_thresholds else 0,
            int(lane_shift or self.decodes_floats), int(caches_scores),
        ))  # fmt: skip
        # Without a table, the mask of 0 makes the kernel read one zero.
        self.slots = slots or bytearray(2)
        self.class_thresholds = class_thresholds or bytearray(4)
        self.score_cache = bytearray(1024 if caches_scores else 4)

    def decode_score(
        self, raw: int, class_id: int, anchor: int, tensor: "Any"
    ) -> "tuple[int, float]":
        """Return the class and the real score of a hit. `raw` is a sort key in a float32 tensor."""
        return class_id, (raw - self.layout.zero_point) * self.layout.scale

    def configure(self, tensor: "Any", raw_threshold: float) -> None:
        """Validate `tensor`, and choose the window and the prefilter for a threshold."""
        self.layout.validate(tensor)
        layout, parameters = self.layout, self.parameters
        start, end, _, _, lane_shift = parameters[:_SIGN_MASK]
        background = int(self.background / layout.scale) + layout.zero_point
        threshold, low, mask, name = _choose_window(layout.dtype, raw_threshold, background)
        word_count = _LONG_BLOCK_WORDS if name.endswith("int") else _SHORT_BLOCK_WORDS
        length, stride = self._row_block or (word_count << lane_shift,) * 2
        block_count = min((end - start - length) // stride + 1, _MAX_BLOCK_COUNT)
        self.blocks = blocks = bytearray(2 * block_count + 2)
        item_size = 4 >> lane_shift
        stride_bytes = stride * item_size
        arguments = low, mask, start * item_size, stride_bytes, block_count * stride_bytes, blocks
        if self._row_block:
            prefilter, arguments = import_module("ml.kernels.prefilter_rows").choose_prefilter(
                name, layout.dtype, threshold, length, arguments
            )
            block_count *= bool(prefilter)
        else:
            prefilter = import_module("ml.kernels.prefilter_" + name).find_blocks
        self.prefilter_call = (prefilter,) + arguments
        parameters[_BLOCK_LENGTH:_LANE_SHIFT] = array("i", (length, stride))
        parameters[_THRESHOLD:_WRITES_CANDIDATES] = array("i", (threshold, low, mask, block_count))
        self.configuration = raw_threshold, tensor.size, tensor.dtype, tensor.strides


def find_nonzero(mask: "Any", indices: "Any") -> int:
    """Write the uint16 indices of the true items of a contiguous bool array; return their count."""
    size = mask.size
    parameters = array("i", (0, size, size, size, 2, 0, 0, 0, -1, 0, 0))
    return scan_scores(mask, parameters, indices, None, None, None)


def _choose_window(
    dtype: str, raw_threshold: float, background: int
) -> "tuple[int, int, int, str]":
    """Return the threshold as the kernel compares it, `low`, `mask`, and the prefilter's suffix."""
    if dtype == "f":
        # `+ 0.0` converts -0.0 to +0.0.
        bits = struct.unpack("i", struct.pack("f", raw_threshold + 0.0))[0]
        if bits < 0:  # The window is the floats that are up to 2**64 times as negative.
            return bits ^ 0x7FFFFFFF, bits, -1 << 29, "any"
        # The window is the 2**31 bit patterns that end at the threshold.
        return bits, bits - 0x7FFFFFFF, -1 << 31, "float"

    minimum, maximum = INTEGER_RANGES[dtype]
    threshold = math.floor(min(max(raw_threshold, minimum), maximum))
    # From here, values are offsets from `minimum`.
    limit = threshold - minimum
    background = min(max(background - minimum, 0), limit)
    size = sign_bit = (maximum - minimum + 1) // 2
    while background | (size - 1) > limit:
        size >>= 1
    # A window that starts at a multiple of its size is faster: its values share their high bits.
    low = background & -size
    name = "negative_int" if (size, low + minimum) == (sign_bit, -size) else "int"
    if low + size - 1 - background < (limit - background) // 4:  # Too little margin for noise.
        size = sign_bit
        while size > limit:  # One value is left out, since a lane may borrow from the next.
            size >>= 1
        low, name = min(background, limit - size), "any"
    repeat = 4 if dtype in "bB" else 2
    lanes = [(low + minimum) % (2 * sign_bit)] * repeat + [-size % (2 * sign_bit)] * repeat
    low, mask = struct.unpack("2i", array(dtype.upper(), lanes))
    return threshold, low, mask, name


# fmt: off
@micropython.viper
def scan_scores(words: ptr32, parameters: ptr32, indices: ptr16, tensor: object, scan: object,
          candidates: object) -> int:
    """Compare the prefilter's blocks, then the blocks after those that it read. Returns the hits.

    `indices` receives the prefilter's block numbers or, from `find_nonzero`, the hits' indices.

    An anchor becomes one candidate, of its best class. Its classes are visited in ascending order,
    so a tie goes to the lower. `slots` is never cleared: an entry is valid only if the candidate
    that it points to has that anchor.
    """
    if TYPE_CHECKING:
        assert isinstance(scan, ScoreScan)
        assert isinstance(candidates, Candidates)
    address, values_u16, values_u8 = uint(words), ptr16(words), ptr8(words)
    lane_shift, sign_mask = parameters[_LANE_SHIFT], parameters[_SIGN_MASK]
    window, next_block = parameters[_LOW], parameters[_PREFILTERED_COUNT]
    listed_count = hit_count = 0
    if next_block:
        prefilter, low, mask, first_byte, stride, total_bytes, blocks = scan.prefilter_call
        listed_count = int(prefilter(tensor, low, mask, first_byte, stride, total_bytes, blocks))
    while True:
        if listed_count:
            listed_count -= 1
            block = indices[listed_count]
        else:
            block = next_block
            next_block += 1
        next_index = block * parameters[_BLOCK_STRIDE] + parameters[_START]
        end = next_index + parameters[_BLOCK_LENGTH]
        if (parameters[_END] - end) >> 31:
            end = parameters[_END]
            if not (next_index - end) >> 31:
                break
        last_word = end >> lane_shift  # It is never loaded whole: it may reach past the tensor.
        word_end = 0
        while end - next_index:
            index = next_index
            if not (index - word_end) >> 31:  # Skip words in the window, up to four at a time.
                word = index >> lane_shift
                words = ptr32(address + (word << 2))
                while last_word - word and not (words[0] - window) & parameters[_MASK]:
                    if (last_word - word) >> 2 and not (
                        words[1] - window | words[2] - window | words[3] - window
                    ) & parameters[_MASK]:
                        words = ptr32(uint(words) + 16)
                        word += 4
                    else:
                        words = ptr32(uint(words) + 4)
                        word += 1
                word_end = (word + 1) << lane_shift
                if (index - (word << lane_shift)) >> 31:
                    index = word << lane_shift
                    if not end - index:
                        break
            next_index = index + 1
            if lane_shift:  # Loads are unsigned.
                value = values_u8[index] if lane_shift & 2 else values_u16[index]
                value = (value ^ sign_mask) - sign_mask
            else:
                value = words[0]
                value ^= (value >> 31) & sign_mask
            if value <= parameters[_THRESHOLD] or not (value >> 23) - 255:  # 255: infinity, NaN.
                continue

            if not parameters[_WRITES_CANDIDATES]:
                indices[hit_count] = index
                hit_count += 1
                continue
            if not hit_count:  # An empty frame does not pay for these lookups.
                count, capacity = int(candidates.count), int(candidates.capacity)
                real_scores, batcher = candidates.scores, candidates.batcher
                is_batched = 1 if batcher else 0
                scores, cache = ptr32(real_scores), ptr32(scan.score_cache)
                anchors, class_ids = ptr16(candidates.anchors), ptr16(candidates.class_ids)
                slots, class_thresholds = ptr16(scan.slots), ptr32(scan.class_thresholds)
            hit_count += 1

            index -= parameters[_OFFSET]
            class_id = index // parameters[_ROW_LENGTH]
            anchor = index - class_id * parameters[_ROW_LENGTH]
            if parameters[_CHANNELS_LAST]:
                class_id, anchor = anchor, class_id
            anchor += parameters[_FIRST_ANCHOR]
            score = value
            if parameters[_NEEDS_DECODING]:
                score = cache[value & 255] if parameters[_CACHES_SCORES] else 0
                if not score:
                    decoded = scan.decode_score(value, class_id, anchor, tensor)
                    class_id = int(decoded[0])
                    real_scores[count] = decoded[1]
                    score = scores[count]
                    if parameters[_CACHES_SCORES]:
                        cache[value & 255] = score
            # Scores in (1.0, 1.5] are quantization error and become 1.0. Higher ones are discarded.
            if score <= class_thresholds[class_id & parameters[_CLASS_MASK]]:
                continue
            if (_ONE_BITS - score) >> 31:
                if (_MAX_SCORE_BITS - score) >> 31:
                    continue
                score = _ONE_BITS
            if is_batched:
                if not capacity - count:
                    count = int(batcher.drop_worse_half())
                if not batcher.admit(anchor, score):
                    continue

            slot = slots[anchor & parameters[_SLOT_MASK]]
            if not (slot - count) >> 31 or anchors[slot] - anchor:
                if not capacity - count:
                    candidates.overflow_count = int(candidates.overflow_count) + 1
                    continue
                slots[anchor & parameters[_SLOT_MASK]] = slot = count
                count += 1
            elif not (scores[slot] - score) >> 31:
                continue
            anchors[slot] = anchor
            class_ids[slot] = class_id
            scores[slot] = score
    if hit_count and parameters[_WRITES_CANDIDATES]:
        candidates.count = count
    return hit_count
# fmt: on
