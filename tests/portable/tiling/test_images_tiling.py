"""`Tiler`, with a stub model that returns given results for each view."""

import image
from ulab import numpy as np

from assertions import assert_allclose, assert_raises
from ml.geometry import mask_area, mask_centroid, oriented_box
from ml.postprocessing.yolov8 import YoloV8
from ml.preprocessing import Normalization
from ml.tiling import Tiler
from seeded_random import SeededRandom

FRAME = (0, 0, 500, 500)
# The tiles of the default 2 x 2 grid.
TOP_LEFT, TOP_RIGHT, BOTTOM_RIGHT = (0, 0, 300, 300), (200, 0, 300, 300), (200, 200, 300, 300)
BEST_SCORE = 0.9
WIDE_RECT = (100, 20, 340, 100)  # It is cut by both of the top tiles.


class StubImage(image.Image):
    """An image that reports any size without allocating it. The stub model reads no pixels."""

    def __init__(self, width=FRAME[2], height=FRAME[3]):
        super().__init__(1, 1, image.GRAYSCALE)
        self._reported_size = width, height

    def width(self):
        return self._reported_size[0]

    def height(self):
        return self._reported_size[1]


class StubModel:
    """`predict` returns `detect(view)` for its input's rect, and records that rect in `views`."""

    def __init__(self, detect=lambda view: (), **postprocessor_options):
        self.postprocess = YoloV8(**postprocessor_options)
        self.views = []
        self._detect = detect

    def predict(self, inputs):
        (source,) = inputs
        self.views.append(tuple(source.bounds))
        return self._detect(self.views[-1])


def intersect_rects(first, second):
    x, y = max(first[0], second[0]), max(first[1], second[1])
    w = min(first[0] + first[2], second[0] + second[2]) - x
    h = min(first[1] + first[3], second[1] + second[3]) - y
    return (x, y, w, h) if w > 0 and h > 0 else None


def create_ideal_model(rects, ignored_view=FRAME, make_extra=None, **postprocessor_options):
    """Return a model that detects the visible part of each rect, in each view but `ignored_view`.

    The scores descend from BEST_SCORE in the order of `rects`.
    """

    def detect(view):
        detections = []
        for index, rect in enumerate(() if view == ignored_view else rects):
            visible_rect = intersect_rects(rect, view)
            if visible_rect:
                extra = (make_extra(visible_rect),) if make_extra else ()
                detections.append((visible_rect, BEST_SCORE - index / 1024) + extra)
        return [detections] if detections else ()

    return StubModel(detect, **postprocessor_options)


def predict_tiled(model, **tiler_options):
    return Tiler(model, **tiler_options).predict([StubImage()])


def merge_results(results_by_view, **postprocessor_options):
    model = StubModel(lambda view: results_by_view.get(view, ()), **postprocessor_options)
    return predict_tiled(model)


def get_rects(result):
    return [detection[0] for detection in result[0]]


def get_views(frame, **tiler_options):
    model = StubModel()
    tiler = Tiler(model, normalization=Normalization(roi=frame), **tiler_options)
    tiler.predict([StubImage(width=800, height=600)])
    return model.views


