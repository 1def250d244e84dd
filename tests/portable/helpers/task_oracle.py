"""The reference decoder's raw heads, keypoints, masks and oriented boxes. See `oracle`.

An oriented box is (cx, cy, w, h, angle) in input pixels. Its axes are its centre, followed by the
vectors from there to the midpoints of two adjacent sides.
"""

import math

import oracle
from assertions import assert_allclose

_DFL_BIN_COUNT = 16


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def decode_raw_row(box_values, logits, cell, input_size):
    """Convert a raw head's values at a (column, row, stride) to a row for `oracle.decode`."""
    distances = box_values
    if len(box_values) == 4 * _DFL_BIN_COUNT:
        distances = []
        for start in range(0, len(box_values), _DFL_BIN_COUNT):
            weights = [math.exp(value) for value in box_values[start : start + _DFL_BIN_COUNT]]
            distances.append(sum(i * weight for i, weight in enumerate(weights)) / sum(weights))
    left, top, right, bottom = distances
    column, row, stride = cell
    centre = [column + 0.5 + (right - left) / 2, row + 0.5 + (bottom - top) / 2]
    in_cells = centre + [left + right, top + bottom]
    box = [value * stride / size for value, size in zip(in_cells, input_size * 2)]
    return box + [sigmoid(logit) for logit in logits]


def map_keypoints(values, roi):
    """Map a flat list of normalized (x, y, confidence) to image pixels."""
    mapped = []
    for start in range(0, len(values), 3):
        x, y, confidence = values[start : start + 3]
        mapped += [roi[0] + x * roi[2], roi[1] + y * roi[3], confidence]
    return mapped


def compute_mask_logits(rect, roi, coefficients, grid_size, get_cell_values):
    """Return rows of mask logits, for the prototype cells whose centres are inside `rect`.

    `grid_size` is (columns, rows), and `get_cell_values` takes a cell's row-major index.
    """

    def select_cells(axis):
        start, end, cell_count = rect[axis], rect[axis] + rect[axis + 2], grid_size[axis]
        centres = [roi[axis] + (i + 0.5) * roi[axis + 2] / cell_count for i in range(cell_count)]
        return [i for i, centre in enumerate(centres) if start < centre <= end]

    def compute_logit(x, y):
        return sum(a * b for a, b in zip(coefficients, get_cell_values(y * grid_size[0] + x)))

    columns = select_cells(axis=0)
    return [[compute_logit(x, y) for x in columns] for y in select_cells(axis=1)]


def _compute_covariance(box):
    """Return (xx, yy, xy) of the uniform distribution over an oriented box."""
    _, _, w, h, angle = box
    variance_w, variance_h, cos, sin = w**2 / 12, h**2 / 12, math.cos(angle), math.sin(angle)
    return (
        variance_w * cos**2 + variance_h * sin**2,
        variance_w * sin**2 + variance_h * cos**2,
        (variance_w - variance_h) * cos * sin,
    )


def compute_prob_iou(first, second):
    """Return the ProbIoU of two oriented boxes, in the notation of Llerena et al. (2021)."""
    (a1, b1, c1), (a2, b2, c2) = _compute_covariance(first), _compute_covariance(second)
    a, b, c = a1 + a2, b1 + b2, c1 + c2
    dx, dy = first[0] - second[0], first[1] - second[1]
    determinant = a * b - c**2
    centre_term = (a * dy**2 + b * dx**2 - 2 * c * dx * dy) / (4 * determinant)
    shape_term = math.log(determinant / (4 * math.sqrt((a1 * b1 - c1**2) * (a2 * b2 - c2**2)))) / 2
    return 1 - math.sqrt(max(1 - math.exp(-centre_term - shape_term), 0))


def _average_axes(cluster):
    """Box voting on axes. Each box is first turned to within 45 degrees of the kept box."""
    kept_angle = cluster[0][0][4]
    aligned = []
    for (x, y, w, h, angle), score, class_id in cluster:
        while abs(angle - kept_angle) > math.pi / 4:
            w, h, angle = h, w, angle - math.copysign(math.pi / 2, angle - kept_angle)
        cos, sin = math.cos(angle) / 2, math.sin(angle) / 2
        aligned.append(((x, y, w * cos, w * sin, -h * sin, h * cos), score, class_id))
    return oracle.average_cluster(aligned)


def _map_corners(axes, roi, input_size):
    """Return the flat corners of the rectangle with a stretched box's centre, long sides, area."""
    scales = (roi[2] / input_size[0], roi[3] / input_size[1])
    centre, u, v = [[axes[start + i] * scales[i] for i in (0, 1)] for start in (0, 2, 4)]
    area = u[0] * v[1] - u[1] * v[0]
    u_squared, v_squared = u[0] ** 2 + u[1] ** 2, v[0] ** 2 + v[1] ** 2
    if u_squared > v_squared:
        v = [-u[1] * area / u_squared, u[0] * area / u_squared]
    else:
        u = [v[1] * area / v_squared, -v[0] * area / v_squared]
    return [
        roi[i] + centre[i] + u_sign * u[i] + v_sign * v[i]
        for u_sign, v_sign in ((-1, -1), (1, -1), (1, 1), (-1, 1))
        for i in (0, 1)
    ]


def decode_oriented(rows, roi, input_size, *, threshold=0.6, iou=0.5, vote=True):
    """Decode rows of normalized [cx, cy, w, h, scores..., angle] with `YoloV8Obb`'s options.

    Return a list for each class of (enclosing xyxy, score, flat corners), in image pixels.
    """
    candidates = []
    for row in rows:
        scores = row[4:-1]
        if max(scores) > threshold:
            box = [value * size for value, size in zip(row, input_size * 2)] + [row[-1]]
            candidates.append((box, max(scores), scores.index(max(scores))))
    clusters = oracle.cluster_greedily(
        candidates,
        iou_threshold=iou,
        compute_overlap=compute_prob_iou,
        ambiguous_range=(-1e-3, 1e-3),
    )
    left, top, width, height = roi
    result = [[] for _ in rows[0][4:-1]]
    for cluster in clusters:
        axes, score, class_id = _average_axes(cluster if vote else cluster[:1])
        corners = _map_corners(axes, roi, input_size)
        xs, ys = [[corners[i] for i in range(axis, 8, 2)] for axis in (0, 1)]
        xyxy = [max(min(xs), left), max(min(ys), top)]
        xyxy += [min(max(xs), left + width), min(max(ys), top + height)]
        result[class_id].append((xyxy, score, corners))
    return result


def assert_oriented_boxes_match(result, expected):
    """Compare a result with `decode_oriented`'s. An enclosing rect is rounded outwards."""
    oracle.assert_matches(result, expected, tolerance=1.3)
    for (_, _, corners), (_, _, expected_corners) in oracle.pair_detections(result, expected):
        assert_allclose(corners, expected_corners, tolerance=0.3)
