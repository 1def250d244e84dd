"""Check that the tracking examples print the same on the board as on the desktop.

Both sides replay the model outputs that were recorded for a clip.
"""

import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from scripts.support import board, bundle, recordings
from scripts.support.clips import Clip

EXAMPLES = ("doorway_counter.py", "pan_tilt_uart.py")
FRAME_COUNT = 200  # Limited by the size of the emulated board's ROMFS.


def run_on_desktop(code: str, files: board.Files) -> list[str]:
    """Run `code` on CPython in a directory that contains `files`, and return its output lines."""
    python_path = os.pathsep.join(map(str, (bundle.ROOT, bundle.ROOT / "host_shim")))
    command, environment = [sys.executable, "-c", code], os.environ | {"PYTHONPATH": python_path}
    with tempfile.TemporaryDirectory() as directory:
        bundle.write_files(files, Path(directory))
        output = subprocess.check_output(command, cwd=directory, env=environment, text=True)
    return output.splitlines()


def main() -> None:
    target = board.parse_target(__doc__)
    recordings.require_shared_directory()
    clip, model = Clip("pets"), recordings.load_model("yolov8n_192")
    tensors = b"".join(
        recordings.record_outputs(model, frame).outputs[0].tobytes()
        for frame in islice(clip.read_frames(), FRAME_COUNT)
    )
    code = f"import replay; replay.main{(model.input_shape[0], model.output_shape[0], clip.fps)}"
    package_files = bundle.compile_bundle()
    for example in EXAMPLES:
        files = {
            "script.py": (bundle.ROOT / "scripts/examples" / example).read_bytes(),
            "replay.py": (bundle.ROOT / "scripts/device/replay.py").read_bytes(),
            "tensors.bin": tensors,
        }
        lines: list[str] = []
        with board.exit_on_error():
            board.run_code(code, package_files | files, target, lines.append)
        expected = run_on_desktop(code, files)
        if not lines or lines != expected:
            sys.exit(f"{example}: the board printed {lines}, and the desktop {expected}")
        print(f"{example}: {len(lines)} lines, as on the desktop; the last is {lines[-1]!r}")


if __name__ == "__main__":
    main()
