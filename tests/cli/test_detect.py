"""`yolocam detect` on images and videos."""

import json
import shutil
from pathlib import Path

import numpy
import PIL.ExifTags
import PIL.Image
import pytest

import videos
from commands import assert_one_line_error, get_stdout
from yolocam.media import video, webcam

IMAGE_SIZE = (405, 540)
EXIF_ROTATE_CLOCKWISE = 6
INTERRUPTED_EXIT_STATUS = 130


@pytest.fixture
def detect_json(run_yolocam):
    """A function that runs `detect --json`, and returns its reports."""
    return lambda *arguments: json.loads(get_stdout(run_yolocam("detect", *arguments, "--json")))


@pytest.fixture
def coco_model(shared_directory):
    return shared_directory / "models/coco_v8n_320_i8.tflite"


@pytest.fixture
def image_directory(empty_working_directory, bus_image_path):
    """Four readable images in different formats, the truncated b.jpg, and a hidden file."""
    directory = Path("mes photos été")
    directory.mkdir()
    image, exif = PIL.Image.open(bus_image_path).resize(IMAGE_SIZE), PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = EXIF_ROTATE_CLOCKWISE
    image.rotate(90, expand=True).save(directory / "a.JPG", exif=exif, quality=95)
    for name, mode in (("a.png", "RGBA"), ("c.PNG", "L"), ("d.gif", "P")):
        image.convert(mode).save(directory / name)
    (directory / "b.jpg").write_bytes(bus_image_path.read_bytes()[:5000])
    (directory / "._a.jpg").write_bytes(b"junk")
    return directory


@pytest.fixture
def walking_video(empty_working_directory):
    frames = videos.generate_walking_frames(frame_count=3)
    return videos.write_video("a.mp4", frames, timestamps_ms=[0, 100, 350])


def test_every_readable_image_in_a_directory_is_annotated(
    run_yolocam, person_model_path, image_directory
):
    options = ("--threshold", 0.4, "--json", "--output", image_directory)
    result = run_yolocam("detect", person_model_path, image_directory, *options)
    assert_one_line_error(result, "b.jpg", "truncated")
    reports = [report for report in json.loads(result.stdout) if "error" not in report]
    assert len({report["saved"] for report in reports}) == 4
    for report in reports:
        assert (report["width"], report["height"]) == IMAGE_SIZE
        assert PIL.Image.open(report["saved"]).size == IMAGE_SIZE
        assert [record["name"] for record in report["detections"]][:2] == ["person"] * 2


def test_output_to_the_input_directory_modifies_no_input(
    run_yolocam, person_model_path, image_directory
):
    originals = {path: path.read_bytes() for path in image_directory.iterdir()}
    run_yolocam("detect", person_model_path, image_directory, "--output", image_directory)
    assert (image_directory / "d.png").exists()
    assert {path: path.read_bytes() for path in originals} == originals


def test_existing_file_beside_an_input_is_not_replaced(
    run_yolocam, person_model_path, bus_image_path
):
    shutil.copy(bus_image_path, "a.jpg")
    Path("a.png").write_text("user's file")
    assert run_yolocam("detect", person_model_path, "a.jpg", "--output", ".").exit_status == 0
    assert Path("a.png").read_text() == "user's file"
    assert Path("a-2.png").exists()


def test_classes_option_selects_by_name(run_yolocam, coco_model, bus_image_path):
    table = get_stdout(run_yolocam("detect", coco_model, bus_image_path, "--classes", "bus"))
    assert "  bus " in table
    assert "person" not in table


def test_empty_result_reports_the_best_score(run_yolocam, detect_json, coco_model, bus_image_path):
    [report] = detect_json(coco_model, bus_image_path)
    best = report["detections"][0]
    table = get_stdout(run_yolocam("detect", coco_model, bus_image_path, "--threshold", 0.99))
    assert f"best score is {best['score']:.3g}, {best['name']}" in table


def test_unknown_class_name_is_rejected(run_yolocam, coco_model, bus_image_path):
    assert_one_line_error(
        run_yolocam("detect", coco_model, bus_image_path, "--classes", "unicorn"), "unicorn"
    )


def test_wrong_threshold_count_is_rejected(run_yolocam, coco_model, bus_image_path):
    assert_one_line_error(
        run_yolocam("detect", coco_model, bus_image_path, "--threshold", "0.1,0.2"),
        "threshold must have 80 values, got 2",
    )


@pytest.mark.parametrize(
    ("model_name", "image_name", "key"),
    [
        ("pose_11n_256_i8", "bus.jpg", "keypoints"),
        ("seg_v8n_256_i8", "bus.jpg", "mask"),
        ("obb_track1_160_i8", "track.png", "corners"),
    ],
)
def test_json_includes_the_task_specific_key(
    detect_json, shared_directory, model_name, image_name, key
):
    model, image = (
        shared_directory / f"models/{model_name}.tflite",
        shared_directory / "images" / image_name,
    )
    [report] = detect_json(model, image, "--threshold", 0.4, "--output", "out")
    assert numpy.ndim(report["detections"][0][key]) == 2


def test_video_reports_have_frame_numbers_and_times(detect_json, person_model_path, walking_video):
    reports = detect_json(person_model_path, walking_video)
    assert [(report["video"], report["frame"], report["time"]) for report in reports] == [
        ("a.mp4", 1, 0), ("a.mp4", 2, 0.1), ("a.mp4", 3, 0.35),
    ]  # fmt: skip


def test_video_frames_and_images_give_equal_detections(
    detect_json, person_model_path, walking_video
):
    Path("frames").mkdir()
    for frame in video.read_frames(walking_video):
        frame.load_image().save(f"frames/{frame.number}.png")
    from_video, from_images = (
        [
            report["detections"]
            for report in detect_json(person_model_path, source, "--threshold", 0.3)
        ]
        for source in (walking_video, "frames")
    )
    assert from_video == from_images


def test_output_video_has_boxes_drawn(detect_json, person_model_path, walking_video):
    reports = detect_json(
        person_model_path, walking_video, "--threshold", 0.3, "--output", "out.mp4"
    )
    for report, frame in zip(reports, video.read_frames(Path("out.mp4")), strict=True):
        x, y, _, height = report["detections"][0]["box"]
        red, green, _ = frame.load_image().get_pixel((x, y + height // 2))
        assert green > red + 40


def test_truncated_video_does_not_stop_a_batch(run_yolocam, person_model_path, bus_image_path):
    videos.truncate_to_half(videos.write_pattern_video("half.mkv", frame_count=60))
    result = run_yolocam(
        "detect",
        person_model_path,
        "half.mkv",
        bus_image_path,
        "--json",
        "--fast",
        "--output",
        "out",
    )
    assert_one_line_error(result, "half.mkv: truncated")
    *frame_reports, error_report, image_report = json.loads(result.stdout)
    assert len(frame_reports) == videos.count_frames("out/half.mp4") > 20
    assert "truncated" in error_report["error"]
    assert image_report["detections"]


def test_interrupt_leaves_valid_json_and_video(
    run_yolocam, person_model_path, walking_video, monkeypatch
):
    def read_until_interrupted(index):
        yield from video.read_frames(walking_video)
        raise KeyboardInterrupt

    monkeypatch.setattr(webcam, "read_frames", read_until_interrupted)
    result = run_yolocam("detect", person_model_path, 0, "--json", "--output", "out")
    assert result.exit_status == INTERRUPTED_EXIT_STATUS
    assert len(json.loads(result.stdout)) == videos.count_frames("out/webcam0.mp4") == 3
