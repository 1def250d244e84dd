"""`yolocam detect --track` and `--mot`."""

import json
from pathlib import Path

import PIL.Image
import pytest

import videos
from commands import assert_one_line_error, get_stdout

FRAME_COUNT = 20
FPS = 10
EXPECTED_VELOCITY = pytest.approx([videos.WALK_PIXELS_PER_FRAME * FPS, 0], abs=20)


@pytest.fixture
def detect(run_yolocam, person_model_path):
    return lambda *arguments: run_yolocam("detect", person_model_path, *arguments, "--fast")


@pytest.fixture
def track(detect):
    """A function that runs `detect --track --json`, and returns its reports."""
    return lambda *arguments: json.loads(get_stdout(detect(*arguments, "--track", "--json")))


@pytest.fixture
def video_path(empty_working_directory):
    timestamps_ms = [index * 1000 // FPS for index in range(FRAME_COUNT)]
    frames = videos.generate_walking_frames(FRAME_COUNT)
    return videos.write_video("a.mp4", frames, timestamps_ms=timestamps_ms)


@pytest.fixture
def image_directory(empty_working_directory):
    Path("in").mkdir()
    for number, rgb in enumerate(videos.generate_walking_frames(FRAME_COUNT), 1):
        PIL.Image.fromarray(rgb).save(f"in/frame{number}.png")
    return Path("in")


def test_track_keeps_its_id(track, video_path):
    assert {record["id"] for report in track(video_path) for record in report["detections"]} == {1}


def test_velocity_uses_the_video_timestamps(track, video_path):
    assert track(video_path)[-1]["detections"][0]["velocity"] == EXPECTED_VELOCITY


def test_each_video_gets_a_new_tracker(track, video_path):
    tracks = [report["detections"] for report in track(video_path, video_path, "--output", "out")]
    assert tracks[:FRAME_COUNT] == tracks[FRAME_COUNT:]


def test_mot_text_has_one_based_coordinates(detect, track, video_path):
    record = track(video_path)[-1]["detections"][0]
    x, y, width, height = record["box"]
    expected = f"{FRAME_COUNT},1,{x + 1},{y + 1},{width},{height},{record['score']},-1,-1,-1"
    assert get_stdout(detect(video_path, "--mot")).splitlines()[-1] == expected


def test_table_lists_tracks_from_the_second_frame(detect, track, video_path):
    record = track(video_path)[-1]["detections"][0]
    lines = get_stdout(detect(video_path, "--track")).splitlines()
    assert lines[:2] == ["a.mp4, frame 1, 0.000 s", "  no tracks"]
    assert lines[-1].split()[2:] == [str(value) for value in (*record["box"], 1)]


@pytest.mark.parametrize("option", ["--threshold", "--start-threshold"])
def test_high_threshold_starts_no_track(detect, video_path, option):
    assert get_stdout(detect(video_path, "--mot", option, 0.99)) == ""


def test_images_are_tracked_as_one_sequence(track, image_directory):
    report = track(image_directory, "--fps", FPS)[-1]
    assert report["picture"] == str(image_directory / "frame20.png")
    assert (report["frame"], report["time"]) == (FRAME_COUNT, 1.9)
    assert report["detections"][0]["velocity"] == EXPECTED_VELOCITY


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("1.png", "--track"), "needs a video"),
        (("1.png", "2.png", "a.mp4", "--mot"), "one sequence"),
        (("1.png", "2.png", "a.mp4", "--output", "b.mp4"), "pass a directory"),
        (("1.png", "2.png", "--start-threshold", 40), "start_threshold"),
    ],
)
def test_invalid_sequence_arguments_are_rejected(detect, arguments, expected_message):
    for name in ("1.png", "2.png"):
        PIL.Image.new("RGB", (8, 8)).save(name)
    assert_one_line_error(detect(*arguments), expected_message)
