"""The `viper` decorator, which recompiles a function's source for CPython with three changes.

- An argument that is annotated as a pointer is cast, as in viper.
- A negative index raises IndexError, where Python would count from the end.
- `ptr32(address + offset)` becomes a single call, which creates no intermediate `uint`.
"""

import ast
import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, cast

from micropython._pointers import POINTER_TYPES, raise_negative_index

type _Kernel = Callable[..., Any]

# The functions that rewritten code calls, by the names that it uses.
_RUNTIME_FUNCTIONS = {
    "_viper_raise_negative_index": raise_negative_index,
    **{f"_viper_{name}_at": pointer.cast_at_offset for name, pointer in POINTER_TYPES.items()},
}


def cast_arguments(function: ast.FunctionDef) -> None:
    """Remove the decorators of `function`, and make it cast its pointer arguments on entry."""
    function.decorator_list = []
    for argument in function.args.args:
        if isinstance(argument.annotation, ast.Name) and argument.annotation.id in POINTER_TYPES:
            source = f"{argument.arg} = {argument.annotation.id}({argument.arg})"
            statement = ast.parse(source).body[0]
            function.body.insert(0, ast.increment_lineno(statement, function.lineno - 1))


def _remove_annotations(tree: ast.AST) -> None:
    """Run this before `_PointerRewriter`, which would treat `list[int]` as an index."""
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef():
                node.returns = None
            case ast.arg():
                node.annotation = None
            case ast.AnnAssign():
                node.annotation = ast.copy_location(ast.Constant(None), node)


def _parse_expression(source: str, location: ast.AST) -> ast.expr:
    expression = ast.parse(source, mode="eval").body
    for node in ast.walk(expression):
        ast.copy_location(node, location)
    return expression


def _is_non_negative(index: ast.expr) -> bool:
    """Return whether `index` needs no check. The parser represents -1 as a `UnaryOp`."""
    match index:
        case ast.Constant() | ast.Slice() | ast.Tuple():
            return True
        case ast.BinOp(op=ast.BitAnd()):
            return _is_non_negative(index.left) or _is_non_negative(index.right)
    return False


class _PointerRewriter(ast.NodeTransformer):
    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if not _is_non_negative(node.slice):
            index = ast.unparse(node.slice)
            name = index if isinstance(node.slice, ast.Name) else "_viper_index"
            value = name if name == index else f"({name} := ({index}))"
            source = f"{name} if {value} >= 0 else _viper_raise_negative_index({name})"
            node.slice = _parse_expression(source, node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Name(name), [ast.BinOp(address, ast.Add(), offset)]) if (
                name in POINTER_TYPES
            ):
                byte_offset = f"({ast.unparse(offset)})"
            case _:
                return node
        match address:
            case ast.Call(ast.Name("uint"), [argument]):
                pointer = f"({ast.unparse(argument)})"
            case _:
                pointer = f"(_viper_address := ({ast.unparse(address)})).pointer"
                byte_offset = f"_viper_address.offset + {byte_offset}"
        return _parse_expression(f"_viper_{name}_at({pointer}, {byte_offset})", node)


def _compile_kernel(function: _Kernel) -> _Kernel:
    lines, first_line_number = inspect.getsourcelines(function)
    tree = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first_line_number - 1)
    definition = cast(ast.FunctionDef, tree.body[0])
    cast_arguments(definition)
    _remove_annotations(definition)

    # The kernel is a closure over the runtime functions, so that it can use the globals of its
    # module without copying or changing them.
    module = ast.parse(f"def bind({', '.join(_RUNTIME_FUNCTIONS)}): return {definition.name}")
    cast(ast.FunctionDef, module.body[0]).body.insert(0, _PointerRewriter().visit(definition))
    namespace: dict[str, Callable[..., _Kernel]] = {}
    exec(compile(module, inspect.getfile(function), "exec"), function.__globals__, namespace)
    return namespace["bind"](**_RUNTIME_FUNCTIONS)


def viper(function: _Kernel) -> _Kernel:
    """Emulate `@micropython.viper`, except that an out-of-bounds access raises IndexError.

    The function is compiled on its first call, so that importing its module stays fast.
    """
    kernel: _Kernel | None = None

    @functools.wraps(function)
    def call_kernel(*arguments: Any) -> Any:
        nonlocal kernel
        if kernel is None:
            kernel = _compile_kernel(function)
        return kernel(*arguments)

    return call_kernel
