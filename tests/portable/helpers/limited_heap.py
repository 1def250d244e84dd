"""Limits the free heap of a camera, by filling the rest of it with ballast."""

import gc

# CPython has no fixed heap, and WebAssembly's is too large to fill.
CAN_LIMIT_HEAP = hasattr(gc, "mem_free") and gc.mem_free() < 4_000_000
LOW_FREE_HEAP_SIZES = (100_000, 150_000)
_BLOCK_SIZE = 1024


class limit_free_heap:
    """A context manager that leaves about `free_bytes` free. Needs `CAN_LIMIT_HEAP` to act."""

    def __init__(self, free_bytes):
        self._free_bytes = free_bytes
        self._ballast = []

    def __enter__(self):
        while CAN_LIMIT_HEAP:
            gc.collect()
            excess_bytes = gc.mem_free() - self._free_bytes
            if excess_bytes <= 0:
                break
            # `mem_free` walks the whole heap, so each pass fills half of the excess.
            for _ in range(excess_bytes // (2 * _BLOCK_SIZE) + 1):
                self._ballast.append(bytearray(_BLOCK_SIZE))

    def __exit__(self, error_type, error, traceback):
        # The collector is conservative: a stale pointer to the list must not retain the blocks.
        for index in range(len(self._ballast)):
            self._ballast[index] = None
        gc.collect()


def measure_allocated_bytes():
    gc.collect()
    return gc.mem_alloc()
