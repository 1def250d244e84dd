"""Oversized input files are rejected in one line that states the limit."""

import json
import shutil
from pathlib import Path

import pytest

from commands import assert_one_line_error


def write_sparse_file(name):
    with open(name, "wb") as file:
        file.truncate(3_000_000_000)


@pytest.mark.parametrize(
    "command", [["inspect"], ["prepare"], ["detect", "a.jpg"], ["eval", "."]], ids=lambda c: c[0]
)
def test_oversized_model_is_rejected(run_yolocam, bus_image_path, command):
    shutil.copy(bus_image_path, "a.jpg")
    write_sparse_file("a.tflite")
    options = ["--board", "N6", "--output", "out"] if command == ["prepare"] else []
    assert_one_line_error(
        run_yolocam(command[0], "a.tflite", *command[1:], *options), "a.tflite", "512 MiB"
    )


@pytest.mark.parametrize(
    ("name", "dataset", "limit"),
    [
        ("coco.json", "coco.json", "2048 MiB"),
        ("val.txt", "val.txt", "256 MiB"),
        ("a.txt", ".", "64 MiB"),
        ("data.yaml", ".", "2 MiB"),
        ("classes.txt", ".", "2 MiB"),
        ("model.txt", ".", "2 MiB"),
    ],
)
def test_oversized_text_file_is_rejected(
    run_yolocam, person_model_path, bus_image_path, name, dataset, limit
):
    shutil.copy(bus_image_path, "a.jpg")
    shutil.copy(person_model_path, "model.tflite")
    write_sparse_file(name)
    assert_one_line_error(run_yolocam("eval", "model.tflite", dataset), name, limit)


def test_json_that_exhausts_memory_is_rejected(run_yolocam, person_model_path, monkeypatch):
    def raise_memory_error(text):
        raise MemoryError

    Path("coco.json").write_text("{}")
    monkeypatch.setattr(json, "loads", raise_memory_error)
    assert_one_line_error(
        run_yolocam("eval", person_model_path, "coco.json"), "coco.json", "not enough memory"
    )
