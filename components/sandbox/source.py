"""Parse a learner's code, and query its syntax tree. None of the code is run."""

import ast
from collections.abc import Collection

from components.common import limits
from components.sandbox.errors import CodeError, UnsupportedCodeError
from components.sandbox.signatures import (
    PARSE_ERRORS,
    FunctionNode,
    ToolSpec,
    find_tool_decorators,
    parse_tool_spec,
)
from components.sandbox.unsupported import find_unsupported_code


class ParsedCode:
    """The parsed `text` of a learner's code.

    The constructor raises `WorkshopError` if `text` is too long or is not valid Python.
    """

    def __init__(self, text: str) -> None:
        limits.validate_length("Your code", text, limits.CODE_CHARS)
        self._lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self._tree = _parse_module("\n".join(self._lines))
        self._functions = {
            node.name: node for node in self._tree.body if isinstance(node, FunctionNode)
        }
        self._assignments = {
            target.id: node
            for node in self._tree.body
            if isinstance(node, ast.Assign | ast.AnnAssign)
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
            if isinstance(target, ast.Name)
        }

    @property
    def function_names(self) -> list[str]:
        """The names of the top-level functions, in order."""
        return list(self._functions)

    @property
    def variable_names(self) -> list[str]:
        """The global names that could hold state between calls."""
        names: set[str] = set()
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Global):
                names.update(node.names)
        for statement in self._tree.body:
            if not _is_stateless_function(statement):
                names.update(filter(None, map(_get_bound_name, ast.walk(statement))))
        return sorted(names)

    def find_definition_line(self, name: str) -> int | None:
        """Return the line of the top-level function or assignment `name`, if there is one."""
        node = self._functions.get(name) or self._assignments.get(name)
        return node.lineno if node else None

    def get_required_parameters(self, name: str) -> list[str]:
        """Return the positional parameters of the function `name` that have no default."""
        arguments = self._functions[name].args
        names = [argument.arg for argument in arguments.args]
        return names[: len(names) - len(arguments.defaults)]

    def get_tool_decorator(self, name: str) -> str:
        """Return the `tool` or `tool(...)` decorator of the function `name`, or an empty string."""
        decorators = find_tool_decorators(self._functions[name])
        return ast.unparse(decorators[0]) if decorators else ""

    def is_referenced(self, name: str) -> bool:
        """Return whether any expression in the code refers to `name`."""
        return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(self._tree))

    def is_undefined(self, name: str) -> bool:
        """Return whether the code refers to `name`, and neither defines nor imports it."""
        return self.is_referenced(name) and not any(
            name in (_get_bound_name(node), _get_imported_name(node))
            for node in ast.walk(self._tree)
        )

    def find_unsupported_code(self) -> UnsupportedCodeError | None:
        """Return an error for the first line that visibly needs more than the sandbox has."""
        return find_unsupported_code(
            [node for node in self._tree.body if not _is_removable_import(node)]
        )

    def strip_tool_decorators(self, function_names: Collection[str]) -> str:
        """Return the code without `@tool` on `function_names`.

        Imports of `tool` and from `__future__` are also removed. Each removed line becomes an
        empty line, so line numbers do not change.
        """
        nodes: list[ast.expr | ast.stmt] = [
            node for node in self._tree.body if _is_removable_import(node)
        ]
        for name in function_names:
            nodes += find_tool_decorators(self._functions[name])
        removed_lines = {
            number for node in nodes for number in range(node.lineno, (node.end_lineno or 0) + 1)
        }
        return "\n".join(
            "" if number in removed_lines else line for number, line in enumerate(self._lines, 1)
        )

    def parse_tool(self, name: str) -> ToolSpec:
        """Describe the function `name` as a tool. Raise `CodeError` if it cannot be one."""
        constants = {key: node.value for key, node in self._assignments.items() if node.value}
        return parse_tool_spec(self._functions[name], constants)


def _parse_module(text: str) -> ast.Module:
    """Parse `text`, and convert any syntax error to `CodeError`."""
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise CodeError(f"{type(error).__name__}: {error.msg}", line=error.lineno) from None
    except PARSE_ERRORS:
        raise CodeError("Python cannot parse this code.", "Is it nested very deeply?") from None
    if statement := _find_return_outside_function(tree):
        advice = "Indent it to the level of the function's body."
        raise CodeError("SyntaxError: 'return' outside function", advice, statement.lineno)
    return tree


def _find_return_outside_function(tree: ast.Module) -> ast.Return | None:
    """Return the first `return` statement that is not in a function.

    CPython's compiler rejects one, but `ast.parse` and the sandbox accept it.
    """
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Return):
            return node
        if not isinstance(node, FunctionNode):
            pending += reversed(list(ast.iter_child_nodes(node)))
    return None


def _is_stateless_function(node: ast.stmt) -> bool:
    """Return whether `node` is a function with no decorator and no default such as `cart=[]`."""
    if not isinstance(node, ast.FunctionDef) or node.decorator_list:
        return False
    defaults = filter(None, [*node.args.defaults, *node.args.kw_defaults])
    return all(isinstance(default, ast.Constant) for default in defaults)


def _get_bound_name(node: ast.AST) -> str | None:
    """Return the name that `node` assigns, defines or captures, if any."""
    match node:
        case ast.Name(ctx=ast.Store()):
            return node.id
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.MatchAs(name=name) | ast.MatchStar(name=name) | ast.MatchMapping(rest=name):
            return name
    return None


def _get_imported_name(node: ast.AST) -> str | None:
    return (node.asname or node.name) if isinstance(node, ast.alias) else None


def _is_removable_import(node: ast.stmt) -> bool:
    """Return whether `node` imports from `__future__`, or imports only LangChain's `tool`."""
    if not isinstance(node, ast.ImportFrom):
        return False
    module = node.module or ""
    imports_tool = [(alias.name, alias.asname) for alias in node.names] == [("tool", None)]
    return module == "__future__" or (imports_tool and module.startswith("langchain"))
