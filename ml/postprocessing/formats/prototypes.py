"""`Prototypes`: finds a segmentation model's mask prototypes, and their layout."""

from micropython import const

from ml.kernels.layout import TensorLayout
from ml.postprocessing.formats import UnsupportedModelError
from ml.postprocessing.formats.values import flatten_tensor

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.postprocessing.formats.signature import ModelSignature
    from ml.typedefs import Array, Tensors

_SAMPLE_COUNT = const(256)
_DECISIVE_RATIO = const(1.5)
_OTHER_TASKS = ("YoloV8", "YoloV8Pose", "YoloV8Obb")


class Prototypes:
    """The 4-D output whose grid has the input's proportions; among a raw head's, at stride 4."""

    def __init__(self, signature: "ModelSignature") -> None:
        self._model, index = signature.model, _find_output(signature)
        _, first, middle, last = signature.shapes[index]
        width, height = signature.width, signature.height
        fits_last, fits_first = first * width == middle * height, middle * width == last * height
        if not (fits_last or fits_first):
            raise _create_shape_error(signature)
        if fits_last and fits_first:
            fits_last = index not in find_stride_4_outputs(signature, False)
        self.layout = TensorLayout(signature.model, index, fits_last)
        self._is_ambiguous = first == middle == last and width == height

    def get_layout(self, outputs: "Tensors") -> TensorLayout:
        """Return the layout. If the shape is a cube, the values of this frame decide it."""
        tensor = outputs[self.layout.index]
        self.layout.validate(tensor)
        if self._is_ambiguous:
            # Adjacent cells of a prototype are similar, and adjacent prototypes are not.
            side = self.layout.shape[1]
            along_last = self._measure_variation(tensor, 1)
            along_first = self._measure_variation(tensor, side * side)
            self.layout = TensorLayout(self._model, self.layout.index, along_last >= along_first)
            minimum, maximum = sorted((along_first, along_last))
            self._is_ambiguous = not maximum > _DECISIVE_RATIO * minimum
        return self.layout

    def _measure_variation(self, tensor: "Array", stride: int) -> float:
        """Return the total difference of some raw values from those that are `stride` further."""
        raw, side = flatten_tensor(self.layout, tensor), self.layout.shape[1]
        end = self.layout.size - side * side
        indices = range(0, end, end // _SAMPLE_COUNT | 1)
        return sum(abs(raw[index + stride] - raw[index]) for index in indices)


def find_stride_4_outputs(signature: "ModelSignature", channels_last: bool) -> "list[int]":
    """Return the 4-D outputs on the usual grid of mask prototypes."""
    columns, rows = signature.get_grid_size(4)
    grids = [tuple(shape[1:-1] if channels_last else shape[2:]) for shape in signature.shapes]
    return [index for index, grid in enumerate(grids) if grid == (rows, columns)]


def _find_output(signature: "ModelSignature") -> int:
    shapes = signature.shapes
    choices = [index for index, shape in enumerate(shapes) if len(shape) == 4]
    if len(choices) > 1:
        channels_last = signature.model.input_shape[0][3] in (1, 3)
        choices = find_stride_4_outputs(signature, channels_last)
        choices = choices or find_stride_4_outputs(signature, not channels_last)
    if len(choices) > 1:  # A P2 head has that grid too.
        given_order = signature.options.output_order or ()
        if not given_order and choices[-1] == len(shapes) - 1 > choices[-2] + 1:
            return choices[-1]
        choices = [index for index in choices if index not in given_order]
        if len(choices) != 1:
            from ml.postprocessing.formats.roles import create_order_error

            raise create_order_error(signature, choices)
    if not choices:
        raise _create_shape_error(signature)
    return choices[0]


def _create_shape_error(signature: "ModelSignature") -> UnsupportedModelError:
    return UnsupportedModelError(
        "expected boxes and mask prototypes (1, H, W, n) or (1, n, H, W) in the input's "
        f"proportions, got {signature.shapes}: use YoloV8, YoloV8Pose or YoloV8Obb, or export a "
        "-seg model",
        *_OTHER_TASKS,
    )
