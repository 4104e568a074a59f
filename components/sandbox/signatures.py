"""Read a function's signature, docstring and `@tool` arguments from its syntax tree.

Nothing is evaluated: values must be literals, and type hints can use only `KNOWN_TYPES`.
"""

import ast
import datetime
import inspect
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from components.sandbox.errors import CodeError, UnsupportedCodeError

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Constants = Mapping[str, ast.expr]  # the value of each top-level assignment, by name

# What `ast` can raise for code that is invalid or nested too deeply.
PARSE_ERRORS = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError)
KNOWN_TYPES: dict[str, Any] = {
    **{cls.__name__: cls for cls in (str, int, float, bool, list, dict, tuple, set)},
    **{
        name: getattr(typing, name)
        for name in ("Any", "List", "Dict", "Tuple", "Set", "Optional", "Union")
    },
    "date": datetime.date,
}
SUPPORTED_TOOL_OPTIONS = ("description", "parse_docstring", "return_direct")
TYPE_HINT_ADVICE = 'Use str, int, float, bool, list[str], Literal["a", "b"] or str | None.'
HELPER_ADVICE = "If the function is only a helper, start its name with _."


@dataclass(frozen=True)
class ToolSpec:
    """What LangChain needs to build a tool's schema from a function."""

    name: str
    line: int
    docstring: str
    signature: inspect.Signature
    decorator_args: tuple[str, ...]  # of its @tool(...)
    decorator_kwargs: Mapping[str, Any]


def parse_tool_spec(function: FunctionNode, constants: Constants) -> ToolSpec:
    """Describe `function` as a tool. Raise `CodeError` if no schema can be built for it."""
    name, line = function.name, function.lineno
    if isinstance(function, ast.AsyncFunctionDef):
        raise UnsupportedCodeError(f"{name} is async.", "A tool in Build cannot be async.", line)
    args, kwargs = _parse_decorator_arguments(function)
    docstring = ast.get_docstring(function) or ""
    signature = inspect.Signature(_parse_parameters(function, constants))
    if not (docstring.strip() or kwargs.get("description")):
        advice = 'Under its def line, write a """sentence""" that says what it is for.'
        raise CodeError(f"{name} has no docstring.", f"{advice} {HELPER_ADVICE}", line)
    return ToolSpec(name, line, docstring, signature, args, kwargs)


def find_tool_decorators(function: FunctionNode) -> list[ast.expr]:
    """Return each `@tool` and `@tool(...)` decorator of `function`."""
    return list(filter(_is_tool_decorator, function.decorator_list))


def _is_tool_decorator(decorator: ast.expr) -> bool:
    match decorator:
        case ast.Name("tool") | ast.Call(ast.Name("tool")):
            return True
    return False


def _parse_decorator_arguments(function: FunctionNode) -> tuple[tuple[str, ...], dict[str, Any]]:
    """Return the positional and keyword arguments of `@tool(...)` on `function`."""
    calls = [node for node in find_tool_decorators(function) if isinstance(node, ast.Call)]
    if not calls:
        return (), {}
    call = calls[0]
    try:
        kwargs = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
        if kwargs.keys() <= set(SUPPORTED_TOOL_OPTIONS):
            return tuple(map(ast.literal_eval, call.args)), kwargs
    except PARSE_ERRORS:
        pass
    advice = f"In Build, it accepts a name in quotes, and {', '.join(SUPPORTED_TOOL_OPTIONS)}."
    raise UnsupportedCodeError(
        "The arguments of @tool(...) are not supported.", advice, call.lineno
    )


