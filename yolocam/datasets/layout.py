"""Selection of the files to read from a dataset that may have several splits and formats."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from yolocam.datasets import files, yolo
from yolocam.datasets.formatting import format_list
from yolocam.datasets.metadata import YAML_SUFFIXES, DatasetMetadata, read_yaml
from yolocam.datasets.metadata_search import read_yaml_files
from yolocam.datasets.splits import parse_split_name, select_split
from yolocam.errors import CommandError
from yolocam.media import images

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz")
_SPLIT_LIST_NAMES = ("train.txt", "val.txt", "valid.txt", "test.txt")


@dataclass
class DatasetLocation:
    """The files and directories to read.

    Attributes:
        sources: One COCO file, or any number of image directories and image lists.
        split: The selected split, or None if the dataset is not divided into splits.
        metadata: The `data.yaml` that specified `sources`, if any.
    """

    sources: list[Path]
    split: str | None = None
    metadata: DatasetMetadata | None = None

    @property
    def is_coco(self) -> bool:
        source = self.sources[0]
        return not (self.metadata or source.is_dir() or source.suffix.lower() == ".txt")


def _locate_from_yaml(metadata: DatasetMetadata, requested_split: str | None) -> DatasetLocation:
    if not metadata.splits:
        raise CommandError(f"{metadata.path}: expected a `val:` entry with the path of the images")
    split, entries = select_split(metadata.path, metadata.splits, requested_split)
    return DatasetLocation([metadata.resolve_entry(entry) for entry in entries], split, metadata)


def _locate_by_split_name(
    directory: Path, paths: list[Path], requested_split: str | None
) -> DatasetLocation | None:
    """Select the `paths` named after the split. Return None if none is named after any split."""
    paths_by_split: dict[str, list[Path]] = {}
    for path in paths:
        if split := parse_split_name(path.name):
            paths_by_split.setdefault(split, []).append(path)
    if not paths_by_split:
        return None
    split, sources = select_split(directory, paths_by_split, requested_split)
    return DatasetLocation(sources, split)


def _locate_split_images(directory: Path, requested_split: str | None) -> DatasetLocation | None:
    """Recognize the layouts `images/val`, `valid/images` and `val.txt`, in that order."""
    entries = files.list_directory(directory)
    entries_of_images = [
        child
        for entry in entries
        if entry.name.lower() == "images"
        for child in files.list_directory(entry)
    ]
    for paths in (entries_of_images, entries):
        image_directories = [
            path for path in paths if path.is_dir() and any(images.list_images(path))
        ]
        if location := _locate_by_split_name(directory, image_directories, requested_split):
            return DatasetLocation([directory], "all") if requested_split == "all" else location
    # If `test.jpg` exists, `test.txt` is its label file and not an image list.
    image_stems = {path.stem for path in entries if path.suffix != ".txt"}
    image_lists = [
        path
        for path in entries
        if path.name in _SPLIT_LIST_NAMES
        and path.stem not in image_stems
        and not yolo.is_label_file(path)
    ]
    return _locate_by_split_name(directory, image_lists, requested_split)


def _create_ambiguous_json_error(directory: Path, json_paths: list[Path]) -> CommandError:
    return CommandError(
        f"{directory}: pass one of its JSON files as the dataset: {format_list(json_paths)}"
    )


def _locate_coco_file(
    directory: Path, requested_split: str | None, task: str
) -> DatasetLocation | None:
    """Select the JSON file in `directory` whose name best matches the task and the split."""
    paths = [path for path in files.list_directory(directory) if path.suffix.lower() == ".json"]
    task_keywords = ["keypoints"] if task == "pose" else []
    for keyword in (*task_keywords, "instances", "annotations", ""):  # "" matches any name.
        if matches := [path for path in paths if keyword in path.name.lower()]:
            location = _locate_by_split_name(directory, matches, requested_split)
            location = location or DatasetLocation(matches)
            if len(location.sources) > 1:
                raise _create_ambiguous_json_error(directory, matches)
            return location
    return None


def _is_yolo_source(source: Path) -> bool:
    """Return whether `source` is an image list, or a directory of images with label files."""
    return source.is_file() or bool(yolo.find_label_files(list(images.list_images(source))))


def _locate_in_directory(
    directory: Path, requested_split: str | None, task: str
) -> DatasetLocation:
    """Prefer the directory's `data.yaml`, then its YOLO label files, then its COCO JSON."""
    if len(yaml_files := read_yaml_files(directory)) == 1:
        # If the YAML file's paths are stale, the directory layout may still identify the split.
        with contextlib.suppress(CommandError):
            return _locate_from_yaml(yaml_files[0], requested_split)
    location = _locate_split_images(directory, requested_split) or DatasetLocation([directory])
    if any(map(_is_yolo_source, location.sources)):
        return location
    split_directories = location.sources if len(location.sources) == 1 else []
    for json_directory in (*split_directories, directory, directory / "annotations"):
        if coco_location := _locate_coco_file(json_directory, requested_split, task):
            return DatasetLocation(coco_location.sources, coco_location.split or location.split)
    if json_paths := sorted(directory.glob("*/[!.]*.json")):
        raise _create_ambiguous_json_error(directory, json_paths)
    return location


def locate_dataset(path: Path, requested_split: str | None, task: str) -> DatasetLocation:
    """Locate `requested_split` of the dataset at `path`; by default its only split, or `val`."""
    if path.is_dir():
        location = _locate_in_directory(path, requested_split, task)
    elif path.suffix.lower() in YAML_SUFFIXES:
        location = _locate_from_yaml(read_yaml(path), requested_split)
    elif path.suffix.lower() in _ARCHIVE_SUFFIXES:
        raise CommandError(f"{path}: archives are not supported: extract it and pass the directory")
    else:
        location = DatasetLocation([path])
    if not location.split and requested_split not in (None, "all", parse_split_name(str(path))):
        raise CommandError(f"{path}: the dataset has no {requested_split} split: omit --split")
    return location
