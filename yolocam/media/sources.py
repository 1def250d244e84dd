"""Resolving command-line paths to frame sources: images, videos and webcams."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from yolocam.errors import CommandError
from yolocam.media import animation, images, video, webcam
from yolocam.media.video import DEFAULT_FPS, Frame
from yolocam.outputs import OutputDirectory
from yolocam.paths import get_file_identity

VIDEO_SUFFIXES = {
    ".3gp", ".asf", ".avi", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mjpg",
    ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv", ".y4m",
}  # fmt: skip
_TIMESTAMP_TOLERANCE = 0.001  # Seconds. Many containers round timestamps to milliseconds.

type _FrameReader = Callable[[], Iterator[Frame]]


class Source(NamedTuple):
    """A video, a webcam, or an image as one frame. It is opened when its frames are iterated."""

    path: Path
    read_frames: _FrameReader
    is_video: bool = False  # Also true for a webcam.
    is_live: bool = False


def is_webcam(path: Path) -> bool:
    """Whether `path` is a webcam index: a number that is not an existing file or directory."""
    return str(path).isdecimal() and not path.exists()


def is_single_sequence(sources: list[Source]) -> bool:
    """Whether `sources` are one video, or only images."""
    return len(sources) == 1 or not any(source.is_video for source in sources)


def _limit_frame_rate(read_frames: _FrameReader, fps: float | None) -> Iterator[Frame]:
    """Yield the first frame of each interval of 1 / `fps` seconds; every frame without `fps`."""
    previous_interval = -1
    for frame in read_frames():
        interval = math.floor((frame.time + _TIMESTAMP_TOLERANCE) * fps) if fps else frame.number
        if interval > previous_interval:
            previous_interval = interval
            yield frame


def _read_image_frame(path: Path, index: int, fps: float) -> Iterator[Frame]:
    yield Frame(index + 1, index / fps, partial(images.load_image, path))


def _create_video_source(path: Path, fps: float | None) -> Source | None:
    """Return the source for a webcam, an animation or a video; None for any other path."""
    read_frames: _FrameReader
    if is_live := is_webcam(path):
        path, read_frames = Path(f"webcam{path}"), partial(webcam.read_frames, int(str(path)))
    elif animation.is_animated(path):
        read_frames = partial(animation.read_frames, path)
    elif path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir():
        read_frames = partial(video.read_frames, path)
    else:
        return None
    return Source(path, partial(_limit_frame_rate, read_frames, fps), True, is_live)


def _list_input_images(directory: Path, output_path: Path | None) -> list[Path]:
    """Return the images below `directory`, except yolocam's unchanged outputs in `output_path`."""
    paths = list(images.list_images(directory))
    if not (output_path and output_path.is_dir()):
        return paths
    output_directory, output_identity = OutputDirectory(output_path), get_file_identity(output_path)
    return [
        path
        for path in paths
        if get_file_identity(path.parent) != output_identity
        or not output_directory.is_unchanged_output(path.name)
    ]


def find_sources(
    paths: list[Path], *, output_path: Path | None = None, fps: float | None = None
) -> list[Source]:
    """Return a source for each video, webcam index and image, and each image in a directory.

    Consecutive images are numbered as one sequence, 1 / `fps` seconds apart.
    """
    sources: list[Source] = []
    sequence_start = 0
    for path in paths:
        if video_source := _create_video_source(path, fps):
            sources.append(video_source)
            sequence_start = len(sources)
            continue
        for image_path in _list_input_images(path, output_path) if path.is_dir() else [path]:
            index = len(sources) - sequence_start
            read_frames = partial(_read_image_frame, image_path, index, fps or DEFAULT_FPS)
            sources.append(Source(image_path, read_frames))
    if sources:
        return sources
    if any(images.list_images(paths[0])):
        raise CommandError(
            f"{paths[0]}: all its images are earlier outputs; choose another --output"
        )
    raise CommandError(f"{paths[0]}: no images in this directory; pass a video by its file name")
