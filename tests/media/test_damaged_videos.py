"""Damaged videos yield their remaining frames and then fail; intact ones never fail."""

import struct

import av
import numpy
import pytest

import videos
from yolocam.errors import CommandError
from yolocam.media import video

FRAME_COUNT = 90
AVI_STREAM_LENGTH_OFFSET = 40  # Of dwLength, from the start of the `strh` chunk.


def write_clip(path, codec):
    noise = numpy.random.default_rng(0).integers(0, 255, (FRAME_COUNT, 96, 128, 3), numpy.uint8)
    return videos.write_video(path, noise, codec=codec, faststart=True)


def zero_frames(path, start, stop):
    offsets, data = videos.get_packet_offsets(path), bytearray(path.read_bytes())
    data[offsets[start] : offsets[stop]] = bytes(offsets[stop] - offsets[start])
    path.write_bytes(data)


def read_indices_until_failure(path):
    """Return each frame's index, as its timestamp gives it."""
    indices = []
    with pytest.raises(CommandError, match="truncated"):
        for frame in video.read_frames(path):
            indices.append(round(frame.time * videos.FPS))
    return indices


@pytest.mark.parametrize("kept_count", [43, 89])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.avi", "mjpeg"), ("a.avi", "mpeg4"), ("a.mov", "mjpeg")]
)
def test_truncation_at_frame_boundary_fails(tmp_path, name, codec, kept_count):
    path = write_clip(tmp_path / name, codec)
    path.write_bytes(path.read_bytes()[: videos.get_packet_offsets(path)[kept_count]])
    assert read_indices_until_failure(path) == [*range(kept_count)]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.avi", "mjpeg"), ("a.avi", "mpeg4"), ("a.mov", "mjpeg"), ("a.flv", "flv")],
)
def test_frames_after_zeroed_range_keep_their_timestamps(tmp_path, name, codec):
    path = write_clip(tmp_path / name, codec)
    zero_frames(path, start=30, stop=59)
    indices = read_indices_until_failure(path)
    assert indices[:29] == [*range(29)]
    assert indices[-29:] == [*range(61, FRAME_COUNT)]


@pytest.mark.parametrize("name", ["a.mkv", "a.ts"])
def test_zeroed_range_fails_after_last_frame(tmp_path, name):
    path = write_clip(tmp_path / name, "libx264")
    zero_frames(path, start=30, stop=59)
    assert read_indices_until_failure(path)[-1] == FRAME_COUNT - 1


def test_zeroed_range_in_avi_without_index_fails(tmp_path):
    path = write_clip(tmp_path / "a.avi", "mjpeg")
    zero_frames(path, start=30, stop=59)
    path.write_bytes(path.read_bytes().rpartition(b"idx1")[0])
    assert len(read_indices_until_failure(path)) == 61


def test_avi_without_index_is_intact(tmp_path):
    path = write_clip(tmp_path / "a.avi", "mjpeg")
    path.write_bytes(path.read_bytes().rpartition(b"idx1")[0])
    assert len(list(video.read_frames(path))) == FRAME_COUNT


def test_avi_with_wrong_stream_length_is_intact(tmp_path):
    path = write_clip(tmp_path / "a.avi", "mjpeg")
    data = bytearray(path.read_bytes().rpartition(b"idx1")[0])
    struct.pack_into("<I", data, data.index(b"strh") + AVI_STREAM_LENGTH_OFFSET, 10 * FRAME_COUNT)
    path.write_bytes(data)
    assert len(list(video.read_frames(path))) == FRAME_COUNT


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.flv", "a.mp4"])
def test_variable_frame_rate_is_intact(tmp_path, name):
    codec = "mjpeg" if name == "a.avi" else "libx264"
    path = videos.write_pattern_video(
        tmp_path / name, frame_count=4, timestamps_ms=[0, 40, 2000, 2040], codec=codec
    )
    assert [round(frame.time, 2) for frame in video.read_frames(path)] == [0, 0.04, 2, 2.04]


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.flv", "a.mp4"])
def test_video_with_b_frames_and_longer_audio_is_intact(tmp_path, name):
    with av.open(tmp_path / name, "w") as container:
        stream, audio = container.add_stream("libx264", 25), container.add_stream("aac", 44100)
        stream.cctx.width, stream.cctx.height = 320, 240
        for index, rgb in enumerate(videos.generate_walking_frames(frame_count=20)):
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame.pts = index
            container.mux(stream.encode(frame))
        samples = av.AudioFrame.from_ndarray(numpy.zeros((1, 3 * 44100), "f4"), "fltp", "mono")
        samples.sample_rate, samples.pts = 44100, 0
        container.mux([*stream.encode(None), *audio.encode(samples), *audio.encode(None)])
    assert len(list(video.read_frames(tmp_path / name))) == 20


@pytest.mark.parametrize("name", ["a.avi", "a.mkv", "a.mov"])
def test_metadata_that_is_not_utf8_is_ignored(tmp_path, name):
    def set_titles(stream):
        stream.metadata["title"] = stream.container.metadata["title"] = "cafe-title"

    path = videos.write_pattern_video(tmp_path / name, frame_count=3, configure_stream=set_titles)
    data = path.read_bytes()
    path.write_bytes(data.replace(b"cafe-title", b"caf\xe9-title"))
    assert b"cafe-title" in data
    assert len(list(video.read_frames(path))) == 3
