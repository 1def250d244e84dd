"""Checking that a board's firmware loads a model file, and that its memory is sufficient."""

import sys
from pathlib import Path
from typing import NamedTuple

from uml.arena import estimate_arena_bytes
from uml.files import read_model_file
from uml.graph import TfliteFile
from uml.operators import find_load_errors
from uml.reader import parse_model

from yolocam.boards import AE3, BOARDS, KIB, MIB, N6, Board

_SCRIPT_RESERVE_BYTES = 32 * KIB  # Of the largest heap block, for the script and the decoder.
_AE3_SCRIPT_RESERVE_BYTES = 128 * KIB  # The AE3's heap has no other block for them.
_N6_ACTIVATION_BYTES = 4 * 448 * KIB + 16 * MIB  # OpenMV's memory configuration of ST Edge AI.


class ModelRequirements(NamedTuple):
    load_errors: list[str]  # The reasons why the firmware cannot load it; empty if it can.
    arena_bytes: int
    file_bytes: int


class Compatibility(NamedTuple):
    can_run: bool
    text: str  # Where the file can be stored if the model runs; otherwise, why it does not.


def get_requirements(model_file: TfliteFile) -> ModelRequirements:
    return ModelRequirements(
        find_load_errors(model_file), estimate_arena_bytes(model_file), len(model_file.data)
    )


def read_requirements(data: bytes) -> ModelRequirements:
    """Return the requirements of a file's bytes. Raises ValueError if they are not a model."""
    return get_requirements(parse_model(data))


def format_size(byte_count: int) -> str:
    return f"{byte_count / MIB:.3g} MiB" if byte_count >= MIB else f"{byte_count / KIB:.0f} KiB"


def _get_max_arena_bytes(board: Board) -> int:
    if board is N6:
        return _N6_ACTIVATION_BYTES
    return board.heap_bytes - (_AE3_SCRIPT_RESERVE_BYTES if board is AE3 else _SCRIPT_RESERVE_BYTES)


def can_load_from_drive(model: ModelRequirements, board: Board) -> bool:
    """Whether there is memory for the copy that the firmware makes of a file on a drive.

    The copy goes to the heap before the arena is allocated, or to the frame buffer pool if the
    file is larger than the heap.
    """
    if model.file_bytes <= board.heap_bytes:
        return model.file_bytes + model.arena_bytes <= _get_max_arena_bytes(board)
    return model.file_bytes <= board.pool_bytes


def check_compatibility(model: ModelRequirements, board: Board) -> Compatibility:
    """Determine whether a model runs on a board."""
    if model.load_errors:
        return Compatibility(False, "it does not load")
    if model.arena_bytes > (max_arena_bytes := _get_max_arena_bytes(board)):
        actual, limit = format_size(model.arena_bytes), format_size(max_arena_bytes)
        return Compatibility(False, f"its arena of {actual} is over the {limit} there")
    fits_rom, fits_memory = model.file_bytes <= board.rom_bytes, can_load_from_drive(model, board)
    if not (fits_rom or fits_memory):
        actual = format_size(model.file_bytes)
        return Compatibility(False, f"its file of {actual} fits neither ROM nor memory")
    if board is N6:
        text = "if ST Edge AI converts it, as the IDE adds it to ROM (not checked)"
    elif fits_rom and fits_memory:
        text = "from ROM or a drive"
    else:
        text = "from ROM only" if fits_rom else "from a drive only"
    if board is AE3:
        text += "; on the NPU only once Vela has compiled it"
    return Compatibility(True, text)


def warn_if_desktop_only(path: Path) -> None:
    """Print one line to stderr if no board can run the model file."""
    model = read_requirements(read_model_file(path))
    if not any(check_compatibility(model, board).can_run for board in BOARDS):
        cause = model.load_errors[0] if model.load_errors else "it is too large for every board"
        print(
            f"yolocam: note: {path.name} runs on the desktop only: {cause}; see `yolocam inspect`",
            file=sys.stderr,
        )
