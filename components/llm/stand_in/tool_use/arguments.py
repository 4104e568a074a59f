"""Stage 3: fill a tool's arguments from one clause, according to each parameter's kind."""

import re
from typing import Any

from components.harness.word_vectors import normalize_text, split_words, stem_word
from components.llm.stand_in.json_schema import is_valid_value
from components.llm.stand_in.messages import Arguments
from components.llm.stand_in.tool_use.entities import (
    extract_enumerated_names,
    extract_free_text,
    extract_identifier,
    extract_labeled_name,
    extract_names,
    extract_places,
    extract_query,
)
from components.llm.stand_in.tool_use.expressions import extract_expression
from components.llm.stand_in.tool_use.list_queries import COMPARISON
from components.llm.stand_in.tool_use.literals import find_literals
from components.llm.stand_in.tool_use.number_arguments import assign_numbers
from components.llm.stand_in.tool_use.schemas import (
    TEXT_KINDS,
    ParsedParameter,
    ParsedTool,
    select_valid_arguments,
)
from components.llm.stand_in.tool_use.tokenizer import QUOTED_TEXT, Clause
from components.llm.stand_in.tool_use.units import find_measurements
from components.llm.stand_in.vocabulary import NEGATIONS, WORDS_BEFORE_PRICE
from components.llm.stand_in.words import NUMBER, get_concept, parse_number, split_identifier

PERCENT_WITH_UNIT = rf"({NUMBER}) ?(?:%|per ?cent)"
PERCENT_WITHOUT_UNIT = (
    rf"({NUMBER}) off\b|\bdiscount of ({NUMBER})|^(?:with |at |make it )?({NUMBER})$"
)
AGE_PHRASE = rf"({NUMBER})[- ]?(?:years?|yrs?|y/?o)\b|\b(?:aged?|i'm|i am|is)[ :=]+({NUMBER})"
NOT_A_QUANTITY = r"how many|of the two|\d (?:enough|rs|rupee|dollar|buck|kr|inr)|[₹$£€]|\brs\.? ?\d"
SINGULAR_ITEM = r"\b(?:a|an(?! order)|another|it)\b|\b(?:buy|order) the \w+(?<!s)$"
LITERAL_PARAMETER_LABELS = frozenset(("start", "end", "when", "from", "to", "recipient"))
NEGATION_WINDOW = 3  # how many words before a label are searched for "not"


def fill_arguments(clause: Clause, tool: ParsedTool) -> Arguments:
    """Return the arguments for `tool` that `clause` states, and that its schema allows."""
    return _fill_parameters(clause, tool.parameters)


def merge_arguments(clause: Clause, tools: list[ParsedTool]) -> Arguments:
    """Return the arguments that `clause` states for all of `tools`, in one dict."""
    arguments: Arguments = {}
    for tool in tools:
        arguments |= fill_arguments(clause, tool)
    return arguments


def extract_stated_value(parameter: ParsedParameter, clause: Clause) -> Any:
    """Return the value that the wording of `clause` assigns to `parameter`, or None."""
    text = normalize_text(clause.text)
    match parameter.kind:
        case "percent":
            return _extract_percent(clause, text)
        case "age":
            return _find_first_number(AGE_PHRASE, clause.number_text)
        case "quantity":
            return _extract_quantity(parameter, clause, text)
        case "boolean":
            return _extract_boolean(parameter, text)
        case "choice":
            return _extract_choice(parameter, text)
        case "expression":
            return extract_expression(clause.text)
        case "text":
            return extract_free_text(clause)
        case "query":
            return extract_query(clause)
        case "identifier":
            return extract_identifier(parameter, clause)
        case "name" | "place":
            return extract_labeled_name(parameter, clause)
        case "list":
            return _extract_list(parameter.children[0], clause) or None
        case "object":
            return _extract_object(parameter, clause)
    return None


def split_list_items(text: str) -> list[str]:
    """Split an enumeration such as "red, green and blue"."""
    return [item for part in re.split(r",|\band\b", text) if (item := part.strip(" .?\"'[]"))]


def _fill_parameters(clause: Clause, parameters: tuple[ParsedParameter, ...]) -> Arguments:
    """Return the valid values that `clause` has for `parameters`. No value is guessed.

    Values that the wording assigns to a parameter come first. The remaining values are then
    assigned by kind and position.
    """
    arguments = {
        parameter.name: value
        for parameter in parameters
        if (value := extract_stated_value(parameter, clause)) is not None
    }
    unfilled = [parameter for parameter in parameters if parameter.name not in arguments]
    takes_text = any(parameter.kind in TEXT_KINDS for parameter in parameters)
    number_parameters = [
        parameter
        for parameter in unfilled
        if parameter.kind in ("number", "age") and (parameter.is_required or not takes_text)
    ]
    if number_parameters:
        used = [value for value in arguments.values() if type(value) in (int, float)]
        arguments |= assign_numbers(number_parameters, clause.number_text, used)
    for parameter in unfilled:
        if parameter.is_required or parameter.kind != "name":
            values = _list_positional_values(parameter, clause)
            if unused := [value for value in values if value not in arguments.values()]:
                arguments[parameter.name] = unused[0]
    return select_valid_arguments(parameters, arguments)


