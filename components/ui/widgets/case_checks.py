"""Markdown for a case's messages and its failed checks, on the Project and Evaluate pages."""

from collections.abc import Mapping

from components.harness.cases.records import CaseCheck
from components.harness.cases.schema import Case
from components.ui.markdown import (
    escape_markdown,
    escape_with_code_spans,
    format_excerpt,
    format_inline_code,
)

MESSAGE_EXCERPT_CHARS = 200


def format_conversation(case: Case, customers: Mapping[str, str]) -> str:
    """Return the messages in `case`, one on each line. `customers` has their names by id."""
    lines = []
    for turn in case.turns:
        if turn.setup_sql:
            lines.append(f":gray[First, the case runs] {format_inline_code(turn.setup_sql)}")
        customer = turn.customer or case.customer
        name = escape_markdown(customers.get(customer, customer) or "Customer")
        repeats = f" :gray[({turn.repeat} times)]" if turn.repeat > 1 else ""
        lines.append(
            f":gray[{name}:] {format_excerpt(turn.message, MESSAGE_EXCERPT_CHARS)}{repeats}"
        )
    return "  \n".join(lines)


def format_check(check: CaseCheck, turn_count: int) -> str:
    """Return the label, expected and actual value of `check`, in a case of `turn_count` turns."""
    position = f" :gray[(message {check.turn_index + 1})]" if turn_count > 1 else ""
    return (
        f"**{escape_markdown(check.label)}**{position}  \n"
        f":green[Expected:] {escape_with_code_spans(check.expected)}  \n"
        f":red[Actual:] {escape_with_code_spans(check.actual)}"
    )
