"""Repair what a web page, a chat or a word processor adds to copied Python code."""

import ast
import re
import textwrap
from collections.abc import Callable
from typing import NamedTuple

from components.sandbox.signatures import PARSE_ERRORS

MAX_REPAIRED_CHARS = 100_000  # longer code is not examined
MIN_NUMBERED_LINES = 2

DOUBLE_QUOTES, SINGLE_QUOTES = "“”„", "‘’"
SPACES = "\u00a0\u2002\u2003\u2007\u2009\u202f\u3000"
INVISIBLE_CHARACTERS = "\u200b\u200e\u200f\u2060\ufeff"
DASHES = "\u2013\u2212"

# A comment, or a string with straight quotes. No repair changes one, except to remove the number
# or the prompt before each of its lines.
LITERAL = "|".join(
    [
        r"#[^\n]*",
        r"\\.",  # skipping escapes keeps the search for a closing quote linear
        *(rf"{quote * 3}(?:\\[\s\S]|[^\\])*?(?:{quote * 3}|\\?\Z)" for quote in "\"'"),
        *(rf"{quote}(?:\\[\s\S]|[^\\\n{quote}])*+{quote}" for quote in "\"'"),
    ]
)
# A string can contain curly quotes, so it ends at the first quote that code can follow.
BEFORE_CODE = r"(?=[^\S\n]*(?:[,:.)\]}+%*#=!\n]|\Z|(?:if|else|for|in|not|and|or)\b))"
DOUBLE, SINGLE = f'["{DOUBLE_QUOTES}]', f"['{SINGLE_QUOTES}]"
CURLY_STRING_PATTERN = re.compile(
    f"(?P<literal>{LITERAL})"
    rf"|(?P<triple>{DOUBLE}{{3}}[\s\S]*?{DOUBLE}{{3}}|{SINGLE}{{3}}[\s\S]*?{SINGLE}{{3}})"
    rf"|{DOUBLE}.*?{DOUBLE}{BEFORE_CODE}|{SINGLE}.*?{SINGLE}{BEFORE_CODE}"
    rf"|(?P<unclosed>(?:{DOUBLE}|{SINGLE}).*)"
)
STRING_OR_COMMENT_PATTERN = re.compile(LITERAL)
FENCE_PATTERN = re.compile(r"\s*+(?:`{3,}+|~{3,}+)\s*+(?P<language>[^`]*)")
PROMPT_PATTERN = re.compile(r"(?:>>>|\.\.\.)(?: |$)")
NUMBER_PATTERN = re.compile(r" *(\d{1,4})")
SEPARATOR_PATTERN = re.compile(r"(?:[.:]| *[|│])?\t?")  # after a line number


class Repair(NamedTuple):
    """Repaired `code`, the names of the `problems` that were removed, and whether it now parses."""

    code: str
    problems: list[str]
    is_valid: bool


def find_repair(code: str) -> Repair | None:
    """Return the repair of `code`, or None if `code` is valid Python or has no known problem."""
    if len(code) > MAX_REPAIRED_CHARS:
        return None
    repaired, problems = code, []
    for problem, repair in REPAIRS.items():
        if (result := repair(repaired)) != repaired:
            repaired = result
            problems.append(problem)
    if not problems or _is_valid(code):
        return None
    return Repair(repaired, problems, _is_valid(repaired))


def _is_valid(code: str) -> bool:
    try:
        ast.parse(code)
    except PARSE_ERRORS:
        return False
    return True


def _mask_literals(code: str) -> list[str]:
    """Return the lines of `code`, with "_" for each character of a string or a comment."""
    masked = STRING_OR_COMMENT_PATTERN.sub(lambda match: re.sub(".", "_", match[0]), code)
    return masked.split("\n")


def _translate_outside_literals(characters: str, replacement: str) -> Callable[[str], str]:
    """Return a repair that replaces each of `characters`, except in strings and comments."""
    pattern = re.compile(f"({LITERAL})|[{characters}]")
    return lambda code: pattern.sub(lambda match: match[1] or replacement, code)


