"""The arguments of `yolocam eval`."""

import argparse
from pathlib import Path

from yolocam.cli.arguments import add_decoding_options, add_model_options

SUMMARY = "measure accuracy on labelled images, and recommend thresholds"
EXAMPLES = (
    "eval best.tflite dataset/data.yaml --plot curves.png",
    "eval best.tflite dataset/data.yaml --split test --threshold 0.35",
    "eval best.tflite val/instances.json --rename people=person",
)
DEFAULT_THRESHOLD = 0.001


def _parse_rename(text: str) -> tuple[str, str]:
    old_name, _, new_name = (part.strip() for part in text.partition("="))
    if not old_name or not new_name:
        raise argparse.ArgumentTypeError(f"expected two names, such as people=person, got {text}")
    return old_name, new_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET",
        help="a data.yaml, a COCO JSON file, a .txt list of images, or a directory")  # fmt: skip
    add("--split", choices=("train", "val", "test", "all"),
        help="the split to evaluate (default: val)")  # fmt: skip
    add("--images", type=Path, metavar="DIR", help="the image directory of a COCO JSON file")
    add("--rename", type=_parse_rename, action="append", default=[], metavar="OLD=NEW",
        help="map the dataset's class OLD to the model's class NEW; repeatable")  # fmt: skip
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--plot", type=Path, metavar="FILE", help="save the curves as PNG, SVG or PDF")
    add_decoding_options(parser, DEFAULT_THRESHOLD)
    parser.set_defaults(threshold=DEFAULT_THRESHOLD)
