"""`yolocam prepare` on a tiny model: its results, its options and its errors."""

import json
import zipfile
from pathlib import Path

import image
import PIL.Image
import pytest

import ml
from commands import assert_one_line_error
from ml.postprocessing.yolov8 import YoloV8
from scripts.support.recordings import ROOT
from tiny_yolo import build_export
from yolocam.model.metadata import read_metadata

RED_RECTS = [pytest.approx((0, 0, 32, 32), abs=1)]
GREEN_RECTS = [pytest.approx((32, 32, 32, 32), abs=1)]
# tiny_yolo's DFL model as the first release of `prepare` wrote it. Never regenerate it.
FORMAT_1_PATH = ROOT / "tests/data/format1.tflite"


def test_model_labels_and_script_are_written(run_prepare):
    assert run_prepare()[0] == 0
    names = {path.name for path in Path("out").iterdir()}
    assert names == {"tiny.tflite", "tiny.txt", "main.py", ".yolocam-outputs"}


def test_changes_and_deployment_steps_are_printed(run_prepare):
    _, stdout, _ = run_prepare()
    assert "cut the tail" in stdout
    assert "To deploy to the RT1062" in stdout


def test_prepared_model_detects_both_classes(run_prepare, detect_cells):
    run_prepare()
    assert detect_cells() == {"red": RED_RECTS, "green": GREEN_RECTS}


def test_other_commands_accept_prepared_model(run_prepare, run_yolocam):
    run_prepare()
    assert run_yolocam("inspect", "out/tiny.tflite")[0] == 0
    assert "green" in run_yolocam("detect", "out/tiny.tflite", "cells.png")[1]


@pytest.mark.usefixtures("run_prepare")
def test_format_1_file_is_decoded():
    model = ml.Model(str(FORMAT_1_PATH), postprocess=YoloV8(threshold=0.6))
    red, green = model.predict([image.Image("cells.png")])
    expected_score = pytest.approx(0.88, abs=0.01)
    assert red == [(pytest.approx((0, 0, 48, 48), abs=1), expected_score)]
    assert green == [(pytest.approx((16, 16, 48, 48), abs=1), expected_score)]


def test_format_1_file_is_prepared_with_labels_from_metadata(run_prepare):
    assert run_prepare(model=FORMAT_1_PATH)[0] == 0
    assert Path("out/format1.txt").read_text() == "red\ngreen\n"


def test_outputs_are_box_and_class_by_ascending_stride(run_prepare):
    run_prepare("--size", "96x64")
    grids, channel_counts = [(8, 12), (4, 6), (2, 3)], (4, 2)
    expected_shapes = tuple((1, *grid, count) for grid in grids for count in channel_counts)
    assert ml.Model("out/tiny.tflite").output_shape == expected_shapes


def test_raw_zero_of_class_output_is_score_of_one_tenth(run_prepare):
    run_prepare()
    model = ml.Model("out/tiny.tflite")
    logit_at_zero = -model.output_zero_point[1] * model.output_scale[1]
    assert logit_at_zero == pytest.approx(-2.25, abs=0.05)


def test_metadata_has_documented_keys(run_prepare):
    run_prepare("--size", "96x64")
    assert read_metadata(Path("out/tiny.tflite")) == {
        "yolocam_format": 1,
        "task": "detect",
        "names": {"0": "red", "1": "green"},
        "imgsz": [64, 96],
        "end2end": False,
    }


@pytest.mark.parametrize("selector", ["green", "1", "green,green"])
def test_classes_option_keeps_only_selected_class(run_prepare, detect_cells, selector):
    assert run_prepare("--classes", selector)[0] == 0
    assert detect_cells() == {"green": GREEN_RECTS}
    assert ml.Model("out/tiny.tflite").output_shape[1] == (1, 8, 8, 1)


def test_class_name_selects_every_class_with_that_name(run_prepare):
    Path("tiny.txt").write_text("ball\nball\n")
    assert run_prepare("--classes", "ball")[0] == 0
    assert Path("out/tiny.txt").read_text() == "ball\nball\n"


def test_classes_are_renumbered_in_option_order(run_prepare, detect_cells):
    run_prepare("--classes", "green", "red")
    assert Path("out/tiny.txt").read_text() == "green\nred\n"
    assert detect_cells() == {"red": RED_RECTS, "green": GREEN_RECTS}


@pytest.mark.parametrize("channel_count", [4, 64])
def test_class_count_may_equal_box_channels(run_prepare, detect_cells, channel_count):
    export = build_export(class_count=channel_count, box_channels=channel_count)
    Path("same.tflite").write_bytes(export)
    assert run_prepare(model="same.tflite")[0] == 0
    assert detect_cells("out/same.tflite").keys() == {"0", str(channel_count - 1)}


def test_prepare_is_idempotent(run_prepare):
    run_prepare()
    assert "none were needed" in run_prepare(model="out/tiny.tflite", output="again")[1]
    assert Path("again/tiny.tflite").read_bytes() == Path("out/tiny.tflite").read_bytes()


