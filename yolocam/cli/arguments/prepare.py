"""The arguments of `yolocam prepare`."""

import argparse
import re
from pathlib import Path

from yolocam import boards
from yolocam.cli.arguments import parse_board
from yolocam.prepare import SIZE_MULTIPLE

SUMMARY = "rewrite an export so that a camera loads it, and runs it faster"
EXAMPLES = (
    "prepare best.tflite --board AE3 --output camera",
    "prepare best.tflite --board RT1062 --size 256x192 --classes person car --output camera",
)

_MAX_SIDE = 2048


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)(?:\s*[x×,]\s*(\d+))?", text.strip().lower())
    width, height = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not all(0 < side <= _MAX_SIDE and side % SIZE_MULTIPLE == 0 for side in (width, height)):
        raise argparse.ArgumentTypeError(
            f"expected multiples of {SIZE_MULTIPLE} up to {_MAX_SIDE}, such as 256x192, got {text}"
        )
    return width, height


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="an integer YOLOv8, YOLO11 or YOLO26 .tflite")
    add("--board", type=parse_board, required=True, help=f"one of {boards.BOARD_NAMES}")
    add("--size", type=_parse_size, metavar="WxH",
        help=f"a new input size, in multiples of {SIZE_MULTIPLE}")  # fmt: skip
    add("--classes", nargs="+", metavar="NAME", help="keep only these classes, by name or ID")
    add("--output", type=Path, required=True, metavar="DIR",
        help="the directory for the model, its labels and main.py")  # fmt: skip
    add("--kpt-shape", type=int, nargs=2, metavar=("K", "DIMS"),
        help="a pose model's keypoint count, and values per keypoint")  # fmt: skip
