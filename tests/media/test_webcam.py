"""Webcam capture, with a video file as the device."""

import threading
from pathlib import Path
from types import SimpleNamespace

import av
import pytest

import videos
from yolocam.errors import CommandError
from yolocam.media import webcam
from yolocam.media.sources import find_sources

pytestmark = pytest.mark.usefixtures("empty_working_directory")

FRAME_COUNT = 50
DIRECTSHOW_DEVICES = [
    SimpleNamespace(name="A", media_types=["video"]),
    SimpleNamespace(name="microphone", media_types=["audio"]),
    SimpleNamespace(name="B", media_types=["video"]),
]


@pytest.fixture
def mock_device(monkeypatch):
    """Makes `av.open` read `path` instead of a device, and records how it was called."""
    path = videos.write_pattern_video("a.mkv", frame_count=FRAME_COUNT)
    device, open_file = SimpleNamespace(path=path.absolute()), av.open

    def open_device(name, mode, input_format, *options):
        device.name, device.input_format = name, input_format
        device.capture_thread = threading.current_thread()
        return open_file(device.path)

    monkeypatch.setattr(av, "open", open_device)
    monkeypatch.setattr(av, "enumerate_input_devices", lambda input_format: DIRECTSHOW_DEVICES)
    monkeypatch.setattr(webcam, "sys", SimpleNamespace(platform="linux"))
    return device


@pytest.mark.parametrize(
    ("platform", "name", "input_format"),
    [
        ("linux", "/dev/video1", "v4l2"),
        ("darwin", "1", "avfoundation"),
        ("win32", "video=B", "dshow"),
    ],
)
def test_index_selects_the_platform_device(mock_device, monkeypatch, platform, name, input_format):
    monkeypatch.setattr(webcam.sys, "platform", platform)
    [source] = find_sources([Path("1")])
    with pytest.raises(CommandError, match="webcam 1: the stream ended"):
        list(source.read_frames())
    assert (mock_device.name, mock_device.input_format) == (name, input_format)


def test_slow_consumer_gets_the_latest_frame(mock_device):
    frame_numbers = []
    with pytest.raises(CommandError, match="the stream ended"):
        for frame in webcam.read_frames(0):
            frame_numbers.append(frame.number)
            mock_device.capture_thread.join()
    assert frame_numbers[-1] == FRAME_COUNT
    assert len(frame_numbers) <= 2


def test_missing_device_is_reported(mock_device):
    mock_device.path.unlink()
    with pytest.raises(CommandError, match="webcam 0: No such file"):
        next(webcam.read_frames(0))


def test_directory_with_a_numeric_name_is_not_a_webcam():
    Path("0").mkdir()
    Path("0/a.jpg").touch()
    assert [source.path for source in find_sources([Path("0")])] == [Path("0/a.jpg")]