def test_output_order_of_prepared_file_resolves_ambiguous_roles(run_prepare):
    """With four classes and no class bias, neither shapes nor biases identify the classes."""
    Path("five.tflite").write_bytes(build_export(class_count=5, class_bias=0))
    assert run_prepare("--classes", "0,1,2,4", model="five.tflite")[0] == 0
    assert run_prepare(model="out/five.tflite", output="again")[0] == 0
    assert Path("again/five.tflite").read_bytes() == Path("out/five.tflite").read_bytes()


@pytest.fixture(params=["tiny", "it's {a} #1 é\u732b.v2"])
def generated_script(request, run_prepare):
    """Prepares a model whose name and labels need escaping, deletes it, and writes vga.png."""
    model_path = Path("tiny.tflite").rename(f"{request.param}.tflite")
    model_path.with_suffix(".txt").write_text("r\"'e\\d\n{gr\u00fcn}\n", "utf-8")
    assert run_prepare(model=model_path)[0] == 0
    model_path.unlink()
    PIL.Image.open("cells.png").resize((640, 480), PIL.Image.Resampling.NEAREST).save("vga.png")
    return Path("out/main.py")


def test_script_loads_model_from_its_own_directory(generated_script, run_yolocam):
    (model_path,) = Path("out").glob("*.tflite")
    Path(model_path.name).write_text("A file of the same name in the working directory.")
    status, stdout, stderr = run_yolocam("run", generated_script, "--images", "vga.png")
    assert status == 0, stderr
    assert stdout.startswith("2 found")


def test_script_falls_back_to_rom(generated_script, run_yolocam):
    generated_script.rename("moved.py")
    assert run_yolocam("run", "moved.py", "--images", "vga.png", "--rom", "out")[0] == 0


def test_ae3_model_is_compiled_with_vela(run_prepare):
    status, stdout, _ = run_prepare(board="AE3")
    compiled_path = Path("out/vela/tiny.tflite")
    assert status == 0
    assert "by Vela" in stdout
    assert str(compiled_path) in stdout
    assert b"ethos-u" in compiled_path.read_bytes()


def test_compiled_model_is_rejected(run_prepare):
    run_prepare(board="AE3")
    assert_one_line_error(
        run_prepare(model="out/vela/tiny.tflite", output="again"), "compiled for an NPU"
    )


def test_n6_steps_use_rom_and_are_marked_untested(run_prepare):
    _, stdout, _ = run_prepare(board="N6")
    assert "ROM File System" in stdout
    assert "untested" in stdout


def test_oversized_model_is_rejected_with_largest_size_that_fits(run_prepare):
    assert_one_line_error(
        run_prepare("--size", "640x640", board="H7"), "does not fit the H7", "--size 288x224"
    )
    assert not Path("out").exists()
    assert run_prepare("--size", "320x256", board="H7")[0] == 1
    assert run_prepare("--size", "288x224", board="H7")[0] == 0


@pytest.mark.parametrize(
    ("export", "expected_error"),
    [
        (build_export(anchor_offset=1.0), "does not give the box"),
        (build_export(class_count=4, class_bias=0), "cannot identify the class CONV_2D"),
        (build_export(class_count=3), "3 class(es), but tiny.txt names 2"),
        (build_export()[:900], "truncated"),
        (b"", "not a TensorFlow Lite model"),
    ],
    ids=["nonstandard tail", "ambiguous roles", "wrong label count", "truncated", "empty"],
)
def test_unsupported_model_is_rejected_without_output(run_prepare, export, expected_error):
    Path("tiny.tflite").write_bytes(export)
    assert_one_line_error(run_prepare(), "tiny.tflite", expected_error)
    assert not Path("out").exists()


def test_zeroed_sector_gives_one_line_error(run_prepare):
    intact, sector, rejected_count = build_export(), bytes(512), 0
    for offset in range(0, len(intact), len(intact) // 40):
        Path("tiny.tflite").write_bytes(intact[:offset] + sector + intact[offset + len(sector) :])
        outcome = run_prepare(output=f"out{offset}")
        if outcome[0]:
            assert_one_line_error(outcome, "tiny.tflite")
            rejected_count += 1
    assert rejected_count > 20


def test_later_format_version_is_rejected(run_prepare):
    with zipfile.ZipFile("tiny.tflite", "a") as archive:
        archive.writestr("metadata.json", json.dumps({"yolocam_format": 2}))
    assert_one_line_error(run_prepare(), "later yolocam")


def test_unknown_class_error_lists_classes(run_prepare):
    assert_one_line_error(run_prepare("--classes", "blue"), "'blue'", "red, green")


@pytest.mark.parametrize("size", ["100x64", "0", "64x", "4096"])
def test_invalid_size_is_usage_error(run_prepare, size):
    status, _, stderr = run_prepare("--size", size)
    assert status == 2
    assert "multiples of 32" in stderr
