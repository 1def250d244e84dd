"""The metadata of a YOLO dataset, and its parsing from `data.yaml`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from yolocam.datasets import files
from yolocam.datasets.splits import parse_split_name
from yolocam.errors import CommandError

YAML_SUFFIXES = (".yaml", ".yml")
_NULL_VALUES = ("", "~", "null", "None")
_SPLIT_KEYS = ("train", "validation", "valid", "val", "test")  # A later synonym overrides.


@dataclass
class DatasetMetadata:
    """The contents of a `data.yaml`, or only the `names` of a file such as `classes.txt`.

    Attributes:
        path: The file that was read.
        kpt_shape: The keypoint count, and the number of values per keypoint.
        root: The `path` entry of the YAML file.
        splits: Each split's directories and image lists, unresolved and relative to `root`.
    """

    path: Path
    names: dict[int, str] = field(default_factory=dict)
    kpt_shape: tuple[int, int] | None = None
    keypoint_sigmas: tuple[float, ...] = ()
    root: Path = Path()
    splits: dict[str, list[Path]] = field(default_factory=dict)
    is_roboflow_export: bool = False

    def resolve_entry(self, entry: Path) -> Path:
        """Return the existing path that an entry of `splits` refers to, or raise CommandError."""
        if not (path := self._find_entry(entry)):
            raise CommandError(
                f"{self.path}: {self.root / entry} does not exist: "
                "download the images, or correct the path"
            )
        return path

    def has_split_under(self, path: Path, split: str | None = None) -> bool:
        """Return whether `path` is or contains an entry of `split`; by default of any split."""
        split_names = [split] if split else self.splits
        entries = (entry for name in split_names for entry in self.splits.get(name, ()))
        entry_paths = filter(None, map(self._find_entry, entries))
        return any(entry.resolve().is_relative_to(path.resolve()) for entry in entry_paths)

    def _find_entry(self, entry: Path) -> Path | None:
        """Try `entry` as specified, and then its suffixes in the YAML file's directory."""
        directory, full_entry = self.path.parent, self.root / entry
        exact = [directory / full_entry]
        if self.root.parts:  # Ultralytics resolves `path` in the working directory or `datasets`.
            exact += [full_entry, directory / "datasets" / full_entry]
        # Roboflow writes `../valid/images` for `valid/images` in the YAML file's directory.
        if self.is_roboflow_export and entry.parts[:1] == ("..",):
            exact.insert(0, directory.joinpath(*entry.parts[1:]))
        return files.find_existing_path(exact, files.iter_relocated_paths(full_entry, [directory]))


def _parse_string(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("got a list or mapping instead of a scalar")
    return value.strip()


def _parse_integer(value: object) -> int:
    return int(_parse_string(value))


def _parse_names(value: Any) -> dict[int, str]:
    if isinstance(value, str):
        raise ValueError(f"got {value[:60]!r}")
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return {int(class_id): _parse_string(name) for class_id, name in pairs}


def _parse_kpt_shape(value: Any) -> tuple[int, int]:
    keypoint_count, values_per_keypoint = map(_parse_integer, value)
    if keypoint_count < 1 or values_per_keypoint not in (2, 3):
        raise ValueError(f"got [{keypoint_count}, {values_per_keypoint}]")
    return keypoint_count, values_per_keypoint


def _parse_sigmas(value: Any) -> tuple[float, ...]:
    sigmas = tuple(float(_parse_string(item)) for item in value)
    if not all(sigma > 0 for sigma in sigmas):
        raise ValueError(f"got {list(sigmas)}")
    return sigmas


def _parse_paths(value: Any) -> list[Path]:
    items = value if isinstance(value, list) else [value]
    return [files.parse_path(_parse_string(item)) for item in items]


def _load_entries(path: Path) -> dict[str, Any]:
    """Return the top-level entries of a YAML file that are neither null nor empty."""
    text = files.read_text(path, files.YAML)
    try:
        # BaseLoader keeps every scalar as a string, so class names such as `no` and `010` survive.
        document = yaml.load(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line_index = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.split("\n")[line_index : line_index + 1])[:60]
        raise CommandError(
            f"{path}:{line_index + 1}: invalid YAML: {error.problem}, in {line!r}"
        ) from None
    except yaml.YAMLError as error:
        raise CommandError(f"{path}: invalid YAML: {error}") from None
    pairs = document.items() if isinstance(document, dict) else ()
    return {key: value for key, value in pairs if value and value not in _NULL_VALUES}


def read_yaml(path: Path) -> DatasetMetadata:
    """Read a `data.yaml`. Its `download` entry, which may be a script, is ignored."""
    entries = _load_entries(path)

    def parse_entry[T](key: str, parse: Callable[[Any], T], expected: str) -> T | None:
        try:
            return parse(entries[key]) if key in entries else None
        except ValueError as error:
            raise CommandError(f"{path}: expected {expected} for `{key}`: {error}") from None

    names = parse_entry("names", _parse_names, "a list, or a mapping from id to name,") or {}
    class_count = parse_entry("nc", _parse_integer, "an integer")
    if not names and not class_count:
        raise CommandError(f"{path}: expected a `names:` entry that lists the classes")
    if names and class_count not in (None, len(names)):
        raise CommandError(f"{path}: `nc` is {class_count}, but `names` has {len(names)} entries")
    splits = {
        split: paths
        for key in _SPLIT_KEYS
        if (paths := parse_entry(key, _parse_paths, "a path or a list of paths"))
        and (split := parse_split_name(key))
    }
    return DatasetMetadata(
        path,
        names,
        kpt_shape=parse_entry("kpt_shape", _parse_kpt_shape, "[keypoint count, 2 or 3]"),
        keypoint_sigmas=parse_entry("kpt_oks_sigmas", _parse_sigmas, "positive numbers") or (),
        root=files.parse_path(parse_entry("path", _parse_string, "a path") or ""),
        splits=splits,
        is_roboflow_export="roboflow" in entries,
    )
