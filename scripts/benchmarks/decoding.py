"""Measure yolocam's time and heap use against the firmware's stock code, and verify each result."""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from scripts.benchmarks import verification
from scripts.benchmarks.cases import detection, exports, stress, utilities
from scripts.support import board
from scripts.support.device_scripts import Case, DeviceScripts, Report
from scripts.support.recordings import SHARED


class Group(NamedTuple):
    """One table of the output. The docstring of `generate_cases` is its title."""

    generate_cases: Callable[[], Iterator[Case]]
    needs_shared_directory: bool = True


GROUPS = {
    "frames": Group(detection.generate_reference_cases, needs_shared_directory=False),
    "unseen": Group(detection.generate_unseen_cases),
    "zero_points": Group(detection.generate_zero_point_cases),
    "growth": Group(stress.generate_scaling_cases, needs_shared_directory=False),
    "memory": Group(stress.generate_memory_cases),
    "options": Group(detection.generate_option_cases),
    "exports": Group(exports.generate_export_cases),
    "raw_heads": Group(exports.generate_raw_head_cases),
    "changes": Group(detection.generate_change_cases),
    "utils": Group(utilities.generate_utils_cases, needs_shared_directory=False),
    "normalization": Group(utilities.generate_normalization_cases, needs_shared_directory=False),
}
HEADER = f"{'':48} cands  kept     time    stock  ratio     heap    stock  ratio  checked by"


def _format_cell(value: float | None, width: int, format_spec: str = ",.0f") -> str:
    return f"{'-' if value is None else format(value, format_spec):>{width}}"


def _compute_stock_ratio(report: Report, quantity: str) -> float | None:
    """Return stock's `quantity` divided by yolocam's, or None if either is unavailable."""
    stock_value, value = report.get("stock", {}).get(quantity), report["yolocam"][quantity]
    return stock_value / value if stock_value and value else None


def _format_row(case: Case, report: Report, status: str, time_scale: float) -> str:
    yolocam, stock = report["yolocam"], report.get("stock", {})
    candidate_count = kept_count = ""
    if yolocam["boxes"] is not None:
        kept_count = str(sum(map(len, yolocam["boxes"])))
        if case["kind"] == "decode":
            candidate_count = str(verification.count_candidates(case))
    if stock and stock["microseconds"] is None:
        status += "; stock ran out of memory"
    if "heap_growth_bytes" in report:
        status += f"; heap grew by {report['heap_growth_bytes']} bytes"
    times = (yolocam["microseconds"], stock.get("microseconds"))
    cells = (
        f"{case['name']:48}{candidate_count:>6}{kept_count:>6}",
        *(_format_cell(time and time * time_scale, 8) for time in times),
        _format_cell(_compute_stock_ratio(report, "microseconds"), 6, ".2f"),
        _format_cell(yolocam["allocated_bytes"], 8),
        _format_cell(stock.get("allocated_bytes"), 8),
        _format_cell(_compute_stock_ratio(report, "allocated_bytes"), 6, ".1f"),
    )
    return f"{' '.join(cells)}  {status}"


def run_group(group: Group, device: DeviceScripts) -> list[str]:
    """Print the group's table, and return the names of the cases with a wrong result."""
    print(HEADER)
    speedups, failed_names = [], []
    for case, report in device.run_cases(group.generate_cases()):
        try:
            status = verification.verify_report(case, report)
        except verification.WrongResultError as error:
            status = f"WRONG RESULT: {error}"
            failed_names.append(case["name"])
        print(_format_row(case, report, status, device.target.time_units_per_us), flush=True)
        if speedup := _compute_stock_ratio(report, "microseconds"):
            speedups.append(speedup)
    if speedups:
        mean = statistics.geometric_mean(speedups)
        print(f"times faster than stock: geometric mean {mean:.2f}, minimum {min(speedups):.2f}")
    return failed_names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    board.add_target_arguments(parser)
    parser.add_argument(
        "groups",
        nargs="*",
        choices=GROUPS,
        metavar="GROUP",
        help="any of %(choices)s; default: all",
    )
    arguments = parser.parse_args()
    device = DeviceScripts(board.Target.from_arguments(arguments))
    print("Times are", device.target.time_unit)
    failed_names = []
    for name, group in GROUPS.items():
        if arguments.groups and name not in arguments.groups:
            continue
        print(f"\n{name}: {group.generate_cases.__doc__}")
        if group.needs_shared_directory and not SHARED.is_dir():
            print(f"skipped: no models and images at {SHARED}")
            continue
        with board.exit_on_error():
            failed_names += run_group(group, device)
    if failed_names:
        sys.exit(f"wrong results: {'; '.join(failed_names)}")


if __name__ == "__main__":
    main()
