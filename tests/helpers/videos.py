"""Generating small videos for tests."""

from fractions import Fraction
from pathlib import Path

import av
import numpy
import PIL.Image

from scripts.support.recordings import ROOT

FPS = 25
RED, BLUE = (200, 60, 30), (20, 20, 240)
WALK_PIXELS_PER_FRAME = 6
_PIXEL_FORMATS = {"libx264": "yuv444p", "mjpeg": "yuvj420p"}


def create_pattern(width=64, height=48):
    """Return a red RGB array with a blue top left corner, and noise that resists compression."""
    rgb = numpy.full((height, width, 3), RED, numpy.uint8)
    rgb[:12, :12] = BLUE
    rgb[16:32, 16:48] = numpy.random.default_rng(0).integers(0, 255, (16, 32, 3))
    return rgb


def generate_walking_frames(frame_count):
    """Yield 320 x 240 RGB arrays in which a person moves right at a constant speed."""
    portrait = PIL.Image.open(ROOT / "tests/data/astronaut.jpg").resize((160, 160))
    for index in range(frame_count):
        frame = PIL.Image.new("RGB", (320, 240), "grey")
        frame.paste(portrait, (10 + index * WALK_PIXELS_PER_FRAME, 60))
        yield numpy.asarray(frame)


def write_video(
    path, frames, *, timestamps_ms=None, codec="libx264", configure_stream=None, faststart=False
):
    """Encode RGB arrays at `timestamps_ms`, or else at `FPS`, and return the file's path."""
    path, frames = Path(path), list(frames)
    options = {"movflags": "faststart"} if faststart and path.suffix in (".mp4", ".mov") else {}
    with av.open(str(path.absolute()), "w", options=options) as container:
        stream = container.add_stream(codec, FPS)
        stream.cctx.height, stream.cctx.width, _ = frames[0].shape
        stream.cctx.pix_fmt = _PIXEL_FORMATS.get(codec, "yuv420p")
        stream.cctx.gop_size = 1
        time_base = stream.cctx.time_base = Fraction(1, 1000 if timestamps_ms else FPS)
        if configure_stream:
            configure_stream(stream)
        for index, rgb in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame.pts = timestamps_ms[index] if timestamps_ms else index
            frame.time_base = time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_pattern_video(path, *, frame_count, **options):
    return write_video(path, [create_pattern()] * frame_count, **options)


def truncate_to_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return path


def count_frames(path):
    with av.open(str(Path(path).absolute())) as container:
        return sum(1 for _ in container.decode(video=0))


def get_packet_offsets(path):
    """Return the file offset of each video packet; for an AVI, of its chunk header."""
    with av.open(path) as container:
        header_size = 8 if path.suffix == ".avi" else 0
        return [packet.pos - header_size for packet in container.demux(video=0) if packet.size]
