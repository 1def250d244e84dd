"""Mapping a dataset's classes to a model's."""

import pytest
from dataset_builders import (
    MODEL_LABELS,
    load_class_ids,
    load_dataset,
    raises_command_error,
    write_coco_dataset,
)

STREET_LABELS = ["car", "bus", "person"]
CAR, PERSON = 0, 2


def get_class_ids(dataset):
    return [annotation.label for annotation in dataset.iter_objects()]


def test_unmatched_classes_on_both_sides_are_rejected():
    write_coco_dataset(["people", "car"])
    with raises_command_error("'people' (1)", "'person'", "--rename"):
        load_dataset("coco.json", model_labels=STREET_LABELS)


def test_rename_maps_dataset_class_to_model_class():
    write_coco_dataset(["people", "car"])
    renames = {"People": "person"}
    class_ids = load_class_ids("coco.json", model_labels=STREET_LABELS, renames=renames)
    assert class_ids == {"a": [PERSON, CAR]}


def test_class_selection_excludes_unmatched_classes():
    write_coco_dataset(["people", "car"])
    assert load_class_ids("coco.json", model_labels=STREET_LABELS, selected_classes=[CAR]) == {
        "a": [CAR]
    }


@pytest.mark.parametrize(
    ("renames", "expected_fragments"),
    [({"persons": "person"}, ["'persons'", "people, car"]), ({"people": "human"}, ["'human'"])],
    ids=["not in dataset", "not in model"],
)
def test_rename_with_unknown_class_is_rejected(renames, expected_fragments):
    write_coco_dataset(["people", "car"])
    with raises_command_error(*expected_fragments):
        load_dataset("coco.json", model_labels=STREET_LABELS, renames=renames)


def test_class_missing_from_model_adds_a_note():
    write_coco_dataset(["people", "person"])
    assert "'people' (1)" in load_dataset("coco.json", model_labels=["person"]).notes[0]


@pytest.mark.parametrize(
    ("dataset_names", "model_labels", "expected_ids"),
    [
        (["Stop_Sign", "cafe\u0301"], ["café", "stop sign"], [1, 0]),
        (["1", "-1", "a", "A"], ["A", "a", "-1", "1"], [3, 2, 1, 0]),
        (["crane", "crane"], ["crane", "crane"], [0, 1]),
    ],
    ids=["normalized names", "exact names first", "repeated name"],
)
def test_equal_names_are_matched_without_a_note(dataset_names, model_labels, expected_ids):
    write_coco_dataset(dataset_names)
    dataset = load_dataset("coco.json", model_labels=model_labels)
    assert get_class_ids(dataset) == expected_ids
    assert set(dataset.names) == set(expected_ids)
    assert dataset.notes == []


@pytest.mark.parametrize(
    ("dataset_names", "model_labels", "expected_ids", "expected_note"),
    [
        (["cat", "hound"], MODEL_LABELS, [0, 1], "'hound' as 'dog'"),
        (["0", "1"], MODEL_LABELS, [0, 1], "'0' as 'cat'"),
        (["dog", "cat"], [], [0, 1], "in order"),
        (["dog"], MODEL_LABELS, [1], "not in the dataset: 'cat'"),
    ],
    ids=["one mismatch", "placeholder names", "unnamed model classes", "subset"],
)
def test_different_names_are_matched_with_a_note(
    dataset_names, model_labels, expected_ids, expected_note
):
    write_coco_dataset(dataset_names)
    dataset = load_dataset("coco.json", model_labels=model_labels, class_count=2)
    assert get_class_ids(dataset) == expected_ids
    assert set(dataset.names) == set(expected_ids)
    assert expected_note in dataset.notes[0]


def test_classes_are_not_matched_in_order_if_no_name_matches():
    write_coco_dataset(["chien", "chat"])
    with raises_command_error("'chien'", "'cat'"):
        load_dataset("coco.json")


def test_unnamed_model_classes_require_an_equal_class_count():
    write_coco_dataset(["chien", "chat"])
    with raises_command_error("2 classes", "model's 3", ".txt"):
        load_dataset("coco.json", model_labels=[], class_count=3)
