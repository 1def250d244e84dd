"""The arguments of `yolocam run`."""

import argparse
from pathlib import Path

from yolocam.cli.arguments import add_fast_option, add_fps_option

SUMMARY = "run an unmodified camera script on images or a video, and save its frames"
EXAMPLES = (
    "run main.py --images photos/ --rom models/",
    "run main.py --video door.mp4 --fps 10 --output counted.mp4",
    "run blazeface_detector.py --video 0 --openmv openmv/",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("script", type=Path, metavar="SCRIPT", help="a MicroPython script for the camera")
    add("--images", "--video", dest="source", type=Path, metavar="SOURCE",
        help="an image, a directory of images, a video, a GIF or a webcam index")  # fmt: skip
    add_fps_option(parser)
    add("--rom", type=Path, metavar="DIR", help="the directory to mount as /rom")
    add("--openmv", type=Path, metavar="CHECKOUT",
        help="OpenMV's repository, for its post-processors, libraries and models")  # fmt: skip
    add("-o", "--output", type=Path, default=Path("yolocam-frames"), metavar="PATH",
        help="a directory or .mp4 file for the frames (default: %(default)s)")  # fmt: skip
    add_fast_option(parser)
