"""Convert a sandbox exception to a `CodeError` that shows the exception's own message.

Advice is added only if the exception's type and the syntax node that raised it determine the cause.
"""

import ast
import builtins
import importlib
import re
import types
from typing import NamedTuple

import pydantic_monty as monty

from components.common import limits
from components.sandbox.errors import MAX_MESSAGE_CHARS, CodeError, UnsupportedCodeError
from components.sandbox.unsupported import describe_missing_feature

SUPPORTED_MODULES = (
    "math", "random", "re", "json", "datetime", "time", "decimal", "statistics", "collections",
    "itertools", "functools", "dataclasses", "typing",
)  # fmt: skip
NO_IO = "files, the network, the keyboard or environment variables"
TIME_LIMIT_ADVICE = f"Code may run for {limits.CODE_SECONDS} s. Check for a loop that never ends."
MEMORY_LIMIT_ADVICE = (
    f"Code may use {limits.CODE_MEMORY_MB} MB. Check for data that never stops growing."
)


class ErrorContext(NamedTuple):
    """The facts about an exception that advice can be based on."""

    exception: BaseException
    names: list[str]  # the quoted identifiers in the exception's message
    node: ast.AST | None  # the syntax node that raised it
    parent: ast.AST | None
    tree: ast.AST
    code: str

    def get_source(self, node: ast.AST) -> str:
        """Return the source of `node`, on one line."""
        return " ".join((ast.get_source_segment(self.code, node) or "").split())[:MAX_MESSAGE_CHARS]


def convert_exception(
    exception: BaseException, description: str, frame: monty.Frame | None, code: str
) -> CodeError:
    """Return a `CodeError` for `exception`, with its line in `code` and any advice.

    `description` is "Type: message". `frame` is the innermost frame in `code`, if any.
    """
    tree, description = ast.parse(code), description[:MAX_MESSAGE_CHARS]
    node, line = (_find_node(tree, code, frame), frame.line) if frame else (None, None)
    # monty gives only the message, without attributes such as NameError.name.
    names = re.findall(r"'([\w.]+)'", description)
    if isinstance(exception, NameError) and names and not _is_name(node, names[0]):
        # For `x += 1` with `x` unbound, monty reports the position of the previous instruction.
        node = _find_augmented_assignment(tree, names[0], line or 1) or node
        line = node.lineno if node else line
    parent = _find_parent(tree, node) if node else None
    context = ErrorContext(exception, names, node, parent, tree, code)
    if isinstance(node, ast.Raise) or isinstance(parent, ast.Raise):
        return CodeError(description, "", line)
    if feature := _find_missing_feature(context):
        return UnsupportedCodeError(description, describe_missing_feature(feature), line)
    return CodeError(description, _get_advice(context), line)


def _find_missing_feature(context: ErrorContext) -> str:
    """Return the part of CPython whose absence caused the error, or an empty string."""
    match context.exception, context.node, context.names:
        case (PermissionError(), _, _) | (NameError(), _, ["input"]):
            return NO_IO
        case RuntimeError(), ast.expr() as node, _ if context.get_source(node).startswith("os."):
            return NO_IO
        case NotImplementedError(), ast.Yield() | ast.YieldFrom(), _:
            return "yield"
        case NotImplementedError(), ast.Delete(), _:
            return "del"
        case NotImplementedError(), _, _:
            return "this part of Python"
        case TypeError(), ast.ClassDef(), [name] if _is_builtin_exception(name):
            return "custom exception classes"
        case TypeError(), ast.Call(ast.Name("next")), ["list"] if _has_generator(context.tree):
            return "next() on a generator expression"
        case ModuleNotFoundError(), _, _:
            return "this module"
        case ImportError(), _, [name, module] if hasattr(_resolve_owner(module), name):
            return f"{module}.{name}"
        case UnboundLocalError(), _, _:
            return ""
        case NameError(), _, [name] if hasattr(builtins, name):
            return f"the built-in {name}"
        case AttributeError(), _, [owner, name] if hasattr(_resolve_owner(owner), name):
            return _find_missing_attribute(context, owner, name)
    return ""


