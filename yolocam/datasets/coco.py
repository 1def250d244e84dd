"""Reading of a dataset in COCO JSON format."""

import json
from pathlib import Path

from yolocam.datasets import files
from yolocam.datasets.coco_annotations import JsonObject, parse_annotation
from yolocam.datasets.samples import Dataset, Sample
from yolocam.errors import CommandError

_PARSE_ERRORS = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)
_MAX_NORMALIZED_VALUE = 1.5
# A box is out of bounds if it extends beyond this multiple of the image's width or height.
_MAX_RELATIVE_EXTENT = 1.1
_MIN_OUT_OF_BOUNDS_COUNT = 3


def _find_image_directories(json_path: Path) -> list[Path]:
    """Return the existing directories that may contain the images, in order of precedence."""
    directory, parent = json_path.parent, json_path.resolve().parent.parent
    split = json_path.stem.rpartition("_")[2]
    candidates = [
        directory / split,
        directory / "images" / split,
        directory,
        directory / "images",
        directory / "data",
        parent / split,  # COCO's layout: annotations/instances_val2017.json and val2017/.
        parent / "images" / split,
        parent / "images",
    ]
    return [candidate for candidate in candidates if candidate.is_dir()]


def _parse_images(
    json_path: Path, entries: list[JsonObject], image_directory: Path | None
) -> dict[str, Sample]:
    """Return a sample without annotations for each image id."""
    directories = [image_directory] if image_directory else _find_image_directories(json_path)
    default_directory = image_directory or json_path.parent
    samples: dict[str, Sample] = {}
    ids_by_path: dict[Path, str] = {}
    for entry in entries:
        image_id, file_name = str(entry["id"]), files.parse_path(entry["file_name"])
        exact = [directory / file_name for directory in directories]
        relocated = files.iter_relocated_paths(file_name, directories)
        # `--images` takes precedence over an absolute `file_name`, even if that exists.
        prefer_relocated = image_directory and file_name.is_absolute()
        candidates = (relocated, exact) if prefer_relocated else (exact, relocated)
        image_path = files.find_existing_path(*candidates) or default_directory / file_name
        if image_id in samples:
            raise CommandError(
                f"{json_path}: image ids must be unique, but {samples[image_id].path.name} and "
                f"{image_path.name} both have the id {image_id}"
            )
        if ids_by_path.setdefault(image_path, image_id) != image_id:
            raise CommandError(
                f"{json_path}: images {ids_by_path[image_path]} and {image_id} both resolve to "
                f"{image_path}"
            )
        size = (int(entry["width"]), int(entry["height"])) if entry.get("width") else None
        samples[image_id] = Sample(image_path, size)
    if not any(sample.path.is_file() for sample in samples.values()):
        raise CommandError(
            f"{json_path}: none of its images exists in {default_directory}: "
            "pass their directory as --images"
        )
    return samples


def _parse_categories(
    json_path: Path, categories: list[JsonObject], used_ids: set[int]
) -> dict[int, str]:
    """Return the class names by id, without the unused parent category that Roboflow adds."""
    names: dict[int, str] = {}
    for category in categories:
        class_id, name = int(category["id"]), str(category["name"]).strip()
        if names.setdefault(class_id, name) != name:
            raise CommandError(
                f"{json_path}: category ids must be unique, but {names[class_id]!r} and {name!r} "
                f"both have the id {class_id}"
            )
    parent_names = {category.get("supercategory") for category in categories}
    unused_root_ids = {
        int(category["id"]) for category in categories if category.get("supercategory") == "none"
    } - used_ids
    return {
        class_id: name
        for class_id, name in sorted(names.items())
        if not (class_id in unused_root_ids and name in parent_names)
    }


def _validate_box_format(dataset: Dataset) -> None:
    """Reject boxes that a converter left in YOLO or Pascal VOC format, whose mAP is near 0."""
    boxes = [(annotation.box, sample.size) for sample in dataset for annotation in sample.objects]
    message = f"{dataset.source}: expected each `bbox` as x, y, width and height in pixels"
    if boxes and all(max(box) <= _MAX_NORMALIZED_VALUE for box, _ in boxes):
        raise CommandError(f"{message}, but all are normalized from 0 to 1")
    are_valid_as_corners = all(w > x and h > y for (x, y, w, h), _ in boxes)
    out_of_bounds_count = sum(
        max((x + w) / size[0], (y + h) / size[1]) > _MAX_RELATIVE_EXTENT
        for (x, y, w, h), size in boxes
        if size
    )
    if are_valid_as_corners and out_of_bounds_count >= _MIN_OUT_OF_BOUNDS_COUNT:
        raise CommandError(
            f"{message}, but they appear to be two corners (x1, y1, x2, y2): "
            f"{out_of_bounds_count} extend outside their image"
        )


def read_dataset(json_path: Path, image_directory: Path | None, task: str) -> Dataset:
    """Read a COCO file, with keypoints and segmentation only if `task` evaluates them."""
    error_context = "invalid COCO JSON"
    try:
        document = json.loads(files.read_text(json_path, files.COCO_JSON))
        if not isinstance(document, dict):
            raise ValueError(
                "expected an object with `images`, `annotations` and `categories`, "
                f"got {type(document).__name__}"
            )
        categories, entries = document["categories"], document["annotations"]
        used_ids = {int(entry["category_id"]) for entry in entries}
        names = _parse_categories(json_path, categories, used_ids)
        samples = _parse_images(json_path, document["images"], image_directory)
        for position, entry in enumerate(entries, 1):
            error_context = f"annotation {entry.get('id', position)}"
            class_id, sample = int(entry["category_id"]), samples.get(str(entry["image_id"]))
            if sample is None:
                raise ValueError(f"`image_id` {entry['image_id']} is not in `images`")
            if class_id not in names:
                raise ValueError(f"`category_id` {class_id} is not in `categories`")
            sample.objects.append(parse_annotation(entry, class_id, sample.size, task))
    except MemoryError:
        raise CommandError(
            f"{json_path}: not enough memory to parse {json_path.stat().st_size:,} bytes of JSON: "
            "evaluate a subset"
        ) from None
    except _PARSE_ERRORS as error:
        reason = f"missing key {error}" if isinstance(error, KeyError) else str(error)
        raise CommandError(f"{json_path}: {error_context}: {reason}") from None
    # Sample order breaks ties between equal scores, so it must not depend on the file's order.
    sorted_samples = sorted(samples.values(), key=lambda sample: sample.path)
    dataset = Dataset(str(json_path), sorted_samples, names)
    _validate_box_format(dataset)
    return dataset
