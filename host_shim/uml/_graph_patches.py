"""Patches to the in-memory copy of a model, so that LiteRT loads and rounds as a camera does."""

from dataclasses import replace

import numpy
from uml._sigmoid import IntArray, compute_camera_tables, compute_litert_tables
from uml.graph import OMITTED, Graph, Operator, Shape, Tensor, TfliteFile, create_constant
from uml.writer import create_options, serialize_with_replacements


def patch_model(model_file: TfliteFile, *, match_rounding: bool) -> bytes:
    """Return a file that LiteRT accepts if a camera does; the original, if it needs no patch.

    With `match_rounding`, LiteRT's reference kernels also give a camera's outputs for it.
    """
    # Early converters gave a 1-D bias its filter's quantized axis, 3. A camera ignores the axis.
    tensors = {
        tensor: replace(tensor, quantized_axis=0)
        for tensor in model_file.tensors
        if len(tensor.shape) == 1 and tensor.quantized_axis
    }
    graph = model_file.graph
    operators = _patch_sigmoids(graph) | _patch_fully_connected(graph) if match_rounding else {}
    if not (tensors or operators):
        return model_file.data
    return serialize_with_replacements(model_file, operators, tensors)


def _patch_sigmoids(graph: Graph) -> dict[Operator, list[Operator]]:
    """Replace each int8 LOGISTIC that LiteRT rounds differently with a camera's lookup table."""
    sigmoids = [
        operator
        for operator in graph.operators
        if operator.name == "LOGISTIC"
        and operator.inputs[0].dtype == "int8"
        and operator.inputs[0].scales
    ]
    inputs = [sigmoid.inputs[0] for sigmoid in sigmoids]
    scales = numpy.array([tensor.scales[0] for tensor in inputs], numpy.float64)[:, None]
    zero_points = numpy.array([tensor.zero_points[0] for tensor in inputs], numpy.int64)[:, None]
    tables = compute_camera_tables(scales, zero_points)
    mismatches = (tables != compute_litert_tables(scales, zero_points)).any(axis=1)
    return {
        sigmoid: _create_table_lookup(sigmoid, table)
        for sigmoid, table, differs in zip(sigmoids, tables, mismatches, strict=True)
        if differs
    }


def _create_table_lookup(sigmoid: Operator, table: IntArray) -> list[Operator]:
    """Return operators that compute `table[input + 128]`."""
    (source,) = sigmoid.inputs
    widened, indices = Tensor(source.shape, "int32"), Tensor(source.shape, "int32")
    offset = create_constant([128])
    return [
        Operator("CAST", (source,), (widened,)),
        Operator("ADD", (widened, offset), (indices,), create_options("AddOptions")),
        Operator("GATHER", (create_constant(table, "int8"), indices), sigmoid.outputs),
    ]


def _patch_fully_connected(graph: Graph) -> dict[Operator, list[Operator]]:
    """Replace each int8 FULLY_CONNECTED with an operator that LiteRT requantizes in integers.

    LiteRT requantizes FULLY_CONNECTED in floating point, and a camera in integers.
    """
    return {
        operator: replacement
        for operator in graph.operators
        if operator.name == "FULLY_CONNECTED"
        and all(tensor.dtype == "int8" for tensor in operator.inputs[:2])
        and (replacement := _create_integer_product(operator))
    }


def _create_integer_product(operator: Operator) -> list[Operator]:
    """Return operators that are equivalent to a FULLY_CONNECTED, or [] if there are none.

    A dense layer becomes a 1 x 1 CONV_2D. YOLO11's attention multiplies two activations, with no
    bias and with a zero point that a filter cannot have, so it becomes a BATCH_MATMUL.
    """
    source, weights, *bias = (tensor for tensor in operator.inputs if tensor is not OMITTED)
    activation = operator.options.fusedActivationFunction if operator.options else 0
    output, depth = operator.outputs[0], weights.shape[-1]
    operand_shape: Shape
    if bias:
        name, operand_shape = "CONV_2D", (-1, 1, 1, depth)
        options = create_options(
            "Conv2DOptions", strideW=1, strideH=1, fusedActivationFunction=activation
        )
    elif not activation and len(weights.scales) == 1:
        name, operand_shape = "BATCH_MATMUL", (-1, depth)
        options = create_options("BatchMatMulOptions", adjY=True)
    else:
        return []
    # LiteRT infers the shapes of these intermediate tensors.
    rows, filters, product = (replace(tensor, data=b"") for tensor in (source, weights, output))
    return [
        Operator("RESHAPE", (source, create_constant(operand_shape)), (rows,)),
        Operator("RESHAPE", (weights, create_constant(operand_shape)), (filters,)),
        Operator(name, (rows, filters, *bias), (product,), options),
        Operator("RESHAPE", (product, create_constant(output.shape)), (output,)),
    ]
