"""The steps that post-processors share: quantize, threshold, dequantize and NMS.

Each has the firmware's form, on arrays and lists. `threshold` and `dequantize` also take `out=` and
`where=`, as numpy's functions do: they then work in place on `Candidates`.
"""

import heapq
import math
from array import array

import micropython
from micropython import const
from ulab import numpy as np

from ml.kernels import import_module
from ml.kernels.candidates import Candidates
from ml.kernels.mapping import create_mapping, map_boxes
from ml.kernels.nms import IOU_ONE, suppress
from ml.kernels.threshold import scan_scores
from ml.validation import validate_range

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, TypeVar

    from ml.kernels.threshold import ScoreScan
    from ml.typedefs import Array, BoxSource, Detection, ModelInfo, Region, Result

    Value = TypeVar("Value", float, Array)

# The firmware's other post-processors get `math` and `np` from their star import of this module.
__all__ = (  # noqa: F822
    "NMS", "best_first", "dequantize", "draw_detections", "draw_keypoints", "draw_predictions",
    "draw_skeleton", "logit", "math", "np", "quantize", "sigmoid", "threshold",
)  # fmt: skip

_MAX_BOX_COUNT = const(65535)  # Indices are uint16.
_IOU_EPSILON = const(4)  # Out of IOU_ONE: an IoU at the threshold, up to rounding, is not above it.


def quantize(model: "ModelInfo", value: "Value", index: int = 0) -> "Value":
    """Convert a real value to the raw units of output `index`, without rounding."""
    if model.output_dtype[index] == "f":
        return value
    return value / model.output_scale[index] + model.output_zero_point[index]


@micropython.native
def threshold(
    scores: "Array",
    threshold: float,
    scale: float,
    find_max: bool = False,
    find_max_axis: int = 1,
    out: "Any" = None,
    where: "ScoreScan | None" = None,
) -> "Any":
    """Find the scores above `threshold`, or below it if `scale` is negative. NaN never passes.

    Returns their ascending uint16 indices. `scores` is a 1-D or 2-D array or view, of at most
    65,535 items. `find_max` first reduces `find_max_axis` of a 2-D one to its best score; without
    it, a row's index is repeated for each of its scores that passes.

    With `where`, `scores` is a whole output and `scale` is positive. Each anchor that passes is
    appended to the `Candidates` in `out`, with its best class and that class's real score.
    Returns the number of raw scores above `threshold`.
    """
    if where:
        known_threshold, size, dtype, strides = where.configuration
        if (
            (threshold is not known_threshold and threshold != known_threshold)
            or scores.size != size
            or scores.dtype != dtype
            or scores.strides != strides
        ):
            where.configure(scores, threshold)
        return scan_scores(scores, where.parameters, where.blocks, scores, where, out)
    return import_module("ml.kernels.threshold_array").find_passing(
        scores, threshold, scale, find_max_axis if find_max else None
    )


def dequantize(
    model: "ModelInfo",
    value: "Any",
    index: int = 0,
    out: "Any" = None,
    where: "BoxSource | None" = None,
) -> "Any":
    """Convert a raw value or array of output `index` to floats. A float output's is returned as is.

    With `where`, `value` is the whole output, and only the boxes of the `Candidates` in `out` are
    converted.
    """
    if where:
        return where.read_boxes(value, out)
    if model.output_dtype[index] == "f":
        return value
    if isinstance(value, np.ndarray):
        # An int would wrap, and ulab's `int16 - float` reads the array as unsigned.
        value = value + np.full(1, -model.output_zero_point[index])
    else:
        value = float(value) - model.output_zero_point[index]
    value *= model.output_scale[index]
    return value


