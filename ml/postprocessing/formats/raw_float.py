"""The parts of a raw head whose values are too many for a table: floats, and 16-bit DFL bins."""

import struct

from micropython import const
from ulab import numpy as np

from ml.kernels.threshold import ScoreScan
from ml.postprocessing.formats.values import decode_raw, flatten_tensor, read_vector
from ml.utils import sigmoid

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ml.kernels.candidates import Candidates
    from ml.kernels.layout import TensorLayout
    from ml.typedefs import Array, ModelInfo, Tensors

_BIN_COUNT = const(16)


class FloatDflReader:
    """As `kernels.dfl.DflReader`, for any dtype and layout."""

    def __init__(self, model: "ModelInfo", layout: "TensorLayout", cell_size: int) -> None:
        self._model, self.layout, self._cell_size = model, layout, cell_size

    def read_boxes(self, tensor: "Array", candidates: "Candidates") -> None:
        layout, bins = self.layout, np.arange(_BIN_COUNT)
        for index in range(candidates.first, candidates.count):
            anchor = candidates.anchors[index]
            if 0 <= anchor - layout.first_anchor < layout.anchor_count:
                logits = read_vector(self._model, layout, tensor, anchor).reshape((4, _BIN_COUNT))
                weights = np.exp(logits - np.max(logits, axis=1).reshape((4, 1)))
                means = (np.dot(weights, bins) / np.sum(weights, axis=1)).tolist()
                is_finite = sum(means) >= 0
                distances = [int(mean * self._cell_size) if is_finite else 0 for mean in means]
                struct.pack_into("4i", candidates.boxes, 16 * index, *distances)


class FloatScores:
    """Float scores have no range that tells logits from probabilities, so each frame is sampled.

    Most of any frame is background, whose logits are negative.
    """

    are_logits = True

    def __init__(
        self, layout: "TensorLayout", to_logit: "Callable[[float, Tensors], float]"
    ) -> None:
        self._layout, self._to_logit = layout, to_logit

    def encode_threshold(self, threshold: float, outputs: "Tensors") -> float:
        layout = self._layout
        raw = flatten_tensor(layout, outputs[layout.index])
        self.are_logits = any(raw[i] < 0 for i in range(0, layout.size, layout.size // 8 + 1))
        return self._to_logit(threshold, outputs) if self.are_logits else threshold

    def create_scan(self, *arguments: "Any") -> ScoreScan:
        scan = _FloatScan(*arguments)
        scan.scores = self
        return scan


class _FloatScan(ScoreScan):
    decodes_floats = True
    caches_scores = False
    scores: FloatScores

    def decode_score(
        self, raw: int, class_id: int, anchor: int, tensor: "Array"
    ) -> "tuple[int, float]":
        value = decode_raw(self.layout, raw)
        return class_id, sigmoid(value) if self.scores.are_logits else value
