"""Parse a tool's JSON schema into the concepts and parameter kinds that the rules match."""

import json
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

from components.harness.word_vectors import split_words, stem_word
from components.llm.stand_in.json_schema import Schema, is_valid_value, select_variant
from components.llm.stand_in.messages import Arguments
from components.llm.stand_in.tool_use.units import MeasurementUnit, infer_unit
from components.llm.stand_in.vocabulary import (
    ACTION_VERBS,
    DIRECTION_PREPOSITIONS,
    DOCUMENT_WORDS,
    GENERIC_WORDS,
    IDENTIFIER_SUFFIXES,
    LOOKUP_VERBS,
    STOP_WORDS,
)
from components.llm.stand_in.words import get_concept, split_identifier

ParameterKind = Literal[
    "choice", "boolean", "list", "object", "identifier", "percent", "age", "quantity", "number",
    "datetime", "date", "time", "email", "url", "phone", "expression", "place", "query", "text",
    "name", "list_option",
]  # fmt: skip

# Matched against "TYPE FORMAT: words of the name ". The first match wins. The default is "name".
PARAMETER_KIND_PATTERNS: dict[ParameterKind, str] = {
    "choice": "enum",
    "boolean": "boolean",
    "list": "array",
    "object": "object",
    "identifier": r"number :.* id $|number :.* (order|ticket|account|invoice) (number|no) $",
    "percent": "number.* (percent|percentage|pct|discount) ",
    "age": "number.* age ",
    "quantity": "number.* (quantity|qty|units) ",
    "number": "number",
    "datetime": "string date-time:",
    "date": "string date:|.* (date|dob|birthday|birthdate|deadline|check ?in|check ?out) ",
    "time": "string time:|.* time $",
    "email": "string email:|.* email( address)? $",
    "url": "string ur[il]:|.* (url|link|website) $",
    "phone": ".* (phone|mobile|telephone) ",
    "expression": ".* (expression|expr|formula|equation) ",
    "place": ".* (city|town|place|location|country|destination|origin) $",
    "query": ".* (query|question|request|task|prompt|issue|problem|complaint|reason|summary"
    "|description) $",
    "text": ".* (text|sentence|message|string|phrase|content|note|body|s) $",
}
LIST_OPTION_NAMES = ("sort", "min_price", "max_price", "availability")  # see list_queries.py
SUBJECT_KINDS = ("name", "place", "identifier")  # the kinds that say what a question is about
TEXT_KINDS = ("query", "text")
EXAMPLE_PHRASE = r"(?i)\b(?:such as|e\.g\.|for example)[^.\n]*"
MAX_CACHED_TOOL_CHARS = 2_000
MAX_PARAMETER_DEPTH = 2  # deeper objects in a tool's arguments are not filled


@dataclass(frozen=True, eq=False)
class ParsedParameter:
    """One parameter of a tool, or one property of an object."""

    name: str
    kind: ParameterKind
    is_required: bool
    schema: Schema  # with no reference or union at its top level
    unit: MeasurementUnit | None
    children: tuple["ParsedParameter", ...]  # the properties of an object, or the item of a list

    @property
    def choices(self) -> list[Any]:
        return list(self.schema.get("enum", ()))

    @property
    def is_number(self) -> bool:
        return self.schema.get("type") in ("integer", "number")

    @cached_property
    def labels(self) -> frozenset[str]:
        """The concepts that introduce the value in a text, such as "order" for `order_id`."""
        words = [word for word in split_identifier(self.name) if len(word) > 1]
        return frozenset(map(get_concept, set(words) - IDENTIFIER_SUFFIXES or words))

    @cached_property
    def prepositions(self) -> list[str]:
        """The words that introduce the value, such as "from" for `origin`."""
        words = split_identifier(self.name)
        return " ".join(DIRECTION_PREPOSITIONS.get(word, "") for word in words).split()


