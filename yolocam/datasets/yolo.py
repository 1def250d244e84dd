"""Reading of a dataset in YOLO format: images, each with an optional `.txt` label file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from yolocam.datasets import files
from yolocam.datasets.formatting import format_list
from yolocam.datasets.samples import NORMALIZED_SIZE, Dataset, Sample
from yolocam.datasets.yolo_labels import LabelParser
from yolocam.errors import CommandError
from yolocam.media import images

_TEXT_FILE_GLOB = "[!.]*.[tT][xX][tT]"
_LABEL_LINE_PATTERN = re.compile(rb"\W*\d+(\.\d*)?(\s+-?[\d.]\S*){4}")  # A class id and 4 numbers.


def find_label_directories(image_directory: Path) -> list[Path]:
    """Return the directories to search for label files, in order of precedence.

    These are `image_directory` with its last `images` component replaced by `labels`, if that
    exists, and `image_directory` itself.
    """
    directory = Path(os.path.abspath(image_directory))
    parts = directory.parts
    if indices := [i for i, part in enumerate(parts) if part.lower() in ("images", "jpegimages")]:
        for name in ("labels", "Labels"):
            label_directory = Path(*parts[: indices[-1]], name, *parts[indices[-1] + 1 :])
            if label_directory.is_dir():
                return [label_directory, directory]
    return [directory]


def find_label_files(image_paths: list[Path]) -> dict[Path, Path]:
    """Map each image that has a label file to that file."""
    files_by_directory = {
        image_directory: {
            os.path.normcase(file.stem): file
            for label_directory in reversed(find_label_directories(image_directory))
            for file in label_directory.glob(_TEXT_FILE_GLOB)
        }
        for image_directory in {path.parent for path in image_paths}
    }
    return {
        path: file
        for path in image_paths
        if (file := files_by_directory[path.parent].get(os.path.normcase(path.stem)))
    }


def is_label_file(path: Path) -> bool:
    """Return whether the file starts with a YOLO label line."""
    return bool(_LABEL_LINE_PATTERN.match(files.read_prefix(path)))


def _read_image_list(list_path: Path) -> Iterator[Path]:
    """Yield the image paths in a text file that has one per line."""
    if is_label_file(list_path):
        raise CommandError(
            f"{list_path}: expected a list of images, got a YOLO label file: "
            "pass the image directory"
        )
    for line in filter(str.strip, files.read_text(list_path, files.IMAGE_LIST).splitlines()):
        entry = files.parse_path(line.strip().strip('"'))
        exact = [list_path.parent / entry, entry]
        relocated = files.iter_relocated_paths(entry, [list_path.parent])
        yield files.find_existing_path(exact, relocated) or exact[0]


def list_images(sources: list[Path]) -> list[Path]:
    """Return the distinct images of `sources`, which are directories and image lists."""
    by_absolute_path: dict[str, Path] = {}
    for source in sources:
        paths = list(images.list_images(source) if source.is_dir() else _read_image_list(source))
        if not paths:
            raise CommandError(f"{source}: no images found")
        if not any(path.is_file() for path in paths):
            raise CommandError(f"{source}: none of its images exists; the first is {paths[0]}")
        by_absolute_path |= {os.path.abspath(path): path for path in paths}
    return list(by_absolute_path.values())


def _find_orphan_label_files(image_directories: set[Path], used_files: set[Path]) -> list[Path]:
    """Return the label files of `image_directories` that have no corresponding image."""
    orphans: set[Path] = set()
    for directory in image_directories:
        unused_stems = {
            file: file.relative_to(label_directory).with_suffix("")
            for label_directory in find_label_directories(directory)
            for file in label_directory.rglob(_TEXT_FILE_GLOB)
            if file not in used_files and file.is_file()
        }
        if unused_stems:
            # An image list omits other splits' images; their label files are unused, not orphans.
            image_stems = {
                path.relative_to(directory).with_suffix("")
                for path in images.list_images(directory)
            }
            orphans |= {file for file, stem in unused_stems.items() if stem not in image_stems}
    return sorted(filter(is_label_file, orphans))


def read_dataset(sources: list[Path], image_paths: list[Path], parser: LabelParser) -> Dataset:
    """Read the labels of `image_paths`, which `list_images` returned for `sources`."""
    source, label_files = format_list(sources), find_label_files(image_paths)
    unlabelled = [path for path in image_paths if path not in label_files]
    directories = {path.parent for path in image_paths} | set(filter(Path.is_dir, sources))
    notes = []
    if orphans := _find_orphan_label_files(directories, set(label_files.values())):
        message = f"{len(orphans)} label file(s) match no image: {format_list(orphans)}"
        if unlabelled:  # The orphans may be these images' label files, misnamed.
            raise CommandError(
                f"{message}; and {len(unlabelled)} image(s) have no label file, such as "
                f"{unlabelled[0]}: name its label file {unlabelled[0].stem}.txt, or remove the "
                "unmatched files"
            )
        notes.append(message)
    if not label_files:
        raise CommandError(
            f"{source}: no COCO JSON, and no .txt label files beside the images or in labels/"
        )
    if unlabelled:
        notes.append(
            f"{len(unlabelled)} of {len(image_paths)} images have no label file, and are "
            "evaluated as containing no objects"
        )
    samples = [Sample(path, NORMALIZED_SIZE) for path in image_paths]
    for sample in samples:
        if label_file := label_files.get(sample.path):
            sample.objects = parser.parse_file(label_file)
    parser.validate_polygons(source)
    return Dataset(source, samples, parser.metadata.names, parser.metadata.keypoint_sigmas, notes)
