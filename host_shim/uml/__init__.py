"""The desktop's `uml`: runs a `.tflite` file on LiteRT, behind the firmware's interface.

By default a model runs on LiteRT's reference kernels and gives a camera's outputs. A model that is
loaded while `uml.fast` is true runs on the optimized kernels, which round differently. The
environment variable `YOLOCAM_FAST=1` sets the initial value.
"""

import os
from collections.abc import Callable
from typing import Any

import numpy
from ulab.numpy import asarray
from uml._quantization import dequantize_output, quantize_input
from uml.arena import estimate_arena_bytes
from uml.files import read_model_file
from uml.operators import IO_DTYPES, NPU_COMPILED_MESSAGE, NPU_OPERATORS

fast = os.environ.get("YOLOCAM_FAST") == "1"

type _PostProcessor = Callable[..., object]


def _get_tensor_attributes(path: str, details: list[dict[str, Any]]) -> tuple[tuple[Any, ...], ...]:
    """Return the shapes, dtype characters, scales and zero points in LiteRT's tensor details."""
    for tensor in details:
        if (name := numpy.dtype(tensor["dtype"]).name) not in IO_DTYPES:
            raise ValueError(f"{path}: the firmware has no {name} tensors; export int8 or float32")
    return (
        tuple(tuple(tensor["shape"].tolist()) for tensor in details),
        tuple(numpy.dtype(tensor["dtype"]).char for tensor in details),
        tuple(float(tensor["quantization"][0]) or 1.0 for tensor in details),
        tuple(int(tensor["quantization"][1]) for tensor in details),
    )


class Model:
    """A loaded model. `ram` is an estimate of its arena on a camera's CPU, in bytes."""

    def __init__(self, path: str, postprocess: _PostProcessor | None, /) -> None:
        # These import LiteRT, which a script without a model does not need.
        from uml.interpreter import create_interpreter
        from uml.reader import parse_model

        data = read_model_file(path)
        try:
            model_file = parse_model(data)
            self._interpreter = create_interpreter(model_file, fast=fast)
        except ValueError as error:
            is_compiled = any(name.encode() in data for name in NPU_OPERATORS)
            raise ValueError(f"{path}: {NPU_COMPILED_MESSAGE if is_compiled else error}") from None
        self._inputs = self._interpreter.get_input_details()
        self._outputs = self._interpreter.get_output_details()
        self.postprocess = postprocess
        self.len = len(data)
        self.input_shape, self.input_dtype, self.input_scale, self.input_zero_point = (
            _get_tensor_attributes(path, self._inputs)
        )
        self.output_shape, self.output_dtype, self.output_scale, self.output_zero_point = (
            _get_tensor_attributes(path, self._outputs)
        )
        self._input_buffers = [numpy.zeros(t["shape"], t["dtype"]) for t in self._inputs]
        self.ram = estimate_arena_bytes(model_file)

    def __repr__(self) -> str:
        names = [
            f"{direction}_{name}"
            for direction in ("input", "output")
            for name in ("shape", "scale", "zero_point", "dtype")
        ]
        attributes = ", ".join(f"{name}: {getattr(self, name)}" for name in names)
        return f"{{ model_size: {self.len}, ram_size: {self.ram}, {attributes} }}"

    def _set_input(self, index: int, source: object) -> None:
        """Fill an input from a callable or an array. The error messages are the firmware's."""
        buffer = self._input_buffers[index]
        if callable(source):
            source(buffer.data.cast("B"), buffer.shape, ord(buffer.dtype.char))
        elif not isinstance(source, numpy.ndarray):
            raise ValueError("Unsupported input type")
        elif source.shape != buffer.shape:
            raise ValueError("Input shape does not match the model input shape")
        elif buffer.dtype.char == "f":
            buffer[...] = source
        else:
            scale, zero_point = self.input_scale[index], self.input_zero_point[index]
            buffer[...] = quantize_input(source, scale, zero_point, buffer.dtype)
        self._interpreter.set_tensor(self._inputs[index]["index"], buffer)

    def predict(self, inputs: list[Any], *, callback: _PostProcessor | None = None) -> Any:
        """Run the model; see `ml.Model.predict`. Raw outputs are read-only on the desktop."""
        if not isinstance(inputs, list):
            raise ValueError("Unsupported input type. Expected a list")
        for index in range(len(self._input_buffers)):
            self._set_input(index, inputs[index])
        self._interpreter.invoke()
        outputs = [self._interpreter.get_tensor(tensor["index"]) for tensor in self._outputs]
        postprocess = self.postprocess if callback is None else callback
        if postprocess is None:
            tensors = zip(outputs, self.output_scale, self.output_zero_point, strict=True)
            return [asarray(dequantize_output(*tensor)) for tensor in tensors]
        for raw in outputs:
            raw.flags.writeable = False
        return postprocess(self, inputs, [asarray(raw) for raw in outputs])
