"""The desktop emulation of viper."""

from array import array

import micropython
import numpy
import pytest
from micropython import ptr8, ptr16, ptr32, uint

WORD_COUNT = 40
GAIN = 2


@micropython.viper
def read_byte(data: ptr8, index: int) -> int:
    return data[index]


@micropython.viper
def read_byte_at_masked_index(data: ptr8, index: int, mask: int) -> int:
    return data[index & mask]


@micropython.viper
def read_byte_of_words(words: ptr32, index: int) -> int:
    return ptr8(words)[index]


@micropython.viper
def read_uint16_at(words: ptr32, first_offset: int, second_offset: int) -> int:
    address = uint(words) + first_offset
    return ptr16(address + second_offset)[0]


@micropython.viper
def copy_words(source: ptr32, target: ptr32, count: int, byte_offset: int) -> int:
    for i in range(count):
        word = ptr32(uint(source) + (i * 4 + byte_offset))
        target[i] = word[0]
    return count


@micropython.viper
def sum_uint16(data: ptr16, count: int) -> int:
    total = 0
    for i in range(count):
        total = total + data[i]
    return total


@micropython.viper
def accumulate(data: ptr32, count: int) -> int:
    for i in range(count):
        data[i + 1] = data[i + 1] + data[i]
    return data[count]


@micropython.viper
def apply_gain(value: int) -> int:
    return value * GAIN


def make_words(count=WORD_COUNT):
    return array("i", range(count))


def test_iteration_reads_what_the_previous_one_stored():
    assert accumulate(array("i", [1] * WORD_COUNT), WORD_COUNT - 1) == WORD_COUNT


def test_kernel_reads_the_current_globals_of_its_module(monkeypatch):
    assert apply_gain(10) == 20
    monkeypatch.setitem(globals(), "GAIN", 3)
    assert apply_gain(10) == 30


def test_compilation_does_not_change_the_globals_of_the_module():
    original_globals = dict(globals())

    @micropython.viper
    def read_first(data: ptr8) -> int:
        return data[0]

    assert read_first(b"a") == ord("a")
    assert globals() == original_globals


def test_ptr8_is_unsigned():
    assert read_byte(numpy.array([[0, -3]], "b"), 1) == 253


def test_ptr16_reads_each_element():
    assert sum_uint16(array("H", range(100)), 100) == 4950


def test_ptr32_reads_float_bits_as_a_signed_int():
    assert ptr32(numpy.array([-2.0], "f"))[0] == -(1 << 30)


def test_ptr8_of_a_ptr32_reads_bytes_after_the_last_word():
    assert read_byte_of_words(bytes(range(7)), 6) == 6


def test_pointer_at_an_offset_reads_from_that_offset():
    target = array("i", bytes(4 * WORD_COUNT))
    copy_words(make_words(WORD_COUNT + 1), target, WORD_COUNT, 4)
    assert target.tolist() == list(range(1, WORD_COUNT + 1))


@pytest.mark.parametrize(("first_offset", "second_offset"), ((2, 4), (8, -2)))
def test_offsets_of_an_address_are_added(first_offset, second_offset):
    assert read_uint16_at(array("H", [10, 11, 12, 13]), first_offset, second_offset) == 13


@pytest.mark.parametrize("index", (-1, 2))
def test_out_of_bounds_read_raises(index):
    with pytest.raises(IndexError):
        read_byte(b"ab", index)


def test_negative_result_of_a_mask_raises():
    with pytest.raises(IndexError, match="must not be negative, got -2"):
        read_byte_at_masked_index(b"ab", -1, -2)


@pytest.mark.parametrize("byte_offset", (4, -4))
def test_out_of_bounds_offset_raises(byte_offset):
    with pytest.raises(IndexError):
        copy_words(make_words(), make_words(), WORD_COUNT, byte_offset)


def test_out_of_bounds_write_raises():
    with pytest.raises(IndexError):
        copy_words(make_words(), make_words(WORD_COUNT - 1), WORD_COUNT, 0)


def test_misaligned_offset_raises():
    with pytest.raises(ValueError, match="misaligned .* multiple of 4, got 1"):
        copy_words(make_words(), make_words(), WORD_COUNT, 1)


def test_traceback_shows_the_source_line_of_the_kernel():
    with pytest.raises(IndexError) as error:
        read_byte(b"", 0)
    assert str(error.traceback[-1].statement).strip() == "return data[index]"
