"""Merging a batch of matrix-vector products into one matrix product.

Some exporters move an attention block's cells into a batch axis, over which the other operand is
broadcast. Vela copies that operand for each cell, which can take 100 MiB.
"""

from dataclasses import replace

import numpy
from uml.graph import Graph, Operator, Tensor, create_constant


def merge_vector_products(graph: Graph) -> Graph:
    """Wrap each such BATCH_MATMUL in two transposes. The graph's outputs do not change."""
    products = (operator for operator in graph.operators if operator.name == "BATCH_MATMUL")
    return graph.replace_operators({product: _merge_batch(product) for product in products})


def _merge_batch(product: Operator) -> list[Operator]:
    """Return the operators that replace `product`: itself, if no operand is a batch of vectors."""
    output, options = product.outputs[0], product.options
    if any(len(tensor.shape) != len(output.shape) for tensor in product.inputs):
        return [product]
    # For each operand: the axis that is not summed over, and the corresponding output axis.
    free_axes = [(-1 if options.adjX else -2, -2), (-2 if options.adjY else -1, -1)]
    for operand_index, (free_axis, output_axis) in enumerate(free_axes):
        vectors, matrix = product.inputs[operand_index], product.inputs[1 - operand_index]
        for batch_axis in range(len(output.shape) - 2):
            is_broadcast = matrix.shape[batch_axis] == 1 < vectors.shape[batch_axis]
            if is_broadcast and vectors.shape[free_axis] == 1:
                merged, input_permutation = _swap_axes(vectors, batch_axis, free_axis)
                result, output_permutation = _swap_axes(output, batch_axis, output_axis)
                inputs = (merged, matrix) if operand_index == 0 else (matrix, merged)
                return [
                    Operator("TRANSPOSE", (vectors, input_permutation), (merged,)),
                    replace(product, inputs=inputs, outputs=(result,)),
                    Operator("TRANSPOSE", (result, output_permutation), (output,)),
                ]
    return [product]


def _swap_axes(tensor: Tensor, first_axis: int, second_axis: int) -> tuple[Tensor, Tensor]:
    """Return an activation with two axes swapped, and the permutation for its TRANSPOSE."""
    permutation = numpy.arange(len(tensor.shape))
    permutation[[first_axis, second_axis]] = permutation[[second_axis, first_axis]]
    shape = tuple(tensor.shape[axis] for axis in permutation)
    return replace(tensor, shape=shape, data=b""), create_constant(permutation)
