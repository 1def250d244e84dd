"""Runs the portable tests on MicroPython: each `test_` function of each `test_` module."""

import gc
import os
import sys

_FRAMES_PER_SEED = 1000


def run_fuzzer(frame_count: int) -> None:
    """Run the suite's fuzzer with a new seed, and a progress line, for each 1000 frames."""
    nonempty_count = 0
    for seed in range(1, frame_count // _FRAMES_PER_SEED + 1):
        nonempty_count += __import__("test_fuzz").fuzz(seed, _FRAMES_PER_SEED)
        gc.collect()
        allocated_bytes = gc.mem_alloc()  # type: ignore[attr-defined]
        print(
            f"{seed * _FRAMES_PER_SEED} frames, {nonempty_count} with detections,",
            f"no fault; {allocated_bytes} bytes in use",
        )


def run_tests(module_names: "tuple[str, ...] | list[str]" = ()) -> None:
    """Run the named test modules of the working directory, by default all, and print the counts.

    Raises `AssertionError` if a test failed or none passed.
    """
    passed_count = failed_count = 0
    for file_name in sorted(os.listdir()):
        module_name = file_name.split(".")[0]
        is_selected = not module_names or module_name in module_names
        if not (module_name.startswith("test_") and is_selected):
            continue
        module = __import__(module_name)
        for test_name in sorted(dir(module)):
            if test_name.startswith("test_"):
                gc.collect()
                try:
                    getattr(module, test_name)()
                    passed_count += 1
                except Exception as error:
                    failed_count += 1
                    print("FAILED", file_name, test_name)
                    sys.print_exception(error)  # type: ignore[attr-defined]
        del sys.modules[module_name]
    print(f"{passed_count} passed, {failed_count} failed")
    if failed_count or not passed_count:
        raise AssertionError("the portable suite failed")
