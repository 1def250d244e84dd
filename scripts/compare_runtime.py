"""Compare the desktop with the emulated board: whether a model loads, its arena, its outputs."""

import argparse
import contextlib
import json
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import image
import uml

import ml
from scripts.support import board, recordings
from scripts.support.recordings import SHARED
from yolocam.boards import requirements
from yolocam.prepare import plan, source

PREPARED_SIZE = (192, 160)
# The board's ROMFS has space for a model and this many bytes of input. Both sides repeat those
# bytes to fill a larger tensor.
INPUT_PREFIX_BYTES = 400_000
BOARD_CODE = """
import binascii, json, uml
def fill_tensor(tensor, shape, dtype):
    prefix = memoryview(open("input", "rb"))
    for start in range(0, len(tensor), len(prefix)):
        memoryview(tensor)[start : start + len(prefix)] = prefix[: len(tensor) - start]
def print_checksums(model, inputs, outputs):
    print("checksums", json.dumps([binascii.crc32(output) for output in outputs]))
model = uml.Model("model", print_checksums)
print("arena", model.ram)
model.predict([fill_tensor])
"""


def run_on_desktop(path: Path) -> tuple[bytes, list[int]]:
    """Return the prefix of an image's input tensor, and the CRC-32 of each output for it."""
    model = ml.Model(str(path))
    tensor = recordings.create_tensor_filler(model, image.Image(SHARED / "images/bus.jpg"))()
    prefix = bytes(tensor[:INPUT_PREFIX_BYTES])

    def fill_tensor(buffer: memoryview, *_: object) -> None:
        buffer[:] = (prefix * (len(tensor) // len(prefix) + 1))[: len(tensor)]

    checksums = model.predict(
        [fill_tensor], callback=lambda model, inputs, outputs: list(map(zlib.crc32, outputs))
    )
    return prefix, checksums


def run_on_board(model_file: bytes, input_prefix: bytes, firmware: Path) -> dict[str, str]:
    """Return the board's "arena" and "checksums" as far as it gets, and any "error"."""
    files = {"model": model_file, "input": input_prefix}
    lines: list[str] = []
    try:
        board.run_code(BOARD_CODE, files, board.Target(firmware), on_line=lines.append)
    except board.BoardError as error:
        lines.append(f"error {str(error).strip().splitlines()[-1]}")
    return {key: value for key, _, value in (line.partition(" ") for line in lines)}


def compare_model(path: Path, firmware: Path) -> str:
    """Return the table cells of one model file."""
    model_file = path.read_bytes()
    predicted = requirements.read_requirements(model_file)
    should_load = not predicted.load_errors
    prefix, checksums = run_on_desktop(path) if should_load else (bytes(INPUT_PREFIX_BYTES), [])
    actual = run_on_board(model_file, prefix, firmware)
    cells = f"{'yes' if should_load else 'no':5} {predicted.arena_bytes:10,}"
    if "arena" in actual:
        arena_bytes = int(actual["arena"])
        cells += f" {arena_bytes:10,} {predicted.arena_bytes / arena_bytes - 1:+6.1%}"
    if "checksums" not in actual:
        return f"{cells}  {actual['error']}"
    return f"{cells}  {'identical' if json.loads(actual['checksums']) == checksums else 'differ'}"


def generate_variants(path: Path, output_directory: Path) -> Iterator[tuple[str, Path]]:
    """Yield the label and path of a model, then of its prepared form unless it is rejected."""
    yield path.stem, path
    prepared_path = output_directory / "prepared"
    with contextlib.suppress(ValueError):
        prepared_path.write_bytes(
            plan.prepare_model(source.load_source(path), PREPARED_SIZE).serialize()
        )
        yield "  prepared", prepared_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--firmware", type=Path, required=True, help="an MPS2_AN500 firmware.elf")
    parser.add_argument("models", type=Path, nargs="*", help="default: all the shared models")
    arguments = parser.parse_args()
    uml.fast = False  # Only the reference kernels are bit-exact with the board.
    print(f"{'':32} loads   estimate   on board  error  outputs")
    with tempfile.TemporaryDirectory() as directory:
        for path in arguments.models or sorted(SHARED.glob("models/**/*.tflite")):
            for label, variant_path in generate_variants(path, Path(directory)):
                print(f"{label:32} {compare_model(variant_path, arguments.firmware)}", flush=True)


if __name__ == "__main__":
    main()
