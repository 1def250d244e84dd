"""Board names, and whether a model loads and fits on a board."""

import contextlib
import random

import pytest

from tiny_models import build_model, create_tensor
from yolocam import boards
from yolocam.boards import MIB
from yolocam.boards.requirements import ModelRequirements, check_compatibility, read_requirements


@pytest.mark.parametrize(
    ("text", "expected_name"),
    [
        ("n6", "N6"), ("OpenMV AE3", "AE3"), ("OpenMV Cam RT1062", "RT1062"), ("rt1060", "RT1062"),
        ("H7+", "H7 Plus"), ("h7-plus", "H7 Plus"), ("OPENMV4P", "H7 Plus"), ("H7", "H7"),
        ("OPENMV4", "H7"), ("nicla", "Nicla Vision"), ("Arduino Portenta H7", "Portenta H7"),
    ],
)  # fmt: skip
def test_board_name_variants_are_accepted(text, expected_name):
    assert boards.find_board(text).name == expected_name


def create_int8(shape=(1, 4), values=None):
    return create_tensor("int8", shape, scale=0.1, values=values)


def create_float():
    return create_tensor("float32")


def create_concatenation(input_count):
    return "CONCATENATION", [create_int8() for _ in range(input_count)], create_int8()


@pytest.mark.parametrize(
    ("operator", "expected_error"),
    [
        (("TILE", [create_int8(), create_tensor("int32", values=1)], create_int8()), "has no TILE"),
        (("MyCustom", [create_int8()], create_int8()), "has no MyCustom"),
        (("SIN", [create_int8()], create_int8()), "has no int8 SIN"),
        (("ADD", [create_tensor("uint8")] * 2, create_tensor("uint8")), "has no uint8 ADD"),
        (("CAST", [create_int8()], create_tensor("uint8")), "has no CAST to uint8"),
        (create_concatenation(input_count=11), "of more than 10"),
        (("CONV_2D", [create_float(), create_int8()], create_float()), "hybrid"),
        (("RESHAPE", [create_tensor("int32")], create_tensor("int32")), "no int32 input or output"),
        (("RESHAPE", [create_int8()], create_int8(shape=(1, 1, 1, 2, 2))), "four dimensions"),
    ],
)
def test_unsupported_operator_gives_one_load_error(operator, expected_error):
    (error,) = read_requirements(build_model(operator)).load_errors
    assert expected_error in error


@pytest.mark.parametrize(
    "operator", [create_concatenation(input_count=10), ("SIN", [create_float()], create_float())]
)
def test_supported_operator_gives_no_load_error(operator):
    assert read_requirements(build_model(operator)).load_errors == []


def create_one_mib_tensors():
    return (create_tensor("float32", shape=(MIB // 4,)) for _ in range(4))


def test_tensors_with_disjoint_lifetimes_share_arena_memory():
    a, b, c, d = create_one_mib_tensors()
    model = build_model(("RELU", [a], b), ("RELU", [b], c), ("RELU", [c], d))
    assert read_requirements(model).arena_bytes // MIB == 2


def test_skip_connection_keeps_its_tensor_allocated():
    a, b, c, d = create_one_mib_tensors()
    model = build_model(("RELU", [a], b), ("RELU", [b], c), ("ADD", [a, c], d))
    assert read_requirements(model).arena_bytes // MIB == 3


@pytest.mark.parametrize(
    ("board_name", "arena_mib", "file_mib", "can_run", "expected_text"),
    [
        ("H7 Plus", 0.5, 3, True, "from ROM or a drive"),
        ("H7 Plus", 1.5, 3, True, "from ROM only"),  # The copy and the arena exceed the heap.
        ("H7 Plus", 1.5, 12, True, "from a drive only"),  # The copy is in the frame buffer pool.
        ("H7 Plus", 4, 3, False, "its arena of 4 MiB is over"),
        ("H7", 0.1, 3, False, "its file of 3 MiB fits neither"),
        ("AE3", 1, 1, True, "Vela"),
        ("N6", 10, 3, True, "ST Edge AI"),
    ],
)
def test_compatibility_depends_on_memory(board_name, arena_mib, file_mib, can_run, expected_text):
    model = ModelRequirements([], int(arena_mib * MIB), int(file_mib * MIB))
    compatibility = check_compatibility(model, boards.find_board(board_name))
    assert compatibility.can_run == can_run
    assert expected_text in compatibility.text


def test_corrupted_byte_raises_only_value_error():
    weights, bias = create_int8(values=1), create_tensor("int32", values=0)
    features = create_int8()
    intact = build_model(
        ("CONV_2D", [create_int8(), weights, bias], features),
        ("LOGISTIC", [features], create_int8()),
    )
    generator, trial_count, parsed_count = random.Random(0), 2000, 0
    for _ in range(trial_count):
        data = bytearray(intact)
        data[generator.randrange(len(data))] = generator.choice([0, 1, 7, 200, 255])
        with contextlib.suppress(ValueError):
            parsed_count += read_requirements(bytes(data)).arena_bytes > 0
    assert 0 < parsed_count < trial_count
