"""`yolocam inspect`."""

import ast
import re
import shutil
from pathlib import Path

import pytest

from commands import assert_one_line_error, get_stdout
from yolocam.boards import BOARDS

BOARD_COLUMN_WIDTH = 14


@pytest.fixture
def coco_model(empty_working_directory, shared_directory):
    """A copy of a model with metadata, under a name that needs escaping in Python source."""
    return Path(
        shutil.copy(shared_directory / "models/coco_v8n_320_i8.tflite", 'it\'s "é" {x}.tflite')
    )


@pytest.mark.parametrize(
    ("model_name", "class_name"),
    [
        ("yolov8n_192", "YoloV8"), ("coco_v8n_224_f32_nometa", "YoloV8"),
        ("e2e_26n_320_f32", "YoloV8"), ("v5n_640_u8", "YoloV5"),
        ("pose_v8n_192_f32_st", "YoloV8Pose"), ("pose_v8n_224_f32", "YoloV8Pose"),
        ("seg_v8n_256_i8", "YoloV8Seg"), ("obb_track1_160_i8", "YoloV8Obb"),
    ],
)  # fmt: skip
def test_example_uses_the_matching_postprocessor(
    run_yolocam, shared_directory, model_name, class_name
):
    result = run_yolocam(
        "inspect", shared_directory / f"models/{model_name}.tflite", "--board", "N6"
    )
    assert f"postprocess={class_name}(threshold=0.4)" in result.stdout


def test_report_has_the_arena_size_and_prepare_changes(run_yolocam, person_model_path):
    result = run_yolocam("inspect", person_model_path)
    assert "about 511 KiB" in get_stdout(result)
    assert "would cut the tail" in result.stdout
    assert result.stderr == ""


def test_board_table_marks_incompatible_boards(run_yolocam, person_model_path):
    lines = get_stdout(run_yolocam("inspect", person_model_path)).splitlines()
    rows = {line[:BOARD_COLUMN_WIDTH].strip(): line[BOARD_COLUMN_WIDTH:] for line in lines}
    incompatible = [board.name for board in BOARDS if rows[board.name].startswith("no")]
    assert incompatible == ["H7", "Nicla Vision"]


def test_compatible_board_exits_with_0(run_yolocam, person_model_path):
    assert run_yolocam("inspect", person_model_path, "--board", "h7+").exit_status == 0


def test_incompatible_board_is_an_error(run_yolocam, person_model_path):
    assert_one_line_error(
        run_yolocam("inspect", person_model_path, "--board", "H7"), "cannot run on the H7", "arena"
    )


def test_unknown_board_is_a_usage_error(run_yolocam, person_model_path):
    assert run_yolocam("inspect", person_model_path, "--board", "H8").exit_status == 2


@pytest.mark.parametrize(
    ("model_name", "cause"),
    [
        ("coco_v8n_224_f32_nometa", "hybrid"),
        ("more/hybrid_v10n_320", "hybrid"),
        ("more/litert_v8n_96_untrained", "outside the flatbuffer"),
        ("nms_ticket2_320_i8", "NON_MAX_SUPPRESSION_V4"),
        ("coco_11n_256_i8", "CONCATENATION"),
    ],
)
def test_model_that_no_camera_loads_is_an_error(run_yolocam, shared_directory, model_name, cause):
    assert_one_line_error(
        run_yolocam("inspect", shared_directory / f"models/{model_name}.tflite"), cause
    )


def test_suggested_prepare_command_makes_the_model_compatible(run_yolocam, person_model_path):
    result = run_yolocam("inspect", person_model_path, "--board", "nicla")
    assert result.exit_status == 1
    prepare_command = re.search("use (prepare .*)", result.stdout)[1].split()
    assert run_yolocam(*prepare_command, person_model_path, "--output", "out").exit_status == 0
    report = get_stdout(
        run_yolocam("inspect", Path("out", person_model_path.name), "--board", "nicla")
    )
    assert "would change nothing" in report
    assert "from ROM only" in report


@pytest.mark.parametrize("model_name", ["e2e_26n_640_i8", "seg_640_i8_pixels"])
def test_undecodable_model_still_shows_prepare_changes(run_yolocam, shared_directory, model_name):
    result = run_yolocam(
        "inspect", shared_directory / f"models/refuse/{model_name}.tflite", "--board", "N6"
    )
    assert_one_line_error(result, model_name, "export")
    assert "output 0" in result.stdout
    assert "would cut the tail" in result.stdout


def test_report_has_the_quantization_steps(run_yolocam, coco_model):
    report = get_stdout(run_yolocam("inspect", coco_model))
    assert "boxes in steps of 1.34 input pixels; scores in steps of 0.00419" in report


def test_example_escapes_the_file_name(run_yolocam, coco_model):
    lines = get_stdout(run_yolocam("inspect", coco_model)).splitlines()
    [statement] = [line.strip() for line in lines if "ml.Model" in line]
    assert ast.parse(statement).body[0].value.args[0].value == coco_model.name


def test_write_labels_saves_the_metadata_names(run_yolocam, coco_model):
    assert run_yolocam("inspect", coco_model, "--write-labels").exit_status == 0
    assert coco_model.with_suffix(".txt").read_text().splitlines()[:2] == ["person", "bicycle"]


def test_write_labels_does_not_replace_a_file(run_yolocam, coco_model):
    labels_path, labels = coco_model.with_suffix(".txt"), "custom\n" * 80
    labels_path.write_text(labels)
    assert_one_line_error(run_yolocam("inspect", coco_model, "--write-labels"), "exists")
    assert labels_path.read_text() == labels
