"""Images and tensors for the tests of `Normalization`."""

import struct

import image
from ulab import numpy as np

from ml.preprocessing import Normalization

ORANGE = (255, 130, 33)  # RGB565 represents it exactly.

_ULAB_DTYPES = {"f": np.float, "b": np.int8, "B": np.uint8, "h": np.int16, "H": np.uint16}
_STALE_BYTE = b"U"


def make_image(width=64, height=48, *, color=ORANGE, pixformat=image.RGB565):
    img = image.Image(width, height, pixformat)
    return img.draw_rectangle((0, 0, width, height), color=color, fill=True)


def fill_tensor(source, shape, *, dtype="B", quantization=None):
    """Return the tensor that `source` writes over stale data, without its batch axis."""
    buffer = bytearray(_STALE_BYTE * (shape[1] * shape[2] * shape[3] * struct.calcsize(dtype)))
    source.quantization = quantization
    source(buffer, shape, ord(dtype))
    return np.frombuffer(buffer, dtype=_ULAB_DTYPES[dtype]).copy().reshape(shape[1:])


def run_on_each_scaler(test):
    """Decorate `test(is_gpu)` to run on the board's scaler, or on both that the shim emulates."""

    def run_test():
        if not hasattr(image, "gpu"):
            source = Normalization()(make_image())
            fill_tensor(source, (1, 8, 8, 3))
            test(source.sampled[0] == 0)
            return
        try:
            for image.gpu in (True, False):
                test(image.gpu)
        finally:
            image.gpu = False

    return run_test
