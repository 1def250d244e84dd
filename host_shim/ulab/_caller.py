"""Inspection of the code that called an array method. Call these directly from that method."""

import dis
import sys

_NUMPY_LIBRARIES = ("numpy", "matplotlib")
_CALLER_DEPTH = 2  # Frame 0 is a function of this module, and frame 1 is the array method.
_COMPARE_OP = dis.opmap["COMPARE_OP"]
_COMPARE_OP_FLAG_BITS = 5  # The bits of its argument above these are an index into `dis.cmp_op`.


def is_library_call() -> bool:
    """Return whether the caller is part of numpy or matplotlib.

    Their Python code keeps an array's subclass and needs numpy's semantics, as in `a[:, None]`.
    """
    module_name: str = sys._getframe(_CALLER_DEPTH).f_globals.get("__name__", "")
    return module_name.partition(".")[0] in _NUMPY_LIBRARIES


def get_comparison_symbol() -> str | None:
    """Return the comparison operator that the caller is executing, such as "<", or None.

    CPython calls `a.__gt__(0)` for both `a > 0` and `0 < a`, but a camera supports only the first.
    """
    frame = sys._getframe(_CALLER_DEPTH)
    opcode, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return dis.cmp_op[argument >> _COMPARE_OP_FLAG_BITS] if opcode == _COMPARE_OP else None
