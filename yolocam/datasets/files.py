"""Size-limited reading of dataset files, and resolution of the paths that they contain."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from uml.files import MIB, read_file

from yolocam.errors import CommandError


class FileKind(NamedTuple):
    description: str
    max_bytes: int


COCO_JSON = FileKind("COCO JSON", 2048 * MIB)
IMAGE_LIST = FileKind("a list of images", 256 * MIB)
YOLO_LABELS = FileKind("a YOLO label file", 64 * MIB)
YAML = FileKind("a YAML file", 2 * MIB)


def read_text(path: Path, kind: FileKind) -> str:
    """Return a UTF-8 file's text, or raise CommandError if it exceeds the size limit of `kind`."""
    try:
        return read_file(path, kind.max_bytes, kind.description).decode("utf-8-sig")
    except UnicodeError:
        raise CommandError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise CommandError(str(error)) from None


def read_prefix(path: Path) -> bytes:
    """Return the first MiB of a file, which is enough to identify its type."""
    with path.open("rb") as file:
        return file.read(MIB)


def list_directory(directory: Path) -> list[Path]:
    """Return the sorted entries of `directory`, without hidden files; [] if it does not exist."""
    if not directory.is_dir():
        return []
    return sorted(path for path in directory.iterdir() if not path.name.startswith("."))


def parse_path(text: str) -> Path:
    """Parse a path with either POSIX or Windows separators."""
    return Path(text.strip().replace("\\", "/"))


def iter_relocated_paths(path: Path, directories: Sequence[Path]) -> Iterator[Path]:
    """Yield candidate locations of a path that was recorded before the dataset was moved.

    Each suffix of `path`, longest first, is joined to each of `directories`.
    """
    parts = [part for part in path.parts if part not in (path.anchor, "..")]
    for start in range(len(parts)):
        # `valid/images` must not be shortened to `images`, which may contain any split.
        if start == 0 or parts[start:] != ["images"]:
            yield from (directory.joinpath(*parts[start:]) for directory in directories)


def find_existing_path(*candidate_groups: Iterable[Path]) -> Path | None:
    """Return the first candidate that exists, or None."""
    return next(filter(Path.exists, chain(*candidate_groups)), None)
