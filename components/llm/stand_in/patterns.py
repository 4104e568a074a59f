"""Check and generate strings for the `pattern` of a JSON schema, in bounded time."""

import importlib
import math
import re
import string
from typing import Any

# `re` has no public parser. This module has had the same output since Python 3.11.
REGEX_PARSER = importlib.import_module("re._parser")

MAX_MATCHED_CHARS = 60
MAX_PATTERN_BRANCHES = 4
MAX_GENERATED_CHARS = 1_000
SAMPLE_CHARS = "x0A" + string.printable
CATEGORY_PATTERNS = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


def is_pattern_match(pattern: str, text: str) -> bool:
    """Return whether `pattern` matches in `text`, or False if finding out could take long.

    A learner writes `pattern`, and a match that backtracks would block the whole server.
    """
    try:
        is_simple = _count_branches(REGEX_PARSER.parse(pattern)) <= MAX_PATTERN_BRANCHES
        return is_simple and len(text) <= MAX_MATCHED_CHARS and bool(re.search(pattern, text))
    except (re.error, OverflowError, RecursionError):
        return False


def _count_branches(nodes: Any) -> float:
    """Count the backtracking points in the parsed `nodes`. A repeated group counts as infinite."""
    count = 0.0
    for operator, operand in nodes:
        match operator.name:
            case "BRANCH":
                count += len(operand[1]) - 1 + sum(map(_count_branches, operand[1]))
            case "SUBPATTERN" | "ASSERT" | "ASSERT_NOT":
                count += _count_branches(operand[-1])
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                minimum, maximum, repeated = operand
                inner_count = _count_branches(repeated)
                is_group = inner_count or repeated.getwidth() != (1, 1)
                count += math.inf if is_group and maximum > 1 else inner_count + (minimum < maximum)
            case "ATOMIC_GROUP" | "GROUPREF_EXISTS":
                return math.inf
    return count


def generate_match(pattern: str, min_length: int) -> str:
    """Return a short string that `pattern` matches, extended to `min_length` where it repeats.

    Anchors, lookarounds and backreferences are ignored.
    """
    nodes = REGEX_PARSER.parse(pattern)
    shortest = _generate_sequence(nodes, [0])
    return _generate_sequence(nodes, [min_length - len(shortest)])


def _generate_sequence(nodes: Any, missing_chars: list[int]) -> str:
    """Return a match of the parsed `nodes`. Repetitions use up the count in `missing_chars`."""
    text = ""
    for operator, operand in nodes:
        match operator.name:
            case "LITERAL":
                text += chr(operand)
            case "ANY" | "NOT_LITERAL":
                text += "y" if operand == ord("x") else "x"
            case "IN":
                text += next((char for char in SAMPLE_CHARS if _is_in_class(char, operand)), "")
            case "BRANCH":
                text += _generate_sequence(operand[1][0], missing_chars)
            case "SUBPATTERN":
                text += _generate_sequence(operand[-1], missing_chars)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                minimum, maximum, repeated = operand
                unit = _generate_sequence(repeated, [0])
                needed_count = -(-max(missing_chars[0], 0) // max(len(unit), 1))  # rounded up
                extra_count = min(needed_count, maximum - minimum)
                missing_chars[0] -= extra_count * len(unit)
                text += unit * min(minimum + extra_count, MAX_GENERATED_CHARS + 1)
        if len(text) > MAX_GENERATED_CHARS:
            raise re.error(f"a match has more than {MAX_GENERATED_CHARS} characters")
    return text


def _is_in_class(char: str, members: Any) -> bool:
    """Return whether `char` is in a parsed character class such as [^a-z_]."""
    is_negated = is_member = False
    for operator, operand in members:
        match operator.name:
            case "NEGATE":
                is_negated = True
            case "LITERAL":
                is_member |= ord(char) == operand
            case "RANGE":
                is_member |= operand[0] <= ord(char) <= operand[1]
            case "CATEGORY":
                is_match = bool(re.match(CATEGORY_PATTERNS[operand.name.split("_")[-1]], char))
                is_member |= is_match != ("NOT" in operand.name)
    return is_member != is_negated
