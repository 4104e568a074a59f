"""Build the structured reply: walk the schema, and fill each field or give it a placeholder."""

import json
from typing import Any

from components.common.limitations import LIMITATION_FIELD, Limitation
from components.llm.stand_in.json_schema import (
    Schema,
    UnsupportedSchemaError,
    is_valid_value,
    list_variants,
)
from components.llm.stand_in.messages import Message, create_tool_call
from components.llm.stand_in.structured.fields import Evidence, FieldExtractor
from components.llm.stand_in.structured.output_formats import OutputFormat
from components.llm.stand_in.structured.placeholders import (
    create_placeholder_number,
    create_placeholder_string,
)
from components.llm.stand_in.tool_use.schemas import parse_parameter

MAX_OBJECT_VALUES = 2_000
MAX_OBJECT_DEPTH = 20

References = tuple[str, ...]  # the `$ref` of each enclosing schema, or "" if it has none


def create_structured_reply(formats: list[OutputFormat], evidence: Evidence) -> Message:
    """Return an assistant message in the one of `formats` that `evidence` fills best."""
    for output in evidence.outputs:
        if any(output.call.name == item.tool_name for item in formats) and "Error" in output.text:
            # The next object would be the same, and LangChain would retry until its limit.
            raise UnsupportedSchemaError(f"Its object was rejected. {output.text[:500]}")
    builders = [ObjectBuilder(item, FieldExtractor(evidence)) for item in formats]
    results = [(builder.build_object(), builder) for builder in builders]
    value, builder = max(results, key=lambda result: result[1].found_count)

    message: Message = {"role": "assistant", "content": json.dumps(value, ensure_ascii=False)}
    if builder.output_format.tool_name:
        call = create_tool_call(builder.output_format.tool_name, value)
        message |= {"content": None, "tool_calls": [call]}
    if limitations := builder.list_limitations():
        message[LIMITATION_FIELD] = limitations
    return message


class ObjectBuilder:
    """Builds one valid value for the schema of `output_format`."""

    def __init__(self, output_format: OutputFormat, extractor: FieldExtractor) -> None:
        self.output_format = output_format
        self.found_count = 0
        self._has_placeholder = False
        self._extractor = extractor
        self._value_count = 0

    def build_object(self) -> Any:
        schema = self.output_format.schema or {"type": "object"}
        value = self._extract_value("", schema, (), self._extractor)
        return self._create_placeholder(schema, ()) if value is None else value

    def list_limitations(self) -> list[Limitation]:
        """Return the limitations of the object that `build_object` returned."""
        limitations = [Limitation.DECLINED] if self._extractor.has_used_refusal else []
        return [*limitations, Limitation.PLACEHOLDER_DATA] if self._has_placeholder else limitations

    def _list_variants(self, schema: Any, references: References) -> list[Schema]:
        """Return the variants of `schema`, and enforce the limits on the object's size."""
        self._value_count += 1
        if self._value_count > MAX_OBJECT_VALUES or len(references) > MAX_OBJECT_DEPTH:
            raise UnsupportedSchemaError("The schema needs too many values, or too many levels.")
        return list_variants(schema, self.output_format.schema)

    def _extract_value(
        self, name: str, schema: Any, references: References, extractor: FieldExtractor
    ) -> Any:
        """Return a value for the field `name` if `extractor` finds any part of it, or else None."""
        value: Any
        for variant in self._list_variants(schema, references):
            if _is_recursive(variant, references) or variant.get("type") == "null":
                continue
            inner = (*references, variant.get("$ref", ""))
            if variant.get("type") == "object":
                value = self._extract_object(variant, inner, extractor)
            elif variant.get("type") == "array":
                value = self._extract_list(name, variant, inner, extractor)
            else:
                value = extractor.extract_value(parse_parameter(name, variant))
                self.found_count += value is not None
            if value is not None:
                return value
        return None

    def _extract_object(
        self, schema: Schema, references: References, extractor: FieldExtractor
    ) -> dict[str, Any] | None:
        values = {
            name: self._extract_value(name, field, references, extractor)
            for name, field in schema.get("properties", {}).items()
        }
        found = {name: value for name, value in values.items() if value is not None}
        return self._complete_object(schema, references, found) if found else None

    def _extract_list(
        self, name: str, schema: Schema, references: References, extractor: FieldExtractor
    ) -> list[Any] | None:
        item = self._list_variants(schema.get("items"), references)[0]
        if "prefixItems" in schema or item.get("type") in (None, "array"):
            return None
        if item["type"] == "object":
            records = [
                self._extract_value(name, schema["items"], references, record_extractor)
                for record_extractor in extractor.split_records()
            ]
            values = [record for record in records if record is not None]
        else:
            values = extractor.extract_items(name, parse_parameter(name.removesuffix("s"), item))
            self.found_count += len(values)
        values = values[: schema.get("maxItems")]
        return values if values and is_valid_value(values, schema) else None

    def _complete_object(
        self, schema: Schema, references: References, found: dict[str, Any], index: int = 0
    ) -> dict[str, Any]:
        """Return `found` with a placeholder for each other required property of `schema`."""
        properties = schema.get("properties", {})
        required_names = schema.get("required", ())
        values = {}
        for name in dict.fromkeys([*properties, *required_names]):
            if name in found:
                values[name] = found[name]
            elif name in required_names:
                values[name] = self._create_placeholder(properties.get(name), references, index)
        for key_index in range(len(values), schema.get("minProperties", 0)):
            value_schema = schema.get("additionalProperties")
            values[f"key{key_index}"] = self._create_placeholder(value_schema, references)
        self._has_placeholder |= not properties.keys() <= found.keys()
        return values

    def _create_placeholder(self, schema: Any, references: References, index: int = 0) -> Any:
        """Return the simplest valid value for `schema`. `index` is its position in a list."""
        variants = self._list_variants(schema, references)
        variant = min(
            variants,
            key=lambda item: (item.get("type") != "null", _is_recursive(item, references)),
        )
        references = (*references, variant.get("$ref", ""))
        self._has_placeholder |= len(variant.get("enum", ())) != 1
        if variant.get("default") is not None and not index:
            return variant["default"]
        if choices := variant.get("enum"):
            return choices[index % len(choices)]
        match variant.get("type"):
            case "null":
                return None
            case "boolean":
                return bool(index % 2)
            case "integer" | "number":
                return create_placeholder_number(variant, index)
            case "object":
                return self._complete_object(variant, references, {}, index)
            case "array":
                return self._create_placeholder_list(variant, references)
        return create_placeholder_string(variant, index)

    def _create_placeholder_list(self, schema: Schema, references: References) -> list[Any]:
        """Return the required items. A list that may be empty gets one, unless it is recursive."""
        values = [
            self._create_placeholder(item, references) for item in schema.get("prefixItems", ())
        ]
        item = self._list_variants(schema.get("items"), references)[0]
        # LangChain replaces a recursive reference in a tool's schema with an empty schema.
        has_example = bool(item.get("type")) and not _is_recursive(item, references)
        length = max(schema.get("minItems", 0), min(has_example, schema.get("maxItems", 1)))
        for index in range(len(values), length):
            values.append(self._create_placeholder(schema.get("items"), references, index))
        return values


def _is_recursive(variant: Schema, references: References) -> bool:
    return "$ref" in variant and variant["$ref"] in (*references, "#")
