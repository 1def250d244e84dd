"""The tracking example scripts, run on the PETS clip."""

import ast
import re

import pytest

from scripts.accuracy.counting import classify_targets, count_ground_truth_crossings
from scripts.support.clips import Clip
from scripts.support.recordings import ROOT

MAX_COUNT_ERROR = 2
FOLLOWED_FRAME_COUNT = 50
PERSON_WIDTH, PERSON_HEIGHT = 34, 84  # The typical size in this clip.
ON_TARGET, ON_OTHER_PERSON = "same person", "other person"


@pytest.fixture
def run_example(run_yolocam, shared_directory):
    """A function that runs an example script on the clip, and returns its output lines."""

    def run(script_name):
        script, clip = ROOT / "scripts/examples" / script_name, shared_directory / "video/pets.mp4"
        status, stdout, stderr = run_yolocam(
            "run", script, "--video", clip, "--rom", shared_directory / "models"
        )
        assert status == 0, stderr
        return stdout.splitlines()

    return run


def parse_target_rect(output_line, clip):
    """Return the rect around the position in a logged UART message, or None if it has no target."""
    message = ast.literal_eval(output_line.partition(": ")[2])
    if message == b"none\n":
        return None
    pan, tilt, _ = map(int, message.split(b","))  # Each is from -100 to 100.
    x, y = (pan + 100) * clip.width / 200, (tilt + 100) * clip.height / 200
    return x - PERSON_WIDTH / 2, y - PERSON_HEIGHT / 2, PERSON_WIDTH, PERSON_HEIGHT


def test_doorway_counts_are_close_to_ground_truth(run_example, fast_kernels):
    lines = run_example("doorway_counter.py")
    in_count, out_count = map(int, re.search(r": (\d+) in, (\d+) out", lines[-1]).groups())
    clip = Clip("pets")
    expected_in_count, expected_out_count = count_ground_truth_crossings(clip, clip.width / 2)
    assert abs(in_count - expected_in_count) <= MAX_COUNT_ERROR
    assert abs(out_count - expected_out_count) <= MAX_COUNT_ERROR
    assert len(lines) == in_count + out_count


def test_pan_tilt_keeps_its_target_through_an_occlusion(run_example):
    clip, lines = Clip("pets"), run_example("pan_tilt_uart.py")
    targets = [parse_target_rect(line, clip) for line in lines[:FOLLOWED_FRAME_COUNT]]
    outcomes = list(classify_targets(clip.ground_truth[:FOLLOWED_FRAME_COUNT], targets))
    assert ON_OTHER_PERSON not in outcomes
    assert outcomes.count(ON_TARGET) > 30
    assert None in targets[5:]  # The occlusion.
    assert outcomes[-1] == ON_TARGET