def _get_advice(context: ErrorContext) -> str:
    """Return how to fix a mistake in the code, or an empty string if its cause is not certain."""
    match context.exception, context.node, context.names:
        case TimeoutError(), _, _:
            return TIME_LIMIT_ADVICE
        case MemoryError(), _, _:
            return MEMORY_LIMIT_ADVICE
        case UnboundLocalError(), ast.AugAssign(), [name]:
            return f"Give {name} an initial value inside the function, before this line."
        case UnboundLocalError(), _, _:
            return ""
        case NameError(), ast.Name(), [name] if name in SUPPORTED_MODULES:
            return f"To use the module, add: import {name}"
        case KeyError(), ast.Subscript(mapping), _:
            return f"{context.get_source(mapping)} does not have that key."
        case AttributeError(), ast.Attribute() as method, [owner, name] if _is_method(owner, name):
            return f"{context.get_source(method)} is a method. Add () to call it."
        case AttributeError(), ast.Attribute(mapping), ["dict", name]:
            return f'If {name} is a key of the dict, write {context.get_source(mapping)}["{name}"].'
    return ""


def _find_missing_attribute(context: ErrorContext, owner: str, name: str) -> str:
    """Return what is missing for `owner.name`, which CPython has, or an empty string.

    The sandbox has no method objects, so it also reports a method without its `()` as missing.
    """
    if not (_is_method(owner, name) and isinstance(context.node, ast.Attribute)):
        return f"{owner}.{name}"
    member = getattr(_resolve_owner(owner), name)
    is_on_class = str(context.exception).startswith("type object")
    is_unbound = is_on_class and isinstance(member, types.MethodDescriptorType)  # as in str.lower
    return "a method as a value" if is_unbound or _is_callback(context) else ""


def _is_method(owner: str, name: str) -> bool:
    cpython_owner = _resolve_owner(owner)
    return isinstance(cpython_owner, type) and callable(getattr(cpython_owner, name, None))


def _is_callback(context: ErrorContext) -> bool:
    """Return whether the value of `context.node` is to be called later."""
    match context.parent:
        case ast.keyword("key"):
            return True
        case ast.Call(ast.Name("map" | "filter"), [first_argument, *_]):
            return first_argument is context.node
        case ast.Assign([ast.Name(alias)]):
            calls = (node for node in ast.walk(context.tree) if isinstance(node, ast.Call))
            return any(_is_name(call.func, alias) for call in calls)
    return False


def _resolve_owner(name: str) -> object:
    """Return CPython's module or class for `name`, as written in a sandbox message, or None."""
    if name in SUPPORTED_MODULES:
        return importlib.import_module(name)
    if name == "function":
        return types.FunctionType
    module, _, class_name = name.rpartition(".")
    if module in SUPPORTED_MODULES:
        return getattr(importlib.import_module(module), class_name, None)
    return getattr(builtins, name, None)


def _is_builtin_exception(name: str) -> bool:
    return isinstance(base := getattr(builtins, name, None), type) and issubclass(base, Exception)


def _has_generator(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.GeneratorExp) for node in ast.walk(tree))


def _is_name(node: ast.AST | None, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _find_node(tree: ast.AST, code: str, frame: monty.Frame) -> ast.expr | ast.stmt | None:
    """Return the innermost node that has the range of `frame`."""
    lines = code.split("\n")

    def convert_position(line: int, column: int) -> tuple[int, int]:
        """Convert monty's column (characters, from 1) to `ast`'s (UTF-8 bytes, from 0)."""
        return line, len("".join(lines[line - 1 : line])[: column - 1].encode())

    start = convert_position(frame.line, frame.column)
    end = convert_position(frame.end_line, frame.end_column)
    matches = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.expr | ast.stmt)
        and (node.lineno, node.col_offset) == start
        and (node.end_lineno, node.end_col_offset) == end
    ]
    return matches[-1] if matches else None


def _find_parent(tree: ast.AST, child: ast.AST) -> ast.AST | None:
    return next((node for node in ast.walk(tree) if child in ast.iter_child_nodes(node)), None)


def _find_augmented_assignment(tree: ast.AST, name: str, first_line: int) -> ast.AugAssign | None:
    """Return the first statement such as `name += 1`, on or after `first_line`."""
    statements = (
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.AugAssign)
        and _is_name(node.target, name)
        and node.lineno >= first_line
    )
    return min(statements, key=lambda node: node.lineno, default=None)
