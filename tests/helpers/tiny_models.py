"""Builds models of a few operators directly from the schema, independently of `uml.writer`."""

from typing import Any, NamedTuple

import numpy
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

MAX_DEPRECATED_CODE = 127


class OperatorSpec(NamedTuple):
    name: str  # A name that is not in upper case makes a custom operator.
    inputs: list[Any]
    output: Any
    options: Any = None


def create_tensor(dtype, shape=(1, 4), *, scale=None, zero_point=0, values=None, quantized_axis=0):
    """Return a tensor for `build_model`; a constant, if it has `values`."""
    tensor = schema.TensorT()
    tensor.type, tensor.shape = getattr(schema.TensorType, dtype.upper()), list(shape)
    if scale is not None:
        tensor.quantization = quantization = schema.QuantizationParametersT()
        quantization.scale = numpy.atleast_1d(scale).tolist()
        quantization.zeroPoint = [zero_point] * len(quantization.scale)
        quantization.quantizedDimension = quantized_axis
    tensor.data = None if values is None else numpy.full(shape, values, dtype).tobytes()
    return tensor


def build_model(*operators):
    """Return a file's bytes, given the fields of an `OperatorSpec` for each operator.

    Its inputs are the activations that no operator writes, and its outputs those that none reads.
    """
    specs = [OperatorSpec(*operator) for operator in operators]
    model, subgraph = schema.ModelT(), schema.SubGraphT()
    model.version, model.subgraphs, model.buffers = 3, [subgraph], [schema.BufferT()]
    consumed = [tensor for spec in specs for tensor in spec.inputs]
    produced = [spec.output for spec in specs]
    subgraph.tensors = tensors = list(dict.fromkeys(consumed + produced))
    subgraph.inputs = [i for i, t in enumerate(tensors) if t not in produced and t.data is None]
    subgraph.outputs = [tensors.index(tensor) for tensor in produced if tensor not in consumed]
    for tensor in tensors:
        if tensor.data is not None:
            tensor.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT())
            model.buffers[-1].data = numpy.frombuffer(tensor.data, numpy.uint8)
    model.operatorCodes = [_create_operator_code(spec.name) for spec in specs]
    subgraph.operators = [_create_operator(spec, i, tensors) for i, spec in enumerate(specs)]
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _create_operator_code(name):
    code = schema.OperatorCodeT()
    code.builtinCode = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
    code.deprecatedBuiltinCode = min(code.builtinCode, MAX_DEPRECATED_CODE)
    code.customCode = None if name.isupper() else name
    return code


def _create_operator(spec, code_index, tensors):
    operator = schema.OperatorT()
    operator.opcodeIndex = code_index
    operator.inputs = [tensors.index(tensor) for tensor in spec.inputs]
    operator.outputs = [tensors.index(spec.output)]
    if spec.options:
        options_name = type(spec.options).__name__.removesuffix("T")
        operator.builtinOptions = spec.options
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, options_name)
    return operator
