"""Run the portable tests on OpenMV's firmware: the emulated board, or a camera."""

import argparse
import re
import sys
from collections.abc import Sequence

from scripts.support import board, bundle

SUMMARY_LINE = re.compile(r"(\d+) passed, (\d+) failed")  # As `run_suite.run_tests` prints it.


def compile_suite() -> dict[str, bytes]:
    """Compile the portable tests, their helpers and the runner into one flat directory."""
    paths = [
        *bundle.ROOT.glob("tests/portable/**/*.py"),
        bundle.ROOT / "scripts/device/run_suite.py",
    ]
    # Optimization level 0 keeps the assertions.
    return {f"{path.stem}.mpy": bundle.compile_mpy(path, path.name, optimize=0) for path in paths}


def run_test_modules(module_names: Sequence[str], files: board.Files, target: board.Target) -> bool:
    """Run each test module, print the totals, and return whether every module passed.

    The board is reset for each module: earlier ones fragment the heap too much for an image.
    """
    summaries: list[re.Match[str]] = []
    errors = []

    def handle_line(line: str) -> None:
        print(line, flush=True)
        if summary := SUMMARY_LINE.fullmatch(line):
            summaries.append(summary)

    for name in module_names:
        code = (
            f"import ml, run_suite; print({name!r}, 'on', ml.__file__); "
            f"run_suite.run_tests([{name!r}])"
        )
        try:
            board.run_code(code, files, target, handle_line)
        except board.BoardError as error:
            errors.append(str(error))
    for message in dict.fromkeys(errors):
        print(message, file=sys.stderr, flush=True)
    passed_count = sum(int(summary[1]) for summary in summaries)
    failed_count = sum(int(summary[2]) for summary in summaries)
    # A file also fails if it has no tests, cannot be imported, or crashes the board.
    print(
        f"Total: {passed_count} passed, {failed_count} failed; "
        f"{len(module_names) - len(errors)} of {len(module_names)} files passed"
    )
    return not errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    board.add_target_arguments(parser)
    parser.add_argument(
        "--frozen", action="store_true", help="test the ml package that is frozen in the firmware"
    )
    parser.add_argument(
        "--fuzz", type=int, metavar="FRAMES", help="run only the fuzzer, for this many frames"
    )
    parser.add_argument("modules", nargs="*", metavar="test_FILE", help="default: all test files")
    arguments = parser.parse_args()
    target = board.Target.from_arguments(arguments)
    suite = compile_suite()
    files = suite if arguments.frozen else bundle.compile_bundle() | suite
    if arguments.fuzz:
        with board.exit_on_error():
            board.run_code(
                f"import ml, run_suite; run_suite.run_fuzzer({arguments.fuzz})", files, target
            )
        return
    all_modules = sorted(name.removesuffix(".mpy") for name in suite if name.startswith("test_"))
    if not run_test_modules(arguments.modules or all_modules, files, target):
        sys.exit(1)


if __name__ == "__main__":
    main()
