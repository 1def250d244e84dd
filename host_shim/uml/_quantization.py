"""Converting between real and raw tensor values, bit for bit as the firmware's `py_ml.c` does."""

from typing import Any

import numpy
from uml.graph import Array


def quantize_input(values: Array, scale: float, zero_point: int, dtype: numpy.dtype[Any]) -> Array:
    """Return `values` as raw integers of `dtype`: truncated, and wrapped if out of range.

    The firmware's `(int8_t) (value * (1.0f / scale) + zero_point)` compiles to a fused multiply-add
    (`vfma.f32`), a conversion to 32 bits (`vcvt`) and a store of the low bits.
    """
    inverse_scale = numpy.float32(1) / _round_to_30_bits(scale)
    with numpy.errstate(over="ignore", invalid="ignore"):
        scaled = _fused_multiply_add(
            numpy.asarray(values, numpy.float32), inverse_scale, zero_point
        )
    # `vcvt` converts NaN to 0 and saturates, so a negative value is 0 for an unsigned dtype.
    limits = numpy.iinfo(numpy.uint32 if dtype.kind == "u" else numpy.int32)
    saturated = numpy.nan_to_num(scaled.astype(numpy.float64)).clip(limits.min, limits.max)
    return saturated.astype(numpy.int64).astype(dtype)


def dequantize_output(raw: Array, scale: float, zero_point: int) -> Array:
    """Return a raw output as float32."""
    if raw.dtype.kind == "f":
        return raw
    return numpy.asarray((raw.astype(numpy.float32) - zero_point) * _round_to_30_bits(scale))


def _round_to_30_bits(value: float) -> numpy.float32:
    """Return a float32 as the firmware reads it back from a Python float, where it keeps a scale.

    With `MICROPY_OBJ_REPR_C`, a float object drops the two lowest mantissa bits, and reading it
    fills them with a copy of the next two.
    """
    bits = int(numpy.float32(value).view(numpy.uint32)) & ~3
    return numpy.uint32(bits | bits >> 2 & 3).view(numpy.float32)


def _fused_multiply_add(values: Array, factor: numpy.float32, addend: int) -> Array:
    """Compute `values * factor + addend` in float32 with a single rounding; numpy has no fma."""
    product = values.astype(numpy.float64) * factor  # Exact: 24 + 24 bits fit in 53.
    total = product + addend
    # Rounding to float64 and then to float32 can differ from rounding once. It cannot if an
    # inexact sum is rounded to an odd mantissa. Knuth's two-sum gives the sum's rounding error.
    rounded_addend = total - product
    error = (product - (total - rounded_addend)) + (addend - rounded_addend)
    needs_rounding = (abs(error) > 0) & (total.view(numpy.int64) & 1 == 0)
    odd_neighbor = numpy.nextafter(total, numpy.copysign(numpy.inf, error))
    return numpy.where(needs_rounding, odd_neighbor, total).astype(numpy.float32)
