"""`ModelSignature`: what is known of a model before its format: shapes, labels, task, options."""

from micropython import const

from ml.preprocessing import get_input_size

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Protocol

    from ml.typedefs import ModelInfo

    class FormatOptions(Protocol):
        layout: str | None
        units: str | None
        box_output: int | None
        output_order: Sequence[int] | None


class ModelSignature:
    """`output_indices` are the outputs that a format must read. `class_count` is 0 if unknown.

    `finest_strides` maps each anchor count that a YOLO head can have for this input to that head's
    finest stride.
    """

    # What a task may change.
    extra_count = 0  # The channels of an anchor besides its box and class scores.
    default_class_count = 0  # The class count if there are no labels; 0 accepts any.
    is_oriented = False

    def __init__(self, model: "ModelInfo", options: "FormatOptions") -> None:
        self.model, self.options, self.shapes = model, options, model.output_shape
        self.output_indices = list(range(len(self.shapes)))
        self.width, self.height, _, _ = get_input_size(model.input_shape[0])
        self.class_count = self.label_count = len(getattr(model, "labels", None) or ())
        # A head has the strides 8 to 32, and may also have 4 (P2) or 64 (P6).
        p2, p3, p4, p5, p6 = [w * h for w, h in map(self.get_grid_size, (4, 8, 16, 32, 64))]
        p3_to_p5 = p3 + p4 + p5
        self.finest_strides = {
            p2 + p3_to_p5 + p6: 4,
            p2 + p3_to_p5: 4,
            p3_to_p5 + p6: 8,
            p3_to_p5: 8,
        }

    def get_grid_size(self, stride: int) -> "tuple[int, int]":
        """Return the columns and rows of cells at a stride."""
        return -(-self.width // stride), -(-self.height // stride)
