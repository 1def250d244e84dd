"""`yolocam run`: run an unmodified camera script, with images or a video as its sensor."""

import argparse
import sys
import traceback
from pathlib import Path

from yolocam.errors import CommandError, format_error
from yolocam.media.recording import Recorder
from yolocam.media.sources import find_sources, is_webcam
from yolocam.simulator.diagnostics import describe_missing_feature
from yolocam.simulator.environment import simulate_camera
from yolocam.simulator.loader import MicroPythonLoader
from yolocam.simulator.playback import EndOfFrames, play_sources


def _execute_script(script_path: Path, *, has_checkout: bool) -> None:
    """Run the script until it or the frames end. Its exception becomes a `file:line` error."""
    file_name = str(script_path)
    try:
        code = MicroPythonLoader("__main__", file_name).get_code("__main__")
        exec(code, {"__name__": "__main__", "__file__": file_name})
    except EndOfFrames:
        pass
    except BrokenPipeError:
        raise
    except Exception as error:
        location = file_name
        for stack_frame, line_number in traceback.walk_tb(error.__traceback__):
            if stack_frame.f_code.co_filename == file_name:
                location = f"{file_name}:{line_number}"
        prefix = "" if isinstance(error, CommandError | OSError) else f"{type(error).__name__}: "
        cause = describe_missing_feature(error, has_checkout=has_checkout)
        raise CommandError(f"{location}: {cause or prefix + format_error(error)}") from None


def main(arguments: argparse.Namespace) -> int:
    script_path, source_path, output_path = arguments.script, arguments.source, arguments.output
    has_checkout = arguments.openmv is not None
    script_path.stat()  # A missing input fails here, before any output is created.
    with simulate_camera(script_path.parent, arguments.rom, arguments.openmv):
        if source_path is None:
            _execute_script(script_path, has_checkout=has_checkout)
            return 0
        if not is_webcam(source_path):
            source_path.stat()
        sources = find_sources([source_path], output_path=output_path, fps=arguments.fps)
        recorder = Recorder(output_path, sources, script_path)
        with play_sources(sources, recorder) as player:
            _execute_script(script_path, has_checkout=has_checkout)
    if player.saved_frame_count:
        saved_path = recorder.last_video_path or output_path
        print(f"saved {player.saved_frame_count} frame(s) in {saved_path}", file=sys.stderr)
    return int(player.has_failed)
