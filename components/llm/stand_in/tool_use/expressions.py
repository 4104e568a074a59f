"""Extract an arithmetic expression from a question. Only a tool evaluates it."""

import re

from components.llm.stand_in.tool_use.literals import LITERAL_VALUE
from components.llm.stand_in.words import NUMBER, parse_number

MAX_EXPRESSION_IN_WORDS_CHARS = 500

CALCULATE_COMMAND = re.compile(
    r"(?i)(?:(?:please|c\w+ you|now) +)*(?:calculate|compute|evaluate)\b:?\s*"
)
# Substitutions from English to Python, applied in this order.
OPERATOR_SUBSTITUTIONS = (
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"(?:sum of|add) (\S+) (?:and|to) (\S+)", r"\1 + \2"),
    (r"(?:product of|multiply) (\S+) (?:and|by|with) (\S+)", r"\1 * \2"),
    (r"subtract (\S+) from (\S+)", r"\2 - \1"),
    (r"divide (\S+) by (\S+)", r"\1 / \2"),
    (r"square root of ([\d.]+)", r"\1 ** 0.5"),
    (r"(?<=\d) ?(?:%|percent) of\b", " / 100 *"),
    (r"\b(?:times|multiplied by)\b|×|(?<=[1-9 ])x(?= ?\d)|(?<=\d0)x(?=\d)", "*"),
    (r"\b(?:divided by|over)\b|÷", "/"),
    (r"\bplus\b", "+"),
    (r"\bminus\b|−", "-"),
    (r"\b(?:raised )?to the power(?: of)?\b|\^", "**"),
    (r"\bmod(?:ulo)?\b", "%"),
    (r"\bsquared\b", "** 2"),
    (r"\bcubed\b", "** 3"),
)
DIGITS_AND_OPERATORS = r"[-(\d.][-+*/%()\d. ]*"
OPERAND_AND_OPERATOR = r"[\d)] *(?:[+*/]|[-%] *[\d(])"


def extract_expression(text: str) -> str | None:
    """Return the expression in `text`, in Python syntax.

    What follows "calculate" is returned even if it is invalid, so that the tool reports the error.
    """
    command = CALCULATE_COMMAND.match(text)
    # Without a command, 2027-03-15 is a date and not a subtraction.
    text = text[command.end() :] if command else LITERAL_VALUE.sub("date", text)
    text = re.sub(r"(?:,? please)?[?.=]?$", "", text, count=1).strip()
    if command and not re.search(r"\d", text) and not re.search(NUMBER, text, re.IGNORECASE):
        return text or None
    expression = _convert_to_symbols(text) if len(text) <= MAX_EXPRESSION_IN_WORDS_CHARS else text
    if command and not re.search(r"(?i)(?:^| )[a-z]+ ", expression):  # no words are left
        return expression
    for candidate in re.finditer(DIGITS_AND_OPERATORS, expression):
        if re.search(OPERAND_AND_OPERATOR, candidate[0]):
            return candidate[0].strip(" .")
    return text if command else None


def _convert_to_symbols(text: str) -> str:
    """Replace the number words and operator words in `text`: "two plus 3" becomes "2 + 3"."""
    text = re.sub(rf"(?i)(?=[a-z]){NUMBER}", lambda match: str(parse_number(match[0])), text)
    for pattern, replacement in OPERATOR_SUBSTITUTIONS:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text
