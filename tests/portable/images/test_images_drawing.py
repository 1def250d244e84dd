"""The drawing functions, on the firmware's `image` module or the shim's."""

import image
from ulab import numpy as np

import ml
from ml.drawing.outline import draw_outline
from ml.keypoints import LEFT_ELBOW, LEFT_SHOULDER, RIGHT_SHOULDER
from ml.tracking import Track
from seeded_random import SeededRandom

BLACK, RED = (0, 0, 0), (255, 0, 0)
ORANGE = (255, 130, 33)  # RGB565 represents it exactly.
RECT = (20, 20, 60, 60)
PIXEL_FORMATS = (image.RGB565, image.GRAYSCALE)
SMALL_WIDTH, SMALL_HEIGHT = 31, 20
KEYPOINTS_WITH_NAN = [[10, 10], [90, 10], [float("nan"), 5]]


def create_image(width=100, height=100, color=0, pixformat=image.RGB565):
    img = image.Image(width, height, pixformat)
    return img.draw_rectangle((0, 0, width, height), color=color, fill=True)


def is_drawn(img, x, y):
    return img.get_pixel((x, y)) != BLACK


def get_bytes(img):
    return bytes(img.bytearray())


def render_result(result, labels=None):
    img = create_image()
    ml.utils.draw_detections(img, result, labels)
    return img


def render_extra(extra):
    return render_result([[(RECT, 0.9, extra)]])


def make_mask(rows):
    return np.array(rows, dtype=np.uint8)


def make_track(track_id, x, extra=None):
    return Track(
        id=track_id, rect=(x, 30, 30, 50), score=0.9, class_id=0, velocity=(0, 0), extra=extra,
        age=1, missed=0,
    )  # fmt: skip


def generate_outlines():
    """Yield (pixformat, rect, thickness). Many rects extend beyond the small image."""
    random = SeededRandom(3)
    for pixformat in PIXEL_FORMATS:
        for _ in range(150):
            x, y = random.randrange(40) - 8, random.randrange(30) - 8
            w, h = random.randrange(30), random.randrange(24)
            yield pixformat, (x, y, w, h), 2 + random.randrange(4)


def test_draw_predictions_draws_box_and_caption_in_each_format():
    for box, box_format in (((40, 30, 50, 40), None), ((0.4, 0.3, 0.9, 0.7), "pascal_voc")):
        img = create_image()
        ml.utils.draw_predictions(img, [box], ["a"], [ORANGE], scores=[0.5], format=box_format)
        assert img.get_pixel((40, 50)) == ORANGE
        assert img.get_pixel((89, 69)) == ORANGE
        assert is_drawn(img, 41, 29)
        assert not is_drawn(img, 60, 50)


def test_draw_predictions_marks_only_the_centre_in_point_format():
    img = create_image()
    ml.utils.draw_predictions(img, [(40, 30, 50, 40)], ["a"], [ORANGE], format="point")
    assert is_drawn(img, 65, 50)
    assert not is_drawn(img, 40, 60)


def test_caption_matches_draw_string_on_a_filled_rectangle():
    for image_size, scale in ((240, 1), (480, 2)):
        img = create_image(image_size, image_size, pixformat=image.GRAYSCALE)
        ml.utils.draw_predictions(img, [(40, 30, 90, 40)], ["Ag 7"], colors=[99], format=None)
        caption_rect = (40, 30 - 10 * scale, 32 * scale, 10 * scale)
        actual = img.copy(roi=caption_rect).to_ndarray("f")
        img.draw_rectangle(caption_rect, (99, 99, 99), fill=True)
        img.draw_string(caption_rect[:2], "Ag 7", scale=scale)
        expected = img.copy(roi=caption_rect).to_ndarray("f")
        assert np.max(abs(actual - expected)) < 3
        assert np.max(actual) > 250
        del img  # Frees the heap for the next image.


def test_draw_keypoints_sets_one_pixel_if_radius_is_zero():
    img = create_image()
    ml.utils.draw_keypoints(img, np.array(KEYPOINTS_WITH_NAN), radius=0)
    assert img.get_pixel((10, 10)) == RED
    assert not is_drawn(img, 11, 10)


def test_draw_skeleton_draws_lines_and_circles():
    img = create_image()
    ml.utils.draw_skeleton(img, np.array(KEYPOINTS_WITH_NAN), lines=[(0, 1), (1, 2)])
    _, green, _ = img.get_pixel((50, 10))
    assert green > 100
    assert is_drawn(img, 90, 14)


def test_empty_result_draws_nothing():
    assert not any(get_bytes(render_result(())))


def test_caption_is_moved_inside_the_image():
    for labels in (["a", "b"], None):
        img = render_result([[], [((80, 0, 20, 40), 0.9)]], labels)
        assert is_drawn(img, 53, 0) or is_drawn(img, 53, 9)


