"""Mapping of a dataset's class ids to a model's."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from yolocam.datasets.formatting import format_list
from yolocam.datasets.samples import Dataset
from yolocam.errors import CommandError

type ClassMapping = dict[int, int]  # From the dataset's class id to the model's.

_MAX_LISTED_CLASSES = 100
_WORD_SEPARATOR = re.compile(r"(?<=\w)[-_ ]+(?=[^\W\d])|\s+")


def _normalize_name(name: str) -> str:
    """Map `Stop sign`, `stop_sign` and `stop-sign` to one key. The minus sign of `-1` is kept."""
    return _WORD_SEPARATOR.sub("", unicodedata.normalize("NFC", name)).casefold()


def _are_placeholder_names(names: Sequence[str]) -> bool:
    """Return whether each name is only its own index, such as `0`, `class0` or `class_0`."""
    return all(
        _normalize_name(name) in (f"{index}", f"class{index}", f"class_{index}")
        for index, name in enumerate(names)
    )


def _apply_renames(
    dataset: Dataset, renames: Mapping[str, str], model_labels: Sequence[str]
) -> dict[int, str]:
    """Return the dataset's class names after `renames`, without modifying the dataset."""
    for old_name, new_name in renames.items():
        if _normalize_name(old_name) not in map(_normalize_name, dataset.names.values()):
            available = format_list(list(dataset.names.values()), _MAX_LISTED_CLASSES)
            raise CommandError(
                f"{dataset.source}: --rename: the dataset has no class named {old_name!r}; "
                f"it has {available or 'no class names'}"
            )
        if _normalize_name(new_name) not in map(_normalize_name, model_labels):
            raise CommandError(
                f"--rename: the model has no class named {new_name!r}; "
                "`yolocam inspect` lists its classes"
            )
    new_names = {_normalize_name(old_name): new_name for old_name, new_name in renames.items()}
    return {
        dataset_id: new_names.get(_normalize_name(name), name)
        for dataset_id, name in dataset.names.items()
    }


def _match_by_name(
    source: str, names: Mapping[int, str], model_labels: Sequence[str]
) -> ClassMapping:
    """Match exact names, or else normalized names. Position resolves a repeated model label."""
    ids_by_exact_name: dict[str, list[int]] = {}
    ids_by_normalized_name: dict[str, list[int]] = {}
    for model_id, label in enumerate(model_labels):
        ids_by_exact_name.setdefault(label, []).append(model_id)
        ids_by_normalized_name.setdefault(_normalize_name(label), []).append(model_id)
    mapping = {}
    for position, (dataset_id, name) in enumerate(sorted(names.items())):
        model_ids = ids_by_exact_name.get(name) or ids_by_normalized_name.get(_normalize_name(name))
        if not model_ids:
            continue
        if len(model_ids) > 1 and position not in model_ids:
            raise CommandError(
                f"{source}: class {name!r} is ambiguous: it matches the model's classes {model_ids}"
            )
        mapping[dataset_id] = position if position in model_ids else model_ids[0]
    return mapping


def _match_named_classes(
    dataset: Dataset, names: dict[int, str], model_labels: Sequence[str], class_count: int
) -> ClassMapping:
    """Match by name, or in order if no name contradicts the order; the latter adds a note."""
    by_name = _match_by_name(dataset.source, names, model_labels)
    in_order = {dataset_id: position for position, dataset_id in enumerate(sorted(names))}
    if not by_name and (not model_labels or _are_placeholder_names(model_labels)):
        # `class_count` is 0 for an end-to-end model, whose output shape does not include it.
        if class_count and class_count != len(names):
            raise CommandError(
                f"{dataset.source}: the dataset's {len(names)} classes cannot be matched to the "
                f"model's {class_count} unnamed classes: list their names in a .txt file beside "
                "the model"
            )
        dataset.notes.append("the model has no class names: classes are matched in order")
        return in_order
    unmatched_ids = [dataset_id for dataset_id in in_order if dataset_id not in by_name]
    is_order_consistent = len(names) == len(model_labels) and by_name.items() <= in_order.items()
    if not unmatched_ids or not is_order_consistent:
        return by_name
    has_few_mismatches = len(unmatched_ids) == 1 or len(unmatched_ids) < len(by_name)
    if has_few_mismatches or _are_placeholder_names([names[key] for key in in_order]):
        pairs = [f"{names[key]!r} as {model_labels[in_order[key]]!r}" for key in unmatched_ids]
        dataset.notes.append(
            f"classes matched in order, not by name: {format_list(pairs, _MAX_LISTED_CLASSES)}"
        )
        return in_order
    return by_name


def _report_unmatched_classes(
    dataset: Dataset, dataset_only: Sequence[str], model_only: Sequence[str]
) -> None:
    """Add a note if one side has unmatched classes, or raise CommandError if both have.

    In the second case, one class may have a different name on each side.
    """
    dataset_only_text = format_list(dataset_only, _MAX_LISTED_CLASSES)
    model_only_text = format_list(model_only)
    if dataset_only and model_only:
        raise CommandError(
            f"{dataset.source}: the model has no class {dataset_only_text}, and the dataset has "
            f"no class {model_only_text}: map the names with --rename OLD=NEW, or select the "
            "classes to evaluate with --classes"
        )
    if dataset_only:
        dataset.notes.append(f"excluded classes that are not in the model: {dataset_only_text}")
    if model_only:
        dataset.notes.append(f"excluded classes that are not in the dataset: {model_only_text}")


def remap_classes(
    dataset: Dataset,
    model_labels: Sequence[str],
    class_count: int,
    renames: Mapping[str, str],
    selected_classes: Collection[int] | None,
) -> None:
    """Convert `dataset` in place to the model's class ids and names.

    Objects whose class is unmatched, or is not in `selected_classes`, are removed.
    """
    names = _apply_renames(dataset, renames, model_labels)
    object_counts = Counter(annotation.label for annotation in dataset.iter_objects())
    if names:
        mapping = _match_named_classes(dataset, names, model_labels, class_count)
    else:
        mapping = {class_id: class_id for class_id in range(class_count) or object_counts}
        if class_count != 1:
            dataset.notes.append(
                "no data.yaml or classes.txt gives class names: classes are matched by id"
            )

    expected_ids = set(range(len(model_labels)) if selected_classes is None else selected_classes)
    missing_ids = sorted(expected_ids - set(mapping.values())) if model_labels else []
    _report_unmatched_classes(
        dataset,
        dataset_only=[
            f"{names[dataset_id]!r} ({object_count})"
            for dataset_id, object_count in object_counts.most_common()
            if dataset_id not in mapping
        ],
        model_only=[repr(model_labels[model_id]) for model_id in missing_ids],
    )

    mapping = {
        dataset_id: model_id
        for dataset_id, model_id in mapping.items()
        if selected_classes is None or model_id in selected_classes
    }
    for sample in dataset:
        sample.objects = [
            annotation for annotation in sample.objects if annotation.label in mapping
        ]
        for annotation in sample.objects:
            annotation.label = mapping[annotation.label]
    dataset.names = {
        model_id: model_labels[model_id] if model_labels else names.get(dataset_id, str(model_id))
        for dataset_id, model_id in mapping.items()
    }
    if all(annotation.is_crowd for annotation in dataset.iter_objects()):
        raise CommandError(f"{dataset.source}: the dataset has no object of an evaluated class")
