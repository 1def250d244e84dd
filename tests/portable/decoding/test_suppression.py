"""Greedy NMS, Soft-NMS and box voting in `YoloV8`."""

from fake_model import (
    EXPECTED_RECT,
    LEFT_BOX,
    NORMALIZED_BOX,
    OVERLAPPING_BOX,
    TOP_LEFT_BOX,
    TOP_LEFT_RECT,
    decode_frame,
    get_scores,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8 import YoloV8

OVERLAPPING_PAIR = [LEFT_BOX + [0.9], OVERLAPPING_BOX + [0.8]]
DECAYED_SCORE = 263  # 0.8 * exp(-(1/3) ** 2 / 0.1), in thousandths.
# The second box is 12 pixels below the first, and has half its score.
VOTING_ROWS = [[0.5, 0.5, 0.5, 0.5, 0.9], [0.5, 0.5625, 0.5, 0.5, 0.45], TOP_LEFT_BOX + [0.5]]
BEST_RECT, VOTED_RECT = (48, 48, 96, 96), (48, 52, 96, 96)


def decode_rows(rows, *, vote=False, **options):
    postprocessor = YoloV8(threshold=0.4, vote=vote, **options)
    return round_scores(decode_frame(postprocessor, make_output(rows)))


def decode_scores(rows, **options):
    return get_scores(decode_frame(YoloV8(threshold=0.4, **options), make_output(rows)))


def test_classes_suppress_each_other_only_if_agnostic():
    rows = [[0.5, 0.5, 0.5, 0.5, 0.9, 0], [0.5, 0.5, 0.5, 0.4375, 0, 0.8]]
    assert decode_rows(rows) == [[(BEST_RECT, 900)], [((48, 54, 96, 84), 800)]]
    assert decode_rows(rows, agnostic=True) == [[(BEST_RECT, 900)], []]


def test_greedy_nms_leaves_scores_unchanged():
    assert decode_scores(OVERLAPPING_PAIR) == [900, 800]


def test_iou_equal_to_threshold_does_not_suppress():
    assert decode_scores(OVERLAPPING_PAIR, iou=1 / 3) == [900, 800]
    assert decode_scores(OVERLAPPING_PAIR, iou=0.3333) == [900]
    assert decode_scores([NORMALIZED_BOX + [0.9], NORMALIZED_BOX + [0.8]], iou=1) == [900, 800]


def test_disjoint_boxes_are_kept_at_iou_zero():
    sharing_an_edge = [LEFT_BOX + [0.9], NORMALIZED_BOX + [0.8]]
    assert decode_scores(sharing_an_edge, iou=0) == [900, 800]
    almost_sharing_a_corner = [[0.25, 0.25, 0.5, 0.5, 0.9], [0.5104, 0.5104, 0.02, 0.02, 0.8]]
    assert decode_scores(almost_sharing_a_corner, iou=0) == [900, 800]


def test_either_soft_nms_option_selects_soft_nms():
    assert decode_scores(OVERLAPPING_PAIR, nms_sigma=0.1) == [900, DECAYED_SCORE]
    assert decode_scores(OVERLAPPING_PAIR, nms_threshold=0.1) == [900, DECAYED_SCORE]


def test_soft_nms_drops_score_decayed_below_nms_threshold():
    assert decode_scores(OVERLAPPING_PAIR, nms_threshold=0.3) == [900]


def test_soft_nms_with_sigma_zero_does_not_decay():
    assert decode_scores(OVERLAPPING_PAIR, nms_sigma=0) == [900, 800]


def test_nms_threshold_does_not_apply_to_undecayed_score():
    rows = [LEFT_BOX + [0.9], [0.8125, 0.5, 0.25, 0.5, 0.6]]
    assert decode_scores(rows, nms_threshold=0.7) == [900, 600]


def test_tied_scores_keep_lower_anchor():
    shifted_box = [0.5, 0.5625, 0.25, 0.5]
    rows = {3: NORMALIZED_BOX + [0.75], 700: shifted_box + [0.75]}
    assert decode_rows(rows) == [[(EXPECTED_RECT, 750)]]
    rows = {9: NORMALIZED_BOX + [0, 0.75], 700: shifted_box + [0.75, 0]}
    assert decode_rows(rows, agnostic=True) == [[], [(EXPECTED_RECT, 750)]]


def test_tied_detections_are_in_anchor_order():
    rows = {i * 7: [(i + 0.5) / 24, 0.5, 1 / 48, 0.5, 0.75] for i in range(24)}
    for options in ({}, {"nms_sigma": 0.1}):
        [detections] = decode_rows(rows, **options)
        assert [rect[0] for rect, _ in detections] == list(range(2, 192, 8))


def test_voting_by_default_moves_kept_box_to_weighted_mean():
    result = decode_frame(YoloV8(threshold=0.4), make_output(VOTING_ROWS))
    assert round_scores(result) == [[(VOTED_RECT, 900), (TOP_LEFT_RECT, 500)]]


def test_kept_box_does_not_move_without_voting():
    assert decode_rows(VOTING_ROWS, vote=False) == [[(BEST_RECT, 900), (TOP_LEFT_RECT, 500)]]


def test_last_box_within_max_detections_receives_votes():
    assert decode_rows(VOTING_ROWS, vote=True, max_detections=1) == [[(VOTED_RECT, 900)]]


def test_soft_nms_does_not_vote():
    result = decode_rows(VOTING_ROWS, vote=True, nms_sigma=0.1)
    assert result == decode_rows(VOTING_ROWS, vote=False, nms_sigma=0.1)


def test_box_votes_only_for_best_box_that_suppresses_it():
    rows = [[x, 0.5, 0.5, 0.5, score] for x, score in ((0.375, 0.8), (0.5, 0.45), (0.625, 0.9))]
    assert decode_rows(rows, vote=True) == [[((64, 48, 96, 96), 900), ((24, 48, 96, 96), 800)]]
