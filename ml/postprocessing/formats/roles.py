"""Finds the roles of a raw head's outputs in any order and layout."""

from micropython import const

from ml.kernels.layout import TensorLayout
from ml.postprocessing.formats import UnsupportedModelError
from ml.postprocessing.formats.values import get_real_range

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.postprocessing.formats.signature import ModelSignature

    Roles = tuple[TensorLayout, TensorLayout, TensorLayout | None]  # Boxes, scores and extras.
    Group = tuple[int, list[TensorLayout]]  # A stride and its outputs.

_STRIDES = (4, 8, 16, 32, 64)
_BOX_CHANNEL_COUNTS = (4, 64)


def search_roles(signature: "ModelSignature") -> "list[tuple[int, Roles]]":
    """Return each stride, finest first, with its outputs."""
    order, given_order = signature.output_indices, signature.options.output_order
    if given_order is not None:
        if not isinstance(given_order, (list, tuple)) or not all(
            given_order.count(index) == 1 and index in order for index in given_order
        ):
            raise ValueError(f"output_order must list some of {order} once, got {given_order!r}")
        order = list(given_order)
    for channels_last in (True, False):
        groups, shared_extras = _group_by_stride(signature, order, channels_last)
        if groups:
            break

    # An order that the user gave, or that goes stride by stride, decides where shapes do not.
    is_ordered = given_order is not None or (
        order == [layout.index for _, group in groups for layout in group]
        and all(len(signature.shapes[index]) == 4 for index in order)
    )
    strides = []
    for stride, group in groups:
        choices = _list_choices(signature, group, shared_extras)
        if not choices:
            from ml.postprocessing.formats.errors import diagnose_raw_channels

            counts = [layout.channel_count for layout in group + [shared_extras] if layout]
            raise diagnose_raw_channels(signature, counts)
        if len(choices) > 1 and not (is_ordered and list(choices[0][:2]) == group[:2]):
            raise create_order_error(signature, [layout.index for layout in group])
        strides.append((stride, choices[0]))
    if len({(roles[0].channel_count, roles[1].channel_count) for _, roles in strides}) != 1:
        from ml.postprocessing.formats.errors import diagnose_shapes

        raise diagnose_shapes(signature)
    return strides


def create_order_error(signature: "ModelSignature", indices: "list[int]") -> UnsupportedModelError:
    """Return the error for outputs whose roles the shapes do not determine."""
    return UnsupportedModelError(
        f"outputs {indices} of {signature.shapes} are ambiguous: pass output_order=, the indices "
        "of each stride's box, class and extra outputs, in that order"
    )


def _group_by_stride(
    signature: "ModelSignature", order: "list[int]", channels_last: bool
) -> "tuple[list[Group], TensorLayout | None]":
    """Return the outputs of each stride, and one with the anchors of all, if they fit."""
    model, anchor_counts = signature.model, signature.finest_strides
    if not all(len(signature.shapes[index]) in (3, 4) for index in order):
        return [], None
    remaining = [TensorLayout(model, index, channels_last) for index in order]
    # A class count may equal the anchor count, but then each stride has such an output.
    spanning = [
        layout
        for layout in remaining
        if len(layout.shape) == 3 and any(length in anchor_counts for length in layout.shape[1:])
    ]
    shared = None
    if len(spanning) == 1:
        remaining.remove(spanning[0])
        shared = TensorLayout(model, spanning[0].index, spanning[0].shape[1] in anchor_counts)
    groups: list[Group] = []
    for stride in _STRIDES:
        columns, rows = signature.get_grid_size(stride)
        grids = (rows, columns), (rows * columns,)
        group = [
            layout
            for layout in remaining
            if (layout.shape[1:-1] if channels_last else layout.shape[2:]) in grids
        ]
        remaining = [layout for layout in remaining if layout not in group]
        if group:
            groups.append((stride, group))
    if shared and shared.anchor_count != sum(group[0].anchor_count for _, group in groups):
        return [], None
    if remaining or len(groups) < 2 or any(len(group) < 2 for _, group in groups):
        return [], None
    return groups, shared


def _list_choices(
    signature: "ModelSignature", group: "list[TensorLayout]", shared_extras: "TensorLayout | None"
) -> "list[Roles]":
    """Return each assignment of a stride's outputs that the task, labels and scales allow."""
    extra_counts = [signature.extra_count] if signature.extra_count else []
    choices: list[Roles] = []
    for boxes in group:
        for scores in group:
            if (
                boxes is scores
                or boxes.channel_count not in _BOX_CHANNEL_COUNTS
                or signature.class_count not in (0, scores.channel_count)
            ):
                continue
            rest = [
                each for each in group + [shared_extras] if each and each not in (boxes, scores)
            ]
            if len(rest) > signature.extra_count and _is_score_sum(rest[-1]):
                rest.pop()
            if [layout.channel_count for layout in rest] == extra_counts:
                choices.append((boxes, scores, rest[0] if rest else None))
    return choices


def _is_score_sum(layout: TensorLayout) -> bool:
    """Whether an output may be the sum of the class scores, which Rockchip's exports add."""
    minimum, maximum = get_real_range(layout)
    return layout.channel_count == 1 and minimum > -1.1 and maximum < 1.1
