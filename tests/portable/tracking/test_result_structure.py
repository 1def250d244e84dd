"""`ml.results` and `ml.keypoints`."""

from ulab import numpy as np

from ml import keypoints
from ml.results import CORNERS, KEYPOINTS, MASK, get_extra_kind, is_single_class

DETECTION = ((10, 20, 30, 40), 0.9)


def test_flat_detection_list_is_single_class():
    assert is_single_class([DETECTION])
    assert is_single_class([DETECTION + (np.zeros((6, 2)),)])


def test_empty_and_per_class_results_are_not_single_class():
    for result in ((), [], [[]], [[DETECTION]], [[], [DETECTION, DETECTION]], None):
        assert not is_single_class(result), result


def test_best_first_list_is_not_single_class():
    class_id = 0
    assert not is_single_class([DETECTION + (class_id,)])


def test_uint8_extra_of_any_shape_is_a_mask():
    for shape in ((8, 8), (4, 2), (17, 3)):
        assert get_extra_kind(np.zeros(shape, dtype=np.uint8)) == MASK


def test_float_extra_of_four_points_is_corners():
    assert get_extra_kind(np.zeros((4, 2))) == CORNERS


def test_other_float_extras_are_keypoints():
    for shape in ((17, 3), (4, 3), (6, 2)):
        assert get_extra_kind(np.zeros(shape)) == KEYPOINTS


def test_keypoint_constants_are_the_indices_of_their_names():
    indices = [getattr(keypoints, name.upper()) for name in keypoints.COCO_KEYPOINTS]
    assert indices == list(range(17))


def test_skeleton_connects_elbow_and_wrist():
    assert (keypoints.LEFT_ELBOW, keypoints.LEFT_WRIST) in keypoints.COCO_SKELETON
