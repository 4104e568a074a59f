"""Find the code that the sandbox cannot run, from its syntax tree alone.

diagnostics.py recognizes the remaining cases when they raise an exception.
"""

import ast
from collections.abc import Collection, Iterator, Sequence

from components.sandbox.errors import MAX_MESSAGE_CHARS, UnsupportedCodeError
from components.sandbox.signatures import FunctionNode, find_tool_decorators

# Every module that the sandbox can import. Some have only a few of their functions.
IMPORTABLE_MODULES = frozenset((
    "annotationlib", "asyncio", "base64", "binascii", "bisect", "collections", "colorsys", "copy",
    "csv", "dataclasses", "datetime", "decimal", "fnmatch", "functools", "hashlib", "itertools",
    "json", "keyword", "math", "os", "pathlib", "posixpath", "random", "re", "stat", "statistics",
    "sys", "time", "tomllib", "typing", "unicodedata",
))  # fmt: skip


def describe_missing_feature(feature: str) -> str:
    return f"Build's sandbox does not support {feature[:MAX_MESSAGE_CHARS]}."


def find_unsupported_code(statements: Sequence[ast.stmt]) -> UnsupportedCodeError | None:
    """Return an error for the first unsupported feature in the top-level `statements`, if any."""
    functions = [node for node in statements if isinstance(node, FunctionNode)]
    class_names = {node.name for node in statements if isinstance(node, ast.ClassDef)}
    tool_names = {function.name for function in functions if find_tool_decorators(function)}
    features = [
        *_find_missing_modules(statements),
        *_find_unsupported_hints(functions, {"ToolRuntime", *class_names}),
        *_find_unsupported_syntax(statements, tool_names),
    ]
    if not features:
        return None
    line, feature = min(features, key=lambda each: each[0])
    return UnsupportedCodeError(describe_missing_feature(feature), line=line)


def _find_missing_modules(statements: Sequence[ast.stmt]) -> Iterator[tuple[int, str]]:
    """Check the top-level imports. Another import may never run, or may be inside a `try`."""
    for node in statements:
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        else:
            modules = [node.module or "."] if isinstance(node, ast.ImportFrom) else []
        for package in (module.partition(".")[0] for module in modules):
            if package.startswith("langchain"):
                yield node.lineno, "imports from LangChain, except tool"
            elif package not in IMPORTABLE_MODULES:
                yield node.lineno, f"the module {package}"


def _find_unsupported_hints(
    functions: Sequence[FunctionNode], class_names: Collection[str]
) -> Iterator[tuple[int, str]]:
    for function in (each for each in functions if not each.name.startswith("_")):
        parameters = function.args.args + function.args.kwonlyargs
        for hint in filter(None, (parameter.annotation for parameter in parameters)):
            for node in ast.walk(hint):
                if isinstance(node, ast.Name) and node.id in class_names:
                    yield node.lineno, f"{node.id} as the type of a tool's parameter"


def _find_unsupported_syntax(
    statements: Sequence[ast.stmt], tool_names: Collection[str]
) -> Iterator[tuple[int, str]]:
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Yield() | ast.YieldFrom():
                yield node.lineno, "yield"
            case ast.Delete():
                yield node.lineno, "del"
            case ast.Attribute(ast.Name(name), attribute) if name in tool_names:
                yield node.lineno, f"the attributes of a tool, such as {name}.{attribute}"