def make_rect_grid(count, size, pitch):
    """Return `count` separate squares, in rows that span FRAME."""
    columns = FRAME[2] // pitch
    return [(3 + i % columns * pitch, 1 + i // columns * pitch, size, size) for i in range(count)]


def make_diagonal_bar(x, y, extent, score):
    """Return an oriented detection from (x, y) to `extent` pixels right of and below it."""
    corners = [[x + 4, y], [x + extent + 4, y + extent], [x + extent, y + extent + 4], [x, y + 4]]
    return (x, y, extent + 4, extent + 4), score, np.array(corners)


def test_views_are_the_frame_then_overlapping_tiles():
    frame = (10, 20, 640, 480)
    quarters = [(x, y, 384, 288) for y in (20, 212) for x in (10, 266)]
    assert get_views(frame, grid=(2, 2), overlap=1 / 3) == [frame] + quarters
    columns = [(x, 20, 320, 480) for x in (10, 170, 330)]
    assert get_views(frame, grid=(3, 1), overlap=0.5) == [frame] + columns


def test_one_by_one_grid_runs_the_model_once():
    assert get_views(FRAME, grid=(1, 1), overlap=0.5) == [FRAME]


def test_tiles_are_at_least_one_pixel():
    assert set(get_views((0, 0, 1, 1), grid=(8, 8), overlap=0.1)) == {(0, 0, 1, 1)}


def test_no_detections_give_the_empty_result():
    assert merge_results({}) == ()


def test_object_at_any_position_is_returned_once_and_whole():
    random = SeededRandom(4)
    for grid, overlap in (((2, 2), 1 / 3), ((3, 1), 1 / 4)):
        for trial in range(120):
            w, h = (random.choice((8, 40, 120, 450)) for _ in range(2))
            rect = (random.randrange(501 - w), random.randrange(501 - h), w, h)
            model = create_ideal_model([rect], ignored_view=None if trial % 2 else FRAME)
            result = predict_tiled(model, grid=grid, overlap=overlap)
            assert result == [[(rect, BEST_SCORE)]], (rect, result)


def test_three_by_three_grid_returns_each_object_once():
    # The tiles are 214 x 214, at 0, 143 and 286 on each axis.
    in_one_tile, in_four_tiles, in_centre = (20, 20, 30, 30), (160, 160, 30, 30), (235, 235, 30, 30)
    across_three_tiles, in_last_tile = (30, 400, 440, 40), (460, 460, 40, 40)
    rects = [in_one_tile, in_four_tiles, across_three_tiles, in_centre, in_last_tile]
    model = create_ideal_model(rects)
    assert get_rects(predict_tiled(model, grid=(3, 3))) == rects
    assert len(model.views) == 10


def test_crowd_is_returned_in_descending_score_order():
    rects = [(x, y, 30, 45) for x in range(3, 460, 41) for y in range(1, 450, 57)]
    rects.insert(40, (100, 490, 300, 10))  # No tile contains all of it.
    assert get_rects(predict_tiled(create_ideal_model(rects))) == rects


def test_more_than_300_boxes_are_returned_if_max_detections_allows():
    rects = make_rect_grid(count=400, size=16, pitch=25)
    assert get_rects(predict_tiled(create_ideal_model(rects, max_detections=1000))) == rects


def test_default_max_detections_keeps_the_best_300():
    rects = make_rect_grid(count=400, size=16, pitch=25)
    assert get_rects(predict_tiled(create_ideal_model(rects))) == rects[:300]


def test_max_detections_keeps_the_best_scores_from_all_tiles():
    unsorted_rects = make_rect_grid(count=100, size=30, pitch=50)
    rects = [unsorted_rects[index * 37 % 100] for index in range(100)]  # Scatters the best scores.
    assert get_rects(predict_tiled(create_ideal_model(rects, max_detections=5))) == rects[:5]


def test_max_detections_keeps_a_cut_object_before_whole_boxes_with_lower_scores():
    rects = [WIDE_RECT, (10, 400, 20, 20), (60, 400, 20, 20)]
    assert get_rects(predict_tiled(create_ideal_model(rects, max_detections=2))) == rects[:2]


def test_whole_box_suppresses_a_fragment_with_a_higher_score():
    whole, fragment = ((250, 50, 100, 50), 0.4), ((250, 50, 49, 50), 0.9)
    assert merge_results({TOP_LEFT: [[fragment]], TOP_RIGHT: [[whole]]}) == [[whole]]


def test_rect_and_extra_from_a_tile_replace_those_from_the_frame():
    frame_mask, tile_mask = np.zeros((2, 2), dtype=np.uint8), np.zeros((4, 4), dtype=np.uint8)
    from_frame, from_tile = ((50, 50, 40, 40), 0.9, frame_mask), ((52, 51, 38, 38), 0.6, tile_mask)
    (((rect, score, mask),),) = merge_results({FRAME: [[from_frame]], TOP_LEFT: [[from_tile]]})
    assert (rect, score) == ((52, 51, 38, 38), 0.9)
    assert mask is tile_mask


def test_boxes_from_the_same_view_do_not_suppress_each_other():
    detections = [((50, 50, 40, 40), 0.9), ((55, 50, 40, 40), 0.8)]
    assert merge_results({TOP_LEFT: [detections]}) == [detections]


def test_classes_suppress_each_other_only_if_agnostic():
    first, second = ((50, 50, 40, 40), 0.6), ((51, 50, 40, 40), 0.7)
    results = {FRAME: [[first], [], []], TOP_LEFT: [[], [second], []]}
    assert merge_results(results) == [[first], [second], []]
    assert merge_results(results, agnostic=True) == [[], [second], []]


def test_roi_at_large_coordinates():
    roi = (7000, 4000, 500, 500)
    rects = [(7000, 4000, 20, 20), (7150, 4150, 200, 200), (7480, 4480, 20, 20)]
    tiler = Tiler(create_ideal_model(rects, ignored_view=roi), normalization=Normalization(roi=roi))
    assert get_rects(tiler.predict([StubImage(width=8000, height=5000)])) == rects


def test_fragment_masks_are_joined():
    def make_top_half_mask(rect):
        mask = np.zeros((rect[3] // 10, rect[2] // 10), dtype=np.uint8)
        mask[:5] = 255
        return mask

    model = create_ideal_model([WIDE_RECT], make_extra=make_top_half_mask)
    (((rect, _, mask),),) = predict_tiled(model)
    assert rect == WIDE_RECT
    assert mask.shape == (10, 34)
    assert mask.dtype == np.uint8
    assert_allclose([mask_area(rect, mask)], [340 * 50], tolerance=0.1)
    assert_allclose(mask_centroid(rect, mask), (270, 45), tolerance=0.1)


def test_each_keypoint_comes_from_the_fragment_with_the_highest_confidence():
    def make_end_keypoints(rect):
        x, y, w, _ = rect
        left_confidence, right_confidence = (0.9, 0.2) if x == WIDE_RECT[0] else (0.1, 0.8)
        return np.array([[x, y, left_confidence], [x + w, y, right_confidence]])

    model = create_ideal_model([WIDE_RECT], make_extra=make_end_keypoints)
    (((_, _, keypoints),),) = predict_tiled(model)
    assert_allclose(keypoints, (100, 20, 0.9, 440, 20, 0.8))


def test_fragment_corners_are_joined():
    results = {
        TOP_LEFT: [[make_diagonal_bar(100, 100, extent=196, score=0.9)]],
        BOTTOM_RIGHT: [[make_diagonal_bar(200, 200, extent=196, score=0.8)]],
    }
    (((rect, _, corners),),) = merge_results(results)
    centre, size, angle = oriented_box(corners)
    assert rect == (100, 100, 300, 300)
    expected = (250, 250, 296 * 2**0.5, 4 * 2**0.5, 45)
    assert_allclose(centre + size + (angle,), expected, tolerance=0.01)


def test_parallel_oriented_boxes_with_overlapping_rects_are_both_kept():
    first = make_diagonal_bar(50, 50, extent=100, score=0.9)
    second = make_diagonal_bar(70, 50, extent=100, score=0.8)
    result = merge_results({FRAME: [[first]], TOP_LEFT: [[second]]})
    assert get_rects(result) == [first[0], second[0]]


def test_coinciding_oriented_boxes_are_merged():
    first = make_diagonal_bar(50, 50, extent=100, score=0.9)
    second = make_diagonal_bar(51, 51, extent=100, score=0.8)
    assert len(merge_results({FRAME: [[first]], TOP_LEFT: [[second]]})[0]) == 1


def test_invalid_grid_is_rejected():
    for grid in (4, (0, 2), (2, 9), (1.5, 2), (2, 2, 2)):
        with assert_raises(ValueError, "columns, rows"):
            Tiler(StubModel(), grid=grid)


def test_invalid_overlap_is_rejected():
    with assert_raises(ValueError, "overlap"):
        Tiler(StubModel(), overlap=20)


def test_input_other_than_a_list_of_one_image_is_rejected():
    img = StubImage()
    for inputs in (img, [], [Normalization()(img)]):
        with assert_raises(ValueError, "predict([img])"):
            Tiler(StubModel()).predict(inputs)
