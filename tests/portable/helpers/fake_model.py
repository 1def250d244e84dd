"""Fake models and output tensors for post-processor tests. They run on CPython and MicroPython."""

from ulab import numpy as np

NAN, INF = float("nan"), float("inf")

# The default input is 192 x 192, and the default ROI maps it to an image of the same size.
DEFAULT_ROI = (0, 0, 192, 192)
DEFAULT_ANCHOR_COUNT = 756
STRIDES = (8, 16, 32)

# One box in each encoding, and the (x, y, w, h) that it decodes to in the default ROI.
NORMALIZED_BOX = [0.5, 0.5, 0.25, 0.5]
NORMALIZED_XYXY = [0.375, 0.25, 0.625, 0.75]
PIXEL_BOX = [96, 96, 48, 96]
EXPECTED_RECT = (72, 48, 48, 96)

# A second box, which does not overlap the first.
TOP_LEFT_BOX = [0.125, 0.125, 0.125, 0.125]
TOP_LEFT_RECT = (12, 12, 24, 24)

# Two boxes with an IoU of exactly 1/3. The left one touches NORMALIZED_BOX without overlapping it.
LEFT_BOX = [0.25, 0.5, 0.25, 0.5]
OVERLAPPING_BOX = [0.375, 0.5, 0.25, 0.5]

INTEGER_RANGES = {"b": (-128, 127), "B": (0, 255), "h": (-32768, 32767), "H": (0, 65535)}
_ULAB_DTYPES = {"f": np.float, "b": np.int8, "B": np.uint8, "h": np.int16, "H": np.uint16}


class FakeInput:
    """What a post-processor reads of an input: the region of the image that the model saw."""

    def __init__(self, roi):
        self.roi = roi


class FakeOutput:
    """An output tensor, initially filled with its zero point.

    `values` is a flat view of `tensor`. The channel axis is the last if `channels_last`, and
    otherwise axis 1; the other axes together index the anchors.
    """

    def __init__(self, shape, *, dtype="f", scale=1.0, zero_point=0, channels_last=True):
        self.shape, self.dtype, self.scale, self.zero_point = shape, dtype, scale, zero_point
        size = 1
        for length in shape:
            size *= length
        self._channel_count = shape[-1] if channels_last else shape[1]
        self.anchor_count = size // self._channel_count
        self._anchor_stride = self._channel_count if channels_last else 1
        self._channel_stride = 1 if channels_last else self.anchor_count
        self.channels_last = channels_last
        self.values = np.full(size, zero_point, dtype=_ULAB_DTYPES[dtype])
        try:
            self.tensor = self.values.reshape(shape)
        except ValueError:
            # ulab's WebAssembly build has two dimensions only. Decoding uses the model's shapes.
            self.tensor = self.values.reshape((shape[1], -1))

    def quantize(self, real_value):
        """Return the nearest raw value, saturated to the dtype's range."""
        if self.dtype == "f":
            return real_value
        minimum, maximum = INTEGER_RANGES[self.dtype]
        return round(min(max(real_value / self.scale + self.zero_point, minimum), maximum))

    def get_channel(self, channel):
        """Return a writable view of one channel's raw values, by anchor."""
        start = channel * self._channel_stride
        if self.channels_last:
            return self.values[start :: self._anchor_stride]
        return self.values[start : start + self.anchor_count]

    def set_raw_row(self, anchor, raw_values):
        """Write an anchor's first channels."""
        index = anchor * self._anchor_stride
        for raw_value in raw_values:
            self.values[index] = raw_value
            index += self._channel_stride

    def set_real_row(self, anchor, real_values):
        """Quantize and write an anchor's first channels."""
        self.set_raw_row(anchor, [self.quantize(real_value) for real_value in real_values])

    def get_real_row(self, anchor):
        """Return all of an anchor's channels, dequantized."""
        start = anchor * self._anchor_stride
        stop = start + self._channel_count * self._channel_stride
        raw_values = [self.values[index] for index in range(start, stop, self._channel_stride)]
        scale, zero_point = (1, 0) if self.dtype == "f" else (self.scale, self.zero_point)
        return [(float(raw_value) - zero_point) * scale for raw_value in raw_values]


