"""Reading a JSON schema one level at a time, and parsing typed text against it.

A schema can come from a learner's program, so it may be malformed or recursive. A part that cannot
be read accepts any JSON value.
"""

import datetime
import json
import math
import operator
from collections.abc import Callable
from typing import Any

import msgspec

from components.common import limits
from components.common.errors import WorkshopError

MAX_INDIRECTIONS = 10  # references and wrappers that are followed for one value
MAX_QUOTED_CHARS = 40
NUMBER_DESCRIPTIONS = {"integer": "a whole number, such as 2", "number": "a number, such as 12.5"}
# The parser and an example of each string format that is validated.
STRING_FORMATS: dict[str, tuple[Callable[[str], object], str]] = {
    "date": (datetime.date.fromisoformat, "2030-12-31"),
    "time": (datetime.time.fromisoformat, "14:30"),
    "date-time": (datetime.datetime.fromisoformat, "2030-12-31T14:30"),
}


class ValueSchema(msgspec.Struct, rename="camel"):
    """The schema of one value. Its nested schemas are unresolved JSON."""

    type: str = ""  # empty if any JSON value is valid
    title: str = ""
    description: str = ""
    default: Any = None
    nullable: bool = False
    enum: list[Any] = []
    any_of: list[Any] = []  # two or more alternatives, none of which is null
    properties: dict[str, Any] | None = None
    required: list[str] = []
    items: Any = None
    format: str = ""
    minimum: float | None = None
    maximum: float | None = None
    exclusive_minimum: float | None = None
    exclusive_maximum: float | None = None
    min_length: int | None = None
    max_length: int | None = None
    min_items: int | None = None
    max_items: int | None = None

    @property
    def type_name(self) -> str:
        """A short name of the type for display."""
        if self.enum and self.type != "boolean":
            return "enum"
        return "union" if self.any_of else self.format or self.type or "any"


def resolve_schema(schema: Any, root: dict[str, Any]) -> ValueSchema:
    """Convert `schema` to a `ValueSchema`. References in it are relative to `root`."""
    try:
        for _ in range(MAX_INDIRECTIONS):
            schema = _unwrap_schema(schema, root)
        return msgspec.convert(schema, ValueSchema)
    except LookupError, TypeError, ValueError, AttributeError, msgspec.ValidationError:
        return ValueSchema()


def _unwrap_schema(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    """Return an equivalent of `schema` with one fewer indirection, or `schema` if it has none."""
    schema = dict(schema)
    if reference := schema.pop("$ref", None):
        target = root
        for name in reference.split("/")[1:]:
            target = target[name]
        return target | schema
    if isinstance(schema.get("type"), list):
        schema["anyOf"] = [{"type": name} for name in schema.pop("type")]
    if len(schema.get("allOf", ())) == 1:
        schema["anyOf"] = schema.pop("allOf")
    if alternatives := schema.pop("anyOf", None) or schema.pop("oneOf", None):
        non_null = [other for other in alternatives if other.get("type") != "null"]
        if len(non_null) < len(alternatives):
            schema["nullable"] = True
        return non_null[0] | schema if len(non_null) == 1 else schema | {"anyOf": non_null}
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if schema.get("type") == "boolean":
        schema.setdefault("enum", [True, False])
    return schema


def parse_value(name: str, text: str, schema: ValueSchema) -> object:
    """Parse `text` as a value of `schema`. Raise a `WorkshopError` that starts with `name`.

    `pattern` is not checked, because an untrusted regular expression could block the server.
    """
    limits.validate_length(name, text, limits.QUESTION_CHARS)
    if schema.type in NUMBER_DESCRIPTIONS:
        number = parse_number(name, text, schema.type)
        validate_bounds(name, number, schema.minimum, schema.maximum)
        _validate_bound(name, number, operator.gt, "more than", schema.exclusive_minimum)
        _validate_bound(name, number, operator.lt, "less than", schema.exclusive_maximum)
        return number
    if schema.type == "string":
        validate_bounds(f"The length of {name}", len(text), schema.min_length, schema.max_length)
        _validate_format(name, text, schema.format)
        return text
    return _parse_json(name, text, schema.type)


def parse_number(name: str, text: str, json_type: str) -> float:
    """Parse `text` as a finite number of `json_type`. The error names the argument `name`."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (json_type == "integer" and not number.is_integer()):
        raise _create_value_error(name, NUMBER_DESCRIPTIONS[json_type], text)
    if text.strip().isdecimal():
        return int(text)  # exact, however large it is
    return int(number) if json_type == "integer" else number


def validate_bounds(name: str, number: float, minimum: float | None, maximum: float | None) -> None:
    """Raise `WorkshopError` if `number` is outside the inclusive bounds. None means no bound."""
    _validate_bound(name, number, operator.ge, "at least", minimum)
    _validate_bound(name, number, operator.le, "at most", maximum)


def format_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _validate_bound(
    name: str, number: float, compare: Callable[[Any, Any], Any], relation: str, bound: float | None
) -> None:
    if bound is not None and not compare(number, bound):
        raise _create_value_error(name, f"{relation} {bound:.15g}", str(number))


def _validate_format(name: str, text: str, string_format: str) -> None:
    if string_format in STRING_FORMATS:
        parse, example = STRING_FORMATS[string_format]
        try:
            parse(text)
        except ValueError:
            raise _create_value_error(name, f"a {string_format}, such as {example}", text) from None


def _parse_json(name: str, text: str, json_type: str) -> object:
    """Parse `text` as an object or an array. For another `json_type`, invalid JSON is a string."""
    expected_class, description = {
        "object": (dict, 'a JSON object, such as {"size": "M"}'),
        "array": (list, "a JSON array, such as [1, 2]"),
    }.get(json_type, (object, ""))
    try:
        value = msgspec.json.decode(text)
    except msgspec.DecodeError, RecursionError:
        value = text
    if not isinstance(value, expected_class):
        raise _create_value_error(name, description, text)
    return value


def _create_value_error(name: str, expected: str, text: str) -> WorkshopError:
    return WorkshopError(f'{name} must be {expected}, and not "{text[:MAX_QUOTED_CHARS]}".')
