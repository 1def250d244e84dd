"""Selects a model's format from the shapes of its outputs."""

from micropython import const

from ml.kernels import INTEGER_RANGES

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.postprocessing.formats.signature import ModelSignature
    from ml.postprocessing.output_format import OutputFormat
    from ml.typedefs import Tensors


def detect_format(signature: "ModelSignature", outputs: "Tensors | None") -> "OutputFormat":
    """Return the format of a YOLOv8, YOLO11 or YOLO26 export, checked on `outputs` if given."""
    validate_outputs(signature)
    if len(signature.output_indices) > 3:
        from ml.postprocessing.formats.raw import RawFormat

        return RawFormat(signature)
    from ml.postprocessing.formats.layouts import create_decoded_format

    return create_decoded_format(signature, outputs)


def validate_outputs(signature: "ModelSignature") -> None:
    """Raise `ValueError` if an output's batch size or quantization is not supported."""
    model = signature.model
    for index, shape in enumerate(signature.shapes):
        dtype = model.output_dtype[index]
        minimum, maximum = INTEGER_RANGES.get(dtype, (1, 0))
        is_quantized = (
            0 < model.output_scale[index] < 1e30
            and minimum <= model.output_zero_point[index] <= maximum
        )
        if shape[0] != 1 or min(shape) < 1 or not (dtype == "f" or is_quantized):
            from ml.postprocessing.formats.errors import diagnose_output

            raise diagnose_output(signature, index)