@dataclass(frozen=True, eq=False)
class ParsedTool:
    """One tool of a request."""

    name: str
    description: str
    parameters: tuple[ParsedParameter, ...]

    @cached_property
    def name_words(self) -> frozenset[str]:
        return frozenset(split_identifier(self.name))

    @cached_property
    def concepts(self) -> frozenset[str]:
        """The concepts of the description, without its examples of an argument's value."""
        text = self.description
        if self.has_parameter(*SUBJECT_KINDS):
            text = re.sub(EXAMPLE_PHRASE, "", text)
        return frozenset(map(get_concept, set(split_words(text)) - STOP_WORDS))

    @cached_property
    def generic_words(self) -> frozenset[str]:
        """The words such as "average" in the name or the description, except its first verb."""
        words = [*split_identifier(self.name), *split_words(self.description)[1:]]
        return GENERIC_WORDS.intersection(words) - LOOKUP_VERBS

    @cached_property
    def identifier_labels(self) -> frozenset[str]:
        """The concepts of the records that the tool takes an identifier of."""
        return frozenset(
            label
            for parameter in self.parameters
            if parameter.kind == "identifier"
            for label in parameter.labels
        )

    @cached_property
    def is_action(self) -> bool:
        """Whether the tool may change something, judging by the first word of its name or text.

        An unknown verb counts if its object is a record, as in `close_ticket(ticket_id)`.
        """
        name_words = split_identifier(self.name)
        verbs = {*name_words[:1], *split_words(self.description)[:1]}
        if verbs & ACTION_VERBS:
            return not verbs & LOOKUP_VERBS
        has_record = len(name_words) > 1 and get_concept(name_words[-1]) in self.identifier_labels
        return has_record and set(map(stem_word, verbs)).isdisjoint(map(stem_word, LOOKUP_VERBS))

    @cached_property
    def is_document_search(self) -> bool:
        concepts = self.concepts.union(map(get_concept, self.name_words))
        required = [parameter for parameter in self.parameters if parameter.is_required]
        takes_text = required == list(self.parameters[:1]) and self.has_parameter(*TEXT_KINDS)
        is_search = not concepts.isdisjoint(map(get_concept, ("search", "retrieve")))
        return takes_text and is_search and bool(concepts & set(map(get_concept, DOCUMENT_WORDS)))

    @property
    def is_total_calculator(self) -> bool:
        """Whether the tool has the signature of the shop's `get_total`."""
        return [parameter.name for parameter in self.parameters] == ["items", "quantities"]

    def has_parameter(self, *kinds: str) -> bool:
        return any(parameter.kind in kinds for parameter in self.parameters)

    def find_missing_parameters(self, arguments: Arguments) -> list[ParsedParameter]:
        """Return the required parameters that have no value in `arguments`."""
        return [
            parameter
            for parameter in self.parameters
            if parameter.is_required and parameter.name not in arguments
        ]


def parse_tool_schema(schema: dict[str, Any]) -> ParsedTool:
    """Parse one item of a request's `tools`."""
    source = json.dumps(schema["function"])
    is_cacheable = len(source) <= MAX_CACHED_TOOL_CHARS
    return _parse_function(source) if is_cacheable else _parse_function.__wrapped__(source)


@lru_cache(maxsize=128)  # every request of a chat has the same tools
def _parse_function(source: str) -> ParsedTool:
    function = json.loads(source)
    description = function.get("description") or ""
    root = function.get("parameters") or {}
    parameters = _parse_properties(root, root, description, MAX_PARAMETER_DEPTH)
    return ParsedTool(function["name"], description, parameters)


def parse_parameter(
    name: str,
    schema: Schema,
    *,
    is_required: bool = True,
    tool_description: str = "",
    children: tuple[ParsedParameter, ...] = (),
) -> ParsedParameter:
    """Infer the kind and the unit of the parameter `name` from its variant `schema`."""
    words = split_identifier(name)
    is_list_option = name in LIST_OPTION_NAMES and not is_required
    kind = "list_option" if is_list_option else _infer_parameter_kind(words, schema)
    description = f"{schema.get('description', '')} {tool_description}"
    if kind == "name" and "YYYY-MM-DD" in schema.get("description", ""):
        kind = "date"
    unit = infer_unit(words, description) if kind == "number" else None
    return ParsedParameter(name, kind, is_required, schema, unit, children)


def select_valid_arguments(
    parameters: tuple[ParsedParameter, ...], arguments: Arguments
) -> Arguments:
    """Return those of `arguments` that are valid for one of `parameters`, in their order."""
    return {
        parameter.name: arguments[parameter.name]
        for parameter in parameters
        if parameter.name in arguments
        and is_valid_value(arguments[parameter.name], parameter.schema)
    }


def _parse_properties(
    schema: Schema, root: Schema, tool_description: str, depth: int
) -> tuple[ParsedParameter, ...]:
    """Parse the properties of the object `schema`, and their children down to `depth` levels."""
    parameters = []
    for name, property_schema in schema.get("properties", {}).items():
        variant = select_variant(property_schema, root)
        children: tuple[ParsedParameter, ...] = ()
        if variant.get("type") == "array":
            item_schema = select_variant(variant.get("items"), root)
            children = (parse_parameter(name.removesuffix("s"), item_schema),)
        elif depth > 1:
            children = _parse_properties(variant, root, tool_description, depth - 1)
        parameter = parse_parameter(
            name,
            variant,
            is_required=name in schema.get("required", ()),
            tool_description=tool_description,
            children=children,
        )
        parameters.append(parameter)
    return tuple(parameters)


def _infer_parameter_kind(name_words: list[str], schema: Schema) -> ParameterKind:
    json_type = "enum" if "enum" in schema else str(schema.get("type")).replace("integer", "number")
    signature = f"{json_type} {schema.get('format', '')}: {' '.join(name_words)} "
    for kind, pattern in PARAMETER_KIND_PATTERNS.items():
        if re.match(pattern, signature):
            return kind
    return "identifier" if IDENTIFIER_SUFFIXES.intersection(name_words[-1:]) else "name"
