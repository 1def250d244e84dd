"""No command replaces a file that yolocam did not write."""

import errno
import json
import shutil
from pathlib import Path

import PIL.Image
import pytest

import videos
from commands import assert_one_line_error, get_stdout
from yolocam import outputs
from yolocam.errors import CommandError
from yolocam.media import video, webcam

SCRIPT = "import csi\ncamera = csi.CSI()\nwhile True:\n    camera.snapshot()\n"


def write_image(name, color="red"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.new("RGB", (32, 24), color).save(path)
    return path.read_bytes()


def list_names(directory):
    return {path.name for path in Path(directory).iterdir()} - {outputs.MANIFEST_NAME}


@pytest.fixture
def detect(run_yolocam, person_model_path):
    """Runs `detect`, and returns the path saved for each input image."""

    def run(*arguments):
        stdout = get_stdout(run_yolocam("detect", person_model_path, *arguments, "--json"))
        return {
            Path(report["picture"]).as_posix(): Path(report["saved"]).as_posix()
            for report in json.loads(stdout)
        }

    return run


@pytest.fixture(params=["detect", "run"])
def annotate(request, run_yolocam, person_model_path):
    """Runs `detect` or `run` on a source."""
    Path("script.py").write_text(SCRIPT)
    command = (
        ("detect", person_model_path)
        if request.param == "detect"
        else ("run", "script.py", "--images")
    )
    return lambda source, output: run_yolocam(*command, source, "--output", output)


@pytest.fixture
def evaluate(run_yolocam, person_model_path, bus_image_path):
    """Runs `eval --plot` on a dataset of one image."""
    Path("dataset").mkdir()
    shutil.copy(bus_image_path, "dataset")
    Path("dataset/bus.txt").write_text("0 0.18 0.6 0.24 0.47\n")
    return lambda plot: run_yolocam("eval", person_model_path, "dataset", "--json", "--plot", plot)


def test_originals_in_an_output_directory_inside_the_input_are_intact(annotate):
    originals = {name: write_image(name) for name in ("images/raw/a.jpg", "images/day2/a.png")}
    assert annotate("images", "images/day2").exit_status == 0
    assert {name: Path(name).read_bytes() for name in originals} == originals
    assert list_names("images/day2") == {"a.png", "a-2.png", "a-3.png"}


@pytest.mark.parametrize("output", ["images/day2", "link"])
def test_repeating_reads_the_users_images_and_not_the_outputs(detect, output):
    write_image("images/raw/a.jpg")
    write_image("images/day2/a.png")
    Path("link").symlink_to("images/day2")
    expected = {"images/day2/a.png": f"{output}/a-2.png", "images/raw/a.jpg": f"{output}/a-3.png"}
    assert [detect("images", "-o", output) for _ in range(3)] == [expected] * 3


def test_directory_of_only_earlier_outputs_is_not_its_own_input(annotate):
    write_image("a.jpg")
    annotate("a.jpg", "out")
    assert_one_line_error(annotate("out", "out"), "earlier outputs", "another --output")


def test_outputs_are_inputs_for_another_output_directory(detect):
    write_image("a.jpg")
    detect("a.jpg", "-o", "out")
    assert detect("out", "-o", "second") == {"out/a.png": "second/a.png"}


def test_earlier_image_is_replaced(annotate):
    for color in ("black", "white"):
        write_image("a.jpg", color)
        assert annotate("a.jpg", "out").exit_status == 0
    with PIL.Image.open("out/a.png") as saved:
        assert saved.getpixel((saved.width // 2, saved.height // 2)) == (255, 255, 255)
    assert list_names("out") == {"a.png"}


def test_edited_image_is_kept_and_reported(annotate):
    write_image("a.jpg")
    annotate("a.jpg", "out")
    edited = write_image("out/a.png", "blue")
    result = annotate("a.jpg", "out")
    assert result.exit_status == 0
    assert "a.png is not replaced; the image is saved as a-2.png" in result.stderr
    assert Path("out/a.png").read_bytes() == edited


def test_copy_of_an_input_is_kept(detect):
    original = write_image("a.png")
    Path("out").mkdir()
    shutil.copy2("a.png", "out")
    assert detect("a.png", "-o", "out") == {"a.png": "out/a-2.png"}
    assert Path("out/a.png").read_bytes() == original


def test_earlier_output_named_as_an_input_is_kept(detect):
    write_image("a.jpg")
    detect("a.jpg", "-o", "out")
    assert detect("out/a.png", "-o", "out") == {"out/a.png": "out/a-2.png"}


def test_names_that_differ_in_case_get_distinct_outputs(detect):
    write_image("one/a.jpg")
    write_image("two/A.jpg")
    assert list(detect("one", "two", "-o", "out").values()) == ["out/a.png", "out/A-2.png"]


def test_file_that_the_script_writes_at_an_allocated_name_is_kept(run_yolocam):
    write_image("a.jpg")
    Path("script.py").write_text(f"with open('out/a.png', 'w') as f: f.write('script')\n{SCRIPT}")
    assert run_yolocam("run", "script.py", "--images", "a.jpg", "-o", "out").exit_status == 0
    assert Path("out/a.png").read_text() == "script"
    assert list_names("out") == {"a.png", "a-2.png"}


def test_failed_image_write_keeps_the_earlier_output(annotate, monkeypatch):
    def save_partially(_, path):
        path.write_bytes(b"partial")
        raise OSError(errno.ENOSPC, "No space left on device")

    write_image("a.jpg")
    annotate("a.jpg", "out")
    earlier = Path("out/a.png").read_bytes()
    monkeypatch.setattr("image.Image.save", save_partially)
    assert_one_line_error(annotate("a.jpg", "out"), "a.png: No space left")
    assert Path("out/a.png").read_bytes() == earlier
    assert list_names("out") == {"a.png"}


def test_users_video_is_rejected_before_any_frame(annotate):
    videos.write_pattern_video("a.mp4", frame_count=2)
    Path("out.mp4").write_text("user's video")
    result = annotate("a.mp4", "out.mp4")
    assert_one_line_error(result, "out.mp4: already exists", "choose another output path")
    assert result.stdout == ""
    assert Path("out.mp4").read_text() == "user's video"


def test_earlier_video_is_replaced(annotate):
    for frame_count in (2, 3):
        videos.write_pattern_video("a.mp4", frame_count=frame_count)
        assert annotate("a.mp4", "out/b.mp4").exit_status == 0
    assert videos.count_frames("out/b.mp4") == 3
    assert list_names("out") == {"b.mp4"}


@pytest.mark.parametrize("interruption", [KeyboardInterrupt(), CommandError("a.mp4: truncated")])
def test_incomplete_video_does_not_replace_the_earlier_one(annotate, monkeypatch, interruption):
    read_frames = video.read_frames

    def read_first_frame(path):
        yield next(read_frames(path))
        raise interruption

    videos.write_pattern_video("a.mp4", frame_count=3)
    annotate("a.mp4", "out/b.mp4")
    with monkeypatch.context() as patch:
        patch.setattr(video, "read_frames", read_first_frame)
        result = annotate("a.mp4", "out/b.mp4")
    assert result.exit_status != 0
    assert "incomplete video is saved as b-2.mp4" in result.stderr
    assert (videos.count_frames("out/b.mp4"), videos.count_frames("out/b-2.mp4")) == (3, 1)


def test_webcam_recording_is_not_replaced(annotate, monkeypatch):
    path = videos.write_pattern_video("a.mp4", frame_count=2)
    monkeypatch.setattr(webcam, "read_frames", lambda _: video.read_frames(path))
    assert annotate(0, "recording.mp4").exit_status == 0
    assert_one_line_error(annotate(0, "recording.mp4"), "recording.mp4: already exists")


@pytest.mark.parametrize("name", ["plot.png", "plot.svg", "plot.pdf"])
def test_users_file_at_the_plot_path_is_intact(evaluate, name):
    Path(name).write_text("user's file")
    result = evaluate(name)
    assert_one_line_error(result, f"{name}: already exists")
    assert result.stdout == ""
    assert Path(name).read_text() == "user's file"


@pytest.mark.parametrize(("name", "magic"), [("plot.SVG", b"<?xml"), ("new/plot.pdf", b"%PDF")])
def test_earlier_plot_is_replaced(evaluate, name, magic):
    outputs.write_files({Path(name): b"earlier"}, [])
    assert evaluate(name).exit_status == 0
    assert Path(name).read_bytes().startswith(magic)


def test_plot_in_the_dataset_is_not_evaluated(evaluate):
    for _ in range(2):
        assert json.loads(get_stdout(evaluate("dataset/plot.png")))["pictures"] == 1