def _remove_fences(code: str) -> str:
    """Remove each Markdown fence, and convert any prose around the Python blocks to comments."""
    result: list[str] = []
    segment: list[str] = []
    fence_count, is_python_block = 0, False
    for line, masked_line in zip(code.split("\n"), _mask_literals(code), strict=True):
        if not (fence := FENCE_PATTERN.fullmatch(masked_line)):
            segment.append(line)
            continue
        result += segment if is_python_block else _comment_out_prose(segment)
        segment = []
        fence_count += 1
        is_python_block = fence_count % 2 == 1 and fence["language"][:2].lower() in ("", "py")
    result += segment if is_python_block or not fence_count else _comment_out_prose(segment)
    return "\n".join(result)


def _comment_out_prose(lines: list[str]) -> list[str]:
    """Return `lines` as comments if they start with two words and cannot be a Python block."""
    text = "\n".join(lines)
    starts_with_words = re.match(r"\s*[\w'’*!,-]+ [\w`*]|\s*\w+[:!.]\s*$", text)
    has_code = re.search(r"(?m)^(?:[ \t]+\w.*[(=]|def |class |import |from |\w+ = )", text.strip())
    if not starts_with_words or has_code or _is_valid(text):
        return lines
    return [line and f"# {line}" for line in lines]


def _remove_line_numbers(code: str) -> str:
    """Remove the numbers from the first sequence of consecutively numbered lines."""
    lines = code.split("\n")
    bracket_depth = 0
    for start, masked_line in enumerate(_mask_literals(code)):
        if not bracket_depth and (number := NUMBER_PATTERN.match(masked_line)):
            stripped = _strip_numbers(lines[start:], int(number[1]))
            if len(stripped) < MIN_NUMBERED_LINES:
                return code
            return "\n".join([*lines[:start], *stripped, *lines[start + len(stripped) :]])
        bracket_depth += sum(map(masked_line.count, "([{")) - sum(map(masked_line.count, ")]}"))
    return code


def _strip_numbers(lines: list[str], first_number: int) -> list[str]:
    """Return the leading `lines` that count up from `first_number`, without their numbers."""
    texts, aligned_texts = [], []
    for number, line in enumerate(lines, first_number):
        rest = line.lstrip(" 0")
        if not rest.startswith(str(number)):
            break
        rest = rest.removeprefix(str(number))
        texts.append(SEPARATOR_PATTERN.sub("", rest, count=1))
        aligned_texts.append(texts[-1].rjust(len(line)))
    # Numbers that are padded on the right, as in "9  x" and "10 x", keep the code in its columns.
    plain, aligned = (textwrap.dedent("\n".join(each)) for each in (texts, aligned_texts))
    return (aligned if _is_valid(aligned) else plain).split("\n")[: len(texts)]


def _remove_prompts(code: str) -> str:
    """Remove the prompts of an interactive session, and convert its output to comments."""
    lines = []
    is_in_session = False
    for line, masked_line in zip(code.split("\n"), _mask_literals(code), strict=True):
        is_in_session = masked_line.startswith(">>>") or (is_in_session and bool(line.strip()))
        if not is_in_session:
            lines.append(line)
        elif prompt := PROMPT_PATTERN.match(line):
            lines.append(line[prompt.end() :])
        else:
            lines.append(f"# {line}")
    return "\n".join(lines)


def _straighten_quotes(code: str) -> str:
    """Replace the curly quotes that delimit a string. Those inside a string are kept."""

    def straighten(match: re.Match[str]) -> str:
        text, width = match[0], 3 if match["triple"] else 1
        if match["literal"] or match["unclosed"]:
            return text
        quote = ('"' if text[0] in f'"{DOUBLE_QUOTES}' else "'") * width
        content = text[width:-width]
        if code[match.start() - 1 : match.start()] in ("f", "F"):  # its fields are code
            content = re.sub(r"\{[^{}]*\}", lambda field: _straighten_quotes(field[0]), content)
        return quote + content + quote

    return CURLY_STRING_PATTERN.sub(straighten, code)


# In order: quotes come before spaces and dashes, so that those are kept inside every string.
REPAIRS: dict[str, Callable[[str], str]] = {
    "Markdown fences": _remove_fences,
    "line numbers": _remove_line_numbers,
    ">>> prompts": _remove_prompts,
    "curly quotes": _straighten_quotes,
    "non-breaking spaces": _translate_outside_literals(SPACES, " "),
    "invisible characters": _translate_outside_literals(INVISIBLE_CHARACTERS, ""),
    "typographic dashes": _translate_outside_literals(DASHES, "-"),
}
