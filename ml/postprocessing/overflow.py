"""Allocates larger buffers for a frame whose candidates do not fit the current ones.

The free heap decides how many batches the frame takes. Every batch size gives the same result.
"""

from micropython import const

from ml.kernels.candidates import Candidates

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from ml.postprocessing.output_format import OutputFormat

_MAX_RETAINED_CAPACITY = const(256)  # Buffers of this size are kept for later frames.
_MIN_BATCH_SIZE = const(128)
_MAX_REQUIRED_CAPACITY = const(512)  # The last attempt is never larger, whatever max_detections.
_RESERVE_BLOCK_BYTES = const(1024)
_RESERVE_BYTES = const(6144)
_DETECTION_BYTES = const(64)
_ARRAY_BYTES = const(112)  # Of a third item, without its values.
_EXTRA_CHANNEL_BYTES = const(6)


def enlarge_buffers(context: "Any", max_detections: int, is_voting: bool) -> Candidates:
    """Return empty buffers for all the candidates that overflowed those of a `ModelContext`.

    If the heap is too small for that, the buffers have a `batcher`. Raises `MemoryError` if it is
    too small for one batch.
    """
    output_format, current = context.output_format, context.candidates
    required = min(current.count + current.overflow_count, output_format.num_anchors)
    current.count = current.overflow_count = 0
    if required <= _MAX_RETAINED_CAPACITY:
        capacity = min(required + required // 2, _MAX_RETAINED_CAPACITY)
        try:
            retained = context.candidates = _allocate(capacity, capacity, output_format)
            return retained
        except MemoryError:
            pass

    def prepare_batches(candidates: Candidates) -> Candidates:
        candidates.is_temporary = True
        if candidates.capacity < required:
            from ml.kernels.top_k import Batcher

            final_count = -1 if is_voting else max_detections
            candidates.batcher = Batcher(
                candidates, output_format.num_anchors, output_format.slots, final_count
            )
        return candidates

    capacity = required
    min_capacity = min(max_detections + _MIN_BATCH_SIZE, _MAX_REQUIRED_CAPACITY, required)
    while capacity > min_capacity:
        try:
            kept_capacity = min(capacity, max_detections)
            return prepare_batches(_allocate(capacity, kept_capacity, output_format))
        except MemoryError:
            capacity = max(capacity * 2 // 3, min_capacity)
    return prepare_batches(Candidates(capacity, min(capacity, max_detections)))


def _allocate(capacity: int, kept_capacity: int, output_format: "OutputFormat") -> Candidates:
    """Return new buffers. Raises `MemoryError` unless the heap could then still hold the result."""
    candidates = Candidates(capacity, kept_capacity)
    size = _DETECTION_BYTES
    if output_format.extras:
        size += _ARRAY_BYTES + _EXTRA_CHANNEL_BYTES * output_format.extras[0].channel_count
    size = _RESERVE_BYTES + size * kept_capacity + output_format.shape_bytes * capacity
    reserve = [bytearray(_RESERVE_BLOCK_BYTES) for _ in range(size // _RESERVE_BLOCK_BYTES)]
    reserve.clear()
    return candidates
