"""The tracker's kernels stay within 32 bits: viper's ints wrap around, but CPython's do not."""

import ast
import inspect

import pytest

from ml import tracking
from ml.tracking import kernels
from scenes import generate_extreme_frames


def check_int32(value):
    if isinstance(value, int):
        assert -(2**31) <= value < 2**31
    return value


class Int32Instrumenter(ast.NodeTransformer):
    """Makes viper kernels plain functions that pass each arithmetic result to `check_int32`."""

    def visit_FunctionDef(self, node):
        node.decorator_list = []
        for argument in node.args.args:
            if ast.unparse(argument.annotation) == "ptr32":
                node.body[:0] = ast.parse(f"{argument.arg} = ptr32({argument.arg})").body
        return self.generic_visit(node)

    def visit_BinOp(self, node):
        return ast.Call(ast.Name("check_int32"), [self.generic_visit(node)])

    def visit_AugAssign(self, node):
        check = ast.parse(f"check_int32({ast.unparse(node.target)})").body
        return [self.generic_visit(node), *check]


@pytest.fixture
def checked_kernels(monkeypatch):
    """Make `Tracker` call instrumented copies of its kernels."""
    tree = Int32Instrumenter().visit(ast.parse(inspect.getsource(kernels)))
    namespace = {"check_int32": check_int32}
    exec(ast.unparse(tree), namespace)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef):
            monkeypatch.setattr(tracking, node.name, namespace[node.name])


@pytest.mark.parametrize("seed", range(1, 6))
def test_kernel_arithmetic_fits_in_32_bits_on_extreme_input(checked_kernels, seed):
    tracker = tracking.Tracker(max_missed=86400, max_tracks=6)
    frames = generate_extreme_frames(seed, frame_count=1000)
    track_count = sum(len(tracker.update(result, dt)) for result, dt in frames)
    assert track_count > 50  # Otherwise the input did not exercise `correct_tracks`.