def test_detection_color_depends_only_on_class():
    rect = (80, 0, 20, 40)
    one_class = render_result([[], [(rect, 0.9)]], labels=["a", "b"])
    two_classes = render_result([[((0, 80, 9, 9), 0.5)], [(rect, 0.7)], []])
    assert one_class.get_pixel((80, 30)) == two_classes.get_pixel((80, 30))
    assert two_classes.get_pixel((80, 30)) != two_classes.get_pixel((0, 85))


def test_mask_is_stretched_over_its_rect():
    img = render_extra(make_mask([[0, 255], [0, 255]]))
    assert is_drawn(img, 70, 50)
    assert not is_drawn(img, 26, 50)
    assert not is_drawn(img, 90, 50)


def test_last_mask_row_is_drawn_with_and_without_gpu():
    is_shim = hasattr(image, "gpu")  # Only the shim can switch its scaler.
    for use_gpu in (True, False):
        if is_shim:
            image.gpu = use_gpu
        try:
            last_row = render_extra(make_mask([[0, 0], [0, 0], [255, 255]]))
            single_cell = render_extra(make_mask([[255]]))
        finally:
            if is_shim:
                image.gpu = False
        assert is_drawn(last_row, 50, 76)
        assert not is_drawn(last_row, 50, 26)
        assert is_drawn(single_cell, 50, 76)
        assert is_drawn(single_cell, 50, 26)


def test_oriented_box_is_drawn_instead_of_its_rect():
    img = render_extra(np.array([[50, 20], [80, 50], [50, 80], [20, 50]]))
    assert is_drawn(img, 65, 65)
    assert not is_drawn(img, 79, 79)


def test_pose_is_drawn_without_low_confidence_keypoints():
    keypoints = np.zeros((17, 3))
    keypoints[LEFT_SHOULDER] = np.array([30, 40, 1])
    keypoints[RIGHT_SHOULDER] = np.array([70, 40, 1])
    keypoints[LEFT_ELBOW] = np.array([30, 70, 0.1])
    img = render_extra(keypoints)
    assert is_drawn(img, 50, 40)
    assert not is_drawn(img, 30, 70)


def test_flat_detection_list_is_drawn_as_class_zero():
    faces = [((10, 30, 30, 50), 0.9, np.array([[20, 40], [30, 40]]))]
    img = render_result(faces)
    assert is_drawn(img, 20, 40)
    assert get_bytes(img) == get_bytes(render_result([faces]))


def test_track_color_depends_only_on_id():
    two_tracks = render_result([make_track(1, x=10), make_track(2, x=60)])
    one_track = render_result([make_track(2, x=10)])
    assert two_tracks.get_pixel((10, 50)) != two_tracks.get_pixel((60, 50))
    assert one_track.get_pixel((9, 50)) == two_tracks.get_pixel((59, 50))


def test_track_mask_is_drawn():
    img = render_result([make_track(1, x=10), make_track(2, x=60, extra=make_mask([[255]]))])
    assert is_drawn(img, 75, 55)
    assert not is_drawn(img, 25, 55)


def test_track_caption_has_label_and_id():
    img = render_result([make_track(2, x=10)], labels=["a"])
    expected = create_image(32, 10, color=img.get_pixel((9, 50))).draw_string((0, 0), "a #2", 0)
    assert get_bytes(img.copy(roi=(10, 20, 32, 10))) == get_bytes(expected)


def test_outline_does_not_write_outside_the_image_buffer():
    for pixformat, rect, thickness in generate_outlines():
        # The image is the middle third of `memory`.
        size = create_image(SMALL_WIDTH, SMALL_HEIGHT, pixformat=pixformat).size()
        memory = bytearray(3 * size)
        img = image.Image(SMALL_WIDTH, SMALL_HEIGHT, pixformat, buffer=memoryview(memory)[size:])
        draw_outline(img, rect, ORANGE, thickness)
        assert not any(memory[:size]), (rect, thickness)
        assert not any(memory[2 * size :]), (rect, thickness)


def test_outline_inside_the_image_matches_draw_rectangle():
    compared_formats = set()
    for pixformat, rect, thickness in generate_outlines():
        x, y, w, h = rect
        if min(x, y, w, h, SMALL_WIDTH - x - w, SMALL_HEIGHT - y - h) >= 3:
            actual = create_image(SMALL_WIDTH, SMALL_HEIGHT, pixformat=pixformat)
            expected = actual.copy().draw_rectangle(rect, ORANGE, thickness)
            draw_outline(actual, rect, ORANGE, thickness)
            assert get_bytes(actual) == get_bytes(expected), (rect, thickness)
            compared_formats.add(pixformat)
    assert compared_formats == set(PIXEL_FORMATS)


def test_outline_edges_beyond_the_image_are_clamped_to_it():
    for pixformat in PIXEL_FORMATS:
        img = create_image(SMALL_WIDTH, SMALL_HEIGHT, pixformat=pixformat)
        draw_outline(img, (-50, 4, 60, 99), ORANGE, thickness=2)
        left_edge, bottom_edge, interior = (img.get_pixel(p) for p in ((0, 10), (5, 19), (5, 10)))
        assert left_edge == bottom_edge
        assert left_edge != interior
