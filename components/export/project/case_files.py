"""Format cases as TOML, in the style that a person would write."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import tomli_w

from components.harness.cases.schema import Case, Stage


def format_stage(stage: Stage, context_field: str) -> str:
    """Return a file with the cases of `stage`. A `context_field` that a case shares is omitted."""
    comment = f"# {' '.join(stage.title.split())}. README.md explains each key."
    return "\n\n\n".join([comment, *(_format_case(c, context_field) for c in stage.cases)]) + "\n"


def _format_case(case: Case, context_field: str) -> str:
    keys = {"id": case.id, "title": case.title, "customer": case.customer}
    if case.context_field != context_field:
        keys["context_field"] = case.context_field
    tables = [
        ["[[cases]]", *_format_pairs(keys)],
        *(["[[cases.turns]]", *_format_pairs(_get_changed_fields(turn))] for turn in case.turns),
    ]
    return "\n\n".join("\n".join(lines) for lines in tables)


def _get_changed_fields(instance: Any) -> dict[str, object]:
    """Return the fields of the dataclass `instance` that differ from their defaults."""
    return {
        field.name: value
        for field in dataclasses.fields(instance)
        if (value := getattr(instance, field.name)) not in (field.default, {})
    }


def _format_pairs(table: Mapping[str, object]) -> Iterable[str]:
    for key, value in table.items():
        formatted_key = tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
        yield f"{formatted_key} = {_format_value(value)}"


def _format_value(value: object) -> str:
    """Format `value` on one line. `tomli_w` would escape the quotation marks of every tool call."""
    if dataclasses.is_dataclass(value):
        value = _get_changed_fields(value)
    if isinstance(value, dict):
        return f"{{ {', '.join(_format_pairs(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_format_value, value))}]"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").removesuffix("\n")
