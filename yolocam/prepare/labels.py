"""Encoding class names as a labels file that `ml.labels` reads back unchanged."""

import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ml.labels import read_labels_file


def encode_labels(labels: Sequence[str]) -> bytes:
    """Return the content of a labels file, or raise ValueError if none reads back as `labels`.

    The file has one name a line. The reader strips line numbers, so if it would take the start of
    the names for those, as in `0: cat`, every line gets an explicit number: `0: 0: cat`.
    """
    numbered_lines = [f"{index}: {label}" for index, label in enumerate(labels)]
    plain, numbered = (
        "".join(f"{line}\n" for line in lines).encode() for lines in (labels, numbered_lines)
    )
    plain_labels = _decode_labels(plain)
    if plain_labels == list(labels):
        return plain
    if _decode_labels(numbered) == list(labels):
        return numbered
    index, expected, actual = next(
        (index, expected, actual)
        for index, (expected, actual) in enumerate(itertools.zip_longest(labels, plain_labels))
        if expected != actual
    )
    raise ValueError(
        f"a labels file cannot store the name of class {index}: "
        f"{expected!r} would be read back as {actual!r}; rename the class"
    )


def _decode_labels(content: bytes) -> list[str]:
    """Return the names that a camera reads from `content`; none if it rejects the file."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "labels.txt")
        path.write_bytes(content)
        try:
            return read_labels_file(str(path)) or []
        except ValueError:
            return []
