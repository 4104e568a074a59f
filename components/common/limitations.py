"""How the stand-in marks a reply that falls short, so that no code has to match its wording."""

from enum import StrEnum

LIMITATION_FIELD = "stand_in_limitations"  # a list, in the assistant message


class Limitation(StrEnum):
    """The items of `LIMITATION_FIELD`. Browsers store them, so a value must never change."""

    DECLINED = "declined"  # the stand-in could not give the answer, or a part of it
    PLACEHOLDER_DATA = "placeholder_data"  # some values of a structured object are placeholders
