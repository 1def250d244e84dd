"""Loading the model to prepare: its body, tail, head and class names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uml.files import read_model_file
from uml.graph import Graph, TfliteFile
from uml.interpreter import create_interpreter
from uml.operators import INTEGER_EXPORT_HINT, NPU_COMPILED_MESSAGE, NPU_OPERATORS, is_hybrid
from uml.reader import parse_model

from ml.labels import get_labels_path, read_labels
from yolocam.model.metadata import get_class_names, read_metadata
from yolocam.prepare.errors import UnsupportedModelError
from yolocam.prepare.head import Head, remove_tail
from yolocam.prepare.rewrite import remove_input_conversions

FORMAT_VERSION = 1  # Of a prepared file's outputs and metadata; docs/exports.md specifies it.
_INTEGER_DTYPES = ("int8", "int16")
_ARITHMETIC_OPERATORS = {"ADD", "SUB", "MUL"}


@dataclass(frozen=True)
class Source:
    """A model whose graph is its input conversions, then `body`, then `tail`."""

    model_file: TfliteFile
    body: Graph
    tail: Graph
    head: Head
    labels: list[str]
    metadata: dict[str, Any]

    @property
    def tail_decodes_boxes(self) -> bool:
        """False if the tail is empty, or only rearranges the head's outputs."""
        return any(operator.name in _ARITHMETIC_OPERATORS for operator in self.tail.operators)

    @property
    def kpt_shape(self) -> tuple[int, int]:
        """A pose model's keypoint count, and values per keypoint: x, y and optional confidence."""
        channels = self.head.extra_channels
        shapes = [(channels // dims, dims) for dims in (3, 2) if channels % dims == 0]
        if declared := self.metadata.get("kpt_shape"):
            shapes = [shape for shape in shapes if list(shape) == list(declared)]
        elif len(shapes) == 2 and self.tail_decodes_boxes:
            # The classes have one LOGISTIC, and keypoint confidences have another.
            sigmoid_count = sum(operator.name == "LOGISTIC" for operator in self.tail.operators)
            shapes = shapes[:1] if sigmoid_count > 1 else shapes[1:]
        if len(shapes) != 1:
            actual = f", got {declared}" if declared else ""
            raise UnsupportedModelError(
                f"expected --kpt-shape K DIMS with K * DIMS = {channels} and DIMS 2 or 3{actual}"
            )
        return shapes[0]

    def resolve_class_ids(self, selectors: Sequence[str]) -> list[int]:
        """Return the distinct ids for class names or numbers, which may be comma-separated."""
        class_ids = []
        for selector in selectors:
            names = [selector] if selector in self.labels else selector.split(",")
            for name in filter(None, map(str.strip, names)):
                if name in self.labels:
                    class_ids += [i for i, label in enumerate(self.labels) if label == name]
                elif name.isdecimal() and int(name) < len(self.labels):
                    class_ids.append(int(name))
                else:
                    raise UnsupportedModelError(
                        f"--classes: unknown class {name!r}; the model has {', '.join(self.labels)}"
                    )
        if not class_ids:
            raise UnsupportedModelError(f"--classes: expected a class, got {list(selectors)}")
        return list(dict.fromkeys(class_ids))


def load_source(path: Path, kpt_shape: Sequence[int] | None = None) -> Source:
    """Read a model and its labels file. Raises ValueError if it cannot be prepared."""
    return split_model(parse_model(read_model_file(path)), path, kpt_shape)


def split_model(model_file: TfliteFile, path: Path, kpt_shape: Sequence[int] | None) -> Source:
    """`load_source` for a file that was already parsed from `path`."""
    metadata = read_metadata(path)
    if kpt_shape:
        metadata["kpt_shape"] = list(kpt_shape)
    if (version := metadata.get("yolocam_format", FORMAT_VERSION)) != FORMAT_VERSION:
        raise UnsupportedModelError(
            f"expected yolocam_format {FORMAT_VERSION}, got {version!r}: "
            "the file was prepared by a later yolocam; upgrade"
        )
    graph = model_file.graph
    if any(operator.name in NPU_OPERATORS for operator in graph.operators):
        raise UnsupportedModelError(NPU_COMPILED_MESSAGE)
    if len(graph.inputs) != 1:
        raise UnsupportedModelError(f"expected one image input, got {len(graph.inputs)} inputs")
    integer_graph = remove_input_conversions(graph)
    _validate_input(integer_graph)
    create_interpreter(model_file, fast=False)  # The rewrites rely on LiteRT's validation.
    body, head = remove_tail(integer_graph, is_prepared="yolocam_format" in metadata)
    for output in body.outputs:
        if output.dtype not in _INTEGER_DTYPES or not output.scales:
            raise UnsupportedModelError(
                f"expected quantized int8 or int16 from the last CONV_2D, got {output.dtype}; "
                f"{INTEGER_EXPORT_HINT}"
            )
    tail = graph.extract_subgraph(body.outputs, graph.outputs)
    labels = _load_labels(path, metadata, head.class_count)
    return Source(model_file, body, tail, head, labels, metadata)


def _validate_input(graph: Graph) -> None:
    """Require one integer image of a fixed size."""
    image = graph.inputs[0]
    if image.dtype not in _INTEGER_DTYPES:
        hybrid = any(map(is_hybrid, graph.operators))
        kind = "a hybrid model (integer weights, float activations)" if hybrid else "a float model"
        raise UnsupportedModelError(f"{kind}; {INTEGER_EXPORT_HINT}")
    if len(image.shape) != 4 or image.shape[0] != 1 or image.shape[3] not in (1, 3):
        raise UnsupportedModelError(
            f"expected an input of shape (1, H, W, 1 or 3), got {image.shape}; export with batch=1"
        )
    if min(image.shape[1:3]) == 1:
        raise UnsupportedModelError(
            f"expected a fixed input size, got {image.shape}; export without dynamic=True"
        )


def _load_labels(path: Path, metadata: dict[str, Any], class_count: int) -> list[str]:
    """Name each class from the labels file, or else the metadata, or else by its id."""
    file_labels = read_labels(str(path))
    labels = file_labels or get_class_names(metadata) or [""] * class_count
    if len(labels) != class_count:
        origin = get_labels_path(path.name) if file_labels else "its metadata"
        raise UnsupportedModelError(
            f"the model has {class_count} class(es), but {origin} names {len(labels)}"
        )
    return [label or str(class_id) for class_id, label in enumerate(labels)]
