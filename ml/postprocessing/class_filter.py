"""The options `classes`, and `threshold` with one value for each class."""

from array import array

from micropython import const

from ml.validation import validate_range

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.postprocessing.output_format import OutputFormat

_EXCLUDED = const(2)  # The threshold of a class that is not selected. No score is above it.


def validate_class_filter(threshold: "Any", classes: "Any") -> None:
    """Raise `ValueError` if either option is invalid, whatever the model."""
    for value in threshold if _is_collection(threshold, (str, dict, set)) else (threshold,):
        validate_range("threshold", value)
    if classes is None:
        return
    if not _is_collection(classes, (str, dict)):
        raise ValueError(f"classes must be a list such as [0], got {classes!r}")
    for item in classes:
        if not isinstance(item, str) and validate_range("each of classes", item, 0, 32767) % 1:
            raise ValueError(f"each of classes must be an index or a label, got {item}")


def resolve_thresholds(
    threshold: "Any", classes: "Any", output_format: "OutputFormat"
) -> "tuple[float, array[float] | None, int]":
    """Return the minimum threshold, the threshold of each class, and the model's class count.

    A class at the minimum needs no threshold of its own, so it gets 0. If all do, it is None.
    """
    labels = getattr(output_format.model, "labels", None) or ()
    is_per_class = _is_collection(threshold, ())
    class_count = output_format.num_classes or (len(threshold) if is_per_class else 0)
    if is_per_class and (len(threshold) != class_count or not class_count):
        raise ValueError(f"threshold must have {class_count} values, got {len(threshold)}")
    if classes is None and not is_per_class:  # A number of another type, such as numpy's.
        return float(threshold), None, class_count
    selected = range(class_count) if classes is None else _get_class_ids(classes, labels)
    size = class_count or max(list(selected) + [0]) + 1
    values = [_EXCLUDED] * size
    for class_id in selected:
        if class_id >= size:
            raise ValueError(f"each of classes must be from 0 to {size - 1}, got {class_id}")
        values[class_id] = threshold[class_id] if is_per_class else threshold
    minimum = min(values)
    if output_format.num_classes and minimum == max(values) < _EXCLUDED:
        return float(minimum), None, class_count
    thresholds = [value if value > minimum or value == _EXCLUDED else 0 for value in values]
    return min(float(minimum), 1.0), array("f", thresholds), class_count


def watch_lists(*options: "Any") -> "tuple[object, object] | None":
    """Return the options that can change in place, and copies that equal them until they do.

    A collection that is not a list, such as an ndarray, gets no copy: it is read in every frame.
    """
    mutable = [option for option in options if _is_collection(option, (tuple, range))]
    copies = [option[:] for option in mutable if isinstance(option, list)]
    return (mutable, copies if len(copies) == len(mutable) else None) if mutable else None


def _is_collection(value: "Any", excluded_types: "tuple[type, ...]") -> bool:
    try:
        len(value)
    except TypeError:
        return False
    return not isinstance(value, excluded_types)


def _get_class_ids(classes: "Sequence[int | str]", labels: "Sequence[str]") -> "Sequence[int]":
    class_ids = []
    for item in classes:
        if not isinstance(item, str):
            class_ids.append(int(item))
        elif item in labels:
            class_ids += [class_id for class_id, label in enumerate(labels) if label == item]
        else:
            known = ", ".join(labels) if labels else "none; put a .txt of them beside the model"
            raise ValueError(f"classes has {item!r}, which is not a label. Labels: {known}")
    return class_ids
