"""Measure F1 on one set of COCO images, at the thresholds that `yolocam eval` tuned on another.

This script's arguments, such as `--fast`, are passed on to `yolocam eval`.
"""

import contextlib
import io
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scripts.support.recordings import SHARED, get_model_path
from yolocam import cli

MODEL_NAMES = (
    "yolov8n_192",
    "coco_v8n_192_i8",
    "coco_v8n_224_f32_nometa",
    "coco_11n_256_i8",
    "coco_v8n_320_i8",
    "e2e_26n_320_f32",
)
DATASET_NAMES = ("coco_val_mini79", "coco_val_tiny80")


def run_eval(model_path: Path, dataset_name: str, thresholds: Sequence[float] = ()) -> Any:
    """Return the parsed output of `yolocam eval --json`. Exit with its message if it fails."""
    command = ["eval", str(model_path), str(SHARED / "images" / dataset_name), "--json"]
    if thresholds:
        command += ["--threshold", ",".join(map(str, thresholds))]
    stdout, stderr = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        status = cli.main(command + sys.argv[1:])
    if status:
        sys.exit(stderr.getvalue())
    return json.loads(stdout.getvalue())


def print_model_rows(model_name: str) -> None:
    """Print a Markdown row for each choice of the tuning set."""
    model_path = get_model_path(model_name)
    reports = {name: run_eval(model_path, name) for name in DATASET_NAMES}
    for tuning_set, test_set in (DATASET_NAMES, DATASET_NAMES[::-1]):
        single = reports[tuning_set]["threshold"]
        recommended = reports[tuning_set]["thresholds"]  # One for each class.
        hindsight = reports[test_set]["threshold"]  # The optimum of the test set itself.
        f1_scores = [
            run_eval(model_path, test_set, thresholds)["given"]["f1"]
            for thresholds in (recommended, [single], [hindsight])
        ]
        class_specific_count = sum(threshold != single for threshold in recommended)
        cells = [f"`{model_name}`", tuning_set.removeprefix("coco_val_"), single]
        cells += [class_specific_count, *(f"{100 * f1:.1f}" for f1 in f1_scores)]
        print("|", *(f"{cell} |" for cell in cells), flush=True)


def main() -> None:
    print("| Model | Tuned on | Threshold | Own thresholds | Recommended | Single | Hindsight |")
    for model_name in MODEL_NAMES:
        print_model_rows(model_name)


if __name__ == "__main__":
    main()
