"""Decoding video through PyAV, one frame at a time."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import av
import numpy
from av.container import InputContainer
from av.sidedata.sidedata import Type
from av.video.reformatter import VideoReformatter
from image import Image

from yolocam.errors import CommandError
from yolocam.media import demuxing

DEFAULT_FPS = 30  # For frames without timestamps.


class Frame(NamedTuple):
    number: int  # 1-based.
    time: float  # In seconds from the first frame.
    load_image: Callable[[], Image]  # Converts to upright RGB565 on demand, so skipping is cheap.


class _DisplayTransform:
    """Applies a stream's pixel aspect ratio, rotation and mirroring, as a video player does."""

    def __init__(self, stream: av.VideoStream, first_frame: av.VideoFrame) -> None:
        self._reformatter = VideoReformatter()
        self._pixel_aspect_ratio = float(stream.sample_aspect_ratio or 1)
        # The display matrix maps the pixel at (x, y) to (a x + c y, b x + d y).
        matrix = first_frame.side_data.get(Type.DISPLAYMATRIX)
        a, b, _, c, d = (
            numpy.frombuffer(bytes(matrix), numpy.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        )
        self._axis_order = (1, 0, 2) if abs(b) > abs(a) else (0, 1, 2)
        self._flipped_axes = tuple(axis for axis, sign in enumerate((b + d, a + c)) if sign < 0)

    def convert_frame(self, frame: av.VideoFrame) -> Image:
        width = round(frame.width * self._pixel_aspect_ratio)
        rgb = self._reformatter.reformat(frame, width, format="rgb24").to_ndarray()
        return Image(numpy.flip(rgb.transpose(self._axis_order), self._flipped_axes))


def _decode_packets(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """Yield every decodable frame, then raise ValueError if any were lost."""
    is_damaged = False
    for packet in demuxing.demux_video(container, stream):
        is_damaged |= packet.is_corrupt
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            is_damaged = True
    if is_damaged:
        raise ValueError(demuxing.DAMAGE_MESSAGE)


def _decode_video_stream(container: InputContainer) -> Iterator[Frame]:
    """Yield the frames of the main video stream, with times that start at 0 and increase."""
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream):
        raise ValueError("it has no video stream")
    if not stream.cctx:
        raise ValueError("FFmpeg has no decoder for its video stream")
    stream.cctx.thread_type = "AUTO"
    period = 1 / float(stream.guessed_rate or DEFAULT_FPS)
    transform, time, origin = None, -period, None
    for number, frame in enumerate(_decode_packets(container, stream), 1):
        timestamp = frame.time
        if timestamp is not None and origin is not None and timestamp - origin > time:
            time = timestamp - origin
        else:  # The first frame, a raw stream without timestamps, or concatenated recordings.
            time += period
            origin = None if timestamp is None else timestamp - time
        transform = transform or _DisplayTransform(stream, frame)
        yield Frame(number, time, partial(transform.convert_frame, frame))
    if not transform:
        raise ValueError("its video stream has no frames")


def read_container(name: str, open_container: Callable[[], InputContainer]) -> Generator[Frame]:
    """Open a container and yield its frames. Failures raise a CommandError prefixed by `name`."""
    try:
        with open_container() as container:
            yield from _decode_video_stream(container)
    except av.InvalidDataError:
        raise CommandError(f"{name}: truncated, or not a video in a supported format") from None
    except (av.FFmpegError, ValueError) as error:
        raise CommandError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def read_frames(path: Path) -> Iterator[Frame]:
    """Yield a video file's frames. If it is damaged, raise CommandError after those that decode."""
    # FFmpeg would parse a relative path such as "12:30.mp4" as a URL with the protocol "12".
    return read_container(str(path), partial(av.open, str(path.absolute()), "r"))
