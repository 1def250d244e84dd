"""Run the measurement scripts of `scripts/device/` on the board, and collect their reports.

A case is a dict that is sent as JSON to `device/measure_decoding.py`. Its keys:

    kind               "decode", "threshold", "nms" or "normalize"; each has keys of its own
    name               the row label
    run_stock          whether to measure the firmware's stock code too; default True
    repeats            the number of timed calls; default 5; 0 only computes the result
    reset_board        whether to reset the board first, for an unfragmented heap

A "decode" case comes from `create_decode_case`, and may also have:

    first_call         construct a new post-processor in each timed call
    change             "roi" or "threshold" to change it in each call, or "" for the control
    free_heap_bytes    instead of timing, decode once with only this much heap free
    leak_check_frames  also measure the heap's growth over this many frames

A report has "yolocam" and, with `run_stock`, "stock": dicts of "microseconds", "allocated_bytes"
and "boxes", each None if unavailable. `free_heap_bytes` adds "unrestricted_boxes", the result
without the restriction, and `leak_check_frames` adds "heap_growth_bytes".
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from scripts.support import board, bundle
from scripts.support.recordings import Recording

type Case = dict[str, Any]
type Report = dict[str, Any]

DEFAULT_THRESHOLD = 0.4
_CASES_FILE = "cases.jsonl"
_MAX_BATCH_BYTES = 3_600_000  # Leaves space for the bundle in the emulated board's ROMFS.


class DeviceScripts:
    """Calls functions of `scripts/device/` on `target`. The code is compiled once."""

    def __init__(self, target: board.Target) -> None:
        self.target = target
        self._code_files = bundle.compile_bundle()
        for pattern in ("fixtures.py", "timing.py", "measure_*.py"):
            for path in sorted(bundle.ROOT.glob(f"scripts/device/{pattern}")):
                compiled = bundle.compile_mpy(path, path.name, optimize=0)
                self._code_files[f"scripts/device/{path.stem}.mpy"] = compiled

    def call_function(
        self, name: str, *arguments: object, files: board.Files | None = None
    ) -> list[Any]:
        """Reset the board, call `name` ("module.function"), and parse each output line as JSON.

        `arguments` must be literals. `files` are added to the board's working directory.
        """
        module_name, _, function_name = name.partition(".")
        code = f"from scripts.device.{module_name} import {function_name}\n"
        code += f"{function_name}(*{arguments!r})"
        lines: list[str] = []
        board.run_code(code, {**self._code_files, **(files or {})}, self.target, lines.append)
        return [json.loads(line) for line in lines]

    def run_cases(self, cases: Iterable[Case]) -> Iterator[tuple[Case, Report]]:
        """Yield each case with its report."""
        for batch in _split_into_batches(cases):
            reports = self.call_function("measure_decoding.main", files=serialize_cases(batch))
            yield from zip(batch, reports, strict=True)


def create_decode_case(
    recording: Recording,
    name: str = "",
    *,
    postprocessor: str = "YoloV8",
    options: dict[str, Any] | None = None,
    stock_threshold: float = DEFAULT_THRESHOLD,
    **other_keys: Any,
) -> Case:
    """Return a case that decodes `recording` with the class named `postprocessor`.

    yolocam's class is given `options`, and stock's only `stock_threshold`.
    """
    return {
        "kind": "decode",
        "name": name or recording.name,
        "recording": recording,
        "postprocessor": postprocessor,
        "options": {"threshold": DEFAULT_THRESHOLD} | (options or {}),
        "stock_threshold": stock_threshold,
    } | other_keys


def serialize_cases(cases: Iterable[Case]) -> dict[str, bytes]:
    """Return the files for the board: a line of JSON for each case, and its recorded tensors."""
    files = {_CASES_FILE: b""}
    for case_index, case in enumerate(cases):
        fields: Case = {"run_stock": True, "repeats": 5} | case
        if recording := fields.pop("recording", None):
            fields |= {"input_shape": recording.input_shape[0], "roi": recording.roi, "outputs": []}
            for index, output in enumerate(recording.outputs):
                file_name = f"{case_index}_{index}.bin"
                files[file_name] = output.tobytes()
                fields["outputs"].append(
                    {
                        "file": file_name,
                        "shape": recording.output_shape[index],
                        "dtype": recording.output_dtype[index],
                        "scale": recording.output_scale[index],
                        "zero_point": recording.output_zero_point[index],
                    }
                )
        files[_CASES_FILE] += json.dumps(fields).encode() + b"\n"
    return files


def _split_into_batches(cases: Iterable[Case]) -> Iterator[list[Case]]:
    """Group consecutive cases into batches, each of which fits one run of the board."""
    batch: list[Case] = []
    batch_bytes = 0
    for case in cases:
        case_bytes = sum(map(len, serialize_cases([case]).values()))
        if batch and (batch_bytes + case_bytes > _MAX_BATCH_BYTES or case.get("reset_board")):
            yield batch
            batch, batch_bytes = [], 0
        batch.append(case)
        batch_bytes += case_bytes
    yield batch
