"""A source loader with MicroPython's scoping, in which `NAME = const(...)` is file-wide."""

import ast
from importlib.machinery import SourceFileLoader
from types import CodeType


def _is_const_assignment(node: ast.AST) -> bool:
    match node:
        case ast.Assign([ast.Name()], ast.Call(ast.Name("const"))):
            return True
    return False


class MicroPythonLoader(SourceFileLoader):
    """Copies class-level constants to module scope, so that methods can use their bare names.

    It writes no `__pycache__`.
    """

    def get_code(self, fullname: str) -> CodeType:
        module = ast.parse(self.get_data(self.path), self.path)
        statements, module.body = module.body, []
        for statement in statements:
            if isinstance(statement, ast.ClassDef):
                module.body += filter(_is_const_assignment, statement.body)
            module.body.append(statement)
        return compile(module, self.path, "exec", dont_inherit=True)
