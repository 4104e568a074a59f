"""Converts TOML or JSON data to dataclasses, with errors that name the key and the fix.

msgspec has no build for Pyodide, and Pydantic is too slow to import before a page opens.
"""

import dataclasses
import datetime
import difflib
import types
import typing
from typing import Any, Literal, TypeAliasType

type KeyPath = tuple[str | int, ...]

SCALAR_DESCRIPTIONS = {
    str: "text, in straight quotation marks",
    int: "a whole number, without quotation marks",
    bool: "true or false, without quotation marks",
}


class CaseFormatError(ValueError):
    """The value at `path` is invalid. `problem` and `fix` are sentences."""

    def __init__(self, path: KeyPath, problem: str, fix: str = "") -> None:
        super().__init__(f"{format_key_path(path)}: {problem} {fix}".strip(": "))
        self.path = path
        self.problem = problem
        self.fix = fix


def format_key_path(path: KeyPath) -> str:
    """Format ("turns", 0, "calls") as "turns #1, calls"."""
    parts = (f" #{key + 1}" if isinstance(key, int) else f", {key}" for key in path)
    return "".join(parts).lstrip(", ")


def parse_table[T](table_class: type[T], data: object, path: KeyPath = ()) -> T:
    """Convert the mapping `data` to the dataclass `table_class`, or raise `CaseFormatError`.

    A number or a date is accepted as text, and a single value as a list of one.
    """
    if not isinstance(data, dict):
        raise CaseFormatError(path, "The value is not a table.", "Write it as { key = value }.")
    annotations = typing.get_type_hints(table_class)
    for key in data:
        if key not in annotations:
            raise CaseFormatError(path, f"`{key}` is not a key here.", _suggest(key, annotations))
    for field in dataclasses.fields(table_class):  # type: ignore[arg-type]
        is_required = field.default is field.default_factory is dataclasses.MISSING
        if is_required and field.name not in data:
            raise CaseFormatError(path, f"The key `{field.name}` is missing.", "Add it.")
    values = {key: _convert(annotations[key], value, (*path, key)) for key, value in data.items()}
    try:
        return table_class(**values)
    except ValueError as error:
        raise CaseFormatError(path, f"{error}.") from None


def _suggest(key: str, valid_keys: typing.Collection[str]) -> str:
    if matches := difflib.get_close_matches(key, valid_keys, n=1):
        return f"Did you mean `{matches[0]}`?"
    return f"The keys are {', '.join(valid_keys)}."


def _convert(annotation: Any, value: Any, path: KeyPath) -> Any:
    if isinstance(annotation, TypeAliasType):
        return _convert(annotation.__value__, value, path)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is types.UnionType:
        return _convert(_select_member(arguments, value), value, path)
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(arguments[0], item, (*path, i)) for i, item in enumerate(items))
    if origin is dict and isinstance(value, dict):
        return {key: _convert(arguments[1], item, (*path, key)) for key, item in value.items()}
    if origin is dict or dataclasses.is_dataclass(annotation):
        return parse_table(annotation, value, path)
    if origin is Literal and value not in arguments:
        raise CaseFormatError(path, f"{value!r} is not valid.", f"Use {' or '.join(arguments)}.")
    if isinstance(value, datetime.date | datetime.time):
        value = value.isoformat()
    if origin is Literal or annotation is Any or type(value) is annotation:
        return value
    if annotation is str and type(value) in (int, float):
        return str(value)
    fix = f"Write {SCALAR_DESCRIPTIONS[annotation]}."
    raise CaseFormatError(path, f"{value!r:.100} has the wrong type.", fix)


def _select_member(members: tuple[Any, ...], value: object) -> Any:
    """Return the member of a union that has the shape of `value`. The default is the first."""
    for member in members:
        if (
            (value is None and member is types.NoneType)
            or (isinstance(value, dict) and dataclasses.is_dataclass(member))
            or (isinstance(value, list | tuple) and typing.get_origin(member) is tuple)
        ):
            return member
    return members[0]
