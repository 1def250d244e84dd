"""`BoxEncoding`: infers whether boxes are in pixels or normalized, and whether they are corners."""

from micropython import const

from ml.kernels import import_module
from ml.kernels.argmax import find_next_best
from ml.kernels.dequantize import BoxReader
from ml.postprocessing.formats import UnsupportedModelError
from ml.postprocessing.formats.values import MAX_NORMALIZED, get_real_range, read_rows

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ml.kernels.candidates import Candidates
    from ml.kernels.layout import TensorLayout
    from ml.postprocessing.formats.signature import ModelSignature
    from ml.typedefs import Array

    Box = list[float]

# One cell in each eighth of the width and of the height, in 16ths.
_SAMPLE_CELLS = ((1, 11), (3, 1), (5, 7), (7, 13), (9, 3), (11, 9), (13, 15), (15, 5))
_MIN_ENCLOSED_CELLS = const(6)
_MAX_TOTAL_DISTANCE = const(2.0)  # The middle of the input would be twice as far from the cells.
_MAX_SAMPLE_COUNT = const(8)  # The first batch of any frame has its best eight candidates.
_DECISIVE_MARGIN = const(1.5)


class BoxEncoding:
    """The box channels of a decoded output, for `dequantize(..., where=)`.

    A real output has a box around its own cell at every anchor, whatever the scene. The encoding
    under which that holds for some sample cells is final. Until a frame shows one, each frame's
    best candidates decide the units of that frame.
    """

    is_corners = False

    def __init__(
        self, signature: "ModelSignature", layout: "TensorLayout", anchors_per_cell: int
    ) -> None:
        self.signature, self.layout, self.index = signature, layout, layout.index
        units = signature.options.units
        self.is_in_pixels = None if units is None else units == "pixels"  # None while unknown.
        if units is None and get_real_range(layout)[1] <= MAX_NORMALIZED:
            self.is_in_pixels = False
        self.is_final = False
        self._readers: dict[tuple[bool, bool], BoxReader] = {}

        stride = signature.finest_strides.get(layout.anchor_count // anchors_per_cell)
        columns, rows = signature.get_grid_size(stride or 8)
        cells = [(x * columns // 16, y * rows // 16) for x, y in _SAMPLE_CELLS]
        self.sample_centres = [((x + 0.5) / columns, (y + 0.5) / rows) for x, y in cells]
        # The cells' anchors in each possible order: those of a cell are adjacent, or a grid apart.
        steps = range(anchors_per_cell, 0, -2) if stride else ()
        self.sample_anchors = [[(y * columns + x) * step for x, y in cells] for step in steps]

    def read_boxes(self, tensor: "Array", candidates: "Candidates") -> None:
        is_later_batch = candidates.batcher and candidates.batcher.batch_index
        if not (self.is_final or is_later_batch or self.detect_encoding(tensor)):
            is_in_pixels = self.is_in_pixels
            if is_in_pixels is None:
                is_in_pixels = self.measure_pixel_margin(self.sample_boxes(tensor, candidates)) > 0
            self._select_reader(is_in_pixels)
        self.layout.validate(tensor)
        self._reader.read_boxes(tensor, candidates)

    def validate_first_frame(self, tensor: "Array") -> None:
        """Raise `UnsupportedModelError` if a frame that shows no encoding cannot hold boxes."""
        if self.is_final:
            return
        if self.signature.options.units is None and self._has_grid_offsets(tensor):
            raise UnsupportedModelError(
                f"each anchor of {self.layout.shape} must have a box around its own cell, got what "
                "may be grid offsets and log sizes, as in YOLOX: export with Ultralytics' standard "
                "head"
            )

    def set_final(self, is_in_pixels: bool) -> None:
        """Use these units, and the current `is_corners`, for all later frames."""
        self.is_in_pixels, self.is_final = is_in_pixels, True
        self._select_reader(is_in_pixels)

    def sample_boxes(
        self, tensor: "Array", candidates: "Candidates"
    ) -> "Iterable[tuple[Box, float]]":
        """Yield the boxes that decide the units of a frame, each with its weight."""
        index = -1
        for _ in range(min(candidates.count, _MAX_SAMPLE_COUNT)):
            index = find_next_best(candidates.scores, candidates.anchors, candidates.count, index)
            [box] = read_rows(self.layout, tensor, [candidates.anchors[index]])
            yield box, candidates.scores[index]

    def measure_pixel_margin(self, samples: "Iterable[tuple[Box, float]]") -> float:
        """Return the weight of the boxes in pixels, less that of the normalized ones."""
        limit, margin = 4 * max(self.signature.width, self.signature.height), 0.0
        for box, weight in samples:
            x, y, w, h = _to_centre_and_size(box, self.is_corners)
            if abs(x) < limit and abs(y) < limit and 0 < w < limit and 0 < h < limit:
                if w >= 1 and h >= 1 and (min(x, y) >= 1 or max(x, y) > 1.5):
                    margin += weight
                elif max(x, y, w, h) <= MAX_NORMALIZED:
                    margin -= weight
            if abs(margin) > _DECISIVE_MARGIN:
                break
        return margin

    def _select_reader(self, is_in_pixels: bool) -> None:
        key = is_in_pixels, self.is_corners
        if key not in self._readers:
            reader_class = (
                import_module("ml.kernels.corners").CornerReader if self.is_corners else BoxReader
            )
            self._readers[key] = reader_class(self.layout, *self._get_unit(is_in_pixels))
        self._reader = self._readers[key]

    def _get_unit(self, is_in_pixels: bool) -> "tuple[int, int]":
        return (self.signature.width, self.signature.height) if is_in_pixels else (1, 1)

    def detect_encoding(self, tensor: "Array") -> bool:
        """Make final the encoding that the sample cells show. Returns whether they show one."""
        for anchors in self.sample_anchors:
            boxes = self._read_sample_boxes(tensor, anchors)
            if not boxes:
                return False
            distance, is_in_pixels, is_corners = min(
                (self._measure_distance(boxes, is_in_pixels, is_corners), is_in_pixels, is_corners)
                for is_in_pixels in (False, True)
                for is_corners in (False, True)
                if self.is_in_pixels in (None, is_in_pixels)
                and not (is_corners and self.signature.is_oriented)
            )
            if distance < _MAX_TOTAL_DISTANCE:
                self.is_corners = is_corners
                self.set_final(is_in_pixels)
                return True
        return False

    def _measure_distance(self, boxes: "list[Box]", is_in_pixels: bool, is_corners: bool) -> float:
        """Return the total distance of boxes from their cells; huge unless most enclose theirs."""
        width, height = self._get_unit(is_in_pixels)
        total, enclosed_count = 0.0, 0
        for box, (cell_x, cell_y) in zip(boxes, self.sample_centres):
            x, y, w, h = _to_centre_and_size(box, is_corners)
            dx, dy = abs(x / width - cell_x), abs(y / height - cell_y)
            total += dx + dy
            if w > 0 and h > 0 and dx < w / width / 2 + 0.05 and dy < h / height / 2 + 0.05:
                enclosed_count += 1
        return total if enclosed_count >= _MIN_ENCLOSED_CELLS and total == total else 1e9

    def _has_grid_offsets(self, tensor: "Array") -> bool:
        """Whether the sample cells, which show no encoding, have small values unlike any box.

        An object that fills the image gives them all about the same box, a little past its edges.
        """
        boxes = self.sample_anchors and self._read_sample_boxes(tensor, self.sample_anchors[0])
        if not boxes or not all(abs(value) < 8 for box in boxes for value in box):
            return False
        invalid_count = sum(min(box[2:]) <= 0 or min(box) < -0.1 or max(box) > 1.3 for box in boxes)
        if not self.layout.channels_last:
            return 2 * invalid_count > len(boxes)
        # YOLOX is channels last, so less evidence is enough here.
        is_constant = all(box[2:] == boxes[0][2:] and min(box[2:]) >= 1 for box in boxes)
        return invalid_count > 0 or is_constant

    def _read_sample_boxes(self, tensor: "Array", anchors: "list[int]") -> "list[Box]":
        """Return the boxes of `anchors`, or none if one of them is all zeros."""
        boxes = []
        for box in read_rows(self.layout, tensor, anchors):
            if not any(box):
                return []
            boxes.append(box)
        return boxes


def _to_centre_and_size(box: "Box", is_corners: bool) -> "Box":
    if not is_corners:
        return box
    x1, y1, x2, y2 = box
    return [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1]
