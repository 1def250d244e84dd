"""Bounds the time of Soft-NMS and of oriented boxes, which evaluate each overlap in Python."""

MAX_OVERLAP_COUNT = 1_000_000


def create_error() -> ValueError:
    """Return the error for a frame that has more than `MAX_OVERLAP_COUNT` overlaps to evaluate."""
    return ValueError(
        f"a frame may have at most {MAX_OVERLAP_COUNT} overlapping pairs of boxes under Soft-NMS "
        "or with oriented boxes: raise threshold or lower max_detections"
    )