class FakeModel:
    """The tensor attributes of `ml.Model`. It has `labels` only if `label_count` is not 0."""

    def __init__(self, *outputs, input_shape=(1, 192, 192, 3), label_count=0):
        self.input_shape, self.input_dtype = (input_shape,), ("B",)
        self.input_scale, self.input_zero_point = (1 / 255,), (0,)
        self.output_shape = tuple(output.shape for output in outputs)
        self.output_dtype = tuple(output.dtype for output in outputs)
        self.output_scale = tuple(output.scale for output in outputs)
        self.output_zero_point = tuple(output.zero_point for output in outputs)
        if label_count:
            self.labels = [str(class_id) for class_id in range(label_count)]


def make_output(
    rows=(),
    *,
    channel_count=None,
    anchor_count=DEFAULT_ANCHOR_COUNT,
    channels_last=False,
    **quantization,
):
    """Return an output of shape (1, channels, anchors), or (1, anchors, channels).

    `rows` holds raw values: a list of the first anchors' rows, or a dict by anchor index. Other
    values are the zero point. `channel_count` defaults to the length of the longest row.
    """
    rows_by_anchor = rows if isinstance(rows, dict) else dict(enumerate(rows))
    channel_count = channel_count or max(len(row) for row in rows_by_anchor.values())
    shape = (1, anchor_count, channel_count) if channels_last else (1, channel_count, anchor_count)
    output = FakeOutput(shape, channels_last=channels_last, **quantization)
    for anchor, row in rows_by_anchor.items():
        output.set_raw_row(anchor, row)
    return output


def make_end_to_end_output(rows=(), *, channel_count=6, row_count=300, **quantization):
    """Return an output of (xmin, ymin, xmax, ymax, score, class id, extras...) rows."""
    return make_output(
        rows,
        channel_count=channel_count,
        anchor_count=row_count,
        channels_last=True,
        **quantization,
    )


def iterate_cells(width, height, strides=STRIDES):
    """Yield the (column, row, stride) of each anchor of a `width` x `height` input."""
    for stride in strides:
        for row in range(height // stride):
            for column in range(width // stride):
                yield column, row, stride


def count_anchors(width, height):
    return sum((width // stride) * (height // stride) for stride in STRIDES)


def make_cell_boxes(size):
    """Return a normalized [cx, cy, w, h] around each anchor's cell, as a real export has."""
    boxes = []
    for column, row, stride in iterate_cells(size, size):
        cell_size = stride / size
        centre = [(column + 0.5) * cell_size, (row + 0.5) * cell_size]
        boxes.append(centre + [3 * cell_size, 3 * cell_size])
    return boxes


def decode_frame(postprocessor, *outputs, roi=DEFAULT_ROI, model=None, **model_options):
    """Call a post-processor. Without `model`, this is the first frame of a new `FakeModel`."""
    model = model or FakeModel(*outputs, **model_options)
    return postprocessor(model, [FakeInput(roi)], [output.tensor for output in outputs])


def decode_sequence(postprocessor, frames, *, roi=DEFAULT_ROI, **model_options):
    """Decode outputs as consecutive frames of one model, and return the last frame's result."""
    model = FakeModel(frames[0], **model_options)
    return [decode_frame(postprocessor, output, roi=roi, model=model) for output in frames][-1]


def round_scores(result):
    """Return a result's (rect, score) pairs, with each score as an int in thousandths."""
    return [
        [(detection[0], round(detection[1] * 1000)) for detection in detections]
        for detections in result
    ]


def get_scores(result):
    """Return a result's scores as ints in thousandths, ordered by class and then by rank."""
    return [score for detections in round_scores(result) for _, score in detections]


def to_comparable(result):
    """Return a result with each third item as nested lists, so that `==` compares it exactly."""
    return [
        [
            detection[:2] + tuple(array.tolist() for array in detection[2:])
            for detection in detections
        ]
        for detections in result
    ]
