"""Desktop implementation of `utime`: MicroPython's ticks and sleeps, and OpenMV's `clock`.

The time source is `timer`. `yolocam run` replaces it with one that uses the video's timestamps.
"""

import time as _time
from collections.abc import Callable
from time import gmtime, localtime, mktime
from typing import NamedTuple

__all__ = [
    "clock", "gmtime", "localtime", "mktime", "sleep", "sleep_ms", "sleep_us", "ticks_add",
    "ticks_cpu", "ticks_diff", "ticks_ms", "ticks_us", "time", "time_ns",
]  # fmt: skip

_TICKS_PERIOD = 1 << 30  # Tick counters wrap around at this value on every camera.


class Timer(NamedTuple):
    """A time source: `now_ns()` is monotonic, and advances by `seconds` in `sleep(seconds)`."""

    now_ns: Callable[[], int]
    sleep: Callable[[float], None]


_MONOTONIC_START_NS, _WALL_CLOCK_START_NS = _time.monotonic_ns(), _time.time_ns()
timer = Timer(lambda: _time.monotonic_ns() - _MONOTONIC_START_NS, _time.sleep)


def ticks_us() -> int:
    return timer.now_ns() // 1000 % _TICKS_PERIOD


def ticks_ms() -> int:
    return timer.now_ns() // 1_000_000 % _TICKS_PERIOD


ticks_cpu = ticks_us


def ticks_diff(later: int, earlier: int, /) -> int:
    return (later - earlier + _TICKS_PERIOD // 2) % _TICKS_PERIOD - _TICKS_PERIOD // 2


def ticks_add(ticks: int, delta: int, /) -> int:
    if abs(delta) >= _TICKS_PERIOD // 2:
        raise OverflowError("ticks interval overflow")
    return (ticks + delta) % _TICKS_PERIOD


def time_ns() -> int:
    return _WALL_CLOCK_START_NS + timer.now_ns()


def time() -> int:
    """Return the seconds since the epoch as an int, as a camera does."""
    return time_ns() // 1_000_000_000


def sleep(seconds: float, /) -> None:
    timer.sleep(max(seconds, 0))


def sleep_ms(milliseconds: int, /) -> None:
    sleep(milliseconds / 1e3)


def sleep_us(microseconds: int, /) -> None:
    sleep(microseconds / 1e6)


class clock:
    """Measures the mean interval from `tick` to `avg` or `fps`, over all frames since `reset`."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._tick_ms = self._total_ms = self._frame_count = 0

    def tick(self) -> None:
        self._tick_ms = ticks_ms()

    def avg(self) -> float:
        self._frame_count += 1
        self._total_ms += ticks_diff(ticks_ms(), self._tick_ms)
        return self._total_ms / self._frame_count

    def fps(self) -> float:
        mean_ms = self.avg()
        return 1000 / mean_ms if mean_ms else float("inf")
