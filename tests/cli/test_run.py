"""`yolocam run`: frames, errors and the simulated clock."""

import shutil
import time
from pathlib import Path

import numpy
import PIL.Image
import pytest

import videos
from commands import assert_one_line_error, get_stdout
from scripts.support.recordings import ROOT
from yolocam.media import video

LIVE_DETECTION_SCRIPT = ROOT / "scripts/examples/live_detection.py"
BOX_COLOR = (0, 255, 99)
TIMESTAMPS_MS = [0, 10, 500, 3_600_000]
LOOP_SCRIPT = """\
import csi, time, utime
camera = csi.CSI()
camera.snapshot(time=2000)
while True:
    img = camera.snapshot()
    {loop_body}
"""
DELAYS_OF_100_MS = [
    "time.sleep_ms(100)",
    "time.sleep(0.1)",
    "end = time.ticks_ms() + 100\n    while time.ticks_ms() < end: pass",
]


@pytest.fixture
def run_on_images(run_yolocam, person_model_path, bus_image_path):
    """A function that runs a script on bus.jpg, and then on an image without people."""
    Path("in").mkdir()
    shutil.copy(bus_image_path, "in")
    shutil.copy(bus_image_path.parent / "coco_val_mini79/000000099053.jpg", "in/food.jpg")
    options = ("--images", "in", "--rom", person_model_path.parent, "--output", "out")
    return lambda script: run_yolocam("run", script, *options)


@pytest.fixture
def run_loop(run_yolocam):
    """A function that runs a script which executes `loop_body` after each snapshot."""

    def run(*options, loop_body="pass"):
        Path("main.py").write_text(LOOP_SCRIPT.format(loop_body=loop_body))
        return run_yolocam("run", "main.py", *options)

    return run


@pytest.fixture
def irregular_video(empty_working_directory):
    return videos.write_pattern_video("a.mp4", frame_count=4, timestamps_ms=TIMESTAMPS_MS)


def parse_integers(result):
    return [int(word) for word in get_stdout(result).split()]


def test_live_detection_example_counts_and_draws_people(run_on_images):
    lines = get_stdout(run_on_images(LIVE_DETECTION_SCRIPT)).splitlines()
    assert [line[0] for line in lines] == ["3", "0"]
    pixels = numpy.asarray(PIL.Image.open("out/bus.png"))
    assert pixels.shape == (480, 640, 3)
    assert (pixels == BOX_COLOR).all(axis=2).sum() > 1000


def test_script_error_is_reported_by_line_and_its_frame_is_saved(run_on_images):
    Path("main.py").write_text("import csi\ncsi.CSI().snapshot()\n1 / 0\n")
    assert_one_line_error(run_on_images("main.py"), "main.py:3", "ZeroDivisionError")
    assert Path("out/bus.png").exists()


def test_rom_path_without_rom_option_is_an_error(run_yolocam, bus_image_path):
    assert_one_line_error(
        run_yolocam("run", LIVE_DETECTION_SCRIPT, "--images", bus_image_path), "--rom"
    )


def test_missing_script_is_reported(run_on_images):
    assert_one_line_error(run_on_images("missing.py"), "missing.py")


def test_missing_video_is_reported(run_loop):
    assert_one_line_error(run_loop("--video", "missing.mp4"), "missing.mp4", "No such file")


def test_snapshot_without_a_source_is_an_error(run_loop):
    assert_one_line_error(run_loop(), "main.py:5", "--video")


def test_ticks_follow_the_video_timestamps(run_loop, irregular_video):
    loop_body = "print(time.ticks_ms(), utime.ticks_ms())"
    values = parse_integers(run_loop("--video", irregular_video, loop_body=loop_body))
    time_ticks, utime_ticks = values[::2], values[1::2]
    assert time_ticks == utime_ticks
    assert [ticks - time_ticks[0] for ticks in time_ticks] == TIMESTAMPS_MS


def test_wall_clock_follows_the_video_timestamps(run_loop, irregular_video):
    seconds = parse_integers(run_loop("--video", irregular_video, loop_body="print(time.time())"))
    assert seconds[-1] - seconds[0] == TIMESTAMPS_MS[-1] / 1000


def test_saved_video_keeps_the_timestamps(run_loop, irregular_video):
    assert run_loop("--video", irregular_video).exit_status == 0
    times = [frame.time for frame in video.read_frames(Path("yolocam-frames/a.mp4"))]
    assert times == [timestamp / 1000 for timestamp in TIMESTAMPS_MS]


def test_time_module_is_restored_afterwards(run_loop, irregular_video):
    assert run_loop("--video", irregular_video).exit_status == 0
    assert isinstance(time.time(), float)
    assert not hasattr(time, "ticks_ms")


@pytest.mark.parametrize("delay", DELAYS_OF_100_MS)
def test_delay_drops_video_frames(run_loop, delay):
    path = videos.write_pattern_video("a.mp4", frame_count=7)
    result = run_loop("--video", path, loop_body=f"print(time.ticks_ms())\n    {delay}")
    assert numpy.diff(parse_integers(result)).tolist() == [120, 120]  # Three periods of 40 ms.


@pytest.mark.parametrize("delay", DELAYS_OF_100_MS)
@pytest.mark.parametrize(("options", "interval_ms"), [((), 100), (("--fps", 2), 500)])
def test_delay_drops_no_images(run_loop, delay, options, interval_ms):
    Path("in").mkdir()
    for stem in "abc":
        PIL.Image.new("L", (8, 8)).save(f"in/{stem}.png")
    result = run_loop("--images", "in", *options, loop_body=f"print(time.ticks_ms())\n    {delay}")
    assert numpy.diff(parse_integers(result)).tolist() == [interval_ms] * 2


def test_predict_takes_one_millisecond(run_on_images):
    Path("main.py").write_text(
        "import csi, ml, time\n"
        "img, clock = csi.CSI().snapshot(), time.clock()\n"
        "clock.tick()\n"
        "ml.Model('/rom/yolov8n_192.tflite').predict([img])\n"
        "print(int(clock.fps()))\n"
    )
    assert get_stdout(run_on_images("main.py")) == "1000\n"


def test_script_error_leaves_a_playable_video(run_loop):
    path = videos.write_pattern_video("a.mkv", frame_count=100)
    loop_body = "assert time.ticks_ms() < 100"
    assert_one_line_error(
        run_loop("--video", path, "--output", "out.mp4", loop_body=loop_body), "main.py:6"
    )
    assert videos.count_frames("out.mp4") == 3


def test_truncated_video_leaves_a_playable_video(run_loop):
    path = videos.truncate_to_half(videos.write_pattern_video("a.mkv", frame_count=100))
    result = run_loop("--video", path)
    assert result.exit_status == 1
    assert "a.mkv: truncated" in result.stderr
    assert f"saved {videos.count_frames('yolocam-frames/a.mp4')} frame(s)" in result.stderr
