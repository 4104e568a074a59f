"""Parse prices and quantities, whether typed, pasted or imported.

An ambiguous number such as `1,234` is never guessed: the user or another number in the same column
must determine its decimal mark.
"""

import functools
import re
from collections.abc import Container, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Literal, NamedTuple

from babel.numbers import NumberFormatError, get_currency_symbol, parse_decimal
from price_parser.parser import extract_currency_symbol

type DecimalMark = Literal[".", ","]

# The number formats to try. en_IN groups digits as in 1,25,000.
LOCALES: tuple[tuple[DecimalMark, str], ...] = ((".", "en"), (".", "en_IN"), (",", "de"))
CURRENCY_ALIASES = {"RS": "₹", "RS.": "₹", "₨": "₹", "US$": "$", "EURO": "€", "￥": "¥"}
ASCII_EQUIVALENTS = str.maketrans("０１２３４５６７８９．，－−", "0123456789.,--")
MAX_AMOUNT_CHARS = 40

# The whole cell must match: "2 for 5", "10-12" and "1.2k" are not prices.
NUMBER_PATTERN = re.compile(r"[-+]?[.,]?\d[\d.,]{0,22}([eE][-+]?\d\d?)?")
# A space or an apostrophe between thousands, as in 1 250 and 1'250.
GROUP_SEPARATOR_PATTERN = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
# A suffix that does not change the value, as in "499/-", "12,-" and "5 pcs".
SUFFIX_PATTERN = re.compile(r"(/[-=]|[.,][-–]+|each|pcs\.?|pieces?|units?)$", re.IGNORECASE)


class NumericCell(NamedTuple):
    """A workbook cell that holds a number, so its decimal mark is never ambiguous."""

    text: str
    currency: str = ""
    is_displayed_rounded: bool = False  # its number format shows two decimals or fewer
    min_digits: int = 0  # its number format adds leading zeros up to this length

    def __str__(self) -> str:
        return self.text


type Cell = str | NumericCell


class Amount(NamedTuple):
    """A parsed cell: its value under each decimal mark that fits it, and its currency symbol."""

    values_by_mark: dict[DecimalMark, Decimal]
    currency: str = ""

    @property
    def is_number(self) -> bool:
        return bool(self.values_by_mark)

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.values_by_mark.values())) > 1

    def resolve_value(self, decimal_mark: DecimalMark | None = None) -> Decimal | None:
        """Return the value under `decimal_mark`, or else the only value. None if not a number.

        Raise `AmbiguousNumberError` if there are two values and `decimal_mark` is None.
        """
        if decimal_mark in self.values_by_mark:
            return self.values_by_mark[decimal_mark]
        if self.is_ambiguous:
            low, high = sorted(self.values_by_mark.values())
            raise AmbiguousNumberError(f"could mean {high} or {low.normalize():f}.")
        return next(iter(self.values_by_mark.values()), None)


class AmbiguousNumberError(ValueError):
    """A number has two possible values. The message continues a sentence that quotes it."""


class ParsedColumn(NamedTuple):
    """The result of `parse_editor_column`."""

    values_by_text: dict[str, float]  # without the texts that could not be parsed
    decimal_mark: DecimalMark | None
    has_resolved_ambiguity: bool  # if so, the editor must show which value was chosen


def parse_amount(cell: Cell) -> Amount:
    """Parse `cell`, which may have a currency, thousands separators and a suffix such as "pcs"."""
    if isinstance(cell, NumericCell):
        value = Decimal(cell.text)
        return Amount({mark: value for mark, _ in LOCALES}, normalize_currency(cell.currency))
    if len(cell) > MAX_AMOUNT_CHARS:
        return Amount({})
    text, symbol = _split_currency(_remove_suffix(cell.translate(ASCII_EQUIVALENTS)))
    text = GROUP_SEPARATOR_PATTERN.sub("", _remove_suffix(text))
    text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)  # in accounting, (5) and 5- mean -5
    values_by_mark = {}
    if NUMBER_PATTERN.fullmatch(text):
        for mark, locale in LOCALES:
            with suppress(NumberFormatError, ArithmeticError):
                values_by_mark[mark] = parse_decimal(text, locale, strict=True)
    return Amount(values_by_mark, normalize_currency(symbol))


def is_number(cell: Cell) -> bool:
    return parse_amount(cell).is_number


def infer_decimal_mark(amounts: Iterable[Amount]) -> DecimalMark | None:
    """Return the decimal mark that `amounts` require. None if they require both, or neither."""
    marks = {
        mark
        for amount in amounts
        if len(amount.values_by_mark) == 1
        for mark in amount.values_by_mark
    }
    return marks.pop() if len(marks) == 1 else None


def parse_editor_column(
    cells: Iterable[object],
    previous_texts: Container[object],
    currency: str,
    default_mark: DecimalMark | None = None,
) -> ParsedColumn:
    """Parse the texts among `cells`, a number column of the table editor.

    The texts of one edit share a decimal mark, as the cells of an imported column do.
    `previous_texts` neither set nor use that mark, so that no value depends on another edit.
    A text in a currency other than `currency` is not parsed.
    """
    amounts = {cell: parse_amount(cell) for cell in cells if isinstance(cell, str)}
    new_amounts = (amount for text, amount in amounts.items() if text not in previous_texts)
    mark = infer_decimal_mark(new_amounts) or default_mark
    values_by_text = {}
    for text, amount in amounts.items():
        if amount.currency and amount.currency != normalize_currency(currency):
            continue
        with suppress(AmbiguousNumberError):
            value = amount.resolve_value(None if text in previous_texts else mark)
            if value is not None:
                values_by_text[text] = float(value)
    has_resolved_ambiguity = any(amounts[text].is_ambiguous for text in values_by_text)
    return ParsedColumn(values_by_text, mark, has_resolved_ambiguity)


def describe_parse_failure(text: str) -> str:
    """Say why `parse_editor_column` rejected `text`, to continue a sentence that quotes it."""
    amount = parse_amount(text)
    try:
        amount.resolve_value()
    except AmbiguousNumberError as error:
        return f"{error} Type the one that you mean."
    if amount.is_number and amount.currency:
        return f"is in {amount.currency}. Convert it, or change the shop's currency under File."
    return "is not a number."


@functools.lru_cache(maxsize=256)
def normalize_currency(symbol_or_code: str) -> str:
    """Return the standard symbol of a currency, so that ₹, Rs. and INR compare equal."""
    code = symbol_or_code.upper()
    return CURRENCY_ALIASES.get(code) or get_currency_symbol(code, "en")


def find_header_currency(header: str) -> str:
    """Return the currency symbol in a header such as "Price (€)" or "price_usd", or else ""."""
    for word in re.split(r"[\s_()\[\]/]+", header):
        is_symbol = extract_currency_symbol(word, None) == word
        if is_symbol or normalize_currency(word) != word.upper():
            return normalize_currency(word)
    return ""


def _remove_suffix(text: str) -> str:
    return SUFFIX_PATTERN.sub("", text).strip()


def _split_currency(text: str) -> tuple[str, str]:
    """Return `text` without its leading or trailing currency symbol, and that symbol."""
    symbol = extract_currency_symbol(text, currency_hint=f"{text.upper()} {text.title()}")
    if not symbol:
        return text, ""
    # The point belongs to the symbol in "Rs. 50", but to the number in "$.50".
    pattern = re.escape(symbol) + ("[.$]?" if symbol[-1].isalpha() else "")
    return re.sub(rf"(?i)^([-(]?){pattern} ?| ?{pattern}(\)?)$", r"\1\2", text, count=1), symbol
