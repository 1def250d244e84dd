"""`Batcher`: selects candidates in batches by descending score, when they do not all fit.

Each batch is one more scan of the scores, which admits the best candidates that are not yet done.
NMS therefore visits the candidates in the order of a single batch, and gives the same result.
"""

from array import array

import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from micropython import ptr8, ptr16, ptr32

    from ml.kernels.candidates import Candidates

_SAMPLE_COUNT = const(15)
_MIN_BATCH_SIZE = const(32)

# The cutoff is the candidate that ranks last among those that a batch may admit.
_CUTOFF_SCORE = const(0)  # A bit pattern, which is 0 while the batch admits every candidate.
_CUTOFF_ANCHOR = const(1)


class Batcher:
    """The kept candidates of earlier batches are at the start of the buffers, before `first`.

    No batch follows once `final_count` are kept: without voting, the rest change nothing.
    """

    def __init__(
        self,
        candidates: "Candidates",
        anchor_count: int,
        slots: "bytearray | None",
        final_count: int,
    ) -> None:
        self._candidates, self._slots = candidates, slots
        self._final_count = final_count
        self._done_bits = bytearray(anchor_count // 8 + 1)
        self._cutoff = array("i", (0, 0xFFFF))
        self.batch_index = 0
        self._deferred = bytearray(candidates.capacity)
        self._ranks = array("H", candidates.anchors)  # Valid only for kept candidates.

    @micropython.viper
    def admit(self, anchor: int, score: int) -> bool:
        """Whether a hit belongs to this batch. `score` is a bit pattern."""
        cutoff = ptr32(self._cutoff)
        if (score - cutoff[_CUTOFF_SCORE] or cutoff[_CUTOFF_ANCHOR] - anchor) < 0:
            return False
        return (ptr8(self._done_bits)[anchor >> 3] >> (anchor & 7)) & 1 == 0

    def defer(self, index: int) -> bool:
        """For Soft-NMS: if a lowered score ranks after the cutoff, leave it to a later batch."""
        candidates = self._candidates
        if not self.admit(candidates.anchors[index], _read_word(candidates.scores, index)):
            self._deferred[index] = 1
        return bool(self._deferred[index])

    def start_next_batch(self) -> bool:
        """After NMS, remove all but the kept candidates. Returns whether a batch must follow.

        Raises `MemoryError` if the kept candidates, or those that Soft-NMS defers, fill the buffer.
        """
        candidates = self._candidates
        done_count = self._mark_done()
        self._move_kept_to_start()
        if not self._cutoff[_CUTOFF_SCORE] or candidates.kept_count == self._final_count:
            return False
        if not done_count or candidates.capacity - candidates.count < _MIN_BATCH_SIZE:
            raise MemoryError(
                f"the heap is full after {candidates.kept_count} detections: raise threshold or "
                "lower max_detections"
            )
        self._cutoff[_CUTOFF_SCORE], self._cutoff[_CUTOFF_ANCHOR] = 0, 0xFFFF
        self.batch_index += 1
        return True

    def _mark_done(self) -> int:
        """Exclude this batch from later ones, except what is deferred. Returns the count."""
        candidates, done_count = self._candidates, 0
        for index in range(candidates.first, candidates.count):
            if not self._deferred[index]:
                anchor = candidates.anchors[index]
                self._done_bits[anchor >> 3] |= 1 << (anchor & 7)
                done_count += 1
            self._deferred[index] = 0
        return done_count

    def _move_kept_to_start(self) -> None:
        """In the order of their indices, so that none is overwritten before it has moved."""
        candidates, ranks = self._candidates, self._ranks
        kept_indices, shapes = candidates.kept_indices, candidates.shapes
        first = count = candidates.first
        for rank in range(first, candidates.kept_count):
            ranks[kept_indices[rank]] = rank
        for index in range(first, candidates.count):
            rank = ranks[index]
            if first <= rank < candidates.kept_count and kept_indices[rank] == index:
                candidates.anchors[count] = candidates.anchors[index]
                candidates.class_ids[count] = candidates.class_ids[index]
                _copy_words(candidates.scores, count, index, 1)
                _copy_words(candidates.boxes, 4 * count, 4 * index, 4)
                if shapes:
                    shapes[count] = shapes[index]
                kept_indices[rank] = count
                count += 1
        if shapes:
            for index in range(count, candidates.count):
                shapes[index] = None
        candidates.first = candidates.count = count

    def drop_worse_half(self) -> int:
        """When the buffers are full, move the cutoff to a sampled median. Returns the new count."""
        candidates = self._candidates
        first, scores = candidates.first, candidates.scores
        size = candidates.capacity - first
        sample = [first + size * position // _SAMPLE_COUNT for position in range(_SAMPLE_COUNT)]
        ranked = sorted((_read_word(scores, i), -candidates.anchors[i], i) for i in sample)
        median = ranked[_SAMPLE_COUNT // 2][2]
        return _compact(
            scores, candidates.anchors, candidates.class_ids, first, candidates.capacity, median,
            self._cutoff, self._slots or bytearray(2), -1 if self._slots else 0,
        )  # fmt: skip


@micropython.viper
def _read_word(words: ptr32, index: int) -> int:
    """A Python float may have only 30 bits, so scores are read and copied as bit patterns."""
    return words[index]


@micropython.viper
def _copy_words(words: ptr32, destination: int, source: int, count: int) -> object:
    for offset in range(count):
        words[destination + offset] = words[source + offset]
    return None


# fmt: off
@micropython.viper
def _compact(scores: ptr32, anchors: ptr16, class_ids: ptr16, first: int, end: int, median: int,
             cutoff: ptr32, slots: ptr16, slot_mask: int) -> int:
    """Remove the candidates that rank after `median`, keeping the order. Returns the new count."""
    cutoff[_CUTOFF_SCORE], cutoff[_CUTOFF_ANCHOR] = scores[median], anchors[median]
    count = first
    for index in range(first, end):
        if (scores[index] - cutoff[_CUTOFF_SCORE] or cutoff[_CUTOFF_ANCHOR] - anchors[index]) >= 0:
            scores[count] = scores[index]
            anchors[count] = anchors[index]
            class_ids[count] = class_ids[index]
            slots[anchors[count] & slot_mask] = count
            count += 1
    return count
# fmt: on
