"""Preparing real exports."""

from dataclasses import replace
from pathlib import Path

import image
import numpy
import pytest

import ml
from commands import assert_one_line_error
from yolocam.boards import MIB
from yolocam.boards.requirements import read_requirements
from yolocam.model.postprocessors import get_postprocessor_class
from yolocam.prepare.errors import UnsupportedModelError
from yolocam.prepare.plan import prepare_model
from yolocam.prepare.resize import resize_graph
from yolocam.prepare.script import select_postprocessor
from yolocam.prepare.source import load_source
from yolocam.prepare.vela import compile_for_ae3
from yolocam.prepare.verify_network import create_test_image, run_graph, verify_network

# Together they cover every known task, tail, input conversion and form of attention.
TASKS_BY_MODEL = {
    "yolov8n_192": "detect",
    "coco_11n_256_i8": "detect",
    "coco_v8n_640_i16": "detect",
    "pose_11n_256_i8": "pose",
    "seg_v8n_256_i8": "segment",
    "more/e2e_pose_26n_640_i8": "pose",
    "more/raw_pose_v8n_192_i8": "pose",
    "refuse/e2e_26n_640_i8": "detect",
    "refuse/rawdfl_v8n_640_i8_9out": "detect",
    "refuse/split_v8n_640_u8_qualcomm": "detect",
}
LEFTMOST_PERSON_RECT = (50, 400, 190, 505)  # In bus.jpg.
PERSON_CLASS_ID, CAR_CLASS_ID, BUS_CLASS_ID = 0, 2, 5


@pytest.fixture
def load_export(shared_directory):
    return lambda name, **keywords: load_source(
        shared_directory / f"models/{name}.tflite", **keywords
    )


def load_prepared(prepared, directory):
    path = directory / "prepared.tflite"
    path.write_bytes(prepared.serialize())
    class_name, keywords = select_postprocessor(prepared.source)
    postprocessor = get_postprocessor_class(class_name)(threshold=0.4, **keywords)
    return ml.Model(str(path), postprocess=postprocessor)


@pytest.mark.parametrize(("name", "task"), TASKS_BY_MODEL.items())
def test_resized_model_loads_and_detects_person(load_export, bus_image_path, tmp_path, name, task):
    prepared = prepare_model(load_export(name), size=(192, 256), class_ids=[PERSON_CLASS_ID])
    assert prepared.source.head.task == task
    assert read_requirements(prepared.serialize()).load_errors == []
    (people,) = load_prepared(prepared, tmp_path).predict([image.Image(bus_image_path)])
    assert pytest.approx(LEFTMOST_PERSON_RECT, abs=40) in [person[0] for person in people]


@pytest.mark.parametrize(
    "name",
    ["more/litert_v8n_96_untrained", "obb_track1_160_i8", "pose_11n_256_i8", "nms_ticket2_320_i8"],
)
def test_real_export_passes_verification(shared_directory, run_yolocam, name):
    path = shared_directory / f"models/{name}.tflite"
    options = ("--board", "H7+", "--size", "96x64", "--output", "out")
    status, _, stderr = run_yolocam("prepare", path, *options)
    assert status == 0, stderr
    assert run_yolocam("inspect", f"out/{path.name}")[0] == 0


def test_export_with_coarse_output_scale_gives_usable_masks(load_export, bus_image_path, tmp_path):
    """In the export, one scale covers pixel coordinates, scores and mask coefficients."""
    prepared = prepare_model(load_export("refuse/seg_640_i8_pixels"), class_ids=[BUS_CLASS_ID])
    model = load_prepared(prepared, tmp_path)
    _, _, _, mask = ml.utils.best_first(model.predict([image.Image(bus_image_path)]))[0]
    assert max(model.output_scale) < 0.25
    assert 0.3 < numpy.mean(numpy.asarray(mask) > 0) < 0.95


