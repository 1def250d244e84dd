"""Selects among the formats in which the network has decoded the boxes itself."""

from micropython import const

from ml.kernels.layout import TensorLayout
from ml.postprocessing.formats import UnsupportedModelError
from ml.postprocessing.formats.decoded import DecodedFormat, validate_class_count
from ml.postprocessing.formats.options import CHANNELS_FIRST, CHANNELS_LAST, END_TO_END

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.postprocessing.formats.signature import ModelSignature
    from ml.typedefs import Tensors

_DEFAULT_END_TO_END_ROWS = const(300)  # Ultralytics' default `max_det`.


def create_decoded_format(signature: "ModelSignature", outputs: "Tensors | None") -> DecodedFormat:
    """Return the standard, split or end-to-end format, checked against `outputs` if given."""
    ranks = [len(signature.shapes[index]) for index in signature.output_indices]
    if ranks == [3, 3]:
        output_format = _create_split_format(signature)
    elif ranks != [3]:
        from ml.postprocessing.formats.errors import diagnose_shapes

        raise diagnose_shapes(signature)
    elif (layout := signature.options.layout or _detect_layout(signature)) == END_TO_END:
        from ml.postprocessing.formats.end_to_end import EndToEndFormat

        output_format = EndToEndFormat(signature)
    else:
        output_format = _create_standard_format(signature, layout == CHANNELS_LAST)
    if outputs:
        output_format.validate_first_frame(outputs)
    return output_format


def _create_standard_format(signature: "ModelSignature", channels_last: bool) -> DecodedFormat:
    """For `(1, 4 + classes + extras, anchors)`, or its transpose."""
    model, index, extra_count = signature.model, signature.output_indices[0], signature.extra_count
    class_count = signature.shapes[index][2 if channels_last else 1] - 4 - extra_count
    validate_class_count(signature, class_count, 4 + extra_count)
    boxes = TensorLayout(model, index, channels_last, 0, 4)
    scores = TensorLayout(model, index, channels_last, 4, class_count)
    output_format = DecodedFormat(signature, boxes, scores, class_count)
    if extra_count:
        output_format.extras = [TensorLayout(model, index, channels_last, 4 + class_count)]
    return output_format


def _create_split_format(signature: "ModelSignature") -> DecodedFormat:
    """For boxes in one output and class scores in the other, each in either layout."""
    shapes, box_output = signature.shapes, signature.options.box_output
    choices = [
        i for i in signature.output_indices if 4 in shapes[i][1:] and box_output in (None, i)
    ]
    if choices and signature.extra_count:
        raise UnsupportedModelError(
            f"expected one output, got {shapes}: for separate boxes and scores use YoloV8", "YoloV8"
        )
    if len(choices) > 1:
        raise UnsupportedModelError(
            f"outputs {shapes} are ambiguous, as either may be the boxes: pass box_output="
        )
    if choices:
        boxes = TensorLayout(signature.model, choices[0], shapes[choices[0]][1] != 4)
        _, rows, columns = shapes[1 - boxes.index]
        if (rows == boxes.anchor_count) != (columns == boxes.anchor_count):
            scores = TensorLayout(signature.model, 1 - boxes.index, rows == boxes.anchor_count)
            validate_class_count(signature, scores.channel_count, 0)
            output_format = DecodedFormat(signature, boxes, scores, scores.channel_count)
            output_format.name = "split"
            return output_format
    from ml.postprocessing.formats.errors import diagnose_shapes

    raise diagnose_shapes(signature)


def _detect_layout(signature: "ModelSignature") -> str:
    """Return the layout of a single output. A shape that fits more than one is rejected."""
    _, rows, columns = shape = signature.shapes[signature.output_indices[0]]
    anchor_counts, label_count = signature.finest_strides, signature.label_count
    extra_count = signature.extra_count
    channel_count = 4 + label_count + extra_count
    may_have_two_classes = label_count in (0, 2)  # Their scores look like a score and a class id.
    layout = None
    if rows in anchor_counts:
        if columns == 6 and rows <= _DEFAULT_END_TO_END_ROWS and not extra_count:
            # An end-to-end head on a tiny input has as many rows as anchors.
            layout = None if may_have_two_classes else END_TO_END
        elif columns not in anchor_counts:
            layout = CHANNELS_LAST
    elif columns in anchor_counts:
        layout = CHANNELS_FIRST
    elif any(3 * count in (rows, columns) for count in anchor_counts):
        raise UnsupportedModelError(
            f"output {shape} has the anchor count of a YOLOv5 head: use YoloV5", "YoloV5"
        )
    elif columns in (6, 6 + extra_count):  # A user's `max_det` is small, or a round number.
        is_ambiguous = may_have_two_classes and rows > _DEFAULT_END_TO_END_ROWS and rows % 100
        layout = None if is_ambiguous or rows in (5, 6) else END_TO_END
    elif columns in (7, 57) and rows <= _DEFAULT_END_TO_END_ROWS:
        layout = END_TO_END  # Those of another task, which the format then names.
    elif label_count and (rows == channel_count) != (columns == channel_count):
        layout = CHANNELS_FIRST if rows == channel_count else CHANNELS_LAST
    elif rows < columns or columns < 5 + extra_count:
        layout = CHANNELS_FIRST
    if not layout:
        raise UnsupportedModelError(
            f"output {shape} is ambiguous, as a {signature.width} x {signature.height} input has "
            f"{min(anchor_counts)} anchors: pass layout='channels_first', 'channels_last' or "
            "'end_to_end'"
        )
    return layout
