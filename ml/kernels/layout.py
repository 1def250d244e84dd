"""`TensorLayout`: the position of some channels, such as the boxes or the scores, in an output."""

from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any


class TensorLayout:
    """`channel_count` channels of output `index`, from `first_channel`; by default all the rest.

    Channel `c` of anchor `a` is element `offset + a * anchor_stride + c * channel_stride`. Anchors
    are numbered across the outputs of a model: this output's start at `first_anchor`.
    """

    first_anchor = 0
    _valid_strides = None

    def __init__(
        self,
        model: "Any",
        index: int,
        channels_last: bool,
        first_channel: int = 0,
        channel_count: int = 0,
    ) -> None:
        self.index, self.channels_last = index, channels_last
        self.shape = shape = tuple(model.output_shape[index])
        self.dtype: str = model.output_dtype[index]
        self._array_dtype = (np.int8, np.uint8, np.int16, np.uint16, np.float)[
            "bBhHf".find(self.dtype)
        ]
        self.scale, self.zero_point = 1.0, 0
        if self.dtype != "f":
            self.scale, self.zero_point = model.output_scale[index], model.output_zero_point[index]
        self.size: int = shape[1] * shape[2] * (shape[3] if len(shape) > 3 else 1)
        total_channels: int = shape[-1 if channels_last else 1]
        self.anchor_count = self.size // total_channels
        self.anchor_stride = total_channels if channels_last else 1
        self.channel_stride = 1 if channels_last else self.anchor_count
        self.offset = first_channel * self.channel_stride
        self.channel_count = channel_count or total_channels - first_channel

    def validate(self, tensor: "Any") -> None:
        """Raise `ValueError` unless `tensor` is contiguous, with this output's shape and dtype."""
        is_valid = tensor.size == self.size and tensor.dtype == self._array_dtype
        if is_valid and tensor.strides == self._valid_strides:
            return
        # ulab may be built with two dimensions, so only the last two of a 3-D shape are compared.
        is_valid &= len(self.shape) > 3 or tensor.shape[-2:] == self.shape[1:]
        expected_stride = tensor.itemsize * tensor.size
        for length, stride in zip(tensor.shape, tensor.strides):
            expected_stride //= length or 1
            is_valid &= length == 1 or stride == expected_stride
        if not is_valid:
            raise ValueError(
                f"output {self.index} must be contiguous, {self.shape} and {self.dtype!r}, "
                f"got {tensor.shape} with dtype {tensor.dtype}"
            )
        self._valid_strides = tensor.strides
