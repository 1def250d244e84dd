"""`Candidates`: the buffers that pass from threshold through dequantize to NMS."""

from array import array

from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any, Protocol

    class OverlapMetric(Protocol):
        """Replaces IoU and box voting, for boxes whose upright rectangles intersect."""

        def compute_overlap(self, kept_index: int, index: int) -> int:
            """Return the overlap of two candidates, out of 2**20."""

        def vote(self, kept_index: int, index: int) -> None:
            """Merge a suppressed candidate into the kept one."""


class Candidates:
    """Buffers for `capacity` candidates, of which NMS may keep `kept_capacity`.

    `threshold` appends `anchors[i]`, `class_ids[i]` and `scores[i]`, up to `count`, and adds the
    scores that do not fit to `overflow_count`.

    `dequantize` writes `boxes`, four int32 each, from candidate `first` on, and sets `extent`: the
    width and height of the model's input in their fixed point.

    NMS appends the index of each kept candidate to `kept_indices`, best first, up to `kept_count`.
    A position in that array is a *rank*.
    """

    extent: "tuple[float, float]"
    is_temporary = False  # Whether the buffers serve only one frame.
    shapes: "list[Any] | None" = None  # For `metric`: an item for each candidate.

    def __init__(self, capacity: int, kept_capacity: int) -> None:
        self.capacity = capacity
        self.count = self.first = self.kept_count = self.overflow_count = 0
        self.metric: OverlapMetric | None = None
        self.batcher: Any = None  # A `Batcher`, if a frame's candidates do not all fit.
        capacity += 1  # The scan decodes a score into the entry after the last candidate.
        self.scores = array("f", bytes(4 * capacity))
        self.anchors = array("H", bytes(2 * capacity))
        self.class_ids = array("H", self.anchors)
        self.boxes: bytearray | array[int] = bytearray(16 * capacity)
        self.kept_indices = self.anchors[: kept_capacity + 1]
        # The working memory of NMS.
        self.links = bytearray(2 * capacity)
        self.bins = bytearray(28 * min(capacity // 6 + 1, 256))
        self.votes = bytearray(20 * kept_capacity)
