"""A YOLO export of a few operators, which detects bright red and bright green cells."""

import numpy
from uml.graph import Graph, Operator, Tensor, create_constant
from uml.writer import create_options, serialize_graph

STRIDES = (8, 16, 32)
DETECTING_STRIDE = 32
INPUT_SCALE = 1 / 255
WEIGHT_SCALE = 0.125
# All head outputs share one quantization, as they do after an export's concatenations.
HEAD_SCALE, HEAD_ZERO_POINT = 0.25, 40
DFL_BINS = 16


class GraphBuilder:
    """Each method appends operators, and returns the last one's output."""

    def __init__(self):
        self.operators = []

    def add(self, name, inputs, output, options=None):
        self.operators.append(Operator(name, tuple(inputs), (output,), options))
        return output

    def add_float(self, name, inputs, shape=None, options=None):
        """The output has the first input's shape by default."""
        return self.add(name, inputs, Tensor(tuple(shape or inputs[0].shape), "float32"), options)

    def average_cells(self, image, stride):
        side = image.shape[1] // stride
        window = dict.fromkeys(("strideW", "strideH", "filterWidth", "filterHeight"), stride)
        output = Tensor((1, side, side, 3), "int8", image.scales, image.zero_points)
        return self.add(
            "AVERAGE_POOL_2D", [image], output, create_options("Pool2DOptions", **window)
        )

    def convolve(self, features, weights, bias):
        channel_count = len(bias)
        weights = quantize_constant(weights.reshape(channel_count, 1, 1, 3), "int8", WEIGHT_SCALE)
        bias = quantize_constant(bias, "int32", WEIGHT_SCALE * INPUT_SCALE)
        shape = (*features.shape[:3], channel_count)
        output = Tensor(shape, "int8", (HEAD_SCALE,), (HEAD_ZERO_POINT,))
        options = create_options("Conv2DOptions", strideW=1, strideH=1)
        return self.add("CONV_2D", [features, weights, bias], output, options)

    def dequantize_and_reshape(self, tensor, shape):
        real = self.add_float("DEQUANTIZE", [tensor])
        return self.add_float("RESHAPE", [real, create_constant(shape)], shape)

    def apply_constant(self, name, tensor, values):
        """`name` is "ADD" or "MUL"."""
        options = create_options(f"{name.title()}Options")
        return self.add_float(name, [tensor, create_constant(values, "float32")], options=options)

    def concatenate(self, tensors, axis):
        shape = list(tensors[0].shape)
        shape[axis] = sum(tensor.shape[axis] for tensor in tensors)
        options = create_options("ConcatenationOptions", axis=axis)
        return self.add_float("CONCATENATION", tensors, shape, options)

    def decode_distances(self, box):
        _, row_count, column_count, channel_count = box.shape
        shape = (1, row_count * column_count, 4)
        if channel_count == 4:
            return self.dequantize_and_reshape(box, shape)
        bins = self.dequantize_and_reshape(box, (*shape, DFL_BINS))
        bins = self.add_float("SOFTMAX", [bins], options=create_options("SoftmaxOptions", beta=1.0))
        bins = self.apply_constant("MUL", bins, range(DFL_BINS))
        options = create_options("ReducerOptions")
        return self.add_float("SUM", [bins, create_constant([3])], shape, options)

    def decode_corners(self, box, stride, anchor_offset):
        signed_strides = numpy.array([-1, -1, 1, 1]) * stride
        offsets = self.apply_constant("MUL", self.decode_distances(box), signed_strides)
        cells = numpy.array([[x, y, x, y] for y, x in numpy.ndindex(box.shape[1:3])])
        return self.apply_constant("ADD", offsets, (cells + anchor_offset) * stride)


def quantize_constant(values, dtype, scale):
    return Tensor((), dtype, (scale,), (0,)).with_values((numpy.array(values) / scale).round())


def build_export(*, size=64, class_count=2, box_channels=4, anchor_offset=0.5, class_bias=-8):
    """Return the file's bytes. Red is the first class, and green the last.

    A box extends half a cell from its anchor on each side, or a whole cell with DFL (64
    `box_channels`). `anchor_offset` is the anchor's position in its cell, which in YOLO is 0.5.
    """
    builder = GraphBuilder()
    image = Tensor((1, size, size, 3), "int8", (INPUT_SCALE,), (-128,))
    class_weights = numpy.zeros((class_count, 3))
    class_weights[0], class_weights[-1] = (10, -10, -10), (-10, 10, -10)
    box_bias = [0.5] * 4 if box_channels == 4 else [0, 12, *[0] * (DFL_BINS - 2)] * 4
    levels = []
    for stride in STRIDES:
        features = builder.average_cells(image, stride)
        weights = class_weights * (stride == DETECTING_STRIDE)
        logits = builder.convolve(features, weights, [class_bias] * class_count)
        box = builder.convolve(features, numpy.zeros((box_channels, 3)), box_bias)
        corners = builder.decode_corners(box, stride, anchor_offset)
        logits = builder.dequantize_and_reshape(logits, (1, corners.shape[1], class_count))
        scores = builder.add_float("LOGISTIC", [logits])
        levels.append(builder.concatenate([corners, scores], axis=2))
    output = builder.concatenate(levels, axis=1)
    return serialize_graph(Graph(tuple(builder.operators), (image,), (output,)))
