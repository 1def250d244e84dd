"""Animated GIF, WebP, PNG and AVIF files as videos."""

import numpy
import PIL.Image
import pytest

import videos
from yolocam.errors import CommandError
from yolocam.media.sources import find_sources

GRAY_LEVELS = [0, 60, 120, 180, 240]
FILE_NAMES = ["a.gif", "a.webp", "a.png", "a.apng", "a.avif"]


def write_animation(path, **options):
    first, *others = (PIL.Image.new("RGB", (32, 24), (level,) * 3) for level in GRAY_LEVELS)
    first.save(path, save_all=True, append_images=others, **options)
    return path


def read_frames(path):
    [source] = find_sources([path])
    return list(source.read_frames())


@pytest.mark.parametrize("name", FILE_NAMES)
def test_animation_without_durations_yields_every_frame(tmp_path, name):
    frames = read_frames(write_animation(tmp_path / name))
    levels = [numpy.asarray(frame.load_image().to_ndarray("B")).mean() for frame in frames]
    assert levels == pytest.approx(GRAY_LEVELS, abs=8)


@pytest.mark.parametrize("name", FILE_NAMES)
def test_timestamps_follow_frame_durations(tmp_path, name):
    frames = read_frames(write_animation(tmp_path / name, duration=[100, 3000, 50, 20, 20]))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 3.1, 3.15, 3.17])


def test_missing_duration_is_100_ms(tmp_path):
    frames = read_frames(write_animation(tmp_path / "a.gif"))
    assert [frame.time for frame in frames] == [0, 0.1, 0.2, 0.3, 0.4]


def test_apng_default_image_is_not_a_frame(tmp_path):
    frames = read_frames(write_animation(tmp_path / "a.png", default_image=True))
    assert [frame.number for frame in frames] == [1, 2, 3, 4]


@pytest.mark.parametrize("name", ["a.gif", "a.png"])
def test_truncated_animation_fails(tmp_path, name):
    first, *others = map(PIL.Image.fromarray, videos.generate_walking_frames(frame_count=5))
    first.save(tmp_path / name, save_all=True, append_images=others)
    with pytest.raises(CommandError, match="truncated"):
        read_frames(videos.truncate_to_half(tmp_path / name))


def test_jpeg_with_embedded_previews_is_a_still_image(tmp_path):
    [source] = find_sources([write_animation(tmp_path / "a.jpg", format="MPO")])
    assert not source.is_video
