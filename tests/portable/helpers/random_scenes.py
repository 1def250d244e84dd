"""Small seeded scenes. The input is not square and the ROI is offset, to expose swapped axes."""

import task_oracle
from fake_model import STRIDES, FakeOutput, decode_frame, iterate_cells

INPUT_WIDTH, INPUT_HEIGHT = INPUT_SIZE = (96, 64)
INPUT_SHAPE = (1, INPUT_HEIGHT, INPUT_WIDTH, 3)
ROI = (37, 11, 500, 420)
CELLS = list(iterate_cells(INPUT_WIDTH, INPUT_HEIGHT))


def decode_wide_frame(postprocessor, *outputs, **model_options):
    return decode_frame(postprocessor, *outputs, roi=ROI, input_shape=INPUT_SHAPE, **model_options)


def make_random_rows(random, *, extra_count, extra_range):
    """Return a normalized row for each anchor: two classes, and three clusters of four boxes."""
    rows = [[0] * (6 + extra_count) for _ in CELLS]
    for _ in range(3):
        centre = [random.uniform(0.2, 0.8), random.uniform(0.2, 0.8)]
        size = [random.uniform(0.15, 0.5), random.uniform(0.15, 0.5)]
        for _ in range(4):
            box = [value + random.uniform(-0.04, 0.04) for value in centre + size]
            scores = [random.uniform(0.1, 1), random.uniform(0.1, 0.7)]
            extras = [random.uniform(*extra_range) for _ in range(extra_count)]
            rows[random.randrange(len(rows))] = box + scores + extras
    return rows


def make_random_raw_head(random, *, dfl, class_count, extra_count=0, dtype="b", flat=False):
    """Return a raw head's outputs in the order of `prepare`, and the oracle's row for each anchor.

    Outputs are (1, H * W, C) if `flat`, else (1, H, W, C). A row ends with the undecoded extras.
    """

    def make_box_value(channel):
        # DFL logits fall with the bin index, which keeps the boxes small.
        return random.uniform(0.3, 3) - (channel % 16 / 2 - 1 if dfl else 0)

    def make_logit(channel):
        return random.uniform(-2, 3) if random.randrange(9) == 0 else -7

    roles = [(64 if dfl else 4, make_box_value), (class_count, make_logit)]
    if extra_count:
        roles.append((extra_count, lambda channel: random.uniform(-1, 1)))
    outputs, rows = [], []
    for stride in STRIDES:
        cells = [cell for cell in CELLS if cell[2] == stride]
        grid = (1, len(cells)) if flat else (1, INPUT_HEIGHT // stride, INPUT_WIDTH // stride)
        stride_outputs = [_make_raw_output(random, grid + (count,), dtype) for count, _ in roles]
        for anchor, cell in enumerate(cells):
            for output, (count, make_value) in zip(stride_outputs, roles):
                output.set_real_row(anchor, [make_value(channel) for channel in range(count)])
            values = [output.get_real_row(anchor) for output in stride_outputs]
            extras = values[2] if extra_count else []
            rows.append(task_oracle.decode_raw_row(values[0], values[1], cell, INPUT_SIZE) + extras)
        outputs += stride_outputs
    return outputs, rows


def _make_raw_output(random, shape, dtype):
    """Return an output with a scale and a zero point of its own."""
    if dtype == "f":
        return FakeOutput(shape)
    scale = random.uniform(0.09, 0.11) / (100 if dtype == "h" else 1)
    zero_point = random.randrange(40) + (100 if dtype == "B" else -20)
    return FakeOutput(shape, dtype=dtype, scale=scale, zero_point=zero_point)
