"""Converting a convolution with one group per channel to a DEPTHWISE_CONV_2D.

Attention blocks have such a convolution, and exporters emit it in two other forms. The grouped
form is one CONV_2D. The unrolled form is a SPLIT, a CONV_2D per channel and a CONCATENATION, which
the firmware cannot load: its CONCATENATION takes at most ten inputs.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy
from uml.graph import Graph, Operator, Tensor
from uml.writer import create_options

_INT8_OPERATOR_VERSION = 3
_SHARED_OPTIONS = (
    "padding",
    "strideW",
    "strideH",
    "dilationWFactor",
    "dilationHFactor",
    "fusedActivationFunction",
)


def convert_to_depthwise(graph: Graph) -> Graph:
    """Replace both forms. The graph's outputs do not change."""
    producers, replacements = graph.get_producers(), {}
    for operator in graph.operators:
        if _is_grouped(operator):
            features = operator.inputs[0]
            replacements[operator] = [_create_depthwise(features, [operator], operator.outputs)]
        elif operator.name == "CONCATENATION":
            branches = [producers[tensor] for tensor in operator.inputs if tensor in producers]
            split = producers.get(branches[0].inputs[0]) if branches else None
            if split and _is_unrolled(split, branches, operator):
                features = split.inputs[1]
                replacements[operator] = [_create_depthwise(features, branches, operator.outputs)]
    return graph.replace_operators(replacements).remove_unused_operators()


def _is_grouped(operator: Operator) -> bool:
    if operator.name != "CONV_2D":
        return False
    features, weights, *_ = operator.inputs
    return weights.shape[3] == 1 < weights.shape[0] == features.shape[3]


def _is_unrolled(split: Operator, branches: list[Operator], concatenation: Operator) -> bool:
    """Whether `branches` are matching convolutions of the channels of `split`, in order."""
    output = concatenation.outputs[0]
    return (
        split.name == "SPLIT"
        and split.outputs == tuple(branch.inputs[0] for branch in branches)
        and len(branches) == split.inputs[1].shape[-1] == output.shape[-1]
        and all(
            branch.name == "CONV_2D"
            and branch.inputs[1].shape == branches[0].inputs[1].shape
            and vars(branch.options) == vars(branches[0].options)
            and branch.outputs[0].real_range == output.real_range
            for branch in branches
        )
    )


def _create_depthwise(
    features: Tensor, convolutions: list[Operator], outputs: tuple[Tensor, ...]
) -> Operator:
    """Return one operator that has the filters of all `convolutions`."""
    weights = _concatenate_filters([convolution.inputs[1] for convolution in convolutions])
    weights = replace(weights.with_values(weights.values.swapaxes(0, 3)), quantized_axis=3)
    bias = _concatenate_filters([convolution.inputs[2] for convolution in convolutions])
    fields = {name: getattr(convolutions[0].options, name) for name in _SHARED_OPTIONS}
    options = create_options("DepthwiseConv2DOptions", depthMultiplier=1, **fields)
    inputs = (features, weights, bias)
    return Operator("DEPTHWISE_CONV_2D", inputs, outputs, options, _INT8_OPERATOR_VERSION)


def _concatenate_filters(constants: Sequence[Tensor]) -> Tensor:
    """Concatenate weights or biases along axis 0, with one scale per filter."""
    scales = tuple(
        scale
        for constant in constants
        for scale in numpy.broadcast_to(constant.scales, constant.shape[0]).tolist()
    )
    values = numpy.concatenate([constant.values for constant in constants])
    return replace(constants[0].with_values(values), scales=scales, zero_points=(0,) * len(scales))
