"""`yolocam eval`."""

import json
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy
import PIL.Image
import pytest
import uml

from commands import assert_one_line_error, get_stdout

IMAGE_COUNT = 25
KEYPOINT_COUNT = 17
PERSON_LABEL = "0 0.18 0.6 0.24 0.47\n"  # One of the people in bus.jpg.
BUS_LABEL = "0 0.5 0.45 0.96 0.48\n"


def convert_box(annotation, image_size):
    x, y, width, height = numpy.divide(annotation["bbox"], image_size * 2)
    return [x + width / 2, y + height / 2, width, height]


def convert_pose(annotation, image_size):
    keypoints = numpy.divide(annotation["keypoints"], (*image_size, 1) * KEYPOINT_COUNT)
    return [*convert_box(annotation, image_size), *keypoints]


def convert_polygon(annotation, image_size):
    return (numpy.reshape(annotation["segmentation"][0], (-1, 2)) / image_size).ravel()


def write_datasets(coco_directory, convert_annotation=convert_box):
    """Write the same non-crowd people as coco.json, and as YOLO labels (BOM, CRLF) in yolo/."""
    coco = json.loads((coco_directory / "person_keypoints_val2017.json").read_text())
    coco["images"] = coco["images"][:IMAGE_COUNT]
    sizes = {entry["id"]: (entry["width"], entry["height"]) for entry in coco["images"]}
    coco["annotations"] = [
        annotation | {"area": None, "segmentation": annotation["segmentation"][:1]}
        for annotation in coco["annotations"]
        if annotation["image_id"] in sizes and not annotation["iscrowd"]
    ]
    Path("coco.json").write_text(json.dumps(coco), "utf-8-sig")
    for name in ("images", "labels"):
        Path("yolo", name).mkdir(parents=True)
    Path("yolo/data.yaml").write_text("val: images\nnames: [unused, person]\n")
    for entry in coco["images"]:
        shutil.copy(coco_directory / entry["file_name"], "yolo/images")
        lines = "".join(
            f"1 {' '.join(map(str, convert_annotation(annotation, sizes[entry['id']])))} \r\n"
            for annotation in coco["annotations"]
            if annotation["image_id"] == entry["id"]
        )
        if lines:
            label_path = Path("yolo/labels", entry["file_name"]).with_suffix(".txt")
            label_path.write_bytes(f"\ufeff{lines}\r\n".encode())


def write_single_image_dataset(image_path, labels):
    shutil.copy(image_path, f"a{image_path.suffix}")
    Path("a.txt").write_text(labels)


@pytest.fixture
def evaluate(run_yolocam):
    """A function that runs `eval --json`, and returns its metrics."""
    return lambda *arguments: json.loads(get_stdout(run_yolocam("eval", *arguments, "--json")))


@pytest.fixture
def coco_directory(shared_directory):
    return shared_directory / "images/coco_val_mini79"


@pytest.fixture
def yolo_dataset(empty_working_directory, fast_kernels, coco_directory):
    write_datasets(coco_directory)
    return Path("yolo")


def test_coco_and_yolo_labels_give_equal_map(
    evaluate, person_model_path, yolo_dataset, coco_directory
):
    yolo = evaluate(person_model_path, yolo_dataset)
    coco = evaluate(person_model_path, "coco.json", "--images", coco_directory)
    assert yolo["mAP"] == pytest.approx(coco["mAP"])
    assert yolo["mAP50"] > yolo["mAP"] > 0.05


def test_inference_runs_once_per_image(evaluate, person_model_path, yolo_dataset):
    with patch.object(uml.Model, "predict", autospec=True, side_effect=uml.Model.predict) as mock:
        evaluate(person_model_path, yolo_dataset, "--plot", "curves.png")
    assert mock.call_count == IMAGE_COUNT + 1  # And once on the blank image.


def test_plot_is_saved(evaluate, person_model_path, bus_image_path):
    write_single_image_dataset(bus_image_path, PERSON_LABEL)
    evaluate(person_model_path, ".", "--plot", "curves.png")
    assert PIL.Image.open("curves.png").width > 500


def test_recommended_threshold_reproduces_its_f1(evaluate, person_model_path, yolo_dataset):
    # With voting, the threshold also changes which boxes are averaged.
    arguments = (person_model_path, yolo_dataset, "--no-vote")
    recommended = evaluate(*arguments)
    repeated = evaluate(*arguments, "--threshold", recommended["threshold"])
    assert repeated["given"]["f1"] == recommended["f1"] > 0.1


def test_recommended_soft_nms_options_reproduce_their_f1(evaluate, person_model_path, yolo_dataset):
    arguments = (person_model_path, yolo_dataset, "--nms-sigma", 0.5, "--no-vote")
    recommended = evaluate(*arguments)
    threshold, nms_threshold = recommended["threshold"], recommended["soft_nms"]["nms_threshold"]
    repeated = evaluate(*arguments, "--threshold", threshold, "--nms-threshold", nms_threshold)
    assert repeated["given"]["f1"] == recommended["f1"]


def test_table_shows_the_recommended_constructor(
    run_yolocam, evaluate, person_model_path, yolo_dataset
):
    threshold = evaluate(person_model_path, yolo_dataset)["threshold"]
    assert (
        f"YoloV8(threshold={threshold})"
        in run_yolocam("eval", person_model_path, yolo_dataset).stdout
    )


