"""The search for the `data.yaml` or class name file that applies to a directory of images."""

import os
from collections.abc import Iterator
from pathlib import Path

from ml.labels import read_labels_file
from yolocam.datasets import files
from yolocam.datasets.metadata import YAML_SUFFIXES, DatasetMetadata, read_yaml
from yolocam.datasets.splits import parse_split_name
from yolocam.errors import CommandError

_CLASS_FILE_NAMES = ("classes.txt", "labels.txt", "_darknet.labels")
_LAYOUT_DIRECTORY_NAMES = {"images", "jpegimages", "labels"}


def read_yaml_files(directory: Path) -> list[DatasetMetadata]:
    """Read the `data.yaml` or `dataset.yaml` in `directory`, or else any dataset YAML in it."""
    paths = [
        path for path in files.list_directory(directory) if path.suffix.lower() in YAML_SUFFIXES
    ]
    if standard_paths := [path for path in paths if path.stem.lower() in ("data", "dataset")]:
        return [read_yaml(path) for path in standard_paths]
    results = []
    for path in paths:
        try:
            results.append(read_yaml(path))
        except CommandError:
            # A file without `names:` is another tool's configuration, not a malformed dataset.
            if b"names:" in files.read_prefix(path):
                raise
    return results


def _read_class_files(directory: Path) -> Iterator[DatasetMetadata]:
    for path in files.list_directory(directory):
        if path.name.lower() in _CLASS_FILE_NAMES or path.name.lower().endswith(".names"):
            if not (names := read_labels_file(str(path))):
                raise CommandError(f"{path}: the file is empty: list the class names, or remove it")
            yield DatasetMetadata(path, dict(enumerate(names)))


def _list_directories_to_root(directory: Path) -> list[Path]:
    """Return `directory` and its ancestors up to the dataset's root.

    The ascent continues while the names are those of a dataset layout, such as `images/val`.
    """
    directories = [Path(os.path.abspath(directory))]
    for parent in directories[0].parents:
        child_name = directories[-1].name.lower()
        has_layout_name = {child_name, parent.name.lower()} & _LAYOUT_DIRECTORY_NAMES
        if not (has_layout_name or parse_split_name(child_name)):
            break
        directories.append(parent)
    return directories


def _read_yaml_files_above(root: Path) -> list[DatasetMetadata]:
    try:
        return read_yaml_files(root.parent)
    except CommandError, OSError:
        return []  # The directory is outside the dataset, so its errors are not reported.


def find_metadata(source: Path, label_directories: list[Path]) -> DatasetMetadata:
    """Return the metadata for `source`, an image directory or list; empty if there is none.

    Raises CommandError if two applicable files have different class names.
    """
    directory = source if source.is_dir() else source.parent
    directories = _list_directories_to_root(directory)
    class_files = [
        metadata
        for search_directory in dict.fromkeys([*directories, *label_directories])
        for metadata in _read_class_files(search_directory)
    ]
    yaml_files = next(filter(None, map(read_yaml_files, directories)), [])
    # Above the root, a YAML file applies only if one of its splits refers to these images.
    search_results = (
        yaml_files if yaml_files or class_files else _read_yaml_files_above(directories[-1])
    )
    referring = [metadata for metadata in search_results if metadata.has_split_under(directory)]
    candidates = (referring or yaml_files) + class_files
    named = [metadata for metadata in candidates if metadata.names]
    for metadata in named:
        if metadata.names != named[0].names:
            raise CommandError(
                f"{named[0].path} and {metadata.path} list different classes: "
                "pass the correct data.yaml as the dataset, or remove the incorrect file"
            )
    return next(iter(named or candidates), DatasetMetadata(directory))
