"""Finds each kept candidate's detection in a result, so that a third item can be added to it."""

from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ml.kernels.candidates import Candidates


def replace_detections(
    result: "list[list[Any]]", candidates: "Candidates", replace: "Callable[[int, Any], Any]"
) -> None:
    """Replace each detection by `replace(index, detection)`, where `index` is its candidate's.

    The lists already have their final size. Growing one among the temporary arrays that `replace`
    allocates could fail for lack of a contiguous block.
    """
    if candidates.is_temporary:  # Masks may need the memory of the buffers that NMS is done with.
        del candidates.boxes, candidates.links, candidates.bins, candidates.votes
    positions: dict[int, int] = {}
    for rank in range(candidates.kept_count):
        index = candidates.kept_indices[rank]
        class_id = candidates.class_ids[index]
        position = positions[class_id] = positions.get(class_id, -1) + 1
        result[class_id][position] = replace(index, result[class_id][position])
