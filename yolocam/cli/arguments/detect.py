"""The arguments of `yolocam detect`."""

import argparse
from pathlib import Path

from yolocam.cli.arguments import add_decoding_options, add_fps_option, add_model_options

SUMMARY = "detect or track objects in images and videos"
EXAMPLES = (
    "detect best.tflite bus.jpg --threshold 0.4",
    "detect best.tflite photos/ --classes person --json --output annotated/",
    "detect best.tflite street.mp4 --track --fast --output tracked.mp4",
    "detect best.tflite street.mp4 --mot > street.txt",
)
DEFAULT_THRESHOLD = 0.6
DEFAULT_TRACKING_THRESHOLD = 0.1  # A score that is too low to start a track can continue one.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    add = parser.add_argument
    add("sources", type=Path, nargs="+", metavar="SOURCE",
        help="an image, a directory of images, a video, a GIF or a webcam index")  # fmt: skip
    add_fps_option(parser)
    add_format = parser.add_mutually_exclusive_group().add_argument
    add_format("--json", action="store_const", dest="report_format", const="json",
               help="print JSON instead of a table")  # fmt: skip
    add_format("--mot", action="store_const", dest="report_format", const="mot",
               help="track, and print MOTChallenge text")  # fmt: skip
    parser.set_defaults(report_format="table")
    add("-o", "--output", type=Path, metavar="PATH",
        help="save the annotated frames in this directory or .mp4 file")  # fmt: skip
    add = parser.add_argument_group("tracking").add_argument
    add("--track", action="store_true",
        help="give each object an id; "
        f"--threshold then defaults to {DEFAULT_TRACKING_THRESHOLD}")  # fmt: skip
    add("--start-threshold", type=float, metavar="T",
        help="track, with T as the minimum score that starts a track (default: 0.4)")  # fmt: skip
    add_decoding_options(parser, DEFAULT_THRESHOLD)
