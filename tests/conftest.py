import os

import hypothesis
import pytest
import uml

from commands import CommandResult
from scripts.support.recordings import SHARED
from yolocam import cli

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def default_environment():
    """Tests and their subprocesses use the reference kernels, as users do by default."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(uml, "fast", False)
        patch.delenv("YOLOCAM_FAST", raising=False)
        patch.setenv("PYTHONWARNINGS", "error::DeprecationWarning")
        yield


@pytest.fixture
def fast_kernels(monkeypatch):
    """Selects LiteRT's optimized kernels, for a test with many frames or a large model.

    Inference is about 50 times as fast, but its outputs differ from a camera's.
    """
    monkeypatch.setattr(uml, "fast", True)
    monkeypatch.setenv("YOLOCAM_FAST", "1")


@pytest.fixture(scope="session")
def shared_directory():
    """The directory of real models, images and recorded frames."""
    if not SHARED.is_dir():
        reason = f"no real models at {SHARED}; YOLOCAM_SHARED can name another directory"
        if os.environ.get("CI") and os.environ.get("YOLOCAM_SHARED") != "none":
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED


@pytest.fixture
def person_model_path(shared_directory):
    return shared_directory / "models/yolov8n_192.tflite"


@pytest.fixture
def bus_image_path(shared_directory):
    return shared_directory / "images/bus.jpg"


@pytest.fixture
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_yolocam(capfd, empty_working_directory):
    """A function that runs the command in this process, and returns its CommandResult."""

    def run_command(*arguments):
        try:
            exit_status = cli.main([str(argument) for argument in arguments])
        except SystemExit as system_exit:
            exit_status = system_exit.code
        return CommandResult(exit_status, *capfd.readouterr())

    return run_command
