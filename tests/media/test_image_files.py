"""Listing and loading image files."""

from pathlib import Path
from unittest.mock import Mock

import pytest

from commands import assert_one_line_error
from yolocam.errors import CommandError
from yolocam.media import images


def list_relative_paths(directory):
    return [path.relative_to(directory).as_posix() for path in images.list_images(directory)]


def create_empty_files(directory, names):
    for path in (directory / name for name in names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def test_images_are_listed_in_natural_order(tmp_path):
    names = ["frame.jpg", "frame1.jpg", "frame2.jpg", "frame10.jpg", "day9/a.png", "day10/a.png"]
    create_empty_files(tmp_path, names)
    assert list_relative_paths(tmp_path) == names


def test_linked_directories_are_read_once_despite_cycles(tmp_path):
    create_empty_files(tmp_path, ["in/a/1.jpg", "elsewhere/2.jpg", "above.jpg"])
    links = {"in/b": "elsewhere", "in/c": "in/a", "elsewhere/back": "in", "in/up": ".", "in/x": "x"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert list_relative_paths(tmp_path / "in") == ["a/1.jpg", "b/2.jpg"]


def test_oversized_image_does_not_stop_a_batch(run_yolocam, person_model_path, bus_image_path):
    Path("huge.pgm").write_text("P5 13000 13000 255 ")
    result = run_yolocam("detect", person_model_path, "huge.pgm", bus_image_path)
    assert_one_line_error(result, "huge.pgm: 13000 x 13000 exceeds 120 megapixels")
    assert "person" in result.stdout


def test_memory_error_is_reported_with_the_path(bus_image_path, monkeypatch):
    monkeypatch.setattr(images, "Image", Mock(side_effect=MemoryError))
    with pytest.raises(CommandError, match=r"bus\.jpg: not enough memory"):
        images.load_image(bus_image_path)
