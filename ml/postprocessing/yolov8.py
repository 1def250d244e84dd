"""`YoloV8`: from the raw outputs of a YOLOv8, YOLO11 or YOLO26 detector to boxes."""

import micropython
from micropython import const

from ml.kernels import import_module
from ml.kernels.candidates import Candidates
from ml.postprocessing.output_format import recognize_standard_format
from ml.utils import NMS, dequantize, quantize, threshold
from ml.validation import validate_range

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.kernels.threshold import ScoreScan
    from ml.postprocessing.output_format import OutputFormat
    from ml.typedefs import Detection, ModelInfo, Result, Tensors

_MAX_MODEL_COUNT = const(4)
_INITIAL_CAPACITY = const(64)
_MAX_BOX_COUNT = const(65535)


class ModelContext:
    """What a post-processor keeps between frames for one model."""

    model: "ModelInfo | None" = None
    output_format: "OutputFormat"
    candidates: Candidates
    nms: NMS

    # The options that the context was computed from.
    format_options: "tuple[object, ...]"
    nms_options: "tuple[object, ...]" = ()
    given_threshold: object = None  # None until the scans are configured.
    given_classes: object
    watched: "tuple[object, object] | None"  # The lists among those two, and copies of them.

    min_threshold: float
    class_count: int
    scan_key: "bytes | None"  # The class thresholds of `scans`.
    scans: "Sequence[ScoreScan]" = ()


