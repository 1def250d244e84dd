"""The graph model of a `.tflite` file: immutable tensors and operators that refer to each other.

`uml.reader` builds it and `uml.writer` serializes it. Tensors and operators compare by identity,
so they can be dictionary keys.
"""

import contextlib
import math
import re
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]
type Shape = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Tensor:
    """An activation, or a constant if it has `data`."""

    shape: Shape
    dtype: str  # The schema's name in lower case, such as "int8".
    scales: tuple[float, ...] = ()  # Empty for floats; one, or one per `quantized_axis` index.
    zero_points: tuple[int, ...] = ()
    quantized_axis: int = 0
    data: bytes | memoryview = field(default=b"", repr=False)
    is_external: bool = False  # `data` is stored after the flatbuffer, where only LiteRT reads it.
    name: str = ""  # Written to a file, but not read from one.

    @property
    def nbytes(self) -> int:
        bits = re.search(r"\d+", self.dtype)
        return math.ceil(math.prod(self.shape) * (int(bits[0]) if bits else 8) / 8)

    @property
    def values(self) -> Array:
        """A constant's raw values."""
        return numpy.frombuffer(self.data, self.dtype).reshape(self.shape)

    @property
    def real_range(self) -> tuple[float, float]:
        """The minimum and maximum real value that an integer tensor can represent."""
        limits = numpy.iinfo(self.dtype)
        minimum, maximum = self.dequantize(numpy.array([limits.min, limits.max])).tolist()
        return minimum, maximum

    def dequantize(self, raw: Array) -> Array:
        """Convert raw values to real ones. Per-channel scales apply along the last axis."""
        return numpy.asarray((raw.astype(float) - (self.zero_points or 0)) * (self.scales or 1))

    def quantize(self, real: Array) -> Array:
        """Convert real values to raw ones, with rounding and saturation if there is a scale."""
        if not self.scales:
            return real.astype(self.dtype)
        scaled = real.clip(*self.real_range) / self.scales[0]
        return numpy.asarray(scaled.round() + self.zero_points[0], self.dtype)

    def with_values(self, values: Array) -> Tensor:
        """Return a constant with this dtype and quantization, and the raw `values`."""
        return replace(self, shape=values.shape, data=values.astype(self.dtype).tobytes())


OMITTED = Tensor((), "omitted")  # An optional input that is absent: index -1 in the file.


def create_constant(values: ArrayLike, dtype: str = "int32") -> Tensor:
    """Return an unquantized constant."""
    return Tensor((), dtype).with_values(numpy.asarray(values))


@dataclass(frozen=True, eq=False)
class Operator:
    name: str  # A builtin's name, such as "CONV_2D", or a custom operator's.
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    options: Any = None  # One of the schema's options objects, such as `Conv2DOptionsT`.
    version: int = 1
    source_table: Any = None  # The `OperatorT` that was read; the writer keeps its other fields.


@dataclass(frozen=True)
class Graph:
    operators: tuple[Operator, ...]  # In execution order.
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]

    def get_producers(self) -> dict[Tensor, Operator]:
        """Map each computed tensor to the operator that writes it."""
        return {tensor: operator for operator in self.operators for tensor in operator.outputs}

    def get_consumers(self, tensor: Tensor) -> list[Operator]:
        return [operator for operator in self.operators if tensor in operator.inputs]

    def get_tensors(self) -> list[Tensor]:
        """Return the inputs and every operator's tensors, in order of first use."""
        used = (t for operator in self.operators for t in operator.inputs + operator.outputs)
        return [tensor for tensor in dict.fromkeys((*self.inputs, *used)) if tensor is not OMITTED]

    def extract_subgraph(self, inputs: Iterable[Tensor], outputs: Iterable[Tensor]) -> Graph:
        """Return a graph of only the operators that compute `outputs` from `inputs`."""
        inputs, outputs = tuple(inputs), tuple(outputs)
        required, kept = set(outputs), []
        for operator in reversed(self.operators):
            if any(tensor in required and tensor not in inputs for tensor in operator.outputs):
                required.update(operator.inputs)
                kept.append(operator)
        return Graph(tuple(reversed(kept)), inputs, outputs)

    def remove_unused_operators(self) -> Graph:
        return self.extract_subgraph(self.inputs, self.outputs)

    def replace_tensors(self, replacements: Mapping[Tensor, Tensor]) -> Graph:
        """Return a graph in which every use of a key of `replacements` is its value."""

        def substitute(tensors: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            return tuple(replacements.get(tensor, tensor) for tensor in tensors)

        operators = (
            replace(old, inputs=substitute(old.inputs), outputs=substitute(old.outputs))
            for old in self.operators
        )
        return Graph(tuple(operators), substitute(self.inputs), substitute(self.outputs))

    def replace_operators(self, replacements: Mapping[Operator, Sequence[Operator]]) -> Graph:
        """Return a graph in which each key of `replacements` is a sequence of other operators."""
        operators = (new for old in self.operators for new in replacements.get(old, [old]))
        return replace(self, operators=tuple(operators))


@dataclass(frozen=True)
class TfliteFile:
    """A parsed `.tflite` file."""

    data: bytes = field(repr=False)
    graph: Graph  # The main subgraph.
    tensors: tuple[Tensor, ...]  # The main subgraph's tensors by index, including unused ones.

    @property
    def has_external_weights(self) -> bool:
        return any(tensor.is_external for tensor in self.tensors)


@contextlib.contextmanager
def report_malformed_file() -> Iterator[None]:
    """Convert the errors of following an invalid offset, index or shape into one ValueError."""
    try:
        yield
    except struct.error, AttributeError, LookupError, TypeError, ValueError:
        raise ValueError("the file is truncated or damaged; copy or export it again") from None
