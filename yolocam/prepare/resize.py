"""Changing the input size of a model's body.

Weights do not depend on the size, but activation shapes do, and so do constants that hold a shape.
A length alone does not show whether it must change (64 may be channels, or 8 x 8 cells), so a label
for each axis is propagated from the input: "h", "w", "hw" for both flattened, or "" if non-spatial.
"""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import numpy
from uml.graph import Graph, Operator, Shape, Tensor, create_constant

from yolocam.prepare.errors import UnsupportedModelError

type AxisLabels = tuple[str, ...]
type Size = tuple[int, int]  # Width and height.

_ELEMENTWISE_OPERATORS = {
    *("ADD", "SUB", "MUL", "DIV", "MINIMUM", "MAXIMUM", "QUANTIZE", "DEQUANTIZE", "SOFTMAX"),
    *("LOGISTIC", "TANH", "RELU", "RELU6", "LEAKY_RELU", "PRELU", "HARD_SWISH"),
}
_SPATIAL_OPERATORS = {
    *("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "MAX_POOL_2D", "AVERAGE_POOL_2D"),
    *("RESIZE_NEAREST_NEIGHBOR", "RESIZE_BILINEAR"),
}
_PAD_OPERATORS = {"PAD", "PADV2"}
_SLICE_AND_JOIN_OPERATORS = {"CONCATENATION", "SPLIT", "SPLIT_V", "SLICE", "STRIDED_SLICE"}
_IMAGE_LABELS = ("", "h", "w", "")


def get_input_size(graph: Graph) -> Size:
    _, height, width, _ = graph.inputs[0].shape
    return width, height


def resize_graph(graph: Graph, width: int, height: int) -> Graph:
    """Return the graph for a `width` x `height` input."""
    old_width, old_height = get_input_size(graph)
    if (old_width, old_height) == (width, height):
        return graph
    scale_x, scale_y = Fraction(width, old_width), Fraction(height, old_height)
    scales = {"": Fraction(1), "h": scale_y, "w": scale_x, "hw": scale_x * scale_y}
    image = graph.inputs[0]
    labels: dict[Tensor, AxisLabels] = {image: _IMAGE_LABELS}
    tensors = {image: replace(image, shape=(1, height, width, image.shape[3]))}
    operators = {}
    for operator in graph.operators:
        activations = [tensor for tensor in operator.inputs if tensor in labels]
        if not activations:
            continue
        for output in operator.outputs:
            labels[output] = _infer_output_labels(operator, output, activations, labels)
            if operator.name in _PAD_OPERATORS:  # The padding's width does not scale.
                growth = numpy.subtract(tensors[activations[0]].shape, activations[0].shape)
                lengths = (growth + output.shape).tolist()
            else:
                lengths = [n * scales[label] for n, label in zip(output.shape, labels[output])]
            if any(length % 1 for length in lengths):
                raise _create_error(operator, f"its shape {output.shape} would be fractional")
            tensors[output] = replace(output, shape=tuple(map(int, lengths)))
        output = operator.outputs[0]
        new_shape = tensors[output].shape
        operators[operator] = [_update_shape_constant(operator, new_shape, labels[output])]
    return graph.replace_operators(operators).replace_tensors(tensors)


def _create_error(
    operator: Operator, reason: str, remedy: str = "export the model at the required size"
) -> UnsupportedModelError:
    return UnsupportedModelError(f"{operator.name} cannot be resized, because {reason}; {remedy}")


def _infer_output_labels(
    operator: Operator, output: Tensor, activations: list[Tensor], labels: dict[Tensor, AxisLabels]
) -> AxisLabels:
    """Label the axes of `output`. `activations` are the inputs that depend on the image."""
    name, first = operator.name, labels[activations[0]]
    if name in _PAD_OPERATORS or (name in _SPATIAL_OPERATORS and first == _IMAGE_LABELS):
        return first
    if name in _ELEMENTWISE_OPERATORS or name in _SLICE_AND_JOIN_OPERATORS:
        for tensor in operator.inputs if name in _ELEMENTWISE_OPERATORS else activations:
            # On a spatial axis, an activation must have the output's length, and a constant 1.
            expected_shape = output.shape if tensor in labels else (1,) * len(output.shape)
            axes = zip(first[::-1], tensor.shape[::-1], expected_shape[::-1])
            if any(label and actual != expected for label, actual, expected in axes):
                raise _create_error(operator, "its result depends on the position in the image")
        if len(output.shape) == len(first) and all(labels[t] == first for t in activations):
            return first
    elif name == "TRANSPOSE":
        return tuple(first[axis] for axis in operator.inputs[1].values)
    elif name == "RESHAPE":
        return _infer_reshape_labels(operator, first)
    elif name == "PACK":
        axis = operator.options.axis % len(output.shape)
        return (*first[:axis], "", *first[axis:])
    elif name == "BATCH_MATMUL" and len(activations) == 2:
        second, options = labels[activations[1]], operator.options
        pairs = itertools.zip_longest(first[-3::-1], second[-3::-1], fillvalue="")
        batch = [left or right for left, right in pairs][::-1]
        return (*batch, first[-1 if options.adjX else -2], second[-2 if options.adjY else -1])
    elif name == "FULLY_CONNECTED" and len(activations) == 2:  # An unrolled BATCH_MATMUL.
        return (*first[-len(output.shape) : -1], labels[activations[1]][0])
    raise _create_error(operator, "there is no shape inference rule for it")


def _infer_reshape_labels(operator: Operator, input_labels: AxisLabels) -> AxisLabels:
    """A RESHAPE may flatten "h" and "w" into "hw", or split "hw" into the two."""
    input_shape, output_shape = operator.inputs[0].shape, operator.outputs[0].shape
    output_labels = [""] * len(output_shape)
    output_spans = {
        axis: _get_axis_span(output_shape, axis)
        for axis, length in enumerate(output_shape)
        if length > 1
    }
    for input_axis, label in enumerate(input_labels):
        if not label:
            continue
        if input_shape[input_axis] == 1:
            raise _create_error(
                operator, "a spatial axis has length 1", "start from an export of 64x64 or more"
            )
        start, end = _get_axis_span(input_shape, input_axis)
        axes = [axis for axis, span in output_spans.items() if span[0] < end and start < span[1]]
        for axis, part in zip(axes, [label] if len(axes) == 1 else label):
            output_labels[axis] += part
    # Any other regrouping changes the number of cells on the labelled axes.
    input_cells, output_cells = (
        math.prod(length for length, label in zip(shape, labels, strict=True) if label)
        for shape, labels in ((input_shape, input_labels), (output_shape, output_labels))
    )
    if input_cells != output_cells or not set(output_labels) <= {"", "h", "w", "hw"}:
        reason = f"it regroups the spatial axes from {input_shape} to {output_shape}"
        raise _create_error(operator, reason)
    return tuple(output_labels)


def _get_axis_span(shape: Shape, axis: int) -> tuple[int, int]:
    """Return the cumulative products of `shape` before and after `axis`.

    Axes of a RESHAPE's input and output index the same elements if their spans overlap.
    """
    return math.prod(shape[:axis]), math.prod(shape[: axis + 1])


def _update_shape_constant(operator: Operator, shape: Shape, labels: AxisLabels) -> Operator:
    """Return the operator with `shape` in the constant input, if any, that holds its shape."""
    inputs = list(operator.inputs)
    if operator.name == "RESHAPE":  # A new operator, because the options may hold the shape too.
        return Operator("RESHAPE", (inputs[0], create_constant(shape)), operator.outputs)
    if operator.name == "TRANSPOSE_CONV":
        inputs[0] = inputs[0].with_values(numpy.array(shape))
    elif operator.name.startswith("RESIZE_"):
        inputs[1] = inputs[1].with_values(numpy.array(shape[1:3]))
    elif operator.name in ("SLICE", "STRIDED_SLICE"):  # They take all of each spatial axis.
        is_spatial = [bool(label) for label in labels]
        inputs[2] = inputs[2].with_values(numpy.where(is_spatial, shape, inputs[2].values))
    return replace(operator, inputs=tuple(inputs))
