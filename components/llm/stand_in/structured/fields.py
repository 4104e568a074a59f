"""Find the value of one field of a structured object in the conversation."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from components.harness.word_vectors import normalize_text
from components.llm.stand_in.json_schema import is_valid_value
from components.llm.stand_in.messages import Refusal, ToolOutput
from components.llm.stand_in.sentences import split_at_breaks
from components.llm.stand_in.tool_use.arguments import extract_stated_value, split_list_items
from components.llm.stand_in.tool_use.entities import extract_names
from components.llm.stand_in.tool_use.literals import find_literals, remove_literals
from components.llm.stand_in.tool_use.number_arguments import assign_numbers
from components.llm.stand_in.tool_use.schemas import TEXT_KINDS, ParsedParameter
from components.llm.stand_in.tool_use.tokenizer import Clause, join_clauses, split_clauses
from components.llm.stand_in.tool_use.units import find_measurements
from components.llm.stand_in.vocabulary import NON_NAME_WORDS
from components.llm.stand_in.words import MAX_QUESTION_CHARS, split_identifier

MAX_SOURCE_CHARS = 2 * MAX_QUESTION_CHARS
MAX_STATUS_CHARS = 100  # a longer tool result may mention a choice by chance
ANSWER_FIELDS = ("answer", "reply", "response")
PERSON_FIELDS = ("name", "customer", "person", "author", "user")
ITEM_FIELDS = ("item", "product")
CAPITALIZED_WORDS = r"(?<![\w@.])[A-Z][a-z]+(?: [A-Z][a-z]+){0,2}\b(?![@\d])"
INTRODUCTION_PHRASE = r"(?i:\bname is|\bi am|\bi'm|\bthis is|\bcalled|\bnamed) "
# After a label. The value ends at a line break or a punctuation mark, except in "1,200.50".
LABELED_VALUE = r"""["']?(?: ?[:=] ?| (?:is|are|was) )["']?((?:[^\n;.!?{}"%s]|[.,](?=\w))+)"""


class Evidence(NamedTuple):
    """What a structured object is filled from."""

    question: str
    outputs: list[ToolOutput]  # of the tools that ran for `question`
    earlier_questions: list[str]  # newest first
    answer: str  # what the stand-in would reply in plain text


class FieldExtractor:
    """Finds values in `evidence`. It gives each number, date or name to one field only."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        texts = [evidence.question, *(output.text for output in evidence.outputs)]
        self._texts = [text[:MAX_SOURCE_CHARS] for text in [*texts, *evidence.earlier_questions]]
        self._question = join_clauses(split_clauses(self._texts[0], []))
        self._used_values: list[Any] = []

    @property
    def has_used_refusal(self) -> bool:
        """Whether a field such as `answer` got the text of a refusal."""
        return any(isinstance(value, Refusal) for value in self._used_values)

    def extract_value(self, field: ParsedParameter) -> Any:
        """Return the best value that is valid for the scalar `field`, or None."""
        is_unique = field.kind not in ("choice", "boolean", *TEXT_KINDS)
        for value in self._iter_candidates(field):
            is_used = is_unique and isinstance(value, str) and value in self._used_values
            if value not in (None, "") and not is_used and _is_valid_field(value, field):
                if is_unique:
                    self._used_values.append(value)
                return value
        return None

    def extract_items(self, list_name: str, item: ParsedParameter) -> list[Any]:
        """Return the values that are valid for `item`, for the list of scalars `list_name`."""
        question = self._texts[0]
        listing = _find_labeled_text(list_name, question, is_list=True)
        values: list[Any]
        if item.kind == "choice":
            words = split_list_items(listing or question)
            values = [extract_stated_value(item, self._parse_text(word)) for word in words]
        elif item.is_number:
            text = normalize_text(remove_literals(listing or question))
            values = [measurement.value for measurement in find_measurements(text)]
        else:
            values = find_literals(item.kind, question) or split_list_items(listing)
        return [value for value in values if value is not None and _is_valid_field(value, item)]

    def split_records(self) -> list["FieldExtractor"]:
        """Return an extractor for each part of the question that may be one object of a list."""
        text = self._texts[0].split(": ", 1)[-1]
        parts = split_at_breaks(re.sub(r"; |,? and (?=[A-Z\d])", "\n", text))
        return [FieldExtractor(Evidence(part, [], [], "")) for part in parts]

    def _iter_candidates(self, field: ParsedParameter) -> Iterator[Any]:
        """Yield the possible values of `field`, from the most to the least certain."""
        words = split_identifier(field.name)
        if any(word in ANSWER_FIELDS for word in words[-1:]):
            yield self._evidence.answer
        for output in self._evidence.outputs:
            yield output.call.arguments.get(field.name)
        if field.kind in TEXT_KINDS:
            yield from self._iter_texts(field)
            return
        for text in self._texts:
            if labeled := _find_labeled_text(field.name, text):
                yield from self._iter_labeled_values(field, labeled)
        if field.is_number and field.kind != "choice":
            yield from self._iter_numbers(field)
        elif field.kind == "name":
            yield from self._iter_names(words)
        else:
            yield extract_stated_value(field, self._question)
            for text in self._texts:
                yield from find_literals(field.kind, text)
            if field.kind == "place":
                yield from re.findall(rf"\b(?:in|from|to) ({CAPITALIZED_WORDS})", self._texts[0])
            elif field.kind == "choice":
                for output in self._evidence.outputs:
                    if len(output.text) <= MAX_STATUS_CHARS:
                        yield extract_stated_value(field, self._parse_text(output.text))

    def _iter_texts(self, field: ParsedParameter) -> Iterator[str]:
        """Yield the labeled text, the question, and its start for a field with a length limit."""
        question = self._texts[0]
        yield _find_labeled_text(field.name, question) if f"{field.name}:" in question else ""
        yield question
        yield question[: field.schema.get("maxLength")]

    def _iter_labeled_values(self, field: ParsedParameter, text: str) -> Iterator[Any]:
        if field.kind == "boolean":
            yield {"true": True, "yes": True, "false": False, "no": False}.get(text.casefold())
        elif field.kind == "choice":
            yield extract_stated_value(field, self._parse_text(text))
        elif field.is_number:
            yield from assign_numbers([field], normalize_text(text), []).values()
        elif field.kind in ("name", "place", "identifier"):
            yield from find_literals(field.kind, text)
            yield re.split(" and | but ", text)[0]
        else:
            yield from find_literals(field.kind, text)

    def _iter_numbers(self, field: ParsedParameter) -> Iterator[Any]:
        """Yield the number that has the label or the unit of `field`. Position is not enough."""
        yield extract_stated_value(field, self._question)
        used = [value for value in self._used_values if not isinstance(value, str)]
        for text in self._texts:
            numbers = normalize_text(remove_literals(text))
            yield from assign_numbers([field], numbers, used, use_position=False).values()
        if field.kind == "age":  # "Ada, 36, London"
            yield from map(int, re.findall(r"[a-z](?:, | \()(\d\d?)\b", self._texts[0]))

    def _iter_names(self, field_words: list[str]) -> Iterator[str]:
        if any(word in ITEM_FIELDS for word in field_words):
            for clause in split_clauses(self._texts[0], []):
                for name in extract_names(clause):
                    if re.search(rf"(?i)\b(?:the|my|an?|\d+) {re.escape(name)}", clause.text):
                        yield re.split(r" \w{3,}ed\b", name)[0]  # "lamp" in "lamp arrived late"
        elif field_words and field_words[-1] in PERSON_FIELDS:
            for text in self._texts:
                yield from re.findall(f"{INTRODUCTION_PHRASE}({CAPITALIZED_WORDS})", text)
            yield from _find_proper_nouns(self._texts[0])

    @staticmethod
    def _parse_text(text: str) -> Clause:
        return join_clauses(split_clauses(text[:MAX_SOURCE_CHARS], []))


def _find_labeled_text(name: str, text: str, *, is_list: bool = False) -> str:
    """Return what follows the field `name` in `text`, as in "status: open" or "my job is cook"."""
    label = "[ _]?".join(split_identifier(name))
    pattern = rf"(?i)\b{label}{LABELED_VALUE % ('' if is_list else ',')}"
    match = re.search(pattern, text) if label else None
    return match[1].strip(" '") if match else ""


def _find_proper_nouns(text: str) -> Iterator[str]:
    """Yield the capitalized phrases of `text` that are not places, dates or a first word."""
    text = remove_literals(text)
    for match in re.finditer(CAPITALIZED_WORDS, text):
        before, after = text[: match.start()], text[match.end() :]
        words = [word for word in match[0].split() if word.casefold() not in NON_NAME_WORDS]
        is_first_word = len(match[0].split()) == 1 and re.search(r"(?:^|[.!?\n])\s*$", before)
        is_subject = re.match(r",| \(| (?:is|was|has|\w+[^s\W]s) ", after)
        is_place = before.endswith((" in ", " to ", " at ", " on "))
        if words and not is_place and (is_subject or not is_first_word):
            yield " ".join(words)


def _is_valid_field(value: Any, field: ParsedParameter) -> bool:
    """Return whether `value` is valid for `field`. A `format` needs a value of its own kind."""
    is_free_form = field.kind in ("name", "place", "identifier", *TEXT_KINDS)
    if "format" in field.schema and isinstance(value, str) and is_free_form:
        return False
    return is_valid_value(value, field.schema)
