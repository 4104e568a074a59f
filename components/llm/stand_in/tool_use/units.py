"""Match the numbers in a text to parameters by their units: "1.75 m" is a height, not a weight."""

import re
from typing import NamedTuple

from components.harness.word_vectors import split_words
from components.llm.stand_in.words import NUMBER, parse_number


class MeasurementUnit(NamedTuple):
    """What a unit measures, and its size in the base unit of that dimension."""

    dimension: str
    factor: float | None  # None if the unit is unknown


class Measurement(NamedTuple):
    """A number in a text, with the unit next to it."""

    value: float
    unit: MeasurementUnit | None


# By dimension: the spellings of each unit, and its factor.
UNIT_FACTORS: dict[str, dict[str, float]] = {
    "mass": {
        "kg kilo kilogram": 1, "g gram": 0.001, "lb pound": 0.45359237, "oz ounce": 0.028349523,
    },
    "length": {
        "m meter metre": 1, "cm centimeter centimetre": 0.01, "mm": 0.001, "mi mile": 1609.344,
        "km kilometer kilometre": 1000, "ft foot feet": 0.3048, "inch inches": 0.0254,
    },
    "volume": {"l liter litre": 1, "ml": 0.001, "gallon": 3.785411784},
    "duration": {"sec second": 1, "minute": 60, "h hr hour": 3600, "day": 86_400, "week": 604_800},
    "calendar": {"month": 1, "yr year": 12},
    "celsius": {"°c celsius": 1},
    "fahrenheit": {"°f fahrenheit": 1},
    "ratio": {"% percent": 1},
    "money": {"$ € £ ₹ dollar euro rupee rs": 1},
}  # fmt: skip
UNITS_BY_WORD = {
    word + suffix: MeasurementUnit(dimension, factor)
    for dimension, factors in UNIT_FACTORS.items()
    for words, factor in factors.items()
    for word in words.split()
    for suffix in (("", "s") if len(word) > 1 else ("",))
}
DIMENSIONS_BY_WORD = {
    word: dimension
    for dimension, words in {
        "mass": "weight mass",
        "length": "height length width depth distance radius diameter",
        "duration": "duration",
        "ratio": "rate",
        "money": "price cost bill salary budget principal fee",
    }.items()
    for word in words.split()
}
# "d20" is a die with 20 sides.
NUMBER_WITH_UNIT = rf"([$€£₹])?(?:\bd(?=\d))?({NUMBER}|(?<=\bd)\d+)(?=[- ]?(%|°?[a-z]+)|)"


def find_measurements(text: str) -> list[Measurement]:
    """Return each number in the normalized `text`, with its unit if it has one."""
    return [
        Measurement(parse_number(number), UNITS_BY_WORD.get(currency or word))
        for currency, number, word in re.findall(NUMBER_WITH_UNIT, text)
    ]


def infer_unit(name_words: list[str], description: str) -> MeasurementUnit | None:
    """Return the unit of a parameter, from its name or else from "in metres" in `description`."""
    if "per" in name_words:  # a compound unit
        return None
    units = [UNITS_BY_WORD[word] for word in name_words if word in UNITS_BY_WORD]
    if units:
        return units[-1]
    dimension = next(filter(None, map(DIMENSIONS_BY_WORD.get, reversed(name_words))), None)
    if not dimension:
        return None
    for phrase in re.findall(r"(?:\bin |\()(\w+)", description):
        unit = UNITS_BY_WORD.get("".join(split_words(phrase)))
        if unit and unit.dimension == dimension:
            return unit
    return MeasurementUnit(dimension, None)


def convert_measurement(measurement: Measurement, unit: MeasurementUnit | None) -> float | None:
    """Return the value of `measurement` in `unit`, or None if they have different dimensions."""
    if not (unit and measurement.unit):
        return measurement.value
    if unit.dimension != measurement.unit.dimension:
        return None
    if not (unit.factor and measurement.unit.factor) or unit == measurement.unit:
        return measurement.value
    value = round(measurement.value * measurement.unit.factor / unit.factor, 4)
    return int(value) if value.is_integer() else value
