"""Resolve a JSON schema's references and unions, and check a value against its constraints."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from components.llm.stand_in.patterns import is_pattern_match

Schema = dict[str, Any]

MAX_RESOLUTION_STEPS = 200  # for one schema, because references can multiply or form a cycle
PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
# The type that a schema without `type` has, by one of its other keywords.
IMPLIED_TYPES = {"properties": "object", "items": "array", "prefixItems": "array"}


class UnsupportedSchemaError(ValueError):
    """The stand-in cannot create a valid value for a schema."""


def list_variants(schema: Any, root: Schema) -> list[Schema]:
    """Return the alternatives of `schema`, each with one type and no union at its top level.

    References are looked up in `root`. A variant keeps its `$ref`, so that a caller can detect
    recursion.
    """
    return _expand_schema(schema, root, itertools.count())


def _expand_schema(schema: Any, root: Schema, steps: Iterator[int]) -> list[Schema]:
    if next(steps) > MAX_RESOLUTION_STEPS:
        raise UnsupportedSchemaError("The schema has too many nested references and unions.")
    if not isinstance(schema, dict):  # `true` allows any value
        return [{}]
    if "$ref" in schema:
        target = _resolve_reference(schema["$ref"], root)
        variants = _expand_schema(target, root, steps)
        return [schema | variant | _omit_keywords(schema, "$ref") for variant in variants]
    if parts := schema.get("allOf"):
        merged = _omit_keywords(schema, "allOf")
        for part in parts:
            merged = _merge_schemas(_expand_schema(part, root, steps)[0], merged)
        return [merged]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        shared = _omit_keywords(schema, "anyOf", "oneOf")
        return [
            _merge_schemas(shared, variant)
            for option in options
            for variant in _expand_schema(option, root, steps)
        ]
    if "const" in schema:
        schema = schema | {"enum": [schema["const"]]}
    implied = next((name for keyword, name in IMPLIED_TYPES.items() if keyword in schema), None)
    types = schema.get("type", implied)
    return [schema | {"type": name} for name in (types if isinstance(types, list) else [types])]


def select_variant(schema: Any, root: Schema) -> Schema:
    """Return the first variant of `schema` that is not null: X for `X | None`."""
    variants = list_variants(schema, root)
    return next((variant for variant in variants if variant.get("type") != "null"), variants[0])


def is_valid_value(value: Any, schema: Schema) -> bool:
    """Return whether `value` meets the constraints of the variant `schema`, at its top level."""
    if "enum" in schema:
        return value in schema["enum"]
    json_type = schema.get("type", "")
    if not isinstance(value, PYTHON_TYPES.get(json_type, object)):
        return False
    if isinstance(value, bool):  # which is also an int
        return json_type not in ("integer", "number")
    match value:
        case str():
            if "pattern" in schema and not is_pattern_match(schema["pattern"], value):
                return False
            max_length = schema.get("maxLength", math.inf)
            return bool(schema.get("minLength", 0) <= len(value) <= max_length)
        case list():
            has_duplicates = len(set(map(repr, value))) < len(value)
            if has_duplicates and schema.get("uniqueItems"):
                return False
            return bool(schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", math.inf))
        case int() | float():
            return _is_valid_number(value, schema)
    return True


def _is_valid_number(value: float, schema: Schema) -> bool:
    quotient = value / schema["multipleOf"] if "multipleOf" in schema else 0
    return bool(
        schema.get("minimum", -math.inf) <= value <= schema.get("maximum", math.inf)
        and schema.get("exclusiveMinimum", -math.inf) < value
        and value < schema.get("exclusiveMaximum", math.inf)
        and math.isclose(quotient, round(quotient))
    )


def _resolve_reference(reference: str, root: Schema) -> Any:
    """Return the part of `root` that a JSON pointer such as "#/$defs/Address" refers to."""
    target: Any = root
    for key in reference.split("/")[1:]:
        if not isinstance(target, dict) or key not in target:
            raise UnsupportedSchemaError(f"The schema does not define the reference {reference}.")
        target = target[key]
    return target


def _merge_schemas(first: Schema, second: Schema) -> Schema:
    """Return a schema with the properties of both. For other keywords, `second` has priority."""
    merged = first | {keyword: value for keyword, value in second.items() if value is not None}
    if "properties" in merged:
        merged["properties"] = first.get("properties", {}) | second.get("properties", {})
        merged["required"] = [*first.get("required", ()), *second.get("required", ())]
    return merged


def _omit_keywords(schema: Schema, *keywords: str) -> Schema:
    return {keyword: value for keyword, value in schema.items() if keyword not in keywords}
