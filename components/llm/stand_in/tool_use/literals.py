"""Recognize values with a fixed notation: dates, times, addresses and identifiers."""

import datetime
import re

MONTH_PREFIXES = (
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
)  # fmt: skip
WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
RELATIVE_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}

MONTH_NAME = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may(?! i\b)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
DAY_OF_MONTH = r"\d\d?(?:st|nd|rd|th)?\b"
CALENDAR_DATE = (
    r"\b(?:\d{4}-\d\d?-\d\d?\b|\d\d?[/.-]\d\d?[/.-](?:19|20)\d\d\b"
    rf"|(?:{DAY_OF_MONTH} (?:of )?{MONTH_NAME}|{MONTH_NAME} {DAY_OF_MONTH})(?:,? \d{{4}}\b)?)"
)
ANY_DATE = rf"{CALENDAR_DATE}|\b(?:{'|'.join([*RELATIVE_DAYS, *WEEKDAY_NAMES])})\b"
CLOCK_TIME = r"\b\d\d?(?:(?::\d\d)? ?[ap]m|:\d\d)\b"
EMAIL_ADDRESS = r"\b[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}"
WEB_ADDRESS = r"\bhttps?://[^\s\"<>]*[\w/]"
PHONE_NUMBER = r"(?<![\w-])[+(]?\d[\d ()-]{7,16}\d\b"
# The digits in these are not numbers.
LITERAL_VALUE = re.compile(
    f"{WEB_ADDRESS}|{EMAIL_ADDRESS}|{CALENDAR_DATE}|{CLOCK_TIME}", re.IGNORECASE
)
# "A1001", "ORD-17", "1Z999AA1" or "#1002", but not "5kg", "2nd", the factor "x3" or the die "d20".
IDENTIFIER_VALUE = re.compile(
    r"(?<![\w-])(?![xd]\d{1,3}\b)(?:[A-Za-z]{1,10}[-_]?){1,2}\d[\w-]{0,40}(?<!-)"
    r"|(?<![\w-])\d{1,10}-?[A-Z]{1,10}-?\d[\w-]{0,40}|(?<=#)\d+"
)


def remove_literals(text: str) -> str:
    """Return `text` without its dates, times, addresses and identifiers."""
    return IDENTIFIER_VALUE.sub(" ", LITERAL_VALUE.sub(" ", text))


def find_literals(kind: str, text: str) -> list[str]:
    """Return the values in `text` for a parameter of `kind`. Dates and times are in ISO format."""
    match kind:
        case "date":
            # In "Friday 5 March", the weekday is not a second date.
            text = re.sub(rf"(?i)\b\w+day,? (?:the )?(?={CALENDAR_DATE})", "", text)
            values = list(map(_parse_date, re.findall(f"(?ai){ANY_DATE}", text)))
        case "time":
            values = list(map(_parse_time, re.findall(CLOCK_TIME, text, re.IGNORECASE)))
        case "datetime":
            pairs = zip(find_literals("date", text), find_literals("time", text), strict=False)
            values = [f"{date}T{time}:00Z" for date, time in pairs]
        case "email":
            values = re.findall(EMAIL_ADDRESS, text)
        case "url":
            values = re.findall(WEB_ADDRESS, text)
        case "phone":
            values = re.findall(PHONE_NUMBER, LITERAL_VALUE.sub(" ", text))
        case "identifier":
            values = IDENTIFIER_VALUE.findall(LITERAL_VALUE.sub(" ", text))
        case _:
            values = []
    return list(filter(None, values))


def _parse_date(text: str) -> str:
    """Return `text` in ISO format, or "" if it is invalid or ambiguous, as 03/04/2027 is.

    A date without a year is in the current year, and a weekday is its next occurrence.
    """
    text = text.casefold()
    today = datetime.datetime.now().astimezone().date()
    if text in WEEKDAY_NAMES:
        return str(today + datetime.timedelta((WEEKDAY_NAMES.index(text) - today.weekday()) % 7))
    if text in RELATIVE_DAYS:
        return str(today + datetime.timedelta(RELATIVE_DAYS[text]))
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    if month_name := re.search(MONTH_NAME, text):
        month = MONTH_PREFIXES.index(month_name[0][:3]) + 1
        day, year = [*numbers, today.year][:2]
    elif text[:4].isdigit():
        year, month, day = numbers
    else:
        month, day, year = sorted(numbers)
        if month != day <= len(MONTH_PREFIXES):
            return ""
    try:
        return str(datetime.date(year, month, day))
    except ValueError:
        return ""


def _parse_time(text: str) -> str:
    """Return `text` as HH:MM, or "" if it is invalid."""
    hour, minute = [*map(int, re.findall(r"\d+", text)), 0][:2]
    if text[-1].isalpha():
        hour = hour % 12 + (12 if "p" in text.casefold() else 0)
    return f"{hour:02}:{minute:02}" if hour < 24 and minute < 60 else ""
