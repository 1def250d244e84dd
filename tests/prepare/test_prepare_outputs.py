"""`yolocam prepare` replaces only its own unchanged output, and writes all files or none."""

import errno
import shutil
from pathlib import Path

import pytest

from commands import assert_one_line_error


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def test_input_model_is_not_replaced(run_prepare):
    files_before = read_files(".")
    assert_one_line_error(
        run_prepare(output="."), "tiny.tflite: already exists", "one of the inputs"
    )
    assert read_files(".") == files_before


def test_earlier_output_is_not_replaced_when_it_is_the_input(run_prepare):
    run_prepare()
    files_before = read_files("out")
    assert_one_line_error(
        run_prepare("--classes", "green", model="out/tiny.tflite"), "one of the inputs"
    )
    assert read_files("out") == files_before


def test_earlier_outputs_are_replaced(run_prepare, detect_cells):
    run_prepare()
    assert run_prepare("--classes", "green")[0] == 0
    assert detect_cells() == {"green": [pytest.approx((32, 32, 32, 32), abs=1)]}


@pytest.mark.parametrize("name", ["main.py", "tiny.txt", "tiny.tflite", "vela/tiny.tflite"])
def test_edited_output_prevents_every_write(run_prepare, name):
    run_prepare(board="AE3")
    Path("out", name).write_text("edited")
    files_before = read_files("out")
    outcome = run_prepare("--classes", "green", board="AE3")
    assert_one_line_error(outcome, str(Path("out", name)), "has changed", "move it")
    assert read_files("out") == files_before


def test_conflict_is_reported_before_compilation(run_prepare, monkeypatch):
    Path("out").mkdir()
    Path("out/main.py").write_text("user's script")
    monkeypatch.setattr("yolocam.cli.prepare.compile_for_ae3", lambda _: pytest.fail("compiled"))
    assert_one_line_error(run_prepare(board="AE3"), "main.py: already exists")


def test_identical_files_without_manifest_are_accepted(run_prepare):
    run_prepare()
    Path("out/.yolocam-outputs").unlink()
    files_before = read_files("out")
    assert run_prepare()[0] == 0
    assert read_files("out") == files_before


def test_every_conflict_in_directory_without_manifest_is_reported(run_prepare, shared_directory):
    shutil.copytree(shared_directory / "models/format1", "out", copy_function=shutil.copyfile)
    Path("out").chmod(0o755)
    Path("tiny.tflite").rename("yolov8n_192.tflite")
    files_before = read_files("out")
    outcome = run_prepare(model="yolov8n_192.tflite")
    assert_one_line_error(
        outcome, "yolov8n_192.tflite: already", "yolov8n_192.txt: already", "move them"
    )
    assert read_files("out") == files_before


def test_compiled_copy_of_replaced_model_is_removed(run_prepare):
    run_prepare(board="AE3")
    assert run_prepare("--classes", "green")[0] == 0
    assert not Path("out/vela/tiny.tflite").exists()


def test_model_name_that_collides_with_script_is_rejected(run_prepare):
    Path("tiny.tflite").rename("MAIN.PY")
    assert_one_line_error(run_prepare(model="MAIN.PY"), "ends in .tflite")


def test_full_drive_leaves_no_partial_output(run_prepare, monkeypatch):
    write_bytes = Path.write_bytes

    def fail_while_writing_script(path, data):
        write_bytes(path, data[:100] if path.suffix == ".py" else data)
        if path.suffix == ".py":
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fail_while_writing_script)
        assert_one_line_error(run_prepare(), "main.py: No space left")
    assert not any(Path("out").iterdir())
    assert run_prepare()[0] == 0
