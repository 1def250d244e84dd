"""`YoloV8Seg`: boxes with masks."""

from micropython import const

from ml.kernels.extras import replace_detections
from ml.kernels.mask import compute_mask
from ml.postprocessing.formats.detection import detect_format, validate_outputs
from ml.postprocessing.formats.prototypes import Prototypes
from ml.postprocessing.formats.signature import ModelSignature
from ml.postprocessing.formats.values import read_extras
from ml.postprocessing.yolov8 import YoloV8

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.kernels.candidates import Candidates
    from ml.postprocessing.output_format import OutputFormat
    from ml.postprocessing.yolov8 import ModelContext
    from ml.typedefs import Detection, ModelInfo, Tensors


class YoloV8Seg(YoloV8):
    """As `YoloV8`, with a third item: a 2-D uint8 mask, 0 or 255, that spans the rect.

    A mask has the prototypes' resolution, usually a cell for 4 x 4 pixels of the model's input.
    """

    def create_format(self, model: "ModelInfo", outputs: "Tensors | None") -> "OutputFormat":
        signature = ModelSignature(model, self)
        validate_outputs(signature)
        prototypes = Prototypes(signature)
        signature.output_indices.remove(prototypes.layout.index)
        signature.extra_count = prototypes.layout.channel_count
        output_format = detect_format(signature, outputs)
        output_format.prototypes = prototypes
        return output_format

    def add_extras(
        self,
        result: "list[list[Detection]]",
        candidates: "Candidates",
        context: "ModelContext",
        outputs: "Tensors",
    ) -> None:
        output_format = context.output_format
        layout = output_format.prototypes.get_layout(outputs)
        height, width = layout.shape[1:3] if layout.channels_last else layout.shape[2:]
        roi_x, roi_y, roi_w, roi_h = context.nms.roi

        def add_mask(index: int, detection: "Detection") -> "Detection":
            x, y, w, h = detection[0]
            columns = _get_cell_range(x - roi_x, w, roi_w, width)
            rows = _get_cell_range(y - roi_y, h, roi_h, height)
            coefficients = read_extras(output_format, outputs, candidates.anchors[index])
            mask = compute_mask(layout, outputs[layout.index], width, coefficients, columns, rows)
            return detection[0], detection[1], mask

        replace_detections(result, candidates, add_mask)


def _get_cell_range(start: float, size: float, roi_size: float, cell_count: int) -> range:
    """Return the cells, at least one, whose centres are in a span of the ROI on one axis."""
    first = min(max(int(start * cell_count / roi_size + 0.5), 0), cell_count - 1)
    end = min(max(int((start + size) * cell_count / roi_size + 0.5), first + 1), cell_count)
    return range(first, end)
