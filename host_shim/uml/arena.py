"""Estimating the arena, or working memory, that TensorFlow Lite Micro allocates for a model.

An arena has two sections. In the shared one, activations and scratch buffers overlap if their
lifetimes do not. The persistent one holds the interpreter's data for each tensor and operator.
"""

import math
from collections import defaultdict
from typing import NamedTuple

from uml.graph import Graph, Operator, TfliteFile, report_malformed_file

_ALIGNMENT = 16
_FIXED_BYTES = 800
_BYTES_PER_TENSOR = 12
_BYTES_PER_OPERATOR = 100
_BYTES_PER_CHANNEL = 8  # A convolution stores a multiplier and a shift for each output channel.
_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")


class _Buffer(NamedTuple):
    size: int
    lifetime: range  # The inputs are filled at time 0, and operator n runs at time n + 1.


def _get_activation_buffers(model_file: TfliteFile) -> list[_Buffer]:
    graph = model_file.graph
    first_use = dict.fromkeys(graph.inputs, 0)
    last_use = dict(first_use)
    for time, operator in enumerate(graph.operators, 1):
        first_use |= dict.fromkeys(operator.outputs, time)
        last_use |= dict.fromkeys(operator.inputs + operator.outputs, time)
    last_use |= dict.fromkeys(graph.outputs, len(graph.operators))
    # A tensor that no operator writes is allocated at time -1. That includes external weights,
    # which the firmware does not recognize as constants.
    return [
        _Buffer(tensor.nbytes, range(first_use.get(tensor, -1), last_use.get(tensor, -1) + 1))
        for tensor in model_file.tensors
        if tensor.is_external or not tensor.data
    ]


def _get_scratch_buffers(graph: Graph) -> list[_Buffer]:
    """Return the kernels' int32 scratch buffers. Only those of TRANSPOSE_CONV are significant."""
    buffers = []
    for time, operator in enumerate(graph.operators, 1):
        if operator.name == "TRANSPOSE_CONV" and operator.inputs[2].dtype == "int8":
            _, weights, features, *_ = operator.inputs
            product_count = math.prod(features.shape[:-1] + weights.shape[:-1])
            for count in (product_count, operator.outputs[0].nbytes):
                buffers.append(_Buffer(4 * count, range(time, time + 1)))
    return buffers


def _compute_shared_bytes(buffers: list[_Buffer]) -> int:
    """Plan greedily: largest first, each at the lowest offset that is free for its lifetime."""
    allocations_by_time: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    total_bytes = 0
    for size, lifetime in sorted(reversed(buffers), key=lambda buffer: -buffer.size):
        size += -size % _ALIGNMENT
        offset = 0
        for start, end in sorted({span for time in lifetime for span in allocations_by_time[time]}):
            if start - offset >= size:
                break
            offset = max(offset, end)
        for time in lifetime:
            allocations_by_time[time].append((offset, offset + size))
        total_bytes = max(total_bytes, offset + size)
    return total_bytes


def _compute_persistent_bytes(operator: Operator) -> int:
    if operator.name in _CONVOLUTIONS and (output := operator.outputs[0]).scales:
        return _BYTES_PER_OPERATOR + _BYTES_PER_CHANNEL * output.shape[-1]
    if operator.name == "BATCH_MATMUL":  # It reserves a transposed copy of each operand.
        return _BYTES_PER_OPERATOR + sum(tensor.nbytes for tensor in operator.inputs)
    return _BYTES_PER_OPERATOR


@report_malformed_file()
def estimate_arena_bytes(model_file: TfliteFile) -> int:
    """Estimate `model.ram` on a camera that runs the model on its CPU."""
    graph = model_file.graph
    persistent_bytes = _FIXED_BYTES + _BYTES_PER_TENSOR * len(model_file.tensors)
    persistent_bytes += sum(map(_compute_persistent_bytes, graph.operators))
    buffers = _get_activation_buffers(model_file) + _get_scratch_buffers(graph)
    return persistent_bytes + _compute_shared_bytes(buffers)
