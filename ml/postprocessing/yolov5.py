"""`YoloV5`, which scripts import from `ml.postprocessing.ultralytics`."""

from micropython import const

from ml.postprocessing.formats.detection import validate_outputs
from ml.postprocessing.formats.signature import ModelSignature
from ml.postprocessing.formats.yolov5 import YoloV5Format
from ml.postprocessing.yolov8 import YoloV8

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.typedefs import ModelInfo, Tensors


class YoloV5(YoloV8):
    """As `YoloV8`, for YOLOv5 and Swift-YOLO. A score is objectness times class score."""

    def create_format(self, model: "ModelInfo", outputs: "Tensors | None") -> YoloV5Format:
        signature = ModelSignature(model, self)
        validate_outputs(signature)
        return YoloV5Format(signature, outputs)
