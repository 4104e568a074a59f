"""Create a placeholder string or number that is valid for a schema."""

import math
import re
import uuid

from components.llm.stand_in.json_schema import Schema, UnsupportedSchemaError, is_valid_value
from components.llm.stand_in.patterns import MAX_GENERATED_CHARS, generate_match

PLACEHOLDER_TEXT = "placeholder"
PLACEHOLDERS_BY_FORMAT = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "duration": "P1D",
    "email": "placeholder@example.com",
    "hostname": "example.com",
    "uri": "https://example.com/",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "ipvanyaddress": "192.0.2.1",
    "uuid": str(uuid.UUID(int=0, version=4)),
    "uuid4": str(uuid.UUID(int=0, version=4)),
}


def create_placeholder_string(schema: Schema, index: int) -> str:
    """Return a string for `schema`. Plain strings differ by `index`, for `uniqueItems`."""
    if schema.get("format") in PLACEHOLDERS_BY_FORMAT:
        return PLACEHOLDERS_BY_FORMAT[schema["format"]]
    min_length = schema.get("minLength", 0)
    if min_length > MAX_GENERATED_CHARS:
        raise UnsupportedSchemaError(f"`minLength` is more than {MAX_GENERATED_CHARS}.")
    if "pattern" in schema:
        try:
            return generate_match(schema["pattern"], max(min_length, 1))
        except re.error as error:
            raise UnsupportedSchemaError(f"A `pattern` is not supported: {error}.") from error
    text = f"{index or ''}{PLACEHOLDER_TEXT}".ljust(min_length, ".")
    return text[: schema.get("maxLength")]


def create_placeholder_number(schema: Schema, index: int) -> float:
    """Return the valid number for `schema` that is nearest to 0, or the one `index` steps on."""
    lower = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    upper = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    step = schema.get("multipleOf", 1)
    start = math.floor(min(max(lower, 0), upper) / step)
    offsets = [*range(index + 2), *range(-1, -index - 2, -1)]
    candidates = [round((start + offset) * step, 10) for offset in offsets]
    if schema["type"] == "number":  # a range such as 0 < x < 1 has no whole number
        candidates.append((lower + upper) / 2)
    valid = [number for number in candidates if is_valid_value(number, schema)]
    if not valid:
        raise UnsupportedSchemaError("No number is within the schema's bounds.")
    number: float = valid[index % len(valid)]
    return number