def _list_positional_values(parameter: ParsedParameter, clause: Clause) -> list[str]:
    """Return the strings in `clause` that are of the kind of `parameter`, the likeliest first."""
    if parameter.kind == "place":
        return extract_places(clause)
    if parameter.kind != "name":
        return find_literals(parameter.kind, clause.text)
    # A name such as `start` or `to` does not give the kind, so a literal may be the value.
    literals = []
    if parameter.labels & LITERAL_PARAMETER_LABELS:
        literals = find_literals("email", clause.text) or find_literals("date", clause.text)
    return literals or extract_names(clause)


def _extract_list(item: ParsedParameter, clause: Clause) -> list[Any]:
    """Return the values in `clause` for a list whose items are described by `item`."""
    values: list[Any]
    if item.kind == "choice":
        text = _stem_phrase(clause.text)
        values = [choice for choice in item.choices if _stem_phrase(choice) in text]
    elif item.kind in ("name", "place", *TEXT_KINDS) and item.schema.get("type"):
        values = [quotation[1:-1] for quotation in re.findall(QUOTED_TEXT, clause.text)]
        values = values or split_list_items(clause.text.partition(": ")[2])
        values = values or extract_enumerated_names(clause)
    elif item.schema.get("type") == "string":
        values = find_literals(item.kind, clause.text)
    else:
        values = [measurement.value for measurement in find_measurements(clause.number_text)]
    return values if all(is_valid_value(value, item.schema) for value in values) else []


def _extract_object(parameter: ParsedParameter, clause: Clause) -> Arguments | None:
    """Return the value of an object `parameter`, if `clause` has all its required properties."""
    values = _fill_parameters(clause, parameter.children)
    is_complete = all(name in values for name in parameter.schema.get("required", ()))
    return values if values and is_complete else None


def _find_first_number(pattern: str, text: str) -> float | None:
    """Return the number in the first group of `pattern` that matches in `text`."""
    match = re.search(pattern, text)
    return parse_number(next(filter(None, match.groups()))) if match else None


def _extract_percent(clause: Clause, text: str) -> float | None:
    if re.search(r"\bhalf[- ](?:price|off)", text):
        return 50
    # The percentage in a name such as "Milk 2%" is not a discount.
    without_names = " ".join(token.word for token in clause.tokens if token.role != "name")
    percent = _find_first_number(f"{PERCENT_WITH_UNIT}|{PERCENT_WITHOUT_UNIT}", without_names)
    return percent or _find_first_number(PERCENT_WITHOUT_UNIT, text)


def _extract_quantity(parameter: ParsedParameter, clause: Clause, text: str) -> float | None:
    if re.search(NOT_A_QUANTITY, text):
        return None
    count = _find_item_count(clause)
    if count and count not in map(parse_number, COMPARISON.findall(text)):
        return count
    return 1 if parameter.is_required and re.search(SINGULAR_ITEM, text) else None


def _find_item_count(clause: Clause) -> float | None:
    """Return the first number in `clause` that is not a price, as 900 is in "a bag for 900"."""
    is_after_name = False
    for token in clause.tokens:
        is_price = is_after_name and re.match(r"\d{3}", token.text)
        if token.role == "number" and not is_price:
            count = re.sub(r"^x(?=\d)|(?<=\d)x$", "", token.word)  # "x3" or "3x"
            if re.fullmatch(NUMBER, count):
                return 6 if "half a dozen" in clause.text else parse_number(count)
        if token.word not in WORDS_BEFORE_PRICE:
            is_after_name = token.role == "name"
    return None


def _extract_boolean(parameter: ParsedParameter, text: str) -> bool | None:
    """Return whether `text` affirms or negates the name of `parameter`, or is a yes or a no."""
    labels = {get_concept(word) for word in split_identifier(parameter.name) if len(word) > 2}
    words = split_words(re.sub(r"\bnon(?=[a-z])", "non ", text.replace("'t", "t")))
    for index, word in enumerate(words):
        if get_concept(word) in labels:
            is_negated = NEGATIONS.intersection(words[max(index - NEGATION_WINDOW, 0) : index])
            is_set_to_false = words[index + 1 : index + 2] in (["no"], ["false"])  # "smoker: no"
            return not is_negated and not is_set_to_false
    if text in ("yes", "yeah", "yep", "true"):
        return True
    return False if text in ("no", "nope", "false") else None


def _extract_choice(parameter: ParsedParameter, text: str) -> Any:
    """Return the last choice that `text` mentions, or the first for a parameter named "from"."""
    stemmed_text = _stem_phrase(text)
    mentioned = [choice for choice in parameter.choices if _stem_phrase(choice) in stemmed_text]
    select = min if parameter.name.startswith(("from", "source")) else max
    return select(
        mentioned, key=lambda choice: stemmed_text.find(_stem_phrase(choice)), default=None
    )


def _stem_phrase(phrase: object) -> str:
    """Return the stems of `phrase`, with a space at each end so that only whole words match."""
    words = re.findall(r"[^\W_]+", str(phrase).casefold())
    return f" {' '.join(map(stem_word, words))} "
