"""Builds minimal TensorFlow Lite files, and loads them on CPython and on MicroPython."""

import io
import struct
import sys

import ml

IMAGE_SHAPE = (1, 4, 4, 3)
UNIT_RANGE_INT8 = (1 / 255, -128)  # The scale and zero point of an int8 tensor that spans 0..1.
PIXEL_RANGE_INT8 = (1.0, -128)  # The same for 0..255.

_TENSOR_TYPES = {"f": 0, "B": 3, "h": 7, "b": 9}
_QUANTIZE_OPERATOR = 114
_SCHEMA_VERSION = 3
# The indices of each table's fields in the schema.
_MODEL = {"version": 0, "operator_codes": 1, "subgraphs": 2, "buffers": 4}
_SUBGRAPH = {"tensors": 0, "inputs": 1, "outputs": 2, "operators": 3}
_TENSOR = {"shape": 0, "type": 1, "name": 3, "quantization": 4}
_QUANTIZATION = {"scale": 2, "zero_point": 3}
_OPERATOR = {"inputs": 1, "outputs": 2}
_OPERATOR_CODE = {"deprecated_builtin_code": 0, "builtin_code": 3}


class _Table:
    """A flatbuffer table. A field is an int, a table, a list of tables or (type code, values)."""

    def __init__(self, schema, last_field=None, **fields):
        self.fields = {schema[name]: value for name, value in fields.items() if value is not None}
        self.last_index = schema.get(last_field)


def _append_object(data, reference_offset, value):
    """Append a table or a vector to `data`, and point the word at `reference_offset` to it."""
    data.extend(bytes(-len(data) % 8 + 4))  # So that a vector's items are 8-byte aligned.
    if isinstance(value, _Table):
        offset = _append_table(data, value)
    elif isinstance(value, list):
        offset = len(data)
        data.extend(struct.pack("<I", len(value)) + bytes(4 * len(value)))
        for index, table in reversed(list(enumerate(value))):
            _append_object(data, offset + 4 + 4 * index, table)
    else:
        offset, (type_code, items) = len(data), value
        data.extend(struct.pack(f"<I{len(items)}{type_code}", len(items), *items))
        if isinstance(items, bytes):  # A string.
            data.append(0)
    struct.pack_into("<I", data, reference_offset, offset - reference_offset)


def _append_table(data, table):
    """Append a vtable, the table and its children. Return the table's offset."""
    slot_count = 6
    slots = [4 + 4 * index if index in table.fields else 0 for index in range(slot_count)]
    vtable = struct.pack(f"<{2 + slot_count}H", 4 + 2 * slot_count, 4 + 4 * slot_count, *slots)
    offset = len(data) + len(vtable)
    data.extend(vtable + struct.pack("<i", len(vtable)) + bytes(4 * slot_count))
    for index in sorted(table.fields, key=lambda index: (index == table.last_index, index)):
        value = table.fields[index]
        if isinstance(value, int):
            struct.pack_into("<i", data, offset + slots[index], value)
        else:
            _append_object(data, offset + slots[index], value)
    return offset


def _make_tensor(shape, dtype, quantization):
    if quantization:
        scale, zero_point = quantization
        quantization = _Table(_QUANTIZATION, scale=("f", [scale]), zero_point=("q", [zero_point]))
    return _Table(
        _TENSOR,
        last_field="name",
        shape=("i", shape),
        type=_TENSOR_TYPES[dtype],
        name=("B", b"tensor"),
        quantization=quantization,
    )


def build_model(
    dtype="b",
    quantization=UNIT_RANGE_INT8,
    *,
    shape=IMAGE_SHAPE,
    quantize_to=None,
    quantized_dtype="b",
    last_field="operator_codes",
):
    """Return a model whose output is its input, or its input quantized by `quantize_to`.

    `last_field` is the field of the root table whose first item ends the file.
    """
    tensors = [_make_tensor(shape, dtype, None if dtype == "f" else quantization)]
    operators = []
    if quantize_to:
        tensors.append(_make_tensor(shape, quantized_dtype, quantize_to))
        operators.append(_Table(_OPERATOR, inputs=("i", [0]), outputs=("i", [1])))
    subgraph = _Table(
        _SUBGRAPH,
        last_field="tensors",
        tensors=tensors,
        inputs=("i", [0]),
        outputs=("i", [len(tensors) - 1]),
        operators=operators,
    )
    operator_code = _Table(
        _OPERATOR_CODE, deprecated_builtin_code=_QUANTIZE_OPERATOR, builtin_code=_QUANTIZE_OPERATOR
    )
    root = _Table(
        _MODEL,
        last_field=last_field,
        version=_SCHEMA_VERSION,
        operator_codes=[operator_code],
        subgraphs=[subgraph],
        buffers=[_Table({})],
    )
    data = bytearray(bytes(4) + b"TFL3")
    _append_object(data, 0, root)
    return bytes(data)


class _MemoryFilesystem:
    """A read-only MicroPython filesystem. The emulated board has no writable one."""

    def __init__(self, files):
        self._files = files

    def mount(self, is_read_only, should_format):
        pass

    def umount(self):
        pass

    def open(self, path, mode):
        name = path.lstrip("/")
        if name not in self._files:
            raise OSError(2)  # ENOENT
        return io.BytesIO(self._files[name])


def load_model(data, *, labels=None, postprocess=None):
    """Return an `ml.Model` of a file with the bytes `data`, beside a file with the text `labels`.

    The files exist until the next call.
    """
    files = {"model.tflite": data}
    if labels is not None:
        files["model.txt"] = labels.encode()
    return ml.Model(_store_files(files) + "/model.tflite", postprocess)


_temporary_directories = []


def _store_files(files):
    """Replace the files of the previous call, and return their directory."""
    if sys.implementation.name == "micropython":
        import vfs

        if _temporary_directories:
            vfs.umount(_temporary_directories.pop())
        vfs.mount(_MemoryFilesystem(files), "/memory")
        _temporary_directories.append("/memory")
        return "/memory"

    import pathlib
    import tempfile

    if _temporary_directories:
        _temporary_directories.pop().cleanup()
    directory = tempfile.TemporaryDirectory()
    _temporary_directories.append(directory)
    for name, content in files.items():
        pathlib.Path(directory.name, name).write_bytes(content)
    return directory.name
