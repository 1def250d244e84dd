"""`DecodedFormat`: outputs in which the network has decoded a box and scores at each anchor."""

from micropython import const

from ml.postprocessing.formats import UnsupportedModelError
from ml.postprocessing.formats.box_encoding import BoxEncoding
from ml.postprocessing.formats.score_checks import (
    MAX_SCORE_STEP,
    validate_score_range,
    validate_task,
)
from ml.postprocessing.output_format import OutputFormat

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.kernels.layout import TensorLayout
    from ml.postprocessing.formats.signature import ModelSignature
    from ml.typedefs import Tensors


class DecodedFormat(OutputFormat):
    """The `encoding` of the boxes is inferred from their values."""

    has_cell_offsets = False
    encoding_class = BoxEncoding
    anchors_per_cell = 1

    def __init__(
        self,
        signature: "ModelSignature",
        boxes: "TensorLayout",
        scores: "TensorLayout",
        class_count: int,
    ) -> None:
        self.signature = signature
        self.encoding = self.encoding_class(signature, boxes, self.anchors_per_cell)
        super().__init__(signature.model, [scores], [self.encoding], class_count)

    def validate_first_frame(self, outputs: "Tensors") -> None:
        """Raise `UnsupportedModelError` if the values show that the model is not of this format."""
        scores = self.scores[0]
        validate_score_step(scores, MAX_SCORE_STEP)
        box_tensor = outputs[self.encoding.index]
        if self.encoding.detect_encoding(box_tensor):
            validate_task(self.signature, self.encoding, scores, outputs)
        validate_score_range(self.signature, scores, outputs)
        self.encoding.validate_first_frame(box_tensor)


def validate_score_step(scores: "TensorLayout", maximum: float) -> None:
    """Raise `UnsupportedModelError` if one raw step of the scores is above `maximum`."""
    if scores.dtype == "f" or scores.scale <= maximum:
        return
    cause, remedy = "pixel coordinates", "normalized coordinates"
    if scores.channels_last and scores.anchor_count <= 300:
        cause, remedy = "class ids or pixels", "end2end=False and no nms"
    raise UnsupportedModelError(
        f"output scale {scores.scale:.4g} cannot resolve scores, as it also covers {cause}: "
        f"run `yolocam prepare` on the file, or export again with {remedy}"
    )


def validate_class_count(signature: "ModelSignature", class_count: int, other_count: int) -> None:
    """Raise unless an output's `class_count` agrees with the labels and the task.

    The output has `other_count` more channels.
    """
    for expected in (signature.class_count or signature.default_class_count, signature.label_count):
        if class_count < 1 or (expected and expected != class_count):
            from ml.postprocessing.formats.errors import diagnose_channels

            raise diagnose_channels(signature, class_count + other_count, other_count, expected)
