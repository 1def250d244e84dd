"""The text that `prepare` prints: a comparison of before and after, and deployment steps."""

import contextlib
import textwrap
from pathlib import Path

from uml.graph import TfliteFile

from yolocam.boards import N6, Board
from yolocam.boards.requirements import (
    ModelRequirements,
    can_load_from_drive,
    format_size,
    get_requirements,
)
from yolocam.prepare.errors import UnsupportedModelError
from yolocam.prepare.plan import PreparedModel
from yolocam.prepare.vela import CompiledModel, compile_for_ae3


def _describe_model(model_file: TfliteFile, class_count: int, board: Board) -> dict[str, str]:
    """Return one column of the comparison, by row title."""
    graph, model = model_file.graph, get_requirements(model_file)
    image = graph.inputs[0]
    column = {
        "input": f"{image.shape} {image.dtype}",
        "classes": str(class_count),
        "outputs": str(len(graph.outputs)),
        "operators": str(len(graph.operators)),
        "file": format_size(model.file_bytes),
    }
    if not board.npu:
        column["arena"] = "does not load" if model.load_errors else format_size(model.arena_bytes)
    return column


def _describe_compiled_model(compiled: CompiledModel) -> dict[str, str]:
    cpu_count = compiled.count_cpu_operators()
    return {
        "NPU time, by Vela": f"{compiled.milliseconds:.1f} ms",
        "SRAM, by Vela": format_size(compiled.sram_bytes),
        "left to the CPU": f"{cpu_count} operator(s), not timed" if cpu_count else "nothing",
    }


def format_comparison(
    prepared: PreparedModel, prepared_file: TfliteFile, board: Board, compiled: CompiledModel | None
) -> str:
    """Return the list of changes, and a table of the model before and after them."""
    source = prepared.source
    before = _describe_model(source.model_file, source.head.class_count, board)
    after = _describe_model(prepared_file, len(prepared.class_ids), board)
    if compiled:
        after |= _describe_compiled_model(compiled)
        with contextlib.suppress(UnsupportedModelError):
            before |= _describe_compiled_model(compile_for_ae3(source.model_file.data))
    rows = [("", "before", "after")]
    rows += [(title, before.get(title, "Vela fails"), cell) for title, cell in after.items()]
    summary = f"Changes: {'; '.join(prepared.changes) or 'none were needed'}."
    if all(label.isdecimal() for label in prepared.labels):
        summary += " The classes have numbers but no names: you can add them to the labels file."
    table = (f"{title:19}{old:28}{new}" for title, old, new in rows)
    return "\n".join([textwrap.fill(summary, 100), "", *table])


def format_deployment_steps(
    board: Board, model: ModelRequirements, model_path: Path, labels_path: Path, script_path: Path
) -> str:
    """Return numbered instructions for copying the three files to a camera."""
    steps = ["Install yolocam on the camera, if it is not there (docs/installing.md)."]
    if board is not N6 and can_load_from_drive(model, board):
        paths = f"{model_path}, {labels_path} and {script_path}"
        steps.append(f"Copy {paths} to the camera's drive or its SD card.")
    else:
        note = (
            "The IDE converts the model for the NPU with ST Edge AI."
            if board is N6
            else "Remove other models to free space. From the drive, it would not fit in memory."
        )
        steps += [
            "In OpenMV IDE, under Tools, ROM File System, edit the camera's ROM: "
            f"add {model_path} and {labels_path}, and commit. {note}",
            f"Copy {script_path} to the camera's drive.",
        ]
    steps.append(f"Eject the drive and reset the camera, or run {script_path.name} from the IDE.")
    caveat = " (these steps are untested, as is ST Edge AI on this file)" if board is N6 else ""
    lines = (f"  {number}. {step}" for number, step in enumerate(steps, 1))
    return "\n".join([f"To deploy to the {board.name}{caveat}:", *lines])
