"""Running the command line in tests."""

from typing import NamedTuple


class CommandResult(NamedTuple):
    exit_status: int
    stdout: str
    stderr: str


def assert_one_line_error(result, *fragments):
    """Assert that the command exited with 1, and printed one error line with every fragment."""
    exit_status, _, stderr = result
    assert exit_status == 1, stderr
    assert len(stderr.splitlines()) == 1, stderr
    for fragment in fragments:
        assert fragment in stderr, stderr


def get_stdout(result):
    """Assert that the command succeeded, and return its standard output."""
    assert result.exit_status == 0, result.stderr
    return result.stdout
