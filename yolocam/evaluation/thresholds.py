"""Selection of score thresholds that generalize beyond the images they are tuned on.

The global threshold applies to all classes; the report calls it the best single threshold.
"""

import numpy
from numpy.typing import NDArray

from yolocam.evaluation.curves import Curve, FloatArray

# A per-class threshold must improve on the global one by this many standard errors. At 2, one of
# COCO's 80 classes occasionally passes by chance; at 3, a miscalibrated class often fails.
_STANDARD_ERRORS = 2.5


def _convert_cutoff_to_threshold(curve: Curve, cutoff: int, min_score: float) -> float:
    """Return a threshold with few decimals that keeps the top `cutoff` detections of `curve`."""
    upper = float(curve.scores[cutoff - 1]) if cutoff else 1.0
    keeps_all = cutoff >= len(curve.scores)
    lower = min(min_score, upper - 1e-6) if keeps_all else float(curve.scores[cutoff])
    midpoint = max((upper + lower) / 2, 0.0)
    # The camera quantizes the threshold, so it must stay in the central half of the interval.
    tolerance = (upper - lower) / 4
    candidates = (round(midpoint, digits) for digits in range(2, 10))
    return next((value for value in candidates if abs(value - midpoint) <= tolerance), midpoint)


def select_global_threshold(curve: Curve, min_score: float) -> float | None:
    """Return the threshold that maximizes F1, or None if there is no true positive.

    `min_score` is the score threshold with which the detections were decoded.
    """
    _, _, f1 = curve.compute_points()
    if not f1.any():
        return None
    return _convert_cutoff_to_threshold(curve, int(curve.cutoffs[f1.argmax()]), min_score)


def _compute_gain_lower_bounds(
    gains: FloatArray, image_indices: NDArray[numpy.int32], gain_variance: float
) -> FloatArray:
    """Return each cumulative sum of `gains`, minus `_STANDARD_ERRORS` times its standard error.

    Errors within one image are correlated, so the variance is clustered by image: it is the sum
    of the squared per-image totals. Its minimum is that of independent gains of `gain_variance`.
    """
    order = numpy.argsort(image_indices, kind="stable")
    sorted_gains, sorted_indices = gains[order], image_indices[order]
    # For each detection, the sum of the preceding gains in the same image.
    preceding_totals = sorted_gains.cumsum() - sorted_gains
    preceding_totals -= preceding_totals[numpy.searchsorted(sorted_indices, sorted_indices)]
    variance_increments = numpy.empty_like(gains)
    variance_increments[order] = (preceding_totals + sorted_gains) ** 2 - preceding_totals**2
    independent_variances = gain_variance * numpy.arange(1, len(gains) + 1)
    variances = numpy.maximum(variance_increments.cumsum(), independent_variances)
    return numpy.asarray(gains.cumsum() - _STANDARD_ERRORS * numpy.sqrt(variances))


def select_class_threshold(
    curve: Curve, global_threshold: float, global_f1: float, min_score: float
) -> float:
    """Return `global_threshold`, unless another is significantly better for the class of `curve`.

    Additional detections raise `global_f1` if their precision exceeds `global_f1 / 2`. A
    detection's gain is therefore 1 for a true positive or else 0, minus `global_f1 / 2`. The
    selected cutoff maximizes the lower bound of the total gain over `global_threshold`.
    """
    global_cutoff = curve.count_detections_above(global_threshold)
    break_even_precision = global_f1 / 2
    gains = curve.is_true_positive.astype(float) - break_even_precision
    gain_variance = break_even_precision * (1 - break_even_precision)
    # Raising the threshold removes kept detections, lowest score first; lowering it adds others.
    bounds_if_raised = _compute_gain_lower_bounds(
        -gains[:global_cutoff][::-1], curve.image_indices[:global_cutoff][::-1], gain_variance
    )
    bounds_if_lowered = _compute_gain_lower_bounds(
        gains[global_cutoff:], curve.image_indices[global_cutoff:], gain_variance
    )
    bounds_by_cutoff = numpy.concatenate([bounds_if_raised[::-1], [0], bounds_if_lowered])
    cutoffs = numpy.append(0, curve.cutoffs)
    best_cutoff = int(cutoffs[bounds_by_cutoff[cutoffs].argmax()])
    if best_cutoff == global_cutoff:
        return global_threshold
    return _convert_cutoff_to_threshold(curve, best_cutoff, min_score)
