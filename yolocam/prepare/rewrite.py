"""Small graph rewrites. Each returns a new graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy
from uml.graph import Graph, Operator, Tensor

from yolocam.prepare.head import DFL_CHANNELS, Head

_CHANNELS_LAST_PERMUTATION = [0, 2, 3, 1]

# Scores from 0.00003 to 0.9975. Raw 0 is a score of 0.1, so the background is negative in raw
# units and a typical threshold is not: the decoder's scan is fastest in that case.
_CLASS_LOGIT_RANGE = (-10.5, 6.0)
_MIN_DFL_LOGIT = -10.0  # The likely bins are above 0, so the softmax of a lower logit is about 0.
# A range whose maximum is over this multiple of -minimum was widened by pixel coordinates.
_MAX_RANGE_ASYMMETRY = 4
_MAX_SCALE_RATIO = 0.95  # A scale is replaced only if the new one is below this fraction of it.


def remove_input_conversions(graph: Graph) -> Graph:
    """Make the input the integer, channels-last tensor that the network itself reads."""
    tensor = graph.inputs[0]
    while len(consumers := graph.get_consumers(tensor)) == 1 and _is_conversion(consumers[0]):
        tensor = consumers[0].outputs[0]
    return graph.extract_subgraph([tensor], graph.outputs)


def _is_conversion(operator: Operator) -> bool:
    if operator.name == "TRANSPOSE":
        return bool(operator.inputs[1].values.tolist() == _CHANNELS_LAST_PERMUTATION)
    return operator.name == "QUANTIZE"


def select_classes(graph: Graph, head: Head, class_ids: Sequence[int]) -> Graph:
    """Keep only the filters of `class_ids`, in that order, in the class convolutions."""
    producers, operators, tensors = graph.get_producers(), {}, {}
    for output in head.select_outputs(graph, "class"):
        convolution = producers[output]
        features, *constants = convolution.inputs
        selected = (_select_filters(t, class_ids) if t.data else t for t in constants)
        operators[convolution] = [replace(convolution, inputs=(features, *selected))]
        tensors[output] = replace(output, shape=(*output.shape[:3], len(class_ids)))
    return graph.replace_operators(operators).replace_tensors(tensors)


def _select_filters(tensor: Tensor, indices: Sequence[int]) -> Tensor:
    selected = tensor.with_values(tensor.values[list(indices)])
    if len(tensor.scales) == 1:
        return selected
    scales = tuple(tensor.scales[index] for index in indices)
    return replace(selected, scales=scales, zero_points=(0,) * len(indices))


def refine_output_scales(graph: Graph, head: Head) -> Graph:
    """Narrow each int8 output's quantization range to the values that affect the result.

    The tail's concatenations forced one range on all outputs. A convolution requantizes from 32
    bits, so a narrower range increases the resolution and needs no calibration data.
    """
    replacements = {}
    for output, role in zip(graph.outputs, head.roles, strict=True):
        if output.dtype != "int8":
            continue
        minimum, maximum = output.real_range
        if role == "class":
            minimum, maximum = _CLASS_LOGIT_RANGE
        elif role == "box" and head.box_channels == DFL_CHANNELS:
            minimum = max(minimum, _MIN_DFL_LOGIT)
        elif role in ("coefficients", "angle") and 0 < -minimum * _MAX_RANGE_ASYMMETRY < maximum:
            maximum = -minimum
        scale = float(numpy.float32((maximum - minimum) / 255))
        if scale < _MAX_SCALE_RATIO * output.scales[0]:
            zero_point = round(-128 - minimum / scale)
            replacements[output] = replace(output, scales=(scale,), zero_points=(zero_point,))
    return graph.replace_tensors(replacements)


def remove_double_negations(graph: Graph) -> Graph:
    """Replace each MUL input of the form -(-x) with x. Some exporters emit two in every SiLU."""
    producers = graph.get_producers()

    def find_negated(tensor: Tensor | None) -> Tensor | None:
        """Return x if `tensor` is computed as x * -1."""
        operator = producers.get(tensor) if tensor else None
        if not operator or operator.name != "MUL" or operator.options.fusedActivationFunction:
            return None
        operand, factor = operator.inputs
        if not factor.data or factor.values.size != 1:
            return None
        return operand if abs(factor.dequantize(factor.values).item() + 1) < 1e-6 else None

    replacements = {}
    for operator in graph.operators:
        if operator.name == "MUL":  # It accepts inputs with any scale.
            inputs = tuple(find_negated(find_negated(t)) or t for t in operator.inputs)
            replacements[operator] = [replace(operator, inputs=inputs)]
    return graph.replace_operators(replacements).remove_unused_operators()


def name_io_tensors(graph: Graph, head: Head) -> Graph:
    """Name the input and the outputs, for model viewers and compilers."""
    names = ["image", *map("{}_{}".format, head.roles, head.strides, strict=True)]
    pairs = zip(graph.inputs + graph.outputs, names, strict=True)
    return graph.replace_tensors({tensor: replace(tensor, name=name) for tensor, name in pairs})
