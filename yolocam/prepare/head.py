"""Finding a YOLO's head, which is its last convolutions, and the role of each one's output."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

from uml.graph import OMITTED, Graph, Operator, Tensor

from yolocam.prepare.errors import UnsupportedModelError

DFL_CHANNELS = 64
_DISTANCE_CHANNELS = 4
_PROTOTYPE_STRIDE = 4
_MIN_CLASS_BIAS_MARGIN = 1.0
_VALUE_PRESERVING_OPERATORS = ("RESHAPE", "TRANSPOSE", "QUANTIZE")
_ACTIVATION_OPERATORS = ("LOGISTIC", "MUL", "RELU", "RELU6", "LEAKY_RELU", "HARD_SWISH")
_NOT_YOLO = "not a YOLOv8, YOLO11 or YOLO26"


@dataclass(frozen=True)
class Head:
    """The layout of the body's outputs. `roles` and `strides` have one item per output."""

    task: str  # Ultralytics' name: "detect", "pose", "segment" or "obb".
    roles: tuple[str, ...]  # "box", "class", "keypoints", "coefficients", "angle" or "prototypes".
    strides: tuple[int, ...]
    class_count: int
    box_channels: int
    extra_channels: int  # Of the keypoints, coefficients or angle.

    def select_outputs(self, body: Graph, role: str) -> list[Tensor]:
        """Return the outputs of `body` that have `role`, by ascending stride."""
        outputs = zip(body.outputs, self.roles, strict=True)
        return [tensor for tensor, tensor_role in outputs if tensor_role == role]


def remove_tail(graph: Graph, *, is_prepared: bool) -> tuple[Graph, Head]:
    """Return the body of a graph whose input is (1, H, W, C), with outputs in the prepared order.

    If `is_prepared`, the graph's outputs are already in that order.
    """
    convolutions_by_stride = _group_by_stride(_find_last_convolutions(graph), graph.inputs[0])
    prototypes = []
    if len(convolutions_by_stride.get(_PROTOTYPE_STRIDE, ())) == 1:
        (convolution,) = convolutions_by_stride.pop(_PROTOTYPE_STRIDE)
        prototypes = [_find_activation_output(graph, convolution.outputs[0])]
    strides = sorted(convolutions_by_stride)
    levels = [
        _order_as_graph_outputs(convolutions_by_stride[stride], graph)
        if is_prepared
        else _order_by_role(convolutions_by_stride[stride], stride)
        for stride in strides
    ]
    channel_counts = {tuple(tensor.shape[3] for tensor in level) for level in levels}
    if len(channel_counts) != 1:
        raise UnsupportedModelError(
            f"{_NOT_YOLO}: expected the same channel counts at every stride, "
            f"got {sorted(channel_counts)}"
        )
    box_channels, class_count, *other_channels = channel_counts.pop()
    extra_channels = sum(other_channels)
    task, extra_roles = _detect_task(extra_channels, prototypes)

    level_roles = ("box", "class", *extra_roles)
    level_strides = tuple(stride for stride in strides for _ in level_roles)
    head = Head(
        task=task,
        roles=level_roles * len(levels) + ("prototypes",) * len(prototypes),
        strides=level_strides + (_PROTOTYPE_STRIDE,) * len(prototypes),
        class_count=class_count,
        box_channels=box_channels,
        extra_channels=extra_channels,
    )
    return graph.extract_subgraph(graph.inputs, [*itertools.chain(*levels), *prototypes]), head


def _find_last_convolutions(graph: Graph) -> list[Operator]:
    """Return the first CONV_2D on each path back from the outputs, skipping the DFL's own."""
    producers = graph.get_producers()
    tail_tensors, convolutions = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if tail_tensors.isdisjoint(operator.outputs):
            continue
        if operator.name == "CONV_2D" and not _follows_softmax(operator, producers):
            convolutions.append(operator)
        else:
            tail_tensors.update(operator.inputs)
    if not convolutions:
        raise UnsupportedModelError(f"{_NOT_YOLO}: no output depends on a CONV_2D")
    return convolutions


