"""Synthetic frames in which every anchor is a candidate."""

import math

from fake_model import STRIDES, FakeModel, FakeOutput, count_anchors, iterate_cells, make_output
from seeded_random import SeededRandom

_UINT8 = {"dtype": "B", "scale": 1 / 200}
_UINT16 = {"dtype": "H", "scale": 1 / 32768}

DISJOINT_INPUT_SHAPE = (1, 640, 640, 3)
_DISJOINT_COLUMN_COUNT = 100
_PEAK_INTERVAL = 400

CLUSTERED_SIZE = 320
CLUSTERED_INPUT_SHAPE = (1, CLUSTERED_SIZE, CLUSTERED_SIZE, 3)
CLUSTERED_ROI = (7, 9, 1280, 960)
CLUSTERED_ANCHOR_COUNT = count_anchors(CLUSTERED_SIZE, CLUSTERED_SIZE)
_CLUSTER_PITCH = 20  # In input pixels.
CLUSTER_COUNT = (CLUSTERED_SIZE // _CLUSTER_PITCH) ** 2

ROD_COUNT = 200


class DisjointScene:
    """Small boxes that do not overlap, one for each anchor. All score above 0.6 in class 0.

    Every 400th anchor is a peak, with a score from 0.75 that rises with the anchor index. With two
    classes, a peak scores slightly higher in class 1 than in class 0. `peak_rows` has the peaks'
    real values: for up to that many detections, the oracle needs no other rows.
    `extra_count` channels of zeros follow the scores.
    """

    def __init__(self, anchor_count, *, class_count=1, extra_count=0):
        self._layout = {
            "anchor_count": anchor_count,
            "channel_count": 4 + class_count + extra_count,
        }
        self.output = self.make_frame([])
        self.model = FakeModel(
            self.output, input_shape=DISJOINT_INPUT_SHAPE, label_count=class_count
        )
        # Slice assignment is much faster on the emulated board than a loop over the anchors.
        x, y, w, h, scores = [self.output.get_channel(channel) for channel in range(5)]
        w[:] = h[:] = 1
        for column in range(_DISJOINT_COLUMN_COUNT):
            x[column::_DISJOINT_COLUMN_COUNT] = 2 * column + 1
            scores[column::_DISJOINT_COLUMN_COUNT] = 122 + column * 7 % 19
        for row, start in enumerate(range(0, anchor_count, _DISJOINT_COLUMN_COUNT)):
            y[start : start + _DISJOINT_COLUMN_COUNT] = 2 * row + 1
        self.peak_rows = []
        for index, anchor in enumerate(range(_PEAK_INTERVAL - 1, anchor_count, _PEAK_INTERVAL)):
            raw_row = [int(channel[anchor]) for channel in (x, y, w, h)]
            raw_row += [150 + 2 * index + class_id for class_id in range(class_count)]
            self.output.set_raw_row(anchor, raw_row)
            self.peak_rows.append([raw * self.output.scale for raw in raw_row])

    def make_frame(self, real_rows):
        """Return another output of the same model, with only these rows."""
        output = make_output(**self._layout, **_UINT8)
        for anchor, row in enumerate(real_rows):
            output.set_real_row(anchor, row)
        return output


def iterate_clustered_rows(*, seed=0, class_count=1, extra_count=0, tied_scores=False):
    """Yield a normalized [cx, cy, w, h, scores..., extras...] for each of 2,100 anchors.

    The boxes form a grid of 256 clusters, and each contains its anchor's cell centre. IoU is above
    0.6 within a cluster and below 0.15 between clusters. With several classes an anchor passes 0.6
    in two of them, and its best class is the same throughout its cluster.
    """
    random = SeededRandom(seed)
    for column, row, stride in iterate_cells(CLUSTERED_SIZE, CLUSTERED_SIZE):
        cluster = [int((index + 0.5) * stride / _CLUSTER_PITCH) for index in (column, row)]
        centre = [(index + 0.5) * _CLUSTER_PITCH + random.uniform(-0.8, 0.8) for index in cluster]
        size = [random.uniform(22, 23.5), random.uniform(22, 23.5)]
        scores = [0] * class_count
        best_class = sum(cluster) % class_count
        scores[(best_class + 1) % class_count] = random.uniform(0.62, 0.68)
        scores[best_class] = random.choice((0.75, 0.875)) if tied_scores else random.uniform(0.7, 1)
        extras = [random.uniform(0, 0.3) for _ in range(extra_count)]
        yield [value / CLUSTERED_SIZE for value in centre + size] + scores + extras


def encode_standard(rows, channel_count, *, channels_last=False, row_count=CLUSTERED_ANCHOR_COUNT):
    """Return rows of real values from 0 to 2 as one uint16 output."""
    output = make_output(
        channel_count=channel_count, anchor_count=row_count, channels_last=channels_last, **_UINT16
    )
    for anchor, row in enumerate(rows):
        output.set_real_row(anchor, row)
    return output


def encode_raw_head(rows, *, class_count=1, extra_count=0, dfl=False):
    """Return clustered rows as the int8 outputs of a raw head, in the order of `prepare`."""
    rows, outputs = iter(rows), []
    for stride in STRIDES:
        side = CLUSTERED_SIZE // stride
        boxes = FakeOutput(
            (1, side, side, 64 if dfl else 4), dtype="b", scale=0.1 if dfl else 0.025
        )
        logits = FakeOutput((1, side, side, class_count), dtype="b", scale=0.0625)
        outputs += [boxes, logits]
        if extra_count:
            outputs.append(FakeOutput((1, side, side, extra_count), dtype="b", scale=0.01))
        for anchor in range(side * side):
            row = next(rows)
            cell_row, cell_column = divmod(anchor, side)
            x, y, w, h = [value * side for value in row[:4]]
            dx, dy = x - cell_column - 0.5, y - cell_row - 0.5
            distances = [w / 2 - dx, h / 2 - dy, w / 2 + dx, h / 2 + dy]
            boxes.set_real_row(anchor, _to_dfl_logits(distances) if dfl else distances)
            logits.set_real_row(anchor, [_to_logit(score) for score in row[4 : 4 + class_count]])
            if extra_count:
                outputs[-1].set_real_row(anchor, row[4 + class_count :])
    return outputs


def _to_logit(probability):
    return math.log(max(probability, 1e-6) / max(1 - probability, 1e-6))


def _to_dfl_logits(distances):
    """Return 16 logits for each distance, whose softmax has that distance as its mean."""
    return [
        math.log(max(1 - abs(distance - bin_index), 1e-6))
        for distance in distances
        for bin_index in range(16)
    ]


def iterate_rod_rows():
    """Yield normalized [cx, cy, w, h, score, angle] for 200 parallel rods, ten anchors each.

    The rods lie at 45 degrees and do not touch, but the upright rectangles of most pairs intersect.
    """
    for anchor in range(10 * ROD_COUNT):
        rod_index, duplicate_index = divmod(anchor, 10)
        offset = (rod_index - ROD_COUNT / 2) * 0.003
        score = 0.95 - rod_index * 0.001 - duplicate_index * 0.01
        yield [0.5 + offset, 0.5 - offset, 0.5, 0.002, score, math.pi / 4]
