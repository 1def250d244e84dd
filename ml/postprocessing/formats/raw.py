"""A raw head, as `yolocam prepare` writes it: the last convolutions' outputs for each stride.

Scores are logits. A box is its distances from its cell's centre to left, top, right and bottom.
YOLO26 gives them in cells, and YOLOv8 and YOLO11 as DFL bins.
"""

from micropython import const

from ml.kernels import INTEGER_RANGES, compute_gain, import_module
from ml.kernels.distances import StrideReader
from ml.kernels.layout import TensorLayout
from ml.kernels.threshold import ScoreScan
from ml.postprocessing.output_format import OutputFormat
from ml.utils import logit, sigmoid

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.postprocessing.formats.roles import Roles
    from ml.postprocessing.formats.signature import ModelSignature
    from ml.typedefs import Array, Tensors

_DFL_CHANNELS = const(64)


class _LogitScan(ScoreScan):
    """Only the scores that pass go through a sigmoid."""

    background = -10.0

    def decode_score(
        self, raw: int, class_id: int, anchor: int, tensor: "Array"
    ) -> "tuple[int, float]":
        return class_id, sigmoid(super().decode_score(raw, class_id, anchor, tensor)[1])


class RawFormat(OutputFormat):
    """Each stride has its own score, box and extras outputs. Its extras are relative to a cell."""

    name = "raw head"
    has_cell_offsets = True
    _threshold = _logit = -1.0

    def __init__(self, signature: "ModelSignature") -> None:
        model, gain = signature.model, compute_gain(signature.width, signature.height)
        extent = signature.width * gain, signature.height * gain
        scores, all_extras = [], []
        self._stride_readers: list[StrideReader] = []
        roles = _read_prepared_order(signature)
        if not roles:
            from ml.postprocessing.formats.roles import search_roles

            roles = search_roles(signature)
        first_anchor = 0
        for stride, (boxes, stride_scores, extras) in roles:
            boxes.first_anchor = stride_scores.first_anchor = first_anchor
            scores.append(stride_scores)
            if extras and extras not in all_extras:  # One output may have the extras of all.
                extras.first_anchor = first_anchor
                all_extras.append(extras)
            first_anchor += boxes.anchor_count

            self.has_dfl, cell_size = boxes.channel_count == _DFL_CHANNELS, int(stride * gain)
            if not self.has_dfl:
                reader_class = import_module("ml.kernels.dequantize").BoxReader
                reader = reader_class(boxes, 1, 1, False, cell_size * boxes.scale)
            elif boxes.dtype in "bB" and boxes.channels_last:
                reader = import_module("ml.kernels.dfl").DflReader(boxes, cell_size)
            else:
                from ml.postprocessing.formats.raw_float import FloatDflReader

                reader = FloatDflReader(model, boxes, cell_size)
            column_count = signature.get_grid_size(stride)[0]
            self._stride_readers.append(
                StrideReader(reader, stride, column_count, cell_size, extent)
            )
        super().__init__(model, scores, list(self._stride_readers), scores[0].channel_count)
        self.extras = all_extras

        if scores[0].dtype == "f":
            from ml.postprocessing.formats.raw_float import FloatScores

            float_scores = FloatScores(scores[0], self._to_logit)
            self.create_scan = float_scores.create_scan
            self.encode_threshold = float_scores.encode_threshold
        elif _holds_logits(scores[0]):  # Some exports keep the sigmoid.
            self.create_scan, self.encode_threshold = _LogitScan, self._to_logit

    def _to_logit(self, threshold: float, outputs: "Tensors") -> float:
        if threshold != self._threshold:
            self._threshold, self._logit = threshold, min(max(logit(threshold), -80), 80)
        return self._logit

    def get_cell(self, anchor: int) -> "tuple[int, int, int]":
        """Return an anchor's column, row and stride."""
        for reader in self._stride_readers:
            if anchor < reader.layout.anchor_count:
                break
            anchor -= reader.layout.anchor_count
        return anchor % reader.column_count, anchor // reader.column_count, reader.stride


def _holds_logits(layout: TensorLayout) -> bool:
    """Whether the range of a quantized output is wider than that of probabilities."""
    minimum, maximum = INTEGER_RANGES[layout.dtype]
    return max(layout.zero_point - minimum, maximum - layout.zero_point) * layout.scale >= 1.1


def _read_prepared_order(signature: "ModelSignature") -> "list[tuple[int, Roles]] | None":
    """Return the roles if the outputs have the order and the shapes of prepared format 1."""
    indices, shapes = signature.output_indices, signature.shapes
    group_size = 3 if signature.extra_count else 2
    if signature.options.output_order is not None or len(indices) != 3 * group_size:
        return None
    box_count = _DFL_CHANNELS if shapes[indices[0]][-1] == _DFL_CHANNELS else 4
    counts = box_count, signature.class_count or shapes[indices[1]][-1], signature.extra_count
    strides = []
    for position, stride in enumerate((8, 16, 32)):
        columns, rows = signature.get_grid_size(stride)
        group = indices[position * group_size :][:group_size]
        for index, count in zip(group, counts):
            if tuple(shapes[index]) != (1, rows, columns, count):
                return None
        layouts = [TensorLayout(signature.model, index, True) for index in group]
        strides.append((stride, (layouts[0], layouts[1], layouts[2] if counts[2] else None)))
    return strides