def _parse_parameters(function: FunctionNode, constants: Constants) -> list[inspect.Parameter]:
    """Return the parameters of `function`, all as keyword-only: a model passes them by name."""
    arguments, line = function.args, function.lineno
    if arguments.vararg or arguments.kwarg or arguments.posonlyargs:
        cause = f"A model cannot fill in *, ** or / in the parameters of {function.name}."
        raise CodeError(cause, "Use only named parameters.", line)
    parameters = arguments.args + arguments.kwonlyargs
    if len({parameter.arg for parameter in parameters}) < len(parameters):
        cause = f"Two parameters of {function.name} have the same name."
        raise CodeError(cause, "Rename one.", line)
    required_count = len(arguments.args) - len(arguments.defaults)
    defaults = [*[None] * required_count, *arguments.defaults, *arguments.kw_defaults]
    return [
        inspect.Parameter(
            parameter.arg,
            inspect.Parameter.KEYWORD_ONLY,
            annotation=_parse_annotation(function.name, parameter, constants),
            default=_parse_default(parameter, default, constants),
        )
        for parameter, default in zip(parameters, defaults, strict=True)
    ]


def _parse_annotation(function_name: str, parameter: ast.arg, constants: Constants) -> Any:
    """Return the type of `parameter`. Raise `CodeError` if a model cannot supply its value."""
    name, line = parameter.arg, parameter.lineno
    if name == "PRODUCTS":
        raise CodeError(
            f"PRODUCTS is a parameter of {function_name}, so the model would have to supply it.",
            "Remove the parameter: PRODUCTS is a global variable, which any function can read.",
            line,
        )
    if not parameter.annotation:
        cause = f"The parameter {name} of {function_name} has no type hint."
        advice = f"Write the type that the model should send, as in {name}: str or {name}: float."
        raise CodeError(cause, f"{advice} {HELPER_ADVICE}", line)
    try:
        return _resolve_type(_resolve_constant(parameter.annotation, constants))
    except PARSE_ERRORS:
        cause = f"The type hint of {name} is not supported."
        raise CodeError(cause, TYPE_HINT_ADVICE, line) from None


def _parse_default(parameter: ast.arg, default: ast.expr | None, constants: Constants) -> object:
    """Return the value of `default`. Raise `CodeError` if it is not a literal."""
    if not default:
        return inspect.Parameter.empty
    try:
        return ast.literal_eval(_resolve_constant(default, constants))
    except PARSE_ERRORS:
        cause = f"The default value of {parameter.arg} is not a literal."
        advice = "Write a fixed value, such as 5 or None, and calculate the rest in the function."
        raise CodeError(cause, advice, parameter.lineno) from None


def _resolve_constant(node: ast.expr, constants: Constants) -> ast.expr:
    """Replace a name, such as `TAX` in `rate: float = TAX`, with its value in `constants`."""
    return constants.get(node.id, node) if isinstance(node, ast.Name) else node


def _resolve_type(hint: ast.expr) -> Any:
    """Return the type that `hint` names. Raise one of `PARSE_ERRORS` if it is not supported."""
    match hint:
        case ast.Constant(value=str(quoted_hint)):
            return _resolve_type(ast.parse(quoted_hint, mode="eval").body)
        case ast.Constant(value=value) if value is None or value is ...:
            return value
        case ast.BinOp(op=ast.BitOr()):
            return _resolve_type(hint.left) | _resolve_type(hint.right)
        case ast.Subscript(value=generic, slice=subscript):
            arguments = subscript.elts if isinstance(subscript, ast.Tuple) else [subscript]
            return _resolve_generic_type(generic, arguments)
    if (name := _get_unqualified_name(hint)) not in KNOWN_TYPES:
        raise ValueError(f"Unknown type: {ast.unparse(hint)}")
    return KNOWN_TYPES[name]


def _resolve_generic_type(generic: ast.expr, arguments: list[ast.expr]) -> Any:
    """Return the type `generic[arguments]`, such as `list[str]`."""
    first, *rest = arguments
    match _get_unqualified_name(generic):
        case "Literal":
            return Literal.__getitem__(tuple(map(ast.literal_eval, arguments)))
        case "Annotated":
            return Annotated[(_resolve_type(first), *map(ast.literal_eval, rest))]
    types = tuple(map(_resolve_type, arguments))
    return _resolve_type(generic)[types if rest else types[0]]


def _get_unqualified_name(node: ast.expr) -> str:
    """Return the name in `node` without its module: `Optional` for `typing.Optional`."""
    return ast.unparse(node).rpartition(".")[2]
