"""Locating and parsing `data.yaml` and class name files."""

from pathlib import Path

import pytest
from dataset_builders import (
    CAT,
    DOG,
    YOLO_BOX,
    load_class_ids,
    load_dataset,
    raises_command_error,
    write_files,
    write_yolo_sample,
)


@pytest.mark.parametrize(
    ("metadata_path", "text"),
    [
        ("set/data.yaml", "names: [dog, cat]"),
        ("set/pets.yml", "names:\n  1: Cat\n  0: Dog\n"),
        ("set/data.yaml", "\ufeffnc: 2\r\nnames: {'0': dog, '1': cat}\r\n"),
        ("set/classes.txt", "dog\ncat\n"),
        ("set/obj.names", "0 dog\r\n1 cat\r\n"),
        ("set/labels/val/classes.txt", "dog\ncat"),
    ],
)
@pytest.mark.parametrize("dataset_path", ["set", "set/images", "set/images/val"])
def test_class_names_are_found_from_any_directory_level(metadata_path, text, dataset_path):
    write_yolo_sample("set/images/val", "a")
    write_files({metadata_path: text, "set/args.yaml": "epochs: [3"})  # Malformed and unrelated.
    assert load_class_ids(dataset_path) == {"a": [DOG]}


def test_yaml_above_root_is_ignored_if_it_refers_to_other_images():
    write_yolo_sample("set/night/images", "a")
    write_files({"set/data.yaml": "val: day/images\nnames: [dog, cat]"})
    assert load_class_ids("set/night") == {"a": [CAT]}
    assert "matched by id" in load_dataset("set/night").notes[0]


def test_yaml_above_root_is_used_if_it_refers_to_the_images():
    write_yolo_sample("set/night/images", "a")
    write_files({"set/data.yaml": "val: night/images\nnames: [dog, cat]"})
    assert load_class_ids("set/night") == {"a": [DOG]}


def test_conflicting_class_names_are_rejected():
    write_yolo_sample("set/images", "a")
    write_files({"set/data.yaml": "names: [dog, cat]", "set/labels/classes.txt": "cat\ndog"})
    with raises_command_error("data.yaml", "classes.txt", "different classes"):
        load_dataset("set")


def test_empty_class_name_file_is_rejected():
    write_yolo_sample("set/images", "a")
    write_files({"set/data.yaml": "names: [dog, cat]", "set/labels/classes.txt": ""})
    with raises_command_error("classes.txt", "empty"):
        load_dataset("set")


@pytest.mark.parametrize(
    "entries",
    [
        "val: ../valid/images",
        "val: valid/images/",
        "val: valid",
        "val: ..\\valid\\images",
        "valid: ./valid/images\ntest:",
        "val: /content/Pets-3/valid/images",
        "val: C:\\Users\\me\\pets\\valid\\images",
        "path: ../datasets/pets\nval: valid/images\ntest: null",
        "path: pets/valid\nval: images",
        "path: .\nval: [valid/images, valid/images]",
        "val: val.txt",
    ],
)
@pytest.mark.parametrize("dataset_path", ["pets/data.yaml", "pets"])
def test_split_paths_are_resolved(entries, dataset_path):
    write_yolo_sample("pets/train/images", "training")
    write_yolo_sample("pets/valid/images", "v")
    write_files(
        {
            "pets/data.yaml": f"train: ../train/images\n{entries}\nnames: [dog, cat]",
            "pets/val.txt": "./valid/images/v.jpg\r\n\r\ndata/valid/images/v.jpg\n",
        }
    )
    assert load_class_ids(dataset_path) == {"v": [DOG]}


@pytest.mark.parametrize("dataset_path", ["pets/data.yaml", "pets"])
def test_download_script_is_not_executed(dataset_path):
    write_yolo_sample("pets/images", "a")
    download_entry = "download: |\n  open('executed', 'w')\n"
    write_files({"pets/data.yaml": f"val: images\nnames: [cat, dog]\n{download_entry}"})
    load_dataset(dataset_path)
    assert not Path("executed").exists()


def test_roboflow_parent_paths_resolve_inside_the_export():
    write_yolo_sample("pets/valid/images", "inside")
    write_yolo_sample("valid/images", "outside")
    write_files(
        {"pets/data.yaml": "val: ../valid/images\nnames: [cat, dog]\nroboflow:\n  version: 3"}
    )
    assert load_class_ids("pets/data.yaml") == {"inside": [CAT]}


def test_class_names_are_parsed_as_strings():
    write_yolo_sample("images", "a", label_text=f"0 {YOLO_BOX}\n1 {YOLO_BOX}\n2 {YOLO_BOX}")
    write_files({"data.yaml": "val: images\nnames: [no, 010, null]"})
    assert load_class_ids("data.yaml", model_labels=["null", "no", "010"]) == {"a": [1, 2, 0]}


@pytest.mark.parametrize(
    ("text", "expected_fragments"),
    [
        ("val: images\nnames: [cat, dog", ["data.yaml:2", "invalid YAML"]),
        ("names:\n\t0: cat", ["data.yaml:2", "\\t0: cat"]),
        ("val: images", ["`names:`"]),
        ("names: [cat, dog]", ["`val:`"]),
        ("val: images\nnames: cat, dog", ["`names`", "cat, dog"]),
        ("val: images\nnames:\n- 0: cat", ["`names`"]),
        ("val: images\nnc: 3\nnames: [cat, dog]", ["`nc` is 3", "2"]),
        ("val: images\nnames: {1: cat, 2: dog}", ["a.txt:1", "2 classes in data.yaml"]),
        ("val: images\nnames: [cat, dog]\nkpt_shape: 17", ["`kpt_shape`"]),
        ("val: valid/images\nnames: [cat, dog]", ["valid/images", "does not exist"]),
        ("train: images\ntest: images\nnames: [cat, dog]", ["no val split", "--split"]),
    ],
)
def test_invalid_data_yaml_is_rejected(text, expected_fragments):
    write_yolo_sample("images", "a")
    write_files({"data.yaml": text})
    with raises_command_error(*expected_fragments):
        load_dataset("data.yaml")
