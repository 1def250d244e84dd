"""The sequence of rewrites from a source to a prepared file. It runs no model, and does no I/O."""

import bisect
import io
import json
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from uml.graph import Graph
from uml.writer import serialize_graph

from yolocam.boards import AE3, N6, Board
from yolocam.boards.requirements import ModelRequirements, check_compatibility, read_requirements
from yolocam.prepare import SIZE_MULTIPLE, rewrite
from yolocam.prepare.depthwise import convert_to_depthwise
from yolocam.prepare.errors import UnsupportedModelError
from yolocam.prepare.matmul import merge_vector_products
from yolocam.prepare.resize import Size, get_input_size, resize_graph
from yolocam.prepare.source import FORMAT_VERSION, Source


@dataclass(frozen=True)
class PreparedModel:
    """The rewritten graph, and the intermediate graphs that verification compares."""

    source: Source
    class_ids: list[int]  # The source's id of each class that is kept.
    equivalent_graph: Graph  # Equal to the source's body, up to the outputs' quantization.
    simplified_graph: Graph  # The same without double negations, and so without their rounding.
    graph: Graph  # The same at the requested input size.
    changes: list[str]  # A description of each rewrite that had an effect.

    @property
    def labels(self) -> list[str]:
        return [self.source.labels[class_id] for class_id in self.class_ids]

    @property
    def input_size(self) -> Size:
        return get_input_size(self.graph)

    def serialize(self) -> bytes:
        """Return the flatbuffer followed by a zip archive of metadata, as Ultralytics writes it."""
        stream = io.BytesIO(serialize_graph(rewrite.name_io_tensors(self.graph, self.source.head)))
        with zipfile.ZipFile(stream, "a") as archive:
            entry = zipfile.ZipInfo("metadata.json")  # Its fixed date makes the file reproducible.
            archive.writestr(entry, json.dumps(self._create_metadata()))
        return stream.getvalue()

    def _create_metadata(self) -> dict[str, Any]:
        source = self.source
        metadata = source.metadata | {
            "yolocam_format": FORMAT_VERSION,
            "task": source.head.task,
            "names": dict(enumerate(self.labels)),
            "imgsz": self.input_size[::-1],
            "end2end": False,
        }
        if source.head.task == "pose":
            metadata["kpt_shape"] = source.kpt_shape
        return metadata


def prepare_model(
    source: Source, size: Size | None = None, class_ids: Sequence[int] | None = None
) -> PreparedModel:
    """Rewrite a model. By default its input size and its classes are kept."""
    head, graph, changes = source.head, source.body, _describe_source_changes(source)

    def record_change(rewritten: Graph, description: str) -> Graph:
        if _get_fingerprint(rewritten) != _get_fingerprint(graph):
            changes.append(description)
        return rewritten

    class_ids = list(class_ids or range(head.class_count))
    graph = record_change(
        rewrite.select_classes(graph, head, class_ids),
        f"keep {len(class_ids)} of {head.class_count} classes",
    )
    graph = record_change(
        rewrite.refine_output_scales(graph, head), "give the outputs finer scales"
    )
    graph = record_change(merge_vector_products(graph), "merge matrix-vector products")
    graph = record_change(convert_to_depthwise(graph), "make grouped convolutions depthwise")
    equivalent_graph = graph
    graph = record_change(rewrite.remove_double_negations(graph), "remove double negations")
    simplified_graph = graph
    width, height = size or get_input_size(graph)
    graph = record_change(resize_graph(graph, width, height), f"resize to {width}x{height}")
    return PreparedModel(source, class_ids, equivalent_graph, simplified_graph, graph, changes)


def _describe_source_changes(source: Source) -> list[str]:
    """Describe how the serialized body differs from the source's file."""
    original, changes = source.model_file.graph, []
    if source.tail.operators:
        changes.append(f"cut the tail of {len(source.tail.operators)} operators")
    elif original.outputs != source.body.outputs:
        changes.append("reorder the outputs")
    if original.inputs != source.body.inputs:
        changes.append(f"take the image as {source.body.inputs[0].dtype}, channels last")
    if source.model_file.has_external_weights:
        changes.append("move the weights inside the flatbuffer")
    return changes


def _get_fingerprint(graph: Graph) -> list[object]:
    """Return the properties of which a rewrite changes at least one, if it has an effect."""
    names = [operator.name for operator in graph.operators]
    return [names, *((tensor.shape, tensor.scales) for tensor in graph.outputs)]


def find_largest_size(
    prepared: PreparedModel,
    board: Board,
    measure: Callable[[bytes], ModelRequirements] = read_requirements,
) -> Size | None:
    """Return the largest input size with the sensor's aspect ratio that fits `board`.

    The width is at most the longer side of the prepared input. `measure` gives the requirements
    of a serialized graph. Returns None if no size fits, or the graph cannot be resized.
    """
    height_ratio = 10 / 16 if board in (N6, AE3) else 3 / 4  # Their sensor's "VGA" is 640 x 400.
    sizes = [
        (width, SIZE_MULTIPLE * int(width * height_ratio / SIZE_MULTIPLE + 0.5))
        for width in range(SIZE_MULTIPLE, max(prepared.input_size) + 1, SIZE_MULTIPLE)
    ]

    def is_too_large(size: Size) -> bool:
        try:
            graph = resize_graph(prepared.simplified_graph, *size)
        except UnsupportedModelError:
            return True
        return not check_compatibility(measure(serialize_graph(graph)), board).can_run

    fitting_count = bisect.bisect_left(sizes, True, key=is_too_large)
    return sizes[fitting_count - 1] if fitting_count else None