def _follows_softmax(operator: Operator, producers: dict[Tensor, Operator]) -> bool:
    producer = producers.get(operator.inputs[0])
    while producer and producer.name in _VALUE_PRESERVING_OPERATORS:
        producer = producers.get(producer.inputs[0])
    return producer is not None and producer.name == "SOFTMAX"


def _group_by_stride(convolutions: list[Operator], image: Tensor) -> dict[int, list[Operator]]:
    groups = defaultdict(list)
    _, height, width, _ = image.shape
    for convolution in convolutions:
        _, row_count, column_count, _ = convolution.outputs[0].shape
        stride = height // row_count
        if (row_count * stride, column_count * stride) != (height, width):
            raise UnsupportedModelError(
                f"{_NOT_YOLO}: a last CONV_2D has a {column_count}x{row_count} grid, "
                f"which is not the {width}x{height} input divided by an integer stride"
            )
        groups[stride].append(convolution)
    return groups


def _find_activation_output(graph: Graph, tensor: Tensor) -> Tensor:
    """Return the output of the activation function, of any operator count, applied to `tensor`."""
    chain = [tensor]
    for operator in graph.operators:
        if operator.name in _ACTIVATION_OPERATORS and any(t in chain for t in operator.inputs):
            chain.append(operator.outputs[0])
    return chain[-1]


def _order_as_graph_outputs(convolutions: list[Operator], graph: Graph) -> list[Tensor]:
    outputs = {convolution.outputs[0] for convolution in convolutions}
    return [tensor for tensor in graph.outputs if tensor in outputs]


def _order_by_role(convolutions: list[Operator], stride: int) -> list[Tensor]:
    """Return the outputs of one stride's convolutions as box, class and optional extra.

    Shapes do not distinguish 64 classes from DFL bins, or one class from an angle, but mean biases
    do: below -4 for classes, because objects are rare, about 1 for boxes and about 0 for extras.
    `verify_tail` confirms the result.
    """
    permutations = itertools.permutations(convolutions) if len(convolutions) in (2, 3) else ()
    orders = [
        order
        for order in permutations
        if order[0].outputs[0].shape[3] in (DFL_CHANNELS, _DISTANCE_CHANNELS)
    ]
    if not orders:
        channel_counts = [convolution.outputs[0].shape[3] for convolution in convolutions]
        raise UnsupportedModelError(
            f"{_NOT_YOLO}: at stride {stride}, expected one CONV_2D for boxes ({DFL_CHANNELS} or "
            f"{_DISTANCE_CHANNELS} channels) and one for classes, got channels {channel_counts}"
        )
    best = min(orders, key=lambda order: (_get_mean_bias(order[1]), -_get_mean_bias(order[0])))
    class_bias = _get_mean_bias(best[1])
    for other_bias in (_get_mean_bias(order[1]) for order in orders if order[1] is not best[1]):
        if other_bias < class_bias + _MIN_CLASS_BIAS_MARGIN:
            raise UnsupportedModelError(
                f"cannot identify the class CONV_2D at stride {stride}: expected mean biases at "
                f"least {_MIN_CLASS_BIAS_MARGIN} apart, got {class_bias:.2f} and {other_bias:.2f}"
            )
    return [convolution.outputs[0] for convolution in best]


def _get_mean_bias(convolution: Operator) -> float:
    bias = convolution.inputs[2] if len(convolution.inputs) > 2 else OMITTED
    return float(bias.dequantize(bias.values).mean()) if bias.data else 0.0


def _detect_task(extra_channels: int, prototypes: list[Tensor]) -> tuple[str, tuple[str, ...]]:
    """Return Ultralytics' name for the task, and the roles that follow "box" and "class"."""
    if prototypes:
        if (prototype_count := prototypes[0].shape[3]) != extra_channels:
            raise UnsupportedModelError(
                f"{_NOT_YOLO}: expected a mask coefficient for each of {prototype_count} "
                f"prototypes, got {extra_channels}"
            )
        return "segment", ("coefficients",)
    if extra_channels == 1:
        return "obb", ("angle",)
    return ("pose", ("keypoints",)) if extra_channels else ("detect", ())
