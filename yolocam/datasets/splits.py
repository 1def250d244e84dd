"""Recognition and selection of a dataset's train, val and test splits."""

import re
from collections.abc import Mapping
from pathlib import Path

from yolocam.errors import CommandError

_SPLIT_PATTERN = re.compile(r"(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])")


def parse_split_name(name: str) -> str | None:
    """Return the last split that `name` contains: `val` for `valid` or `instances_val2017`."""
    matches = _SPLIT_PATTERN.findall(name.lower())
    return matches[-1] if matches else None


def select_split(
    dataset_path: Path, paths_by_split: Mapping[str, list[Path]], requested_split: str | None
) -> tuple[str, list[Path]]:
    """Return the name and paths of `requested_split`; by default the only split, or else `val`."""
    if requested_split == "all":
        return "all", [path for paths in paths_by_split.values() for path in paths]
    default_split = next(iter(paths_by_split)) if len(paths_by_split) == 1 else "val"
    split = requested_split or default_split
    if split not in paths_by_split:
        raise CommandError(
            f"{dataset_path}: the dataset has no {split} split: "
            f"pass --split {', '.join(paths_by_split)} or all"
        )
    return split, paths_by_split[split]
