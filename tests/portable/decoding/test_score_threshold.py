"""Which anchors `YoloV8` selects, with which class and score, and the form of its result."""

import oracle
from fake_model import (
    EXPECTED_RECT,
    NORMALIZED_BOX,
    TOP_LEFT_BOX,
    TOP_LEFT_RECT,
    FakeModel,
    decode_frame,
    get_scores,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8 import YoloV8
from seeded_random import SeededRandom


def decode_rows(rows, *, threshold=0.4, **options):
    return round_scores(decode_frame(YoloV8(threshold, **options), make_output(rows)))


def test_result_has_separate_list_for_each_class():
    result = decode_frame(YoloV8(), make_output([NORMALIZED_BOX + [0.9, 0, 0]]))
    assert round_scores(result) == [[(EXPECTED_RECT, 900)], [], []]
    assert result[1] is not result[2]


def test_score_is_python_float():
    [[(_, score)]] = decode_frame(YoloV8(), make_output([NORMALIZED_BOX + [0.9]]))
    assert type(score) is float


def test_result_is_empty_tuple_without_detections():
    assert decode_frame(YoloV8(threshold=0.4), make_output([NORMALIZED_BOX + [0.3]])) == ()


def test_score_equal_to_threshold_does_not_pass():
    assert decode_frame(YoloV8(threshold=0.5), make_output([NORMALIZED_BOX + [0.5]])) == ()


def test_default_threshold_is_0_6():
    assert decode_frame(YoloV8(), make_output([NORMALIZED_BOX + [0.59]])) == ()
    assert get_scores(decode_frame(YoloV8(), make_output([NORMALIZED_BOX + [0.61]]))) == [610]


def test_each_class_has_its_own_threshold():
    rows = [NORMALIZED_BOX + [0.3, 0], TOP_LEFT_BOX + [0, 0.45]]
    assert decode_rows(rows, threshold=(0.2, 0.5)) == [[(EXPECTED_RECT, 300)], []]


def test_anchor_takes_best_class_that_passes_its_threshold():
    for failing_score in (0.45, 0.5):
        rows = [NORMALIZED_BOX + [0.3, failing_score]]
        assert decode_rows(rows, threshold=(0.2, 0.5)) == [[(EXPECTED_RECT, 300)], []]


def test_tied_classes_resolve_to_lower_class_id():
    assert decode_rows([NORMALIZED_BOX + [0, 0.75, 0.75]]) == [[], [(EXPECTED_RECT, 750)], []]


def test_anchor_takes_best_of_selected_classes():
    rows = [NORMALIZED_BOX + [0.5, 0.9, 0.6, 0], TOP_LEFT_BOX + [0, 0.8, 0, 0]]
    assert decode_rows(rows, classes=[2, 0]) == [[], [], [(EXPECTED_RECT, 600)], []]
    assert decode_rows(rows, classes=[0]) == [[(EXPECTED_RECT, 500)], [], [], []]
    assert decode_rows(rows, classes=[3]) == []
    assert decode_rows(rows, classes=[]) == []


def test_classes_can_be_selected_by_label():
    output = make_output([NORMALIZED_BOX + [0.9, 0.8, 0.7]])
    model = FakeModel(output)
    model.labels = ["dog", "cat", "0"]
    result = decode_frame(YoloV8(classes=["cat", 2]), output, model=model)
    assert round_scores(result) == [[], [(EXPECTED_RECT, 800)], []]
    result = decode_frame(YoloV8(classes=["0"]), output, model=model)
    assert round_scores(result) == [[], [], [(EXPECTED_RECT, 700)]]


def test_quantized_score_just_above_one_is_clamped():
    output = make_output([[0, 0, -64, 0, 124]], dtype="b", scale=0.004078, zero_point=-122)
    [[(_, score)]] = decode_frame(YoloV8(), output)
    assert score == 1.0


def test_int8_dequantization_does_not_overflow():
    output = make_output(
        {8399: [0, 0, -64, 0, 102]}, anchor_count=8400, dtype="b", scale=1 / 256, zero_point=-128
    )
    result = decode_frame(YoloV8(), output, input_shape=(1, 640, 640, 3))
    assert round_scores(result) == [[(EXPECTED_RECT, 898)]]


def test_first_and_last_scores_of_tensor_are_scanned():
    for dtype in "bBhH":
        for anchor_count in (21, 525, 756):
            rows = {0: [8, 8, 8, 8, 48, 0, 0], anchor_count - 1: [32, 32, 16, 32, 0, 0, 56]}
            output = make_output(rows, anchor_count=anchor_count, dtype=dtype, scale=1 / 64)
            result = decode_frame(YoloV8(), output)
            assert round_scores(result) == [[(TOP_LEFT_RECT, 750)], [], [(EXPECTED_RECT, 875)]]


def test_output_tensor_is_not_modified():
    for output in (
        make_output([NORMALIZED_BOX + [0.9]]),
        make_output([[64, 64, 32, 64, 99]], dtype="b", scale=1 / 128),
    ):
        original_values = output.values.tolist()
        assert decode_frame(YoloV8(), output)
        assert output.values.tolist() == original_values


def make_quantized_frame(random, dtype, *, channels_last):
    """Return an output of 189 anchors with up to 60 random rows, and every anchor's real row."""
    level_count = 128 if dtype in "bB" else 8192  # Raw levels from 0.0 to 1.0.
    zero_point = {"b": -128, "h": -9000}.get(dtype, 0)
    if dtype != "f":
        zero_point += random.choice((0, 1, 18, 62, 63, 64, 120, 127))
    class_count = random.choice((1, 2, 3, 9))
    output = make_output(
        channel_count=4 + class_count,
        anchor_count=189,
        channels_last=channels_last,
        dtype=dtype,
        scale=1 / level_count,
        zero_point=zero_point,
    )
    rows = [[0] * (4 + class_count)] * 189
    for _ in range(random.randrange(60)):
        anchor = random.randrange(len(rows))
        levels = [level_count // 4 + random.randrange(level_count // 2) for _ in range(2)]
        levels += [level_count // 8 + random.randrange(level_count // 3) for _ in range(2)]
        score_level_count = random.choice((3, level_count, level_count))
        levels += [random.randrange(score_level_count) for _ in range(class_count)]
        rows[anchor] = [level / level_count for level in levels]
        output.set_real_row(anchor, rows[anchor])
    return output, rows


def test_random_frames_of_each_dtype_match_oracle():
    roi = (7, 9, 640, 480)

    def compare(seed):
        random, channels_last = SeededRandom(seed), seed % 4 == 0
        output, rows = make_quantized_frame(random, "bBhHf"[seed % 5], channels_last=channels_last)
        options = {"threshold": random.choice((0.01, 0.26, 0.4, 0.9)), "agnostic": seed % 3 == 0}
        options.update(random.choice(({}, {"iou": 0.3}, {"nms_sigma": 0.3}, {"classes": [0]})))
        expected = oracle.decode(rows, roi, **options)
        postprocessor = YoloV8(layout="channels_last" if channels_last else None, **options)
        result = decode_frame(postprocessor, output, roi=roi, input_shape=(1, 96, 96, 3))
        oracle.assert_matches(result, expected)

    oracle.compare_seeds(compare, seed_count=80, min_compared=71)
