"""For `inspect`: a model file's requirements, before and after `prepare`."""

from collections.abc import Sequence
from pathlib import Path

from uml.files import read_model_file
from uml.reader import parse_model

from yolocam.boards import Board
from yolocam.boards.requirements import (
    check_compatibility,
    format_size,
    get_requirements,
    read_requirements,
)
from yolocam.prepare.plan import PreparedModel, find_largest_size, prepare_model
from yolocam.prepare.source import split_model


class CompatibilityReport:
    """A dry run of `prepare`. The public attribute describes the file as it is."""

    def __init__(self, path: Path, kpt_shape: Sequence[int] | None) -> None:
        model_file = parse_model(read_model_file(path))
        self.requirements = get_requirements(model_file)
        self._prepared: PreparedModel | None
        try:
            self._prepared = prepare_model(split_model(model_file, path, kpt_shape))
            self._prepared_requirements = read_requirements(self._prepared.serialize())
        except ValueError as error:
            self._prepared, self._rejection_reason = None, str(error)

    def describe_changes(self) -> str:
        """Describe what `prepare` would do, as a phrase whose subject is the command."""
        if not self._prepared:
            return f"would reject it: {self._rejection_reason}"
        if not self._prepared.changes:
            return "would change nothing"
        after = self._prepared_requirements
        outcome = f"Its arena would be about {format_size(after.arena_bytes)}"
        if after.load_errors:
            outcome = f"It would still not load: {'; '.join(after.load_errors)}"
        return f"would {'; '.join(self._prepared.changes)}. {outcome}"

    def suggest_prepare_command(self, board: Board) -> str | None:
        """Return the command, without its paths, that makes the model run on `board`, if any."""
        if not self._prepared:
            return None
        command = f"prepare --board {board.name.replace(' ', '')}"
        after = self._prepared_requirements
        if check_compatibility(after, board).can_run:
            return command
        # A smaller input reduces only the arena, so skip the search if there is another limit.
        if not check_compatibility(after._replace(arena_bytes=0), board).can_run:
            return None
        size = find_largest_size(self._prepared, board)
        return "{} --size {}x{}".format(command, *size) if size else None
