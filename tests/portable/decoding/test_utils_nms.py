"""`ml.utils.NMS`, as the firmware's other post-processors call it."""

from ulab import numpy as np

import oracle
from assertions import assert_allclose, assert_raises
from fake_model import INF, NAN, get_scores, round_scores
from ml.utils import NMS
from seeded_random import SeededRandom

WINDOW_SIZE = 400
WINDOW_ROI, STRETCHED_ROI = (0, 0, WINDOW_SIZE, WINDOW_SIZE), (10, 20, 800, 200)
# Boxes are (xmin, ymin, xmax, ymax, score, label_index). These have an IoU of 1/3. A label may be
# a bool, as the result of a comparison.
OVERLAPPING_PAIR = [(0, 0, 100, 100, 0.9, 0), (50, 0, 150, 100, 0.8, True)]
FIRST_RECT, SECOND_RECT = (0, 0, 100, 100), (50, 0, 100, 100)


def make_nms(boxes, *, roi=WINDOW_ROI):
    nms = NMS(WINDOW_SIZE, WINDOW_SIZE, roi)
    for box in boxes:
        nms.add_bounding_box(*box)
    return nms


def suppress_pair(**options):
    return round_scores(make_nms(OVERLAPPING_PAIR).get_bounding_boxes(**options))


def test_iou_uses_continuous_coordinates():
    """The IoU is 0.61714. Adding a pixel to each width and height would raise it."""
    nms = make_nms([(100, 50, 300, 200, 0.9, 0), (120, 80, 310, 220, 0.8, 0)])
    assert get_scores(nms.get_bounding_boxes(iou=0.6172)) == [900, 800]
    assert get_scores(nms.get_bounding_boxes(iou=0.6171)) == [900]


def test_default_is_class_agnostic_soft_nms():
    assert suppress_pair() == [[(FIRST_RECT, 900)], [(SECOND_RECT, 263)]]


def test_labels_are_independent_unless_agnostic():
    assert suppress_pair(agnostic=False) == [[(FIRST_RECT, 900)], [(SECOND_RECT, 800)]]


def test_sigma_zero_disables_decay_and_threshold():
    assert suppress_pair(sigma=0.0, threshold=0.95) == [[(FIRST_RECT, 900)], [(SECOND_RECT, 800)]]


def test_result_ends_at_highest_kept_label():
    assert suppress_pair(sigma=0.001) == [[(FIRST_RECT, 900)]]
    assert suppress_pair(iou=0.3) == [[(FIRST_RECT, 900)]]


def test_threshold_zero_keeps_fully_decayed_box():
    assert suppress_pair(sigma=0.001, threshold=0) == [[(FIRST_RECT, 900)], [(SECOND_RECT, 0)]]


def test_result_without_boxes_is_one_empty_list():
    assert make_nms([]).get_bounding_boxes() == [[]]


def test_empty_and_nan_boxes_are_ignored():
    nms = make_nms([(5, 5, 5, 9, 0.9, 0), (NAN, 0, 9, 9, 0.9, 0), (0, 0, 9, 9, NAN, 0)])
    assert nms.get_bounding_boxes() == [[]]


def test_box_and_score_are_clipped_before_mapping():
    nms = make_nms([(-INF, 200, 100.3, 900, 1.003, 2)], roi=STRETCHED_ROI)
    assert nms.get_bounding_boxes() == [[], [], [((10, 120, 201, 100), 1.0)]]


def test_score_zero_is_kept():
    assert make_nms([(0, 0, 9, 9, 0, 0)]).get_bounding_boxes() == [[((0, 0, 9, 9), 0.0)]]


def test_empty_roi_is_rejected():
    with assert_raises(ValueError, "roi"):
        NMS(10, 10, roi=(0, 0, 10, 0))


def test_negative_label_is_rejected():
    with assert_raises(ValueError, "label", "-1"):
        make_nms([(0, 0, 9, 9, 0.5, -1)])


def test_negative_iou_is_rejected():
    with assert_raises(ValueError, "iou"):
        suppress_pair(iou=-1)


def test_keypoints_are_copied_before_mapping():
    source = np.array([[100, 100, 0.5, 7], [500, -40, 0.25, 7]])
    nms = make_nms([], roi=STRETCHED_ROI)
    nms.add_bounding_box(0, 0, 50, 50, 0.5, 0, keypoints=source[:, :3])
    nms.add_bounding_box(100, 0, 150, 50, 0.9, 0, keypoints=source[:, :2])
    for _ in range(2):
        [[(_, _, best_keypoints), (_, _, other_keypoints)]] = nms.get_bounding_boxes()
        assert_allclose(best_keypoints, [210, 70, 1010, 0])
        assert_allclose(other_keypoints, [210, 70, 0.5, 1010, 0, 0.25])
    assert source[0, 0] == 100


def test_interleaved_objects_keep_their_own_boxes_and_roi():
    first, second = make_nms([]), make_nms([], roi=STRETCHED_ROI)
    first.add_bounding_box(*OVERLAPPING_PAIR[0])
    second.add_bounding_box(200, 200, 300, 300, 0.5, 0)
    first.add_bounding_box(*OVERLAPPING_PAIR[1])
    for _ in range(2):
        first_result, second_result = first.get_bounding_boxes(), second.get_bounding_boxes()
        assert round_scores(first_result) == [[(FIRST_RECT, 900)], [(SECOND_RECT, 263)]]
        assert round_scores(second_result) == [[((410, 120, 200, 50), 500)]]


def make_random_candidates(random, count):
    """Return (xyxy, score, label), with two labels and many tied scores."""
    candidates = []
    for _ in range(count):
        x, y, size_range = random.randrange(340), random.randrange(340), random.choice((20, 20, 55))
        xyxy = (x, y, x + 5 + random.randrange(size_range), y + 5 + random.randrange(size_range))
        candidates.append((xyxy, (1 + random.randrange(16)) / 16, random.randrange(2)))
    return candidates


def test_many_boxes_match_oracle():
    def compare(seed):
        candidates, agnostic = make_random_candidates(SeededRandom(seed), 150), seed % 4 < 2
        nms = make_nms([xyxy + (score, label) for xyxy, score, label in candidates])
        if seed % 2:
            clusters = oracle.cluster_greedily(candidates, iou_threshold=0.2, agnostic=agnostic)
            kept = [cluster[0] for cluster in clusters]
            result = nms.get_bounding_boxes(iou=0.2, agnostic=agnostic)
        else:
            kept = oracle.run_soft_nms(
                candidates, score_threshold=0.1, sigma=0.01, agnostic=agnostic, max_detections=150
            )
            result = nms.get_bounding_boxes(sigma=0.01, agnostic=agnostic)
        oracle.assert_matches(
            result, [[box for box in kept if box[2] == label] for label in (0, 1)]
        )

    oracle.compare_seeds(compare, seed_count=8, min_compared=5)
