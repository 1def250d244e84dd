"""Type aliases and protocols. No device code imports this module at run time."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from ml.kernels.candidates import Candidates
from ml.kernels.layout import TensorLayout

Array: TypeAlias = NDArray[Any]  # A ulab ndarray; its dtype is known only at run time.
Tensors: TypeAlias = Sequence[Array]
Shape: TypeAlias = tuple[int, ...]

Rect: TypeAlias = tuple[int, int, int, int]  # x, y, width and height in image pixels.
Region: TypeAlias = Sequence[float]  # The same, possibly fractional.
Detection: TypeAlias = tuple[Rect, float] | tuple[Rect, float, Array]
Result: TypeAlias = Sequence[Sequence[Detection]]  # By class.


class ModelInfo(Protocol):
    """The `model` argument of a post-processor. It may also have `labels`."""

    @property
    def input_shape(self) -> Sequence[Shape]: ...
    @property
    def output_shape(self) -> Sequence[Shape]: ...
    @property
    def output_dtype(self) -> Sequence[str]: ...
    @property
    def output_scale(self) -> Sequence[float]: ...
    @property
    def output_zero_point(self) -> Sequence[int]: ...


class PostProcessor(Protocol):
    """A callable for `ml.Model`. `predict` returns its result, of any type."""

    def __call__(self, model: ModelInfo, inputs: Sequence[object], outputs: Tensors, /) -> Any: ...


class BoxSource(Protocol):
    """The boxes in output `index`, for `utils.dequantize(..., where=)`."""

    index: int
    layout: TensorLayout

    def read_boxes(self, tensor: Array, candidates: Candidates) -> None: ...
