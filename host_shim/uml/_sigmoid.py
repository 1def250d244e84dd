"""Lookup tables of the int8 sigmoid on a camera and in LiteRT, which differ near rounding ties.

The public functions take input scales and zero points of shape (N, 1), and return tables of shape
(N, 256): the outputs for the inputs -128 to 127. A camera uses gemmlowp's fixed-point arithmetic;
Qn below is a signed 32-bit number with n integer bits.
"""

import numpy
from numpy.typing import NDArray

type IntArray = NDArray[numpy.int64]
type FloatArray = NDArray[numpy.float64]

_INT8_VALUES = numpy.arange(-128, 128)
_Q0_ONE = (1 << 31) - 1  # The closest value to 1.0 in Q0.


def _to_fixed_point(value: float, integer_bits: int = 0) -> int:
    return round(value * (1 << 31 - integer_bits))


def _multiply(a: IntArray, b: IntArray | int) -> IntArray:
    """Multiply Qm by Qn, giving Q(m + n)."""
    return (a * b + (1 << 30)) >> 31


def _shift_right(a: IntArray, bit_count: int) -> IntArray:
    """Divide by 2 ** bit_count, rounding ties away from zero."""
    return (a + (1 << bit_count - 1) - (a < 0)) >> bit_count


def _compute_exp(negative: IntArray) -> IntArray:
    """Compute exp(x) in Q0 for x <= 0 in Q4.

    x is split into a fraction in [-1/4, 0), evaluated by a Taylor series around -1/8, and a
    multiple of 1/4, each of whose bits contributes a constant factor.
    """
    quarter = _to_fixed_point(1 / 4, 4)
    fraction = negative % quarter - quarter
    x = (fraction << 4) + _to_fixed_point(1 / 8)
    x2 = _multiply(x, x)
    x3, x4 = _multiply(x2, x), _multiply(x2, x2)
    higher_terms = _multiply(_shift_right(x4, 2) + x3, _to_fixed_point(1 / 3))
    exp_at_center = _to_fixed_point(numpy.exp(-1 / 8))
    result = exp_at_center + _multiply(x + _shift_right(higher_terms + x2, 1), exp_at_center)
    for bit in range(6):
        factor = _to_fixed_point(numpy.exp(-(2**bit) / 4))
        is_set = (fraction - negative) & quarter << bit
        result = numpy.where(is_set, _multiply(result, factor), result)
    return result


def _compute_reciprocal_of_one_plus(a: IntArray) -> IntArray:
    """Compute 1 / (1 + a) in Q0, by three Newton-Raphson iterations in Q2."""
    half_denominator = (a + _Q0_ONE + 1) >> 1
    x = _to_fixed_point(48 / 17, 2) + _multiply(half_denominator, _to_fixed_point(-32 / 17, 2))
    for _ in range(3):
        x = x + (_multiply(x, _to_fixed_point(1, 2) - _multiply(half_denominator, x)) << 2)
    return numpy.asarray(x << 1).clip(max=_Q0_ONE)


def compute_camera_tables(scales: FloatArray, zero_points: IntArray) -> IntArray:
    centered = _INT8_VALUES - zero_points
    q4 = numpy.floor(centered * scales * 2**27 + 0.5).clip(-_Q0_ONE, _Q0_ONE).astype(numpy.int64)
    of_magnitude = _compute_reciprocal_of_one_plus(_compute_exp(-abs(q4)))
    sigmoid = numpy.select(
        [q4 > 0, q4 < 0], [of_magnitude, _Q0_ONE - of_magnitude], _to_fixed_point(1 / 2)
    )
    saturates = abs(centered) >= 15 * 2.0 ** -numpy.frexp(scales)[1] // 1
    unsigned = numpy.where(saturates, 255 * (centered > 0), _shift_right(sigmoid, 23).clip(0, 255))
    return unsigned - 128


def compute_litert_tables(scales: FloatArray, zero_points: IntArray) -> IntArray:
    values = ((_INT8_VALUES - zero_points) * scales).astype(numpy.float32).clip(-80, 80)
    sigmoid = 1 / (1 + numpy.exp(-values, dtype=numpy.float64).astype(numpy.float32))
    return numpy.array((sigmoid.astype(numpy.float64) * 256 + 0.5).clip(0, 255), numpy.int64) - 128
