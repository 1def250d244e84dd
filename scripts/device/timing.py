"""Time and heap measurements of a function call on the board."""

import gc
import time

from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_FILLER_BLOCK_COUNT = const(1000)
_BALLAST_CHUNK_BYTES = const(16384)

# CPython's type stubs lack MicroPython's `ticks_*` and `mem_*` functions.
clock: "Any" = time
heap: "Any" = gc


def time_call(call: "Callable[[], object]") -> int:
    """Return the microseconds of one call."""
    start = clock.ticks_us()
    call()
    return int(clock.ticks_diff(clock.ticks_us(), start))


def get_live_heap_bytes() -> int:
    """Return the bytes that remain allocated after a garbage collection."""
    gc.collect()
    return int(heap.mem_alloc())


def measure(call: "Callable[[], object]", repeats: int) -> "tuple[Any, Any, Any]":
    """Return the median microseconds, the allocated bytes and the result of a steady-state call.

    `call` is called `repeats + 3` times. All three values are None if it raises `MemoryError`.
    The bytes alone are None if it completes only with garbage collection enabled.
    """
    try:
        result = call()
        gc.collect()
        # A collection leaves small free gaps, which slow MicroPython's allocator until they are
        # filled. A running script soon fills them, so fill them here, for yolocam and stock alike.
        filler: Any = None
        for _ in range(_FILLER_BLOCK_COUNT):
            filler = (filler,)
        call()
        overhead = min(time_call(lambda: None) for _ in range(3))
        times = [time_call(call) - overhead for _ in range(repeats)]
    except MemoryError:
        return None, None, None
    filler = None
    gc.collect()
    gc.disable()
    try:
        bytes_before = heap.mem_alloc()
        call()
        allocated_bytes = heap.mem_alloc() - bytes_before
    except MemoryError:
        allocated_bytes = None
    gc.enable()
    return sorted(times)[repeats // 2], allocated_bytes, result


def call_with_free_heap(call: "Callable[[], object]", free_bytes: int) -> "Any":
    """Return the result of a call with only `free_bytes` of heap free; None on `MemoryError`."""
    gc.collect()
    ballast = []
    while heap.mem_free() > free_bytes:
        ballast.append(bytearray(min(heap.mem_free() - free_bytes, _BALLAST_CHUNK_BYTES)))
    try:
        return call()
    except MemoryError:
        return None
    finally:
        # The collector is conservative: a stale pointer to the list would keep every chunk.
        while ballast:
            ballast.pop()


def measure_heap_growth(call: "Callable[[], object]", call_count: int) -> int:
    """Return the increase in live heap bytes over `call_count` calls, after 3 warm-up calls."""
    live_bytes = []
    for count in (3, call_count):
        for _ in range(count):
            call()
        live_bytes.append(get_live_heap_bytes())
    return live_bytes[1] - live_bytes[0]
