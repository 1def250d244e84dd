"""The arguments of `yolocam inspect`."""

import argparse

from yolocam import boards
from yolocam.cli.arguments import add_model_options, parse_board

SUMMARY = "show a model's format, the cameras that can run it, and an example script"
EXAMPLES = ("inspect best.tflite", "inspect best.tflite --board AE3 --write-labels")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument(
        "--board",
        type=parse_board,
        help=f"exit with 1 unless the model runs on BOARD: {boards.BOARD_NAMES} (default: any)",
    )
    parser.add_argument(
        "--write-labels",
        action="store_true",
        help="write the metadata's class names to a .txt file beside the model",
    )
    # Its output depends neither on the kernels' rounding nor on how the blank image is resized.
    parser.set_defaults(fast=True, fit="stretch")
