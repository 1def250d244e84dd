"""Behaviour and error messages on a Python installation without LiteRT."""

import subprocess
import sys

import pytest

import ml
from scripts.support.recordings import ROOT

MODEL_PATH = ROOT / "tests/data/format1.tflite"
IMAGE_PATH = ROOT / "tests/data/astronaut.jpg"
HIDE_LITERT = """
import sys

class LiteRTBlocker:
    def find_spec(self, name, path, target=None):
        if name == "ai_edge_litert":
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, LiteRTBlocker())
"""
RUN_COMMAND = "from yolocam.cli import main; sys.exit(main())"
REMEDY = "install yolocam with Python 3.14"


@pytest.fixture
def run_python(tmp_path):
    def run(code, *arguments):
        command = [sys.executable, "-c", HIDE_LITERT + code, *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        ("inspect", MODEL_PATH),
        ("detect", MODEL_PATH, IMAGE_PATH),
        ("eval", MODEL_PATH, "dataset"),
        ("prepare", MODEL_PATH, "--board", "AE3", "--output", "camera"),
        ("run", "main.py"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_command_reports_missing_litert_in_one_line(run_python, tmp_path, arguments):
    (tmp_path / "main.py").write_text(f"import ml; ml.Model({str(MODEL_PATH)!r})")
    (tmp_path / "dataset").mkdir()
    IMAGE_PATH.copy_into(tmp_path / "dataset")
    (tmp_path / "dataset/astronaut.txt").write_text("0 0.5 0.5 0.5 0.5\n")

    process = run_python(RUN_COMMAND, *arguments)

    assert process.returncode == 1
    [message] = process.stderr.splitlines()
    assert REMEDY in message


def test_model_constructor_names_the_remedy(run_python):
    process = run_python(f"import ml; ml.Model({str(MODEL_PATH)!r})")
    assert REMEDY in process.stderr.splitlines()[-1]


def test_script_without_a_model_runs(run_python, tmp_path):
    (tmp_path / "main.py").write_text("import ml.tracking; print(ml.utils.sigmoid(0.0))")
    assert run_python(RUN_COMMAND, "run", "main.py").stdout == "0.5\n"


def test_version_option_prints_the_package_version(run_python):
    assert run_python(RUN_COMMAND, "--version").stdout == f"yolocam {ml.__version__}\n"