class NMS:
    """Non-maximum suppression for boxes in a `window_w` x `window_h` input that spans `roi`.

    The firmware's interface is `add_bounding_box` and `get_bounding_boxes`. The latter fills a
    `Candidates` and calls the other methods, which a post-processor may also call directly.
    """

    _extent: "tuple[float, float] | None" = None
    bounds: "Region"

    def __init__(self, window_w: int, window_h: int, roi: "Region") -> None:
        self.window_w, self.window_h, self.roi = window_w, window_h, _validate_roi(roi)
        if not (window_w >= 1 and window_h >= 1):
            raise ValueError(f"the window must be at least 1 x 1, got {window_w} x {window_h}")
        self._added: list[tuple[Any, ...]] = []

    def configure(
        self,
        iou: "float | None",
        min_score: float = 0,
        sigma: float = 0,
        agnostic: bool = False,
        max_detections: int = _MAX_BOX_COUNT,
        vote: bool = False,
    ) -> None:
        """Select greedy NMS above `iou` or, if that is None, Soft-NMS down to `min_score`."""
        self._decay_options = None
        if iou is not None:
            iou = validate_range("iou", iou)
        elif validate_range("sigma", sigma, -1e6, 1e6) > 0:
            self._decay_options = validate_range("threshold", min_score, -1e6, 1e6), sigma
            iou = import_module("ml.kernels.soft_nms").compute_iou_cutoff(min_score, sigma)
        iou_threshold = IOU_ONE if iou is None else int(iou * IOU_ONE)
        margin = 0 if self._decay_options else max(iou_threshold - 1, 0) >> 10
        self._options = array("i", (
            iou_threshold + _IOU_EPSILON, 0 if agnostic else -1, max_detections, int(vote), margin
        ))  # fmt: skip

    def set_input(self, inputs: "Sequence[Any]", extent: "tuple[float, float]") -> None:
        """Map the window, of size `extent` in fixed point, onto the image of a model's `inputs`.

        The first input's `sampled` region, or else its `roi`, becomes `roi`. Boxes are clipped to
        its `bounds`. An input with none of them, such as an array, is its own image.
        """
        try:
            roi, bounds = inputs[0].sampled, inputs[0].bounds
        except (AttributeError, IndexError):
            source = inputs[0] if inputs else None
            roi = getattr(source, "roi", None) or (0, 0, self.window_w, self.window_h)
            bounds = getattr(source, "bounds", None) or roi
        if (
            extent is not self._extent
            or (roi is not self.roi and roi != self.roi)
            or (bounds is not self.bounds and bounds != self.bounds)
        ):
            self.set_region(roi, bounds, extent)

    def set_region(self, roi: "Region", bounds: "Region", extent: "tuple[float, float]") -> None:
        """As `set_input`, with the two regions given."""
        roi, bounds = _validate_roi(roi), _validate_roi(bounds)
        self._mapping = create_mapping(roi, bounds, extent)
        self.roi, self.bounds, self._extent = roi, bounds, extent

    def suppress(self, candidates: Candidates) -> None:
        """Add to the kept boxes of `candidates`, best first. Boxes out of bounds are ignored."""
        decay = self._decay_options and import_module("ml.kernels.soft_nms").ScoreDecay(
            candidates, *self._decay_options
        )
        suppress(candidates.boxes, candidates.bins, self._options, self._mapping, candidates, decay)

    def map_to_image(self, candidates: Candidates, class_count: int) -> "list[list[Detection]]":
        """Return the kept boxes in image pixels: for each class a list of `(rect, score)`."""
        return map_boxes(candidates.boxes, self._mapping, candidates, class_count)

    def add_bounding_box(
        self,
        xmin: float,
        ymin: float,
        xmax: float,
        ymax: float,
        score: float,
        label_index: int,
        keypoints: "Array | None" = None,
    ) -> None:
        """Add a box in window pixels, with float keypoints (K, 2) or (K, 3) if it has any.

        The box is clipped to the window. It is ignored if that leaves it empty, or if its score is
        negative or NaN. A score above 1 becomes 1.0.
        """
        if not 0 <= label_index < _MAX_BOX_COUNT:
            raise ValueError(f"label_index must be from 0 to 65534, got {label_index}")
        self._added.append((xmin, ymin, xmax, ymax, score, label_index, keypoints))

    def get_bounding_boxes(
        self,
        threshold: float = 0.1,
        sigma: float = 0.1,
        *,
        iou: "float | None" = None,
        agnostic: bool = True,
    ) -> "list[list[Detection]]":
        """Return the boxes that are kept: for each label a list of `(rect, score)`, best first.

        By default this is Gaussian Soft-NMS. Each better box that is kept multiplies a score by
        exp(-IoU**2 / sigma), and a box whose score is lowered to less than `threshold` is dropped.
        With `iou`, a box is dropped if its IoU with a kept one is above that, and scores are
        unchanged. Unless `agnostic`, only boxes with the same label are compared. A tie goes to the
        box that was added first.

        Rects are (x, y, w, h) in image pixels. A box with keypoints has a mapped copy of them as a
        third item. The result runs to the highest label that is kept, and with no boxes is `[[]]`.
        """
        if not self._added:
            return [[]]
        self.configure(iou, threshold, sigma, agnostic)
        return import_module("ml.kernels.box_list").suppress_box_list(self._added, self)


def _validate_roi(roi: "Region") -> "Region":
    """Return `roi` as a tuple, if it has area and is within the range of the kernels."""
    x, y, w, h = roi
    if not (0.5 < w < 1e5 and 0.5 < h < 1e5 and 0 < x + w < 1e6 and 0 < y + h < 1e6):
        raise ValueError(f"roi must be on the image and 1 to 100000 pixels a side, got {roi}")
    return tuple(roi)


def best_first(result: "Result") -> "list[tuple[Any, ...]]":
    """Return a result as one list of `(rect, score, class_index)`, best first, then by class.

    A detection's third item, if it has one, follows the class.
    """
    # MicroPython's sort is unstable, and quadratic on sorted input; a heap is neither.
    heap: list[tuple[float, int, tuple[Any, ...]]] = []
    for class_index, detections in enumerate(result):
        for detection in detections:
            item = detection[:2] + (class_index,) + detection[2:]
            heapq.heappush(heap, (-detection[1], len(heap), item))
    return [heapq.heappop(heap)[2] for _ in range(len(heap))]


def logit(x: "Value") -> "Value":
    """Return the inverse of `sigmoid`, of an array or a float."""
    if isinstance(x, np.ndarray) or 0 < x < 1:
        return np.log(x / (1.0 - x))
    return math.inf if x == 1 else -math.inf if x == 0 else math.nan  # type: ignore[return-value]


def sigmoid(x: "Value") -> "Value":
    """Return 1 / (1 + exp(-x)), of an array or a float."""
    return 1.0 / (np.exp(x * -1.0) + 1.0)  # -x would wrap in an integer array.


def __getattr__(name: str) -> "Any":
    """Import the drawing functions when one is first used."""
    if name not in __all__:
        raise AttributeError(name)
    import ml.drawing

    function = globals()[name] = getattr(ml.drawing, name)
    return function
