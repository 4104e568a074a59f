import pytest

from components.common.errors import WorkshopError
from components.llm.json_schema import ValueSchema, parse_value, resolve_schema


def parse(schema, text):
    return parse_value("size", text, resolve_schema(schema, schema))


@pytest.mark.parametrize(
    ("schema", "text", "expected"),
    [
        ({"type": "string"}, "007", "007"),
        ({"type": ["integer", "null"], "minimum": 2}, "2", 2),
        ({"allOf": [{"$ref": "#/$defs/n"}], "$defs": {"n": {"type": "number"}}}, "1.5", 1.5),
        ({"type": "object"}, '{"a": 1}', {"a": 1}),
        ({}, "[1]", [1]),
        ({}, "hat", "hat"),
    ],
)
def test_valid_text_is_parsed(schema, text, expected):
    assert parse(schema, text) == expected


@pytest.mark.parametrize(
    ("schema", "text", "expected_message"),
    [
        ({"type": "number"}, "nan", "a number"),
        ({"type": "integer", "maximum": 5}, "6", "at most 5"),
        ({"type": "number", "exclusiveMinimum": 0}, "0", "more than 0"),
        ({"type": "string", "minLength": 3}, "ab", "length of size must be at least 3"),
        ({"type": "string", "format": "date"}, "tomorrow", "a date"),
        ({"type": "object"}, "[1]", "a JSON object"),
        ({"type": "array"}, "[" * 4_000, "a JSON array"),
    ],
)
def test_invalid_text_is_rejected(schema, text, expected_message):
    with pytest.raises(WorkshopError, match=expected_message):
        parse(schema, text)


@pytest.mark.parametrize(
    "schema", [True, {"$ref": "#"}, {"$ref": "#/missing"}, {"anyOf": [1]}, {"properties": []}]
)
def test_unreadable_schema_accepts_any_value(schema):
    assert resolve_schema(schema, schema) == ValueSchema()
