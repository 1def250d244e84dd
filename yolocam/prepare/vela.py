"""Compiling for the AE3's NPU with Arm's Vela, and reading its estimates."""

import csv
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from uml.reader import parse_model

from yolocam.boards.requirements import ModelRequirements
from yolocam.prepare.errors import UnsupportedModelError

_OPTIONS = {
    "--config": Path(__file__).with_name("vela.ini"),
    "--system-config": "AE3",
    "--memory-mode": "Shared_Sram",
    "--accelerator-config": "ethos-u55-256",
    "--optimise": "Performance",
}


@dataclass(frozen=True)
class CompiledModel:
    data: bytes
    milliseconds: float  # Vela's estimate of an inference, excluding operators on the CPU.
    sram_bytes: int

    def count_cpu_operators(self) -> int:
        operators = parse_model(self.data).graph.operators
        return sum(operator.name != "ethos-u" for operator in operators)

    @property
    def requirements(self) -> ModelRequirements:
        return ModelRequirements([], self.sram_bytes, len(self.data))


def compile_for_ae3(model: bytes) -> CompiledModel:
    """Compile a `.tflite` file's bytes. Raises UnsupportedModelError if Vela fails."""
    options = [f"{option}={value}" for option, value in _OPTIONS.items()]
    command = [sys.executable, "-m", "ethosu.vela", *options, "--output-dir=.", "model.tflite"]
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        (directory / "model.tflite").write_bytes(model)
        process = subprocess.run(
            command, cwd=directory, capture_output=True, text=True, errors="replace"
        )
        if process.returncode:
            last_line = (process.stderr.strip() or process.stdout.strip()).rpartition("\n")[2]
            reason = last_line or f"exit status {process.returncode}"
            raise UnsupportedModelError(f"Vela could not compile it: {reason}")
        with next(directory.glob("*_summary_*.csv")).open(encoding="utf-8") as file:
            summary = next(csv.DictReader(file))
        return CompiledModel(
            (directory / "model_vela.tflite").read_bytes(),
            1000 * float(summary["inference_time"]),
            round(1024 * float(summary["sram_memory_used"])),
        )
