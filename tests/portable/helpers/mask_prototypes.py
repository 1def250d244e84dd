"""Mask prototypes for segmentation tests, and a comparison of masks with the oracle's."""

import oracle
import task_oracle
from fake_model import FakeOutput


def _make_empty_prototypes(height, width, depth, channels_last, **quantization):
    shape = (1, height, width, depth) if channels_last else (1, depth, height, width)
    return FakeOutput(shape, channels_last=channels_last, **quantization)


def make_prototypes(get_cell_values, *, height, width, depth, dtype="b", channels_last=True):
    """Return an output in which each cell has the `depth` values `get_cell_values(x, y)`."""
    quantization = {} if dtype == "f" else {"dtype": dtype, "scale": 0.02, "zero_point": 60}
    output = _make_empty_prototypes(height, width, depth, channels_last, **quantization)
    for y in range(height):
        for x in range(width):
            output.set_real_row(y * width + x, get_cell_values(x, y))
    return output


def make_half_plane_prototypes(*, height=64, width=64, channels_last=True):
    """Return 32 int8 prototypes. The first is 1 in the top half and -0.4 below; others are 0."""
    output = _make_empty_prototypes(
        height, width, 32, channels_last, dtype="b", scale=0.02, zero_point=-100
    )
    cell_count = height * width
    first = output.get_channel(0)
    first[: cell_count // 2] = output.quantize(1.0)
    first[cell_count // 2 :] = output.quantize(-0.4)
    return output


def assert_masks_match_oracle(result, expected, roi, prototypes):
    """Compare boxes with `oracle.decode`'s, and each mask cell whose logit is not about 0."""
    oracle.assert_matches(result, expected)
    height, width = prototypes.shape[1:3] if prototypes.channels_last else prototypes.shape[2:]
    for (rect, _, mask), (_, _, coefficients) in oracle.pair_detections(result, expected):
        logits = task_oracle.compute_mask_logits(
            rect, roi, coefficients, (width, height), prototypes.get_real_row
        )
        assert mask.shape == (len(logits), len(logits[0]))
        for mask_row, logit_row in zip(mask.tolist(), logits):
            for value, logit in zip(mask_row, logit_row):
                if abs(logit) >= 1e-3:
                    assert value == (255 if logit > 0 else 0), (rect, logit, value)
