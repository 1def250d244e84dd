"""Creating a LiteRT interpreter for a model file."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from uml._graph_patches import patch_model
from uml.graph import Operator, TfliteFile, report_malformed_file
from uml.litert import Interpreter, OpResolverType
from uml.operators import INTEGER_EXPORT_HINT, is_hybrid

_MAX_REASON_LENGTH = 300


@contextlib.contextmanager
def _suppress_native_stderr() -> Iterator[None]:
    """Discard what LiteRT's native code logs. It also raises its errors as exceptions."""
    saved_descriptor = os.dup(2)
    try:
        with open(os.devnull, "w") as null_device:
            os.dup2(null_device.fileno(), 2)
            yield
    finally:
        os.dup2(saved_descriptor, 2)
        os.close(saved_descriptor)


def _lacks_per_channel_scales(operator: Operator) -> bool:
    """LiteRT reads one scale per channel of hybrid depthwise weights, even if there are fewer."""
    if operator.name != "DEPTHWISE_CONV_2D" or not is_hybrid(operator):
        return False
    weights = operator.inputs[1]
    return len(weights.scales) < weights.shape[-1]


def create_interpreter(model_file: TfliteFile, *, fast: bool) -> Any:
    """Return an interpreter with allocated tensors, or raise ValueError.

    It uses LiteRT's optimized kernels if `fast`, and otherwise gives a camera's outputs.
    """
    with report_malformed_file():
        is_miscomputed = any(map(_lacks_per_channel_scales, model_file.graph.operators))
        data = patch_model(model_file, match_rounding=not fast)
    if is_miscomputed:
        raise ValueError(
            "a hybrid model whose depthwise weights have a single scale: LiteRT computes wrong "
            f"outputs for it, and no camera loads it; {INTEGER_EXPORT_HINT}"
        )
    resolver = OpResolverType.AUTO if fast else OpResolverType.BUILTIN_REF
    try:
        with _suppress_native_stderr():
            interpreter = Interpreter(model_content=data, experimental_op_resolver_type=resolver)
            interpreter.allocate_tensors()
    except (ValueError, RuntimeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ValueError(f"LiteRT cannot load it: {reason[:_MAX_REASON_LENGTH]}") from None
    return interpreter
