"""Assign the numbers in a text to parameters: by label, then by unit, and then by position."""

import re

from components.llm.stand_in.messages import Arguments
from components.llm.stand_in.tool_use.list_queries import COMPARISON
from components.llm.stand_in.tool_use.schemas import ParsedParameter
from components.llm.stand_in.tool_use.units import (
    Measurement,
    convert_measurement,
    find_measurements,
)
from components.llm.stand_in.words import NUMBER, get_concept, parse_number


def extract_labeled_number(parameter: ParsedParameter, text: str) -> float | None:
    """Return the number next to the name of `parameter` in `text`: "3 kg", "20-sided"."""
    for number, word in re.findall(rf"({NUMBER})[- ]?(?=([a-z]+))", text):
        if get_concept(word) in parameter.labels:
            return parse_number(number)
    for word, number in re.findall(rf"\b([a-z]+)(?: of | is |[ :=]+)[$€£₹]?({NUMBER})", text):
        if get_concept(word) in parameter.labels:
            return parse_number(number)
    return None


def assign_numbers(
    parameters: list[ParsedParameter],
    text: str,
    used_values: list[float],
    *,
    use_position: bool = True,
) -> Arguments:
    """Return a value for each of `parameters` that the normalized `text` has one for.

    `used_values` already belong to other parameters. Position counts only with `use_position`, if
    every remaining number has a parameter, and never for a bound such as "more than 20".
    """
    measurements = find_measurements(text)
    for value in used_values:
        _pop_measurement(measurements, value)
    arguments: Arguments = {}

    def assign_value(parameter: ParsedParameter, measurement: Measurement | None) -> None:
        value = convert_measurement(measurement, parameter.unit) if measurement else None
        if value is not None:
            arguments[parameter.name] = value

    for parameter in parameters:
        assign_value(parameter, _pop_by_label(measurements, parameter, text))
    for parameter in parameters:
        if parameter.name not in arguments:
            assign_value(parameter, _pop_by_dimension(measurements, parameter))

    remaining = [parameter for parameter in parameters if parameter.name not in arguments]
    if not any(parameter.labels & {"min", "max", "minimum", "maximum"} for parameter in remaining):
        for bound in COMPARISON.findall(text):
            _pop_measurement(measurements, parse_number(bound))
    if use_position and len(measurements) <= len(remaining):
        for parameter, measurement in zip(remaining, measurements, strict=False):
            assign_value(parameter, measurement)
    return arguments


def _pop_by_label(
    measurements: list[Measurement], parameter: ParsedParameter, text: str
) -> Measurement | None:
    value = extract_labeled_number(parameter, text)
    for measurement in measurements:
        is_compatible = convert_measurement(measurement, parameter.unit) is not None
        if measurement.value == value and is_compatible:
            measurements.remove(measurement)
            return measurement
    return None


def _pop_by_dimension(
    measurements: list[Measurement], parameter: ParsedParameter
) -> Measurement | None:
    for measurement in measurements:
        unit = measurement.unit
        if unit and parameter.unit and unit.dimension == parameter.unit.dimension:
            measurements.remove(measurement)
            return measurement
    return None


def _pop_measurement(measurements: list[Measurement], value: float) -> None:
    """Remove the first of `measurements` that has `value`, if there is one."""
    values = [measurement.value for measurement in measurements]
    if value in values:
        del measurements[values.index(value)]
