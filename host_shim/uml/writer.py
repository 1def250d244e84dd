"""Serializing the graph model as a `.tflite` file."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers  # type: ignore[import-untyped]
import numpy
from uml.graph import OMITTED, Graph, Operator, Tensor, TfliteFile
from uml.litert import FILE_IDENTIFIER, flatbuffer_utils, schema

_SCHEMA_VERSION = 3
_BUFFER_ALIGNMENT = 16
_MAX_DEPRECATED_CODE = 127  # `deprecatedBuiltinCode` is an int8.


def create_options(name: str, **fields: object) -> Any:
    """Return an `Operator.options` of the schema's type `name`, such as "Conv2DOptions"."""
    options = getattr(schema, f"{name}T")()
    vars(options).update(fields)
    return options


def serialize_graph(graph: Graph) -> bytes:
    """Return a file that has only what `graph` uses, with every constant inside the flatbuffer.

    Raises ValueError if the graph has a custom operator.
    """
    model, subgraph = schema.ModelT(), schema.SubGraphT()
    model.version, model.subgraphs = _SCHEMA_VERSION, [subgraph]
    model.operatorCodes, model.buffers = [], [schema.BufferT()]
    subgraph.name, subgraph.tensors = "main", []
    encoder = _Encoder(model, existing_tensors=())
    subgraph.inputs = encoder.add_tensors(graph.inputs)
    subgraph.operators = [encoder.encode_operator(operator) for operator in graph.operators]
    subgraph.outputs = encoder.add_tensors(graph.outputs)
    return _pack_model(model, sum(len(tensor.data) for tensor in graph.get_tensors()))


def serialize_with_replacements(
    model_file: TfliteFile,
    operators: Mapping[Operator, Sequence[Operator]],
    tensors: Mapping[Tensor, Tensor],
) -> bytes:
    """Return a copy of a file in which some operators and tensors are replaced.

    Unlike `serialize_graph`, this preserves what the graph model does not represent: other
    subgraphs, custom operators, variable and sparse tensors, signatures and tensor indices.
    """
    model = flatbuffer_utils.read_model_from_bytearray(model_file.data)
    subgraph = model.subgraphs[0]
    encoder = _Encoder(model, model_file.tensors)
    for old, new in tensors.items():
        index = model_file.tensors.index(old)
        subgraph.tensors[index] = encoder.encode_tensor(new, index)
    tables: list[Any] = []
    for operator, table in zip(model_file.graph.operators, subgraph.operators, strict=True):
        is_replaced = operator in operators
        tables += map(encoder.encode_operator, operators[operator]) if is_replaced else [table]
    subgraph.operators = tables
    return _pack_model(model, len(model_file.data))


@dataclass
class _AlignedBuffer:
    """A `BufferT` with the alignment that the schema requires and its generated code ignores."""

    data: bytes

    def Pack(self, builder: Any) -> Any:
        builder.Prep(_BUFFER_ALIGNMENT, len(self.data))
        vector = builder.CreateByteVector(self.data)
        schema.BufferStart(builder)
        schema.BufferAddData(builder, vector)
        return schema.BufferEnd(builder)


class _Encoder:
    """Appends tensors, buffers and operator codes to a `ModelT`, each once, on first use."""

    def __init__(self, model: Any, existing_tensors: Sequence[Tensor]) -> None:
        self._model = model
        self._tensor_indices = {tensor: index for index, tensor in enumerate(existing_tensors)}
        self._tensor_indices[OMITTED] = -1
        self._buffer_indices = {b"": 0}  # By convention, buffer 0 is empty.
        self._code_indices: dict[tuple[str, int], int] = {}

    def add_tensors(self, tensors: Sequence[Tensor]) -> list[int]:
        """Return the tensors' indices in the main subgraph."""
        tables = self._model.subgraphs[0].tensors
        for tensor in tensors:
            if tensor not in self._tensor_indices:
                self._tensor_indices[tensor] = len(tables)
                tables.append(self.encode_tensor(tensor, len(tables)))
        return [self._tensor_indices[tensor] for tensor in tensors]

    def encode_tensor(self, tensor: Tensor, index: int) -> Any:
        table = schema.TensorT()
        table.name = tensor.name or f"t{index}"
        table.buffer = self._add_buffer(bytes(tensor.data))
        table.shape = numpy.array(tensor.shape, numpy.int32)
        table.type = getattr(schema.TensorType, tensor.dtype.upper())
        if tensor.scales:
            table.quantization = quantization = schema.QuantizationParametersT()
            quantization.scale = numpy.array(tensor.scales, numpy.float32)
            quantization.zeroPoint = numpy.array(tensor.zero_points, numpy.int64)
            # A 1-D bias from an early converter has its filter's axis, which LiteRT rejects.
            quantization.quantizedDimension = tensor.quantized_axis if len(tensor.shape) > 1 else 0
        return table

    def encode_operator(self, operator: Operator) -> Any:
        table = copy.copy(operator.source_table) or schema.OperatorT()
        table.opcodeIndex = self._add_operator_code(operator.name, operator.version)
        table.inputs = self.add_tensors(operator.inputs)
        table.outputs = self.add_tensors(operator.outputs)
        table.intermediates = None
        table.builtinOptions = operator.options
        if operator.options is not None:
            options_name = type(operator.options).__name__.removesuffix("T")
            table.builtinOptionsType = getattr(schema.BuiltinOptions, options_name)
        return table

    def _add_buffer(self, data: bytes) -> int:
        if data not in self._buffer_indices:
            self._buffer_indices[data] = len(self._model.buffers)
            self._model.buffers.append(_AlignedBuffer(data))
        return self._buffer_indices[data]

    def _add_operator_code(self, name: str, version: int) -> int:
        if (name, version) not in self._code_indices:
            if not hasattr(schema.BuiltinOperator, name):
                raise ValueError(f"the model has the custom operator {name}, which no camera runs")
            code = schema.OperatorCodeT()
            code.builtinCode, code.version = getattr(schema.BuiltinOperator, name), version
            code.deprecatedBuiltinCode = min(code.builtinCode, _MAX_DEPRECATED_CODE)
            self._code_indices[name, version] = len(self._model.operatorCodes)
            self._model.operatorCodes.append(code)
        return self._code_indices[name, version]


def _pack_model(model: Any, data_bytes: int) -> bytes:
    builder = flatbuffers.Builder(data_bytes * 5 // 4)  # An initial capacity, to avoid regrowth.
    builder.Finish(model.Pack(builder), file_identifier=FILE_IDENTIFIER)
    return bytes(builder.Output())
