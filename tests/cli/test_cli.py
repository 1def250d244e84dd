"""Behaviour that all commands share."""

from pathlib import Path

import pytest
import uml
from ai_edge_litert.schema_py_generated import BuiltinOperator
from ai_edge_litert.tools import flatbuffer_utils

from commands import assert_one_line_error, get_stdout

USAGE_EXIT_STATUS = 2


@pytest.mark.parametrize("arguments", [(), ("detect", "a", "b", "--threshold", "40")])
def test_invalid_usage_exits_with_2(run_yolocam, arguments):
    assert run_yolocam(*arguments).exit_status == USAGE_EXIT_STATUS


@pytest.mark.parametrize("command", ["inspect", "detect", "eval", "prepare", "run"])
def test_help_has_an_example(run_yolocam, command):
    assert f"  yolocam {command} " in get_stdout(run_yolocam(command, "--help"))


def test_missing_model_is_reported(run_yolocam):
    assert_one_line_error(
        run_yolocam("inspect", "missing.tflite"), "missing.tflite", "No such file"
    )


def test_truncated_model_is_rejected(run_yolocam, person_model_path):
    data = person_model_path.read_bytes()
    Path("half.tflite").write_bytes(data[: len(data) // 2])
    assert_one_line_error(run_yolocam("inspect", "half.tflite"), "half.tflite", "truncated")


def test_model_compiled_for_an_npu_is_rejected(run_yolocam, person_model_path):
    model = flatbuffer_utils.read_model(str(person_model_path))
    operator_code = model.operatorCodes[0]
    operator_code.builtinCode = operator_code.deprecatedBuiltinCode = BuiltinOperator.CUSTOM
    operator_code.customCode = "ethos-u"
    flatbuffer_utils.write_model(model, "npu.tflite")
    assert_one_line_error(run_yolocam("detect", "npu.tflite", "."), "npu.tflite", "NPU")


def test_pytorch_checkpoint_is_rejected(run_yolocam):
    Path("best.pt").write_bytes(b"PK")
    assert_one_line_error(
        run_yolocam("eval", "best.pt", "."), "best.pt", "not a TensorFlow Lite model"
    )


@pytest.mark.parametrize("command", ["detect", "run"])
def test_fast_option_applies_to_one_command(
    run_yolocam, person_model_path, bus_image_path, monkeypatch, command
):
    fast_values, initialize_model = [], uml.Model.__init__

    def record_fast_value(*args):
        fast_values.append(uml.fast)
        initialize_model(*args)

    monkeypatch.setattr(uml.Model, "__init__", record_fast_value)
    Path("main.py").write_text(f"import ml; ml.Model({str(person_model_path)!r})")
    arguments = (
        (person_model_path, bus_image_path)
        if command == "detect"
        else ("main.py", "--images", bus_image_path)
    )
    assert run_yolocam(command, *arguments, "--fast").exit_status == 0
    assert run_yolocam(command, *arguments).exit_status == 0
    assert fast_values == [True, False]


def test_eval_has_the_fast_option(run_yolocam):
    assert "--fast" in run_yolocam("eval", "--help").stdout


def test_desktop_only_model_runs_with_a_warning(run_yolocam, shared_directory, bus_image_path):
    result = run_yolocam(
        "detect", shared_directory / "models/coco_v8n_224_f32_nometa.tflite", bus_image_path
    )
    assert "score" in get_stdout(result)
    [warning] = result.stderr.splitlines()
    assert "desktop only" in warning
    assert "hybrid" in warning


def test_camera_compatible_model_runs_without_a_warning(
    run_yolocam, person_model_path, bus_image_path
):
    assert run_yolocam("detect", person_model_path, bus_image_path).stderr == ""
