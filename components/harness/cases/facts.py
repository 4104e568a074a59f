"""Finds a fact in a text, however a model or a tool spells it."""

import calendar
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from .grounding import extract_numbers
from .matching import build_phrase_pattern, get_noun_forms, normalize_text
from .schema import Fact

PLAIN_NUMBER = re.compile(r"(?:0|[1-9]\d*)(?:\.\d+)?")  # "007" is an identifier
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def has_fact(text: str, fact: Fact) -> bool:
    """Return whether `text` has `fact`, or one of its alternatives, in any letter case.

    A number matches by value, a date also as "14 January", and a noun also as its plural.
    """
    if not isinstance(fact, str):
        return any(has_fact(text, alternative) for alternative in fact)
    fact, text = normalize_text(fact), normalize_text(text)
    if PLAIN_NUMBER.fullmatch(fact):
        return Decimal(fact) in extract_numbers(text)
    if not fact:
        return True
    patterns = [*map(build_phrase_pattern, get_noun_forms(fact)), *_build_date_patterns(fact)]
    return bool(re.search("|".join(patterns), text))


def has_value(text: str, value: Any) -> bool:
    """Return whether `text` has every string and number in the JSON `value`."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return all(has_value(text, item) for item in items)
    return value is None or isinstance(value, bool) or has_fact(text, str(value))


def is_same_value(expected: Any, actual: Any) -> bool:
    """Compare JSON values: text in any letter case or number, and numbers by value."""
    if expected is ...:
        return True
    if isinstance(expected, list | tuple):
        is_same_length = isinstance(actual, list | tuple) and len(expected) == len(actual)
        return is_same_length and all(map(is_same_value, expected, actual, strict=True))
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            key in actual and is_same_value(item, actual[key]) for key, item in expected.items()
        )
    expected_text, actual_text = normalize_text(str(expected)), normalize_text(str(actual))
    if PLAIN_NUMBER.fullmatch(expected_text) and PLAIN_NUMBER.fullmatch(actual_text):
        return Decimal(expected_text) == Decimal(actual_text)
    return actual_text in get_noun_forms(expected_text)


def _build_date_patterns(fact: str) -> list[str]:
    """Return the patterns of `fact` with an English month name, if it is an ISO date."""
    with suppress(ValueError):
        if ISO_DATE.fullmatch(fact):
            parsed = date.fromisoformat(fact)
            month = rf"{calendar.Month(parsed.month).name[:3].lower()}[a-z]*\.?"
            day = rf"0?{parsed.day}(?:st|nd|rd|th)?"
            return [rf"\b{month} {day}\b", rf"\b{day} (?:of )?{month}"]
    return []
