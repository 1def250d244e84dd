"""Desktop implementation of the firmware's `ulab` package."""

from ulab import numpy

__all__ = ["numpy"]
