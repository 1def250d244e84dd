"""`Model`: the firmware's inference engine, with labels, image inputs and input validation."""

import image
import uml
from micropython import const

from ml.labels import read_labels
from ml.preprocessing import ImageInput, Normalization, TensorWriter, create_error

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, BinaryIO

    from ml.input_validator import InputValidator

    Callback = Callable[..., Any]  # Called with (model, inputs, outputs); may return anything.

_TFLITE_IDENTIFIER = const(0x334C4654)  # "TFL3", at offset 4.
# Field indices in the TensorFlow Lite schema.
_MODEL_OPERATOR_CODES = const(1)
_MODEL_SUBGRAPHS = const(2)
_MODEL_BUFFERS = const(4)
_OPERATOR_CODE_CUSTOM_CODE = const(1)
_SUBGRAPH_TENSORS = const(0)
_TENSOR_NAME = const(3)
_BUFFER_DATA = const(0)

_STRETCH = Normalization()  # The default options, for an input that is a plain image.


class ModelMetadata:
    """What a post-processor receives as `model`: the tensor attributes, the sizes and the labels.

    It is the same object in every frame until `labels` is assigned. It does not reference the
    `Model`, so a post-processor can store it without keeping the tensor arena allocated.
    """

    def __init__(self, model: "Model") -> None:
        self.labels, self.len, self.ram = model.labels, model.len, model.ram
        for prefix in ("input_", "output_"):
            for name in ("shape", "dtype", "scale", "zero_point"):
                setattr(self, prefix + name, getattr(model, prefix + name))


class Model(uml.Model):
    """A TensorFlow Lite model. `labels` holds the lines of the `.txt` file beside it, or None."""

    def __init__(self, path: str, postprocess: "Callback | None" = None) -> None:
        self._path = path = str(path)
        _validate_file(path)
        super().__init__(path, postprocess)
        self.labels = read_labels(path)
        self._metadata = ModelMetadata(self)
        self._writers = [
            (TensorWriter(), quantization)
            for quantization in zip(self.input_scale, self.input_zero_point)
        ]
        self._validator: InputValidator | None = None

    def predict(self, inputs: "Sequence[object]", *, callback: "Callback | None" = None) -> "Any":
        """Run the model on one image, `Normalization(...)(image)` or ndarray for each input.

        Returns the result of `callback`, or else of `postprocess`, on the raw outputs. With
        neither, returns the outputs as float arrays.
        """
        input_count = len(self._writers)
        if not isinstance(inputs, (list, tuple)) or len(inputs) != input_count:
            raise create_error("inputs", input_count)
        if callback is None:
            callback = self.postprocess
        inputs = list(inputs)
        for index in range(input_count):
            source = inputs[index]
            if isinstance(source, image.Image):
                region = 0, 0, source.width(), source.height()
                source = inputs[index] = ImageInput(_STRETCH, source, region)
            if isinstance(source, ImageInput):
                source.writer, source.quantization = self._writers[index]
            else:
                if self._validator is None:
                    from ml.input_validator import InputValidator

                    self._validator = InputValidator(self._metadata, self._path, _find_value)
                self._validator.validate(source, index, callback)
        if callback is None:
            return super().predict(inputs)
        metadata = self._metadata
        if metadata.labels is not self.labels:
            metadata = self._metadata = ModelMetadata(self)
        return super().predict(
            inputs, callback=lambda _, inputs, outputs: callback(metadata, inputs, outputs)
        )


def _validate_file(path: str) -> None:
    """Raise `ValueError` for a truncated model, on which the firmware would hard-fault.

    A flatbuffer is written back to front, so it ends with the object that was serialized first.
    Data appended to it, such as Ultralytics' metadata, is not checked. Other formats, such as the
    N6's ST Edge AI binaries, are left to the firmware.
    """
    with open(path, "rb") as file:
        try:
            if _read_uint(file, 4) == _TFLITE_IDENTIFIER:
                # That object in files from TensorFlow and yolocam; from Vela; from TinyNN.
                _find_value(file, ((_MODEL_OPERATOR_CODES, 0), (_OPERATOR_CODE_CUSTOM_CODE, 0)))
                _find_value(file, ((_MODEL_BUFFERS, 0), (_BUFFER_DATA, 0)))
                _find_value(
                    file, ((_MODEL_SUBGRAPHS, 0), (_SUBGRAPH_TENSORS, 0), (_TENSOR_NAME, 0))
                )
        except EOFError:
            raise create_error("truncated", path) from None


def _find_value(file: "BinaryIO", path: "Sequence[tuple[int, int | None]]") -> "int | None":
    """Return the file offset of the flatbuffer value at `path`, or None if it is absent.

    Each item of `path` is a table's field index, and an index into that field if it is a vector.
    Raises `EOFError` if a table or vector on the path extends past the end of `file`.
    """
    offset = 0
    for field, index in path:
        table = offset + _read_uint(file, offset)
        vtable = (table - _read_uint(file, table)) & 0xFFFFFFFF  # The distance is signed.
        _read_uint(file, table + _read_uint(file, vtable + 2, 2) - 1, 1)  # The table's last byte.
        slot = 4 + 2 * field
        field_offset = slot < _read_uint(file, vtable, 2) and _read_uint(file, vtable + slot, 2)
        if not field_offset:
            return None
        offset = table + field_offset
        if index is not None:
            offset += _read_uint(file, offset)
            length = _read_uint(file, offset)
            if index >= length:
                return None
            _read_uint(file, offset + 3 + length, 1)  # The last byte, if the items are bytes.
            offset += 4 + 4 * index
    return offset


def _read_uint(file: "BinaryIO", offset: int, size: int = 4) -> int:
    file.seek(offset)
    data = file.read(size)
    if len(data) < size:
        raise EOFError
    return int.from_bytes(data, "little")