def test_no_threshold_is_recommended_without_detections(evaluate, person_model_path, yolo_dataset):
    metrics = evaluate(person_model_path, yolo_dataset, "--threshold", 1)
    assert (metrics["mAP"], metrics["threshold"]) == (0, None)


@pytest.mark.parametrize(
    ("model_name", "key", "convert_annotation"),
    [("pose_11n_256_i8", "keypoints", convert_pose), ("seg_v8n_256_i8", "masks", convert_polygon)],
)
def test_coco_and_yolo_labels_give_equal_task_map(
    evaluate, fast_kernels, shared_directory, coco_directory, model_name, key, convert_annotation
):
    write_datasets(coco_directory, convert_annotation)
    arguments = (shared_directory / f"models/{model_name}.tflite", "--threshold", 0.05)
    yolo = evaluate(*arguments, "yolo/data.yaml")
    coco = evaluate(*arguments, "coco.json", "--images", coco_directory)
    assert yolo[key]["mAP"] == pytest.approx(coco[key]["mAP"], abs=0.002)
    assert yolo[key]["mAP"] > 0.05
    assert yolo[key]["mAP"] != yolo["mAP"]
    assert yolo[key]["classes"][0]["name"] == "person"


def test_pose_model_without_keypoint_labels_is_evaluated_on_boxes(
    run_yolocam, shared_directory, bus_image_path
):
    write_single_image_dataset(bus_image_path, PERSON_LABEL)
    result = run_yolocam("eval", shared_directory / "models/pose_11n_256_i8.tflite", ".")
    assert "keypoints" not in get_stdout(result)
    assert "has no keypoints" in result.stderr


def test_oriented_boxes_are_evaluated(run_yolocam, evaluate, shared_directory):
    model, image_path = (
        shared_directory / "models/obb_track1_160_i8.tflite",
        shared_directory / "images/track.png",
    )
    result = run_yolocam("detect", model, image_path, "--json", "--threshold", 0.25)
    [report] = json.loads(get_stdout(result))
    boxes = numpy.divide(
        [record["corners"] for record in report["detections"]], (report["width"], report["height"])
    )
    labels = "".join(f"0 {' '.join(map(str, corners.ravel()))}\n" for corners in boxes)
    write_single_image_dataset(image_path, labels)
    metrics = evaluate(model, ".")
    assert metrics["oriented_boxes"]["mAP"] > 0.95
    assert metrics["mAP"] > 0.95
    assert "oriented boxes" in run_yolocam("eval", model, ".").stdout


@pytest.fixture
def omnibus_arguments(empty_working_directory, shared_directory, bus_image_path):
    """An 80-class model, and a dataset that labels only the bus, under another name."""
    write_single_image_dataset(bus_image_path, BUS_LABEL)
    Path("classes.txt").write_text("omnibus\n")
    return shared_directory / "models/coco_v8n_192_i8.tflite", "."


def test_unknown_dataset_class_suggests_rename(run_yolocam, omnibus_arguments):
    assert_one_line_error(run_yolocam("eval", *omnibus_arguments), "omnibus", "--rename")


def test_unlabelled_classes_are_not_evaluated(evaluate, omnibus_arguments):
    metrics = evaluate(*omnibus_arguments, "--rename", "omnibus=bus")
    assert metrics["f1"] == 1
    assert [row["name"] for row in metrics["classes"]] == ["bus"]
    assert len(metrics["thresholds"]) == 80


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("0 0,5 0,5 0,1 0,1", "decimal point"),
        ("0 100 100 50 50", "not pixels"),
        ("1 .5 .5 .1 .1", "class from 0 to 0"),
        ("0 .5 .5 .1", "width and height"),
    ],
)
def test_invalid_label_is_reported_by_line(
    run_yolocam, person_model_path, bus_image_path, line, expected_message
):
    write_single_image_dataset(bus_image_path, f"0 .1 .1 .2 .1 .2 .2\n{line}\n")
    assert_one_line_error(run_yolocam("eval", person_model_path, "."), "a.txt:2", expected_message)


def test_unreadable_image_is_skipped(run_yolocam, person_model_path, bus_image_path):
    Path("a.jpg").write_bytes(b"")
    shutil.copy(bus_image_path, "b.png")
    Path("b.txt").write_text(PERSON_LABEL)
    result = run_yolocam("eval", person_model_path, ".", "--json")
    assert result.exit_status == 1
    assert "a.jpg" in result.stderr
    assert json.loads(result.stdout)["recall"] == 1


def test_plot_path_that_is_an_input_is_rejected(run_yolocam, person_model_path, bus_image_path):
    shutil.copy(bus_image_path, "a.png")
    Path("a.txt").write_text(PERSON_LABEL)
    assert_one_line_error(
        run_yolocam("eval", person_model_path, ".", "--plot", "a.png"), "one of the inputs"
    )


def test_json_without_categories_is_rejected(run_yolocam, person_model_path):
    Path("empty.json").write_text("{}")
    assert_one_line_error(
        run_yolocam("eval", person_model_path, "empty.json"), "empty.json", "categories"
    )
