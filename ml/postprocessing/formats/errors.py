"""Explains why a model's shapes are rejected, and names the remedy. Imported only on failure."""

from micropython import const

from ml.postprocessing.formats import UnsupportedModelError

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.postprocessing.formats.signature import ModelSignature

_EXPORT = "export with Ultralytics' standard head"


def diagnose_output(signature: "ModelSignature", index: int) -> UnsupportedModelError:
    """For an output that is not a batch of one, or that has an unsupported quantization."""
    model, shape = signature.model, signature.shapes[index]
    if shape[0] == 1 and min(shape) >= 1:
        return UnsupportedModelError(
            f"output {index} must be float32, or 8 or 16 bits with a positive scale and a zero "
            f"point in range, got {model.output_dtype[index]!r}, scale "
            f"{model.output_scale[index]}, zero point {model.output_zero_point[index]}: "
            "export again"
        )
    if len(shape) <= 2:
        return diagnose_shapes(signature)
    return UnsupportedModelError(
        f"outputs must be (1, ...) and not empty, got {signature.shapes}: export with batch=1"
    )


def diagnose_shapes(signature: "ModelSignature") -> UnsupportedModelError:
    """For outputs whose number or ranks fit no format."""
    shapes = signature.shapes
    ranks = sorted(len(shape) for shape in shapes)
    columns, rows = signature.get_grid_size(4)
    stride_4_count = [tuple(shape[1:-1]) for shape in shapes].count((rows, columns))
    if (ranks == [3, 4] or stride_4_count == 1) and len(signature.output_indices) == len(shapes):
        return UnsupportedModelError(
            f"outputs {shapes} are the boxes and mask prototypes of a segmentation model: use "
            "YoloV8Seg",
            "YoloV8Seg",
        )
    if ranks == [4]:
        return UnsupportedModelError(
            f"output {shapes[0]} is one grid, not a YOLOv8 head: use the firmware's YoloLC or "
            "YoloV2 (ml.postprocessing.darknet) for anchor boxes, or its Fomo for a heat map"
        )
    if ranks == [2, 2, 3]:
        return UnsupportedModelError(
            "expected a score for each class, got separate boxes, scores and class ids "
            f"{shapes}: run `yolocam prepare` on the file, or {_EXPORT}"
        )
    if len(ranks) > 2:
        return UnsupportedModelError(
            "raw per-stride outputs must be a box and a class tensor for each stride of a "
            f"{signature.width} x {signature.height} input, got {shapes}: {_EXPORT}"
        )
    return UnsupportedModelError(
        f"expected an output (1, 4 + classes, anchors), got {shapes}: {_EXPORT}"
    )


def diagnose_channels(
    signature: "ModelSignature", channel_count: int, other_count: int, class_count: int
) -> UnsupportedModelError:
    """For an output that does not have `other_count` plus `class_count` channels (0: any)."""
    actual = f"got {channel_count} in {signature.shapes}"
    if not class_count:
        problem = f"expected at least {other_count + 1} channels, {actual}"
    elif class_count == signature.label_count:
        problem = (
            f"expected {other_count + class_count} channels for {class_count} labels, {actual}"
        )
    else:
        problem = (
            f"expected {other_count + class_count} channels for num_classes={class_count}, {actual}"
        )
    if class_count and channel_count == 64 + class_count + signature.extra_count:
        return UnsupportedModelError(
            f"{problem}: that fits 64 DFL bins instead of a box; {_EXPORT}"
        )
    is_standard = len(signature.shapes) == 1 and other_count == 4 + signature.extra_count
    extra_count = channel_count - 4 - (signature.label_count or 1)
    return _suggest_task(
        signature, problem, extra_count if is_standard and channel_count > 4 else -1
    )


def diagnose_raw_channels(
    signature: "ModelSignature", counts: "list[int]"
) -> UnsupportedModelError:
    """For a stride of a raw head whose outputs have these channel counts."""
    expected = f"64 or 4 for boxes, {signature.class_count or 'the class count'}"
    if signature.extra_count:
        expected += f", {signature.extra_count}"
    problem = f"a stride's outputs must have these channel counts: {expected}; got {counts}"
    if len(signature.output_indices) < len(signature.shapes):  # It has mask prototypes.
        return UnsupportedModelError(f"{problem}: check the labels file")
    rest = sorted(counts)
    for known in (64 if 64 in rest else 4, signature.class_count or 1):
        rest.remove(known if known in rest else rest[-1])
    return _suggest_task(signature, problem, rest[0] if rest else 0)


def _suggest_task(
    signature: "ModelSignature", problem: str, extra_count: int
) -> UnsupportedModelError:
    """Name the task that has `extra_count` channels besides its box and class scores."""
    if extra_count == 0 and signature.extra_count:
        return UnsupportedModelError(f"{problem}: for a detector use YoloV8", "YoloV8")
    if signature.default_class_count and not signature.label_count and extra_count > 0:
        return UnsupportedModelError(
            f"{problem}: for a detector use YoloV8, for oriented boxes YoloV8Obb, or pass "
            "kpt_shape and num_classes",
            "YoloV8",
            "YoloV8Obb",
        )
    remedy = "check the labels file" if signature.label_count else _EXPORT
    if extra_count == 1:
        return UnsupportedModelError(
            f"{problem}: {remedy}, or for oriented boxes use YoloV8Obb", "YoloV8Obb"
        )
    if extra_count > 1 and (extra_count % 3 == 0 or extra_count % 2 == 0):
        return UnsupportedModelError(
            f"{problem}: {remedy}, or for a pose model use YoloV8Pose with its kpt_shape",
            "YoloV8Pose",
        )
    return UnsupportedModelError(f"{problem}: {remedy}")
