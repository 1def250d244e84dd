"""The desktop `ulab` has the board's names, except those that `docs/ulab.md` lists as missing."""

from ulab import numpy as np
from ulab_samples import IS_DESKTOP, IS_WEBASSEMBLY

NUMPY_NAMES = """
    acos acosh all any arange arctan2 argmax argmin argsort around array asarray asin asinh atan
    atanh bincount bitwise_and bitwise_or bitwise_xor bool ceil clip compress concatenate convolve
    cos cosh cross degrees delete diag diff dot e empty equal exp expm1 eye flip float floor
    frombuffer full inf int16 int8 interp isfinite isinf left_shift linalg linspace log log10 log2
    logspace max maximum mean median meshgrid min minimum nan ndarray nonzero not_equal ones pi
    polyfit polyval radians right_shift roll sin sinc sinh size sort sqrt std sum take tan tanh
    trace trapz uint16 uint8 vectorize where zeros
"""
BOARD_ONLY_NUMPY_NAMES = """
    fft get_printoptions load loadtxt ndinfo random save savetxt set_printoptions
"""
LINALG_NAMES = "cholesky det inv norm"
BOARD_ONLY_LINALG_NAMES = "eig qr"
ARRAY_NAMES = """
    T byteswap copy dtype flat flatten itemsize ndim reshape shape size sort strides tobytes tolist
    transpose
"""


def assert_public_names(namespace, names, board_only_names="", allow_others=False):
    expected = set(names.split()) | set(() if IS_DESKTOP else board_only_names.split())
    actual = {name for name in dir(namespace) if not name.startswith("_")}
    assert not expected - actual, f"missing names: {expected - actual}"
    if not (allow_others or IS_WEBASSEMBLY):  # That build enables more features than a camera.
        assert not actual - expected, f"unexpected names: {actual - expected}"


def test_numpy_names():
    assert_public_names(np, NUMPY_NAMES, BOARD_ONLY_NUMPY_NAMES)


def test_linalg_names():
    assert_public_names(np.linalg, LINALG_NAMES, BOARD_ONLY_LINALG_NAMES, allow_others=IS_DESKTOP)


def test_array_names():
    assert_public_names(np.zeros(1), ARRAY_NAMES, allow_others=IS_DESKTOP)