class YoloV8:
    """A post-processor for `ml.Model`. Each option is an attribute that may change between frames.

    threshold       a score must be above it; one number, or one for each class
    nms_threshold   giving either selects Soft-NMS: the minimum decayed score,
    nms_sigma       and the width of the decay; the other is then 0.1
    iou             otherwise a box is suppressed if it overlaps a better one by more than this
    vote            whether a kept box moves to the score-weighted mean of those it suppresses
    agnostic        whether boxes of different classes suppress each other
    classes         the classes to detect, by index or label; all if None
    max_detections  the maximum number of boxes in a result; the best are kept

    `layout`, `units`, `box_output` and `output_order` are needed only when an error names one.
    """

    _contexts: "Sequence[ModelContext]" = (ModelContext(),)  # The most recently used comes first.

    def __init__(
        self,
        threshold: "float | Sequence[float]" = 0.6,
        nms_threshold: "float | None" = None,
        nms_sigma: "float | None" = None,
        *,
        iou: float = 0.5,
        vote: bool = True,
        agnostic: bool = False,
        classes: "Sequence[int | str] | None" = None,
        max_detections: int = 300,
        layout: "str | None" = None,
        units: "str | None" = None,
        box_output: "int | None" = None,
        output_order: "Sequence[int] | None" = None,
    ) -> None:
        self.threshold, self.classes = threshold, classes
        self.nms_threshold, self.nms_sigma, self.iou = nms_threshold, nms_sigma, iou
        self.vote, self.agnostic, self.max_detections = vote, agnostic, max_detections
        self.layout, self.units = layout, units
        self.box_output, self.output_order = box_output, output_order
        self.validate_options()

    @micropython.native
    def __call__(
        self, model: "ModelInfo", inputs: "Sequence[object]", outputs: "Tensors"
    ) -> "Result":
        """Return `()` if nothing is detected, else for each class a list of `(rect, score)`.

        Lists are best first. A rect is (x, y, w, h), as ints in the pixels of the original image.
        """
        context = self._contexts[0]
        if (
            model is not context.model
            or not outputs
            or self.threshold is not context.given_threshold
            or self.classes is not context.given_classes
            or (context.watched and context.watched[0] != context.watched[1])
            or self.get_format_options() != context.format_options
        ):
            context = self._update_context(model, inputs, outputs)
        output_format, candidates = context.output_format, context.candidates
        min_threshold = context.min_threshold
        if output_format.encode_threshold:  # The scores are logits or percentages.
            min_threshold = output_format.encode_threshold(min_threshold, outputs)
        candidates.count = 0

        while True:  # It repeats only if the candidates do not fit.
            for scan in context.scans:
                # 1. Quantize the threshold, so that no score has to be dequantized.
                index = scan.index
                raw_threshold = quantize(model, min_threshold, index)
                # 2. Threshold the raw scores. An anchor that passes is a candidate.
                threshold(outputs[index], raw_threshold, 1, out=candidates, where=scan)
            if not candidates.count:
                return ()
            if candidates.overflow_count:
                candidates = self._enlarge_buffers(context)
                continue

            # 3. Dequantize the boxes of the candidates alone.
            for reader in output_format.box_readers:
                index = reader.index
                dequantize(model, outputs[index], index, candidates, reader)

            # 4. Suppress overlapping boxes. Each votes for the box that suppresses it.
            nms = context.nms
            nms_options = (
                self.iou, self.vote, self.agnostic, self.max_detections, self.nms_threshold,
                self.nms_sigma,
            )  # fmt: skip
            if nms_options != context.nms_options:
                self._configure_nms(nms, output_format.needs_nms)
                context.nms_options = nms_options
            nms.set_input(inputs, candidates.extent)
            nms.suppress(candidates)
            if not (candidates.batcher and candidates.batcher.start_next_batch()):
                break

        # 5. Map the kept boxes to the image. A task adds keypoints, a mask or corners.
        if not candidates.kept_count:
            return ()
        result = nms.map_to_image(candidates, context.class_count)
        if output_format.extras:
            self.add_extras(result, candidates, context, outputs)
        return result

    # A task, or another family of models, overrides what it needs of the next four methods.

    def get_format_options(self) -> "tuple[object, ...]":
        """Return the options that select the format."""
        return self.layout, self.units, self.box_output, self.output_order

    def validate_options(self) -> None:
        """Raise `ValueError` if an option has an invalid value."""
        validate_range("iou", self.iou)
        if validate_range("max_detections", self.max_detections, 1, 10**9) % 1:
            raise ValueError(f"max_detections must be an integer, got {self.max_detections}")
        if self.nms_threshold is not None:
            validate_range("nms_threshold", self.nms_threshold)
        if self.nms_sigma is not None:
            validate_range("nms_sigma", self.nms_sigma, -1e6, 1e6)
        if self._has_class_filter():
            class_filter = import_module("ml.postprocessing.class_filter")
            class_filter.validate_class_filter(self.threshold, self.classes)
        else:
            validate_range("threshold", self.threshold)
        if self._has_format_options():
            from ml.postprocessing.formats.options import validate_format_options

            validate_format_options(self.layout, self.units, self.box_output)

    def create_format(self, model: "ModelInfo", outputs: "Tensors | None") -> "OutputFormat":
        """Return the format of a model, checked against its first `outputs` if they are given."""
        if outputs and not self._has_format_options():
            output_format = recognize_standard_format(model, outputs)
            if output_format:
                return output_format
        from ml.postprocessing.formats.detection import detect_format
        from ml.postprocessing.formats.signature import ModelSignature

        return detect_format(ModelSignature(model, self), outputs)

    def add_extras(
        self,
        result: "list[list[Detection]]",
        candidates: "Candidates",
        context: "ModelContext",
        outputs: "Tensors",
    ) -> None:
        """Give each detection of `result`, which has the kept `candidates`, its third item."""

    def output_format(self, model: "ModelInfo") -> "OutputFormat":
        """Return the format of a model. Raises `ValueError` for unsupported shapes or scales."""
        context = self._find_context(model)
        return context.output_format if context else self.create_format(model, None)

    def _find_context(self, model: "ModelInfo") -> "ModelContext | None":
        for context in self._contexts:
            if context.model is model and context.format_options == self.get_format_options():
                return context
        self.validate_options()
        return None

    def _update_context(
        self, model: "ModelInfo", inputs: "Sequence[object]", outputs: "Tensors"
    ) -> ModelContext:
        """Return the context of `model` with the current options, and make it the most recent."""
        context = self._find_context(model)
        if not (context and outputs) and len(outputs) != len(model.output_shape):
            raise ValueError(f"expected {len(model.output_shape)} outputs, got {len(outputs)}")
        if not context:
            context = ModelContext()
            context.model, context.format_options = model, self.get_format_options()
            context.output_format = self.create_format(model, outputs)
            context.candidates = Candidates(_INITIAL_CAPACITY, _INITIAL_CAPACITY)
            width, height = context.output_format.input_size
            context.nms = NMS(width, height, (0, 0, width, height))
            context.nms.set_input(inputs, (1 << 24, 1 << 24))  # An invalid ROI fails at once.
        self._configure_scans(context)
        others = [other for other in self._contexts if other.model is not model]
        self._contexts = [context] + others[: _MAX_MODEL_COUNT - 1]
        return context

    def _configure_scans(self, context: ModelContext) -> None:
        self.validate_options()
        context.given_threshold = context.watched = class_thresholds = None
        min_threshold: Any = self.threshold
        output_format = context.output_format
        class_count = output_format.num_classes
        if self._has_class_filter():
            class_filter = import_module("ml.postprocessing.class_filter")
            min_threshold, class_thresholds, class_count = class_filter.resolve_thresholds(
                self.threshold, self.classes, output_format
            )
            context.watched = class_filter.watch_lists(self.threshold, self.classes)
        # MicroPython cannot compare float arrays.
        scan_key = bytes(class_thresholds) if class_thresholds else None
        if not context.scans or scan_key != context.scan_key:
            context.scans, context.scan_key = output_format.create_scans(class_thresholds), scan_key
        context.min_threshold, context.class_count = min_threshold, class_count
        context.given_threshold, context.given_classes = self.threshold, self.classes

    def _configure_nms(self, nms: NMS, needs_nms: bool) -> None:
        self.validate_options()
        min_score, sigma = self.nms_threshold, self.nms_sigma
        is_greedy = min_score is None and sigma is None
        nms.configure(
            (self.iou if is_greedy else None) if needs_nms else 1,
            0.1 if min_score is None else min_score,
            0.1 if sigma is None else sigma,
            self.agnostic,
            min(int(self.max_detections), _MAX_BOX_COUNT),
            self._is_voting(),
        )

    def _enlarge_buffers(self, context: ModelContext) -> Candidates:
        from ml.postprocessing.overflow import enlarge_buffers

        self.validate_options()
        return enlarge_buffers(context, int(self.max_detections), self._is_voting())

    def _is_voting(self) -> bool:
        return bool(self.vote) and self.nms_threshold is None and self.nms_sigma is None

    def _has_class_filter(self) -> bool:
        return self.classes is not None or not isinstance(self.threshold, (int, float))

    def _has_format_options(self) -> bool:
        return self.get_format_options()[:4] != (None,) * 4

    def __getstate__(self) -> "dict[str, Any]":
        """A copy gets the options, and none of the buffers."""
        return dict(self.__dict__, _contexts=YoloV8._contexts)
