"""Parse the dates in a table's cells. An ambiguous one such as `01/02/2027` is never guessed."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Literal

from dateutil import parser

type DateOrder = Literal["day first", "month first"]

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(st|nd|rd|th)?"
# The spellings that each order can read. dateutil alone would also read "5" or "May" as a date.
_WITH_MONTH_NAME = rf"(\w+day, )?({_DAY}\.?[ -]{_MONTH}|{_MONTH} {_DAY}),?[ -]\d\d(\d\d)?"
_WITHOUT_DOTS = r"\d\d?/\d\d?/\d\d(\d\d)?|\d\d?-\d\d?-\d{4}|\d\d-\d\d-\d\d"
_WITH_DOTS = r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"  # no country writes the month first here
_TIME = r"(,?[ T]\d\d?:\d\d.*)?"
YEAR_FIRST_PATTERN = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_TIME}")
MONTH_NAME_PATTERN = re.compile(rf"({_WITH_MONTH_NAME}){_TIME}", re.IGNORECASE)
NUMERIC_PATTERNS: dict[DateOrder, re.Pattern[str]] = {
    "day first": re.compile(rf"({_WITHOUT_DOTS}|{_WITH_DOTS}){_TIME}"),
    "month first": re.compile(rf"({_WITHOUT_DOTS}){_TIME}"),
}


def parse_date(text: str) -> dict[DateOrder, datetime]:
    """Return the value of `text` under each order that fits it. It is empty if it is no date."""
    values = {}
    for order, pattern in NUMERIC_PATTERNS.items():
        with suppress(ValueError, OverflowError):
            if YEAR_FIRST_PATTERN.fullmatch(text):
                values[order] = parser.parse(text, yearfirst=True)
            elif MONTH_NAME_PATTERN.fullmatch(text):
                values[order] = parser.parse(text, dayfirst=True)
            elif pattern.fullmatch(text):
                value = parser.parse(text, dayfirst=order == "day first")
                # dateutil changes the order if the requested one gives no valid date.
                first_number = int(re.split(r"\D", text)[0])
                if first_number == (value.day if order == "day first" else value.month):
                    values[order] = value
    return values
