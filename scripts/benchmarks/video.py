"""Measure the CPU time and peak memory of `yolocam detect` and `run` on a short and a long clip."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import av

from scripts.support.recordings import ROOT, SHARED, get_model_path, require_shared_directory

MODEL = get_model_path("yolov8n_192")
SCRIPT = ROOT / "scripts/examples/live_detection.py"
CLIP = "clip.mp4"
REPEAT_COUNTS = (1, 20)
COMMANDS: dict[str, list[str | Path]] = {
    "detect --json": ["detect", MODEL, CLIP, "--json"],
    "detect --track --json -o": ["detect", MODEL, CLIP, "--track", "--json", "-o", "out"],
    "run live_detection.py": ["run", SCRIPT, "--video", CLIP, "--rom", MODEL.parent],
}


def write_repeated_clip(input_path: Path, repeat_count: int, output_path: Path) -> int:
    """Concatenate a clip `repeat_count` times without re-encoding. Returns the frame count."""
    with av.open(input_path) as input_file, av.open(output_path, "w") as output_file:
        input_stream = input_file.streams.video[0]
        output_stream = output_file.add_stream_from_template(input_stream)
        for index in range(repeat_count):
            input_file.seek(0)
            time_offset = index * (input_stream.duration or 0)
            for packet in input_file.demux(input_stream):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts = packet.pts + time_offset, packet.dts + time_offset
                    packet.stream = output_stream
                    output_file.mux(packet)
        return input_stream.frames * repeat_count


def measure_command(arguments: Sequence[str | Path], directory: str) -> tuple[float, float]:
    """Run `yolocam` in `directory`, and return its CPU seconds and its peak memory in MB."""
    command = [sys.executable, "-m", "yolocam", *map(str, arguments), "--fast"]
    process = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"command failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024  # It is in KB on Linux.


def main() -> None:
    require_shared_directory()
    print(f"{'':26}{'frames':>6}{'CPU ms per frame':>22}{'peak MB':>9}")
    for repeat_count in REPEAT_COUNTS:
        with tempfile.TemporaryDirectory() as directory:
            clip_path = Path(directory, CLIP)
            frame_count = write_repeated_clip(SHARED / "video/mall.mp4", repeat_count, clip_path)
            for label, arguments in COMMANDS.items():
                seconds, peak_mb = measure_command(arguments, directory)
                frame_ms = 1000 * seconds / frame_count
                print(f"{label:26}{frame_count:6}{frame_ms:22.1f}{peak_mb:9.0f}", flush=True)


if __name__ == "__main__":
    main()