def test_resize_distinguishes_spatial_axes_from_channels_of_equal_length(load_export):
    """In this attention block, 64 is both a channel count and a cell count; after resizing, 128."""
    original = resized = prepare_model(load_export("coco_11n_256_i8")).graph
    for width, height in ((512, 256), (128, 512), (256, 256)):
        resized = resize_graph(resized, width, height)
    inputs = [create_test_image(original.inputs[0])]
    numpy.testing.assert_equal(run_graph(resized, inputs), run_graph(original, inputs))


def test_merged_vector_products_limit_npu_memory(load_export):
    prepared = prepare_model(load_export("more/e2e_pose_26n_640_i8"), size=(320, 320))
    assert compile_for_ae3(prepared.serialize()).sram_bytes < MIB


def test_truncated_external_weights_are_rejected(shared_directory, run_yolocam):
    data = (shared_directory / "models/more/litert_v8n_96_untrained.tflite").read_bytes()
    Path("half.tflite").write_bytes(data[: len(data) // 2])
    assert_one_line_error(
        run_yolocam("prepare", "half.tflite", "--board", "N6", "--output", "out"), "truncated"
    )


def test_kpt_shape_is_inferred_without_metadata(load_export):
    assert load_export("pose_v8n_192_f32_st").kpt_shape == (17, 3)


def test_kpt_shape_that_does_not_match_channels_is_rejected(load_export):
    source = load_export("pose_v8n_192_f32_st", kpt_shape=(17, 2))
    with pytest.raises(UnsupportedModelError, match="--kpt-shape"):
        prepare_model(source).serialize()


def test_verification_detects_swapped_classes(load_export):
    class_ids = [PERSON_CLASS_ID, CAR_CLASS_ID]
    prepared = prepare_model(load_export("coco_v8n_192_i8"), class_ids=class_ids)
    with pytest.raises(UnsupportedModelError, match="class output changed"):
        verify_network(replace(prepared, class_ids=class_ids[::-1]))


def test_resize_rejects_operator_without_shape_rule(load_export):
    graph = load_export("yolov8n_192").body
    pool = next(operator for operator in graph.operators if operator.name == "MAX_POOL_2D")
    graph = graph.replace_operators({pool: [replace(pool, name="MEAN")]})
    with pytest.raises(UnsupportedModelError, match="MEAN cannot be resized"):
        resize_graph(graph, width=96, height=96)


@pytest.mark.parametrize(
    ("name", "expected_fragments"),
    [
        ("coco_v8n_224_f32_nometa", ["hybrid", "best_int8.tflite", "quantize=8"]),
        ("more/swift_face_96_f32", ["float", "best_int8.tflite", "quantize=8"]),
        ("v5n_640_u8", ["not a YOLOv8"]),
        ("custom_shelf1_640_i8_dense", ["does not fit the Giga", "--size 512x384"]),
    ],
)
def test_unsupported_export_is_rejected(shared_directory, run_yolocam, name, expected_fragments):
    path = shared_directory / f"models/{name}.tflite"
    outcome = run_yolocam("prepare", path, "--board", "Giga", "--output", "out")
    assert_one_line_error(outcome, path.name, *expected_fragments)


@pytest.fixture
def unresizable_model(run_yolocam, shared_directory):
    """A YOLO11 whose attention grid has one row, so that its height axis cannot be identified."""
    export = shared_directory / "models/coco_11n_256_i8.tflite"
    run_yolocam("prepare", export, "--board", "RT1062", "--size", "640x32", "--output", "one_row")
    return Path("one_row", export.name)


def test_unresizable_model_is_inspected(run_yolocam, unresizable_model):
    status, stdout, _ = run_yolocam("inspect", unresizable_model)
    assert status == 0
    assert "Giga" in stdout


@pytest.mark.parametrize(
    ("options", "expected_fragments"),
    [
        ((), ["does not fit the Nicla Vision", "no --size helps"]),
        (("--size", "128x96"), ["cannot be resized", "64x64 or more"]),
    ],
)
def test_unresizable_model_is_rejected_for_small_board(
    run_yolocam, unresizable_model, options, expected_fragments
):
    outcome = run_yolocam(
        "prepare", unresizable_model, "--board", "Nicla", "--output", "out", *options
    )
    assert_one_line_error(outcome, *expected_fragments)
