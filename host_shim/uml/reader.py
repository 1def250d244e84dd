"""Parsing a `.tflite` file into the graph model, without copying its weights."""

from typing import Any

from uml.graph import OMITTED, Graph, Operator, Tensor, TfliteFile, report_malformed_file
from uml.litert import FILE_IDENTIFIER, schema


def _get_enum_names(enumeration: type) -> dict[int, str]:
    return {value: name for name, value in vars(enumeration).items() if name[0] != "_"}


_DTYPE_NAMES = _get_enum_names(schema.TensorType)
_BUILTIN_NAMES = _get_enum_names(schema.BuiltinOperator)


def parse_model(data: bytes) -> TfliteFile:
    """Parse a file's bytes. Raises ValueError if they are not an intact TensorFlow Lite model."""
    if data[4:8] != FILE_IDENTIFIER:
        raise ValueError(
            "not a TensorFlow Lite model; if it was compiled for an NPU, "
            "use the .tflite from before that step"
        )
    with report_malformed_file():
        model = schema.Model.GetRootAs(data)
        subgraph = model.Subgraphs(0)
        tensors = tuple(
            _parse_tensor(subgraph.Tensors(index), model, data)
            for index in range(subgraph.TensorsLength())
        )
        codes = [
            _parse_operator_code(model.OperatorCodes(index))
            for index in range(model.OperatorCodesLength())
        ]
        operators = tuple(
            _parse_operator(subgraph.Operators(index), codes, tensors)
            for index in range(subgraph.OperatorsLength())
        )
        inputs = _select_tensors(subgraph.InputsAsNumpy(), tensors)
        outputs = _select_tensors(subgraph.OutputsAsNumpy(), tensors)
    return TfliteFile(data, Graph(operators, inputs, outputs), tensors)


def _to_tuple(vector: Any) -> tuple[Any, ...]:
    """Convert a flatbuffer vector. The generated code returns 0 or None for an absent one."""
    return () if vector is None or isinstance(vector, int) else tuple(vector.tolist())


def _select_tensors(indices: Any, tensors: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return tuple(tensors[index] if index >= 0 else OMITTED for index in _to_tuple(indices))


def _parse_tensor(table: Any, model: Any, file_data: bytes) -> Tensor:
    quantization = table.Quantization()
    scales = _to_tuple(quantization.ScaleAsNumpy()) if quantization else ()
    zero_points, quantized_axis = (), 0
    if scales:
        zero_points = _to_tuple(quantization.ZeroPointAsNumpy())
        quantized_axis = quantization.QuantizedDimension()
    data, is_external = _get_buffer_data(model.Buffers(table.Buffer()), file_data)
    return Tensor(
        shape=tuple(length for length in _to_tuple(table.ShapeAsNumpy()) if length >= 0),
        dtype=_DTYPE_NAMES[table.Type()].lower(),
        scales=scales,
        zero_points=zero_points or (0,) * len(scales),
        quantized_axis=quantized_axis,
        data=data,
        is_external=is_external,
    )


def _get_buffer_data(buffer: Any, file_data: bytes) -> tuple[bytes | memoryview, bool]:
    """Return a view of a buffer's bytes, and whether they are outside the flatbuffer."""
    if buffer.DataLength():
        return buffer.DataAsNumpy().data, False
    offset = buffer.Offset()
    if offset <= 1:  # The schema uses 0 and 1 for "no external data".
        return b"", False
    end = offset + buffer.Size()
    if end > len(file_data):
        raise ValueError(f"a buffer ends at byte {end} of {len(file_data)}")
    return memoryview(file_data)[offset:end], True


def _parse_operator_code(table: Any) -> tuple[str, int]:
    """Return an operator code's name and version."""
    if custom_name := table.CustomCode():
        return custom_name.decode(errors="replace"), table.Version()
    code = max(table.BuiltinCode(), table.DeprecatedBuiltinCode())
    return _BUILTIN_NAMES.get(code, f"operator {code}"), table.Version()


def _parse_operator(
    table: Any, codes: list[tuple[str, int]], tensors: tuple[Tensor, ...]
) -> Operator:
    unpacked = schema.OperatorT.InitFromObj(table)
    name, version = codes[unpacked.opcodeIndex]
    inputs = _select_tensors(unpacked.inputs, tensors)
    outputs = _select_tensors(unpacked.outputs, tensors)
    return Operator(name, inputs, outputs, unpacked.builtinOptions, version, unpacked)
