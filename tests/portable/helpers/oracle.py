"""A slow reference decoder. It shares no code with `ml`, and on CPython it computes in float64.

A candidate is a tuple (geometry, score, class id, ...). Its geometry is (xmin, ymin, xmax, ymax),
unless the caller supplies an overlap function for another kind. Ties go to the lower index.
"""

import math

_MAX_VALID_SCORE = 1.5
_IOU_EPSILON = 1e-6  # An IoU that exceeds the threshold by less than this is equal to it.


class AmbiguousComparisonError(Exception):
    """A comparison is within rounding error of its threshold, so both outcomes are correct."""


def compute_iou(first, second):
    """Return the intersection over union of two (xmin, ymin, xmax, ymax)."""
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    if width <= 0 or height <= 0:
        return 0.0
    total_area = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second))
    return width * height / (total_area - width * height)


def cluster_greedily(
    candidates,
    *,
    iou_threshold,
    agnostic=False,
    max_detections=300,
    compute_overlap=compute_iou,
    ambiguous_range=(_IOU_EPSILON, 3e-5),
):
    """Greedy NMS. Return a list for each kept candidate: itself, then those that it suppressed.

    Raises `AmbiguousComparisonError` if overlap - `iou_threshold` is in `ambiguous_range`.
    """
    clusters = []
    for index in sorted(range(len(candidates)), key=lambda i: (-candidates[i][1], i)):
        candidate = candidates[index]
        for cluster in clusters:
            kept = cluster[0]
            if agnostic or kept[2] == candidate[2]:
                excess = compute_overlap(candidate[0], kept[0]) - iou_threshold
                if ambiguous_range[0] < excess < ambiguous_range[1]:
                    raise AmbiguousComparisonError
                if excess > _IOU_EPSILON:
                    cluster.append(candidate)
                    break
        else:
            if len(clusters) < max_detections:
                clusters.append([candidate])
    return clusters


def average_cluster(cluster):
    """Box voting. Return the kept candidate, with the score-weighted mean geometry of all."""
    total_score = sum(candidate[1] for candidate in cluster)
    geometry = [
        sum(candidate[0][index] * candidate[1] for candidate in cluster) / total_score
        for index in range(len(cluster[0][0]))
    ]
    return (geometry,) + cluster[0][1:]


def run_soft_nms(candidates, score_threshold, sigma, agnostic, max_detections):
    """Gaussian Soft-NMS. Return the kept candidates, best first, with their decayed scores."""
    remaining = [list(candidate) for candidate in candidates]
    for candidate in remaining:
        candidate[1] = min(candidate[1], 1.0)
    kept = []
    while remaining and len(kept) < max_detections:
        scores = [candidate[1] for candidate in remaining]
        best_score = max(scores)
        if any(0 < best_score - score < 1e-4 * best_score for score in scores):
            raise AmbiguousComparisonError
        best = remaining.pop(scores.index(best_score))
        kept.append(best)
        survivors = []
        for candidate in remaining:
            same_group = agnostic or candidate[2] == best[2]
            iou = compute_iou(candidate[0], best[0]) if same_group else 0
            if iou > 0 and sigma > 0:
                candidate[1] *= math.exp(-iou * iou / sigma)
                margin = candidate[1] - score_threshold
                if abs(margin) < 1e-4 or (margin < 0 and iou < 1e-3):
                    raise AmbiguousComparisonError
                if margin < 0:
                    continue
            survivors.append(candidate)
        remaining = survivors
    return kept


def _select_candidates(rows, thresholds, class_ids):
    """Return (xyxy, score, class id, extras) for each visible box, with its best passing class."""
    candidates = []
    for row in rows:
        scores, extras = row[4 : 4 + len(thresholds)], row[4 + len(thresholds) :]
        passing = [i for i in class_ids if thresholds[i] < scores[i] <= _MAX_VALID_SCORE]
        x, y, w, h = row[:4]
        if not (passing and all(math.isfinite(value) for value in row[:4]) and w > 0 and h > 0):
            continue
        xyxy = (x - w / 2, y - h / 2, x + w / 2, y + h / 2)
        visible_margins = (1 - xyxy[0], 1 - xyxy[1], xyxy[2], xyxy[3])
        if any(abs(margin) < 1e-6 for margin in visible_margins):
            raise AmbiguousComparisonError
        if min(visible_margins) > 0:
            negated_score, class_id = min((-min(scores[i], 1), i) for i in passing)
            candidates.append((xyxy, -negated_score, class_id, extras))
    return candidates


def decode(
    rows,
    roi,
    *,
    threshold=0.6,
    nms_threshold=None,
    nms_sigma=None,
    iou=0.5,
    vote=True,
    agnostic=False,
    classes=None,
    max_detections=300,
    extra_count=0,
):
    """Decode rows of normalized [cx, cy, w, h, scores..., extras...] with `YoloV8`'s options.

    Return a list for each class of (xyxy in image pixels, score, extras), or () if all are empty.
    """
    class_count = len(rows[0]) - 4 - extra_count
    thresholds = threshold if isinstance(threshold, (list, tuple)) else [threshold] * class_count
    class_ids = range(class_count) if classes is None else classes
    candidates = _select_candidates(rows, thresholds, class_ids)
    if nms_threshold is None and nms_sigma is None:
        clusters = cluster_greedily(
            candidates, iou_threshold=iou, agnostic=agnostic, max_detections=max_detections
        )
        kept = [average_cluster(cluster) if vote else cluster[0] for cluster in clusters]
    else:
        score_threshold = 0.1 if nms_threshold is None else nms_threshold
        sigma = 0.1 if nms_sigma is None else nms_sigma
        kept = run_soft_nms(candidates, score_threshold, sigma, agnostic, max_detections)
    result = [[] for _ in range(class_count)]
    for xyxy, score, class_id, extras in kept:
        clipped = [min(max(value, 0), 1) for value in xyxy]
        in_image = [roi[i % 2] + value * roi[2 + i % 2] for i, value in enumerate(clipped)]
        result[class_id].append((in_image, score, extras))
    return result if kept else ()


def assert_matches(result, expected, tolerance=0.6):
    """Assert that `result` has the oracle's detections in order, with edges within `tolerance`."""
    counts, expected_counts = [[len(items) for items in each] for each in (result, expected)]
    assert counts == expected_counts, f"expected {expected_counts} detections, got {counts}"
    for detection, expected_detection in pair_detections(result, expected):
        (x, y, w, h), score = detection[:2]
        expected_xyxy, expected_score = expected_detection[:2]
        assert all(isinstance(value, int) for value in (x, y, w, h)), detection
        assert min(w, h) > 0, detection
        was_enlarged = min(w, h) == 1  # A smaller box is enlarged to one pixel.
        for edge, expected_edge in zip((x, y, x + w, y + h), expected_xyxy):
            assert abs(edge - expected_edge) < tolerance + was_enlarged, (detection, expected_xyxy)
        assert abs(score - expected_score) < 1e-4, (detection, expected_score)


def pair_detections(result, expected):
    """Return (detection, expected detection) for each class and rank."""
    return [pair for lists in zip(result, expected) for pair in zip(*lists)]


def compare_seeds(compare, *, seed_count, min_compared):
    """Call `compare(seed)` for each seed.

    At least `min_compared` calls must not raise `AmbiguousComparisonError`.
    """
    compared_count = 0
    for seed in range(seed_count):
        try:
            compare(seed)
        except AmbiguousComparisonError:
            continue
        compared_count += 1
    assert compared_count >= min_compared, f"only {compared_count} seeds were unambiguous"
