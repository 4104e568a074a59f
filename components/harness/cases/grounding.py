"""Finding numbers in an answer that no tool result or question contains."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

# Digits that state no quantity: the number of a list item, or part of a name such as rule_7.
LABEL_DIGITS = re.compile(r"^[\s>#*_-]*\d{1,3}[.)](?=[\s*_])|(?<=[a-z]_)\d+", re.MULTILINE)
NUMBER = re.compile(
    r"(?P<english>\d{1,3}(?:(?:,\d\d)*,\d{3})+(?:\.\d+)?)(?!\d)"  # 1,699.00 and 1,69,900
    r"|(?P<european>\d{1,3}(?:[.\u00a0\u202f]\d{3})+,\d\d|\d+,\d\d)(?!,?\d)"  # 1.699,00 and 719,10
    r"|(?P<plain>\d{1,3}(?:[\u00a0\u202f]\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)"
)


def iter_numbers(text: str) -> Iterator[tuple[str, Decimal]]:
    """Yield each number in `text` as `(written form, value)`."""
    for match in NUMBER.finditer(text):
        digits = re.sub(r"\s", "", match[0])
        if match.lastgroup == "european":
            digits = digits.replace(".", "").replace(",", ".")
        yield match[0], Decimal(digits.replace(",", ""))


def extract_numbers(text: str) -> set[Decimal]:
    """Return the values of the numbers in `text`."""
    return {value for _, value in iter_numbers(text)}


def find_unsourced_numbers(answer: str, sources: Iterable[str]) -> tuple[str, ...]:
    """Return the numbers of `answer`, as written, that are in none of `sources`.

    Such a number may still be correct: the model may have calculated it.
    """
    unsourced = {value: written for written, value in iter_numbers(LABEL_DIGITS.sub("", answer))}
    for source in sources:
        if not unsourced:
            break
        for value in extract_numbers(source):
            unsourced.pop(value, None)
    return tuple(unsourced.values())
