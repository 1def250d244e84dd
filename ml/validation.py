"""Argument validation."""

from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any


def validate_range(name: str, value: "Any", minimum: float = 0, maximum: float = 1) -> float:
    """Return `value` as a float. Raises `ValueError` unless it is a number in the range."""
    try:
        if minimum <= value <= maximum:
            return float(value)
    except TypeError:
        pass
    raise ValueError(f"{name} must be from {minimum} to {maximum}, got {value!r}")
