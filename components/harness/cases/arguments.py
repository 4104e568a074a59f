"""Fits a script's values to the JSON Schemas that the learner's code sent to the model."""

from typing import Any

from ..agent_driver import ANSWER_FIELD
from ..protocol import JsonObject
from .calls import CallPattern
from .facts import is_same_value

JSON_TYPES = {
    str: {"string"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    list: {"array"},
    dict: {"object"},
}
VALUES_BY_FORMAT = {"date": "2000-01-01", "date-time": "2000-01-01T00:00:00Z", "time": "00:00:00"}


class ScriptBlockedError(Exception):
    """The request lacks something that the script needs. The message is for the learner."""


def bind_arguments(call: CallPattern, schema: JsonObject) -> JsonObject:
    """Return the arguments of `call` by the parameter names in the tool's `schema`.

    A positional value goes to the first free parameter of its type, so that the learner may
    choose the names. Raise `ScriptBlockedError` if the parameters do not fit.
    """
    properties = schema.get("properties", {})
    # A strict schema lists every parameter as required, including those that have a default.
    required = [name for name in schema.get("required", []) if "default" not in properties[name]]
    summary = f"The parameters of {call.name} are: {', '.join(properties) or 'none'}."
    if unknown_names := [name for name in call.keywords if name not in properties]:
        raise ScriptBlockedError(f"{summary} It needs one named `{unknown_names[0]}`.")
    arguments = dict(call.keywords)
    for value in call.positional:
        free_names = [
            name for name in dict.fromkeys([*required, *properties]) if name not in arguments
        ]
        if not free_names:
            raise ScriptBlockedError(f"{summary} It needs {len(call.positional)}.")
        types = JSON_TYPES.get(str if value is ... else type(value), set())
        typed_names = (name for name in free_names if properties[name].get("type") in types)
        arguments[next(typed_names, free_names[0])] = value
    if missing_names := [name for name in required if name not in arguments]:
        fix = (
            "If it is the customer's id, remove it and read `runtime.context`. "
            "Otherwise remove it, or give it a default value."
        )
        if "runtime" in missing_names:
            fix = "Write `runtime: ToolRuntime`, so that LangChain supplies it and not the model."
        raise ScriptBlockedError(f"{summary} The model has no value for one of them. {fix}")
    return arguments


def fill_schema(schema: JsonObject, values: JsonObject, answer: str) -> Any:
    """Return an instance of the structured response's `schema`.

    A field that is named in `values`, at any depth, gets that value. `answer` goes into
    `ANSWER_FIELD`, or without one into every text field. Other fields get a placeholder.
    """
    definitions: dict[str, JsonObject] = schema.get("$defs", {})
    other_text = "" if ANSWER_FIELD in schema.get("properties", {}) else answer

    def resolve(node: JsonObject) -> JsonObject:
        return definitions.get(node.get("$ref", "").rpartition("/")[2], {}) | node

    def fill(name: str, node: JsonObject, depth: int) -> Any:
        options = [resolve(option) for option in resolve(node).get("anyOf", [node])]
        node = next((option for option in options if option.get("type") != "null"), {})
        choices = node.get("enum", [node["const"]] if "const" in node else [])
        if name in values:
            return _select_choice(name, values[name], choices)
        if name == ANSWER_FIELD:
            return answer[: node.get("maxLength")]
        is_optional = any(option.get("type") == "null" for option in options)
        properties = node.get("properties", {})
        if is_optional and (depth > 2 or not properties.keys() & values.keys()):
            return None
        if node.get("type") == "object":
            return {key: fill(key, child, depth + 1) for key, child in properties.items()}
        if choices or "default" in node:
            return node.get("default") or [*choices, node.get("default")][0]
        if node.get("type") == "array":
            item_count = node.get("minItems", 0)
            return [fill("", node.get("items", {}), depth + 1) for _ in range(item_count)]
        return _create_scalar(node, other_text)

    return fill("", schema, 0)


def _create_scalar(schema: JsonObject, text: str) -> Any:
    """Return a value within the bounds of `schema`. A string without a format is `text`."""
    match schema.get("type"):
        case "boolean":
            return False
        case "integer":
            return schema.get("minimum", schema.get("exclusiveMinimum", -1) + 1)
        case "number":
            lower: Any = schema.get("minimum", schema.get("exclusiveMinimum", 0))
            return (lower + schema.get("maximum", schema.get("exclusiveMaximum", lower + 1))) / 2
    text = text.ljust(schema.get("minLength", 0), "-")[: schema.get("maxLength")]
    return VALUES_BY_FORMAT.get(schema.get("format", ""), text)


def _select_choice(name: str, value: Any, choices: list[Any]) -> Any:
    """Return `value`, spelled as in `choices` if the field `name` has any."""
    for choice in choices or [value]:
        if is_same_value(value, choice):
            return choice
    raise ScriptBlockedError(
        f"The field `{name}` allows only {', '.join(map(repr, choices))}. Add {value!r}."
    )
