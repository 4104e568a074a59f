"""Inputs for a tool's arguments, parsed according to the tool's JSON schema."""

import json
from collections.abc import Mapping
from typing import Any

import streamlit as st

from components.common import limits
from components.llm.json_schema import NUMBER_DESCRIPTIONS, parse_number
from components.ui.markdown import escape_markdown

EMPTY_VALUES: dict[str, object] = {"string": "", "integer": 0, "number": 0.0, "boolean": False}


class ArgumentInputs:
    """Renders an input for each argument in `schema` or `values`, when it is created.

    Numbers use a text input, because `st.number_input` would silently turn 1.5 into 1.
    """

    def __init__(self, schema: Mapping[str, Any], values: Mapping[str, Any], key: str) -> None:
        self._initial_values = values
        self._types = {
            name: _get_json_type(property_schema)
            for name, property_schema in schema.get("properties", {}).items()
        }
        self._inputs = {name: self._render_input(name, key) for name in {**values, **self._types}}

    def parse_values(self) -> dict[str, Any]:
        """Return the arguments with the user's edits. Raise `WorkshopError` if one is invalid."""
        edited_values = {
            name: self._parse_input(name, raw_value)
            for name, raw_value in self._inputs.items()
            if raw_value != self._format_initial_value(name)
        }
        return {**self._initial_values, **edited_values}

    def _format_initial_value(self, name: str) -> str | bool:
        value = self._initial_values.get(name, False if self._types.get(name) == "boolean" else "")
        return value if isinstance(value, str | bool) else json.dumps(value, ensure_ascii=False)

    def _render_input(self, name: str, key: str) -> str | bool:
        value = self._format_initial_value(name)
        if isinstance(value, bool):
            return st.checkbox(escape_markdown(name), value, key=f"{key}_{name}")
        return st.text_input(escape_markdown(name), value, key=f"{key}_{name}")

    def _parse_input(self, name: str, raw_value: str | bool) -> object:
        if isinstance(raw_value, bool):
            return raw_value
        limits.validate_length(name, raw_value, limits.QUESTION_CHARS)
        json_type = self._types.get(name, "string")
        if json_type == "string":
            return raw_value
        if json_type in NUMBER_DESCRIPTIONS:
            return parse_number(name, raw_value, json_type)
        try:
            return json.loads(raw_value)
        except ValueError, RecursionError:
            return raw_value  # the tool's own validation reports the error


def get_default_arguments(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Return each argument's default in `schema`, or else the empty value of its type."""
    return {
        name: property_schema.get("default", EMPTY_VALUES.get(_get_json_type(property_schema)))
        for name, property_schema in schema.get("properties", {}).items()
    }


def _get_json_type(property_schema: Mapping[str, Any]) -> str:
    """Return the property's type. For an optional argument, this is the type that is not null."""
    return str(property_schema.get("anyOf", [property_schema])[0].get("type"))
