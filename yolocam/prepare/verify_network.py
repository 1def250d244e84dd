"""Comparing the rewritten network with the original, so that a wrong one is never written."""

import numpy
import PIL.Image
from uml.graph import Array, Graph, Tensor, TfliteFile
from uml.interpreter import create_interpreter
from uml.reader import parse_model
from uml.writer import serialize_graph

from yolocam.prepare.errors import UnsupportedModelError
from yolocam.prepare.plan import PreparedModel
from yolocam.prepare.source import Source

_MIN_BOX_CORRELATION = 0.8


def run_model(model_file: TfliteFile, inputs: list[Array]) -> list[Array]:
    """Return a model's raw outputs for raw `inputs`, with a camera's rounding."""
    interpreter = create_interpreter(model_file, fast=False)
    for details, values in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], values)
    try:
        interpreter.invoke()
    except RuntimeError as error:
        raise UnsupportedModelError(f"LiteRT cannot run it: {error}") from None
    return [interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()]


def run_graph(graph: Graph, inputs: list[Array]) -> list[Array]:
    """`run_model` for a graph, which may have no operators."""
    if graph.operators:
        return run_model(parse_model(serialize_graph(graph)), inputs)
    return [inputs[graph.inputs.index(tensor)] for tensor in graph.outputs]


def create_test_image(tensor: Tensor) -> Array:
    """Return smooth, seeded color noise as the raw values of an input tensor."""
    is_channels_first = tensor.shape[3] > 3
    height, width = tensor.shape[2:] if is_channels_first else tensor.shape[1:3]
    noise = numpy.random.default_rng(0).integers(0, 256, (9, 9, 3), numpy.uint8)
    pixels = PIL.Image.fromarray(noise).resize((width, height), PIL.Image.Resampling.BICUBIC)
    real = numpy.asarray(pixels)[None] / 255
    real = real.transpose(0, 3, 1, 2) if is_channels_first else real
    return tensor.quantize(real[tuple(map(slice, tensor.shape))])  # Grayscale takes one channel.


def verify_network(prepared: PreparedModel) -> list[Array]:
    """Verify each stage of the rewrite on a test image, or raise UnsupportedModelError.

    Returns the raw outputs of the source's body for that image.
    """
    body_inputs, body_outputs = _verify_split(prepared.source)
    equivalent_outputs = run_graph(prepared.equivalent_graph, body_inputs)
    _verify_equivalence(prepared, body_outputs, equivalent_outputs)
    if len(prepared.simplified_graph.operators) < len(prepared.equivalent_graph.operators):
        simplified_outputs = run_graph(prepared.simplified_graph, body_inputs)
        _verify_box_correlation(prepared.source, equivalent_outputs, simplified_outputs)
    if prepared.graph is not prepared.simplified_graph:
        _verify_shapes(prepared.graph)
    return body_outputs


def _verify_split(source: Source) -> tuple[list[Array], list[Array]]:
    """Require body and tail to reproduce the file's outputs. Returns the body's inputs, outputs."""
    graph = source.model_file.graph
    inputs = [create_test_image(graph.inputs[0])]
    body_inputs = run_graph(graph.extract_subgraph(graph.inputs, source.body.inputs), inputs)
    body_outputs = run_graph(source.body, body_inputs)
    actual = run_graph(source.tail, body_outputs)
    if not all(map(numpy.array_equal, run_model(source.model_file, inputs), actual, strict=True)):
        raise UnsupportedModelError(
            "verification failed after splitting the model at its last CONV_2D: "
            "the outputs differ from the original's"
        )
    return body_inputs, body_outputs


def _verify_equivalence(
    prepared: PreparedModel, old_outputs: list[Array], new_outputs: list[Array]
) -> None:
    source = prepared.source
    old_pairs = zip(source.body.outputs, old_outputs, strict=True)
    new_pairs = zip(prepared.equivalent_graph.outputs, new_outputs, strict=True)
    for role, (old, old_raw), (new, new_raw) in zip(
        source.head.roles, old_pairs, new_pairs, strict=True
    ):
        # Each tensor is rounded to its own scale, and saturates at its own range.
        selected = old_raw[..., prepared.class_ids] if role == "class" else old_raw
        expected = old.dequantize(selected).clip(*new.real_range)
        error = abs(new.dequantize(new_raw).clip(*old.real_range) - expected).max()
        if error > (tolerance := old.scales[0] + new.scales[0]):
            raise UnsupportedModelError(
                f"verification failed after rewriting: the {role} output changed by {error:.3g}, "
                f"maximum {tolerance:.3g}"
            )


def _verify_box_correlation(
    source: Source, old_outputs: list[Array], new_outputs: list[Array]
) -> None:
    for role, old, new in zip(source.head.roles, old_outputs, new_outputs, strict=True):
        if role != "box":
            continue
        correlation = numpy.corrcoef(old.ravel(), new.ravel())[0, 1]
        if correlation < _MIN_BOX_CORRELATION:
            raise UnsupportedModelError(
                "verification failed after removing double negations: box output correlation is "
                f"{correlation:.2f}, minimum {_MIN_BOX_CORRELATION}"
            )


def _verify_shapes(graph: Graph) -> None:
    """Require LiteRT to infer every declared shape, since a camera uses them unchecked."""
    producers = graph.get_producers()
    instrumented = graph.extract_subgraph(graph.inputs, outputs=producers.keys())
    results = run_graph(instrumented, [create_test_image(graph.inputs[0])])
    for (tensor, operator), result in zip(producers.items(), results, strict=True):
        if result.shape != tensor.shape:
            raise UnsupportedModelError(
                f"{operator.name} cannot be resized: expected the output shape {tensor.shape}, "
                f"got {result.shape}; export the model at the required size"
            )
