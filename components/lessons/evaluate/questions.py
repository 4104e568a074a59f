"""Parses a question set into cases. Each line is a question, an arrow, and the expected calls."""

import ast
import functools
import inspect
import json
from typing import Any

from langchain_core.tools import BaseTool

from components.catalog.inventory import Inventory
from components.catalog.table import NUMBER_LIMIT
from components.common import limits
from components.common.errors import WorkshopError
from components.curriculum.placeholders import fill_placeholders
from components.export.literals import format_literal
from components.harness.cases.calls import format_call, parse_call
from components.harness.cases.schema import Case, CaseTurn
from components.lessons.evaluate.tool_stubs import build_evaluation_shop, get_recorded_tools
from components.lessons.shop.options import TOOL_NAMES, ShopOptions
from components.llm.connection import STAND_IN
from components.packs.active import get_pack
from components.packs.loader import Pack
from components.runtime.storage.state import create_default_inventory

ARROW = " -> "


def build_default_question_set(inventory: Inventory) -> str:
    """Return the text of the pack's question set, with the item names of `inventory`."""

    def escape_item(item: str) -> str:
        return format_literal(item)[1:-1]  # in a call, the name is already inside quotation marks

    lines = (line.rpartition(ARROW) for line in get_pack().evaluation.splitlines())
    return "\n".join(
        fill_placeholders(question, inventory)
        + arrow
        + fill_placeholders(calls, inventory, escape_item)
        for question, arrow, calls in lines
    )


def validate_pack_questions() -> None:
    """Raise `WorkshopError` if the pack's `evaluation` text cannot be parsed."""
    try:
        parse_questions(build_default_question_set(create_default_inventory()))
    except WorkshopError as error:
        raise WorkshopError(f"evaluation has a mistake. {error.cause}", error.next_step) from None


def parse_questions(text: str) -> list[Case]:
    """Parse each non-empty line of `text`. Raise a `WorkshopError` that names an invalid line."""
    limits.validate_length("The question set", text, limits.PROMPT_CHARS)
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if not 0 < len(lines) <= limits.EVALUATION_QUESTIONS:
        raise WorkshopError(
            f"The set has {len(lines)} questions.", f"Give it 1 to {limits.EVALUATION_QUESTIONS}."
        )
    cases: list[Case] = []
    for line_number, line in lines:
        try:
            question, calls = map(str.strip, line.rsplit(ARROW, 1))
            expected_calls = () if calls == "no tool" else _parse_calls(calls)
            cases.append(_create_case(f"question-{len(cases) + 1}", question, expected_calls))
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            raise WorkshopError(
                f"Line {line_number} of the questions cannot be read.",
                "Write it as: How much is the hat? -> get_price('hat'), or end it with -> no tool. "
                f"The tools are {', '.join(_load_tools(get_pack()))}.",
            ) from None
    return cases


def _create_case(case_id: str, question: str, calls: tuple[str, ...]) -> Case:
    """Return a case with one turn. Its answer is not checked if one of `calls` does not run."""
    recorded_names = {tool.name for tool in get_recorded_tools()}
    is_grounded = recorded_names.isdisjoint(parse_call(call).name for call in calls)
    turn = CaseTurn(question, calls=calls, no_other_calls=True, grounded=is_grounded)
    return Case(case_id, question, (turn,))


@functools.lru_cache(maxsize=1)
def _load_tools(pack: Pack) -> dict[str, BaseTool]:
    """Return the shop agent's tools by name. `pack` must be the current pack."""
    shop = build_evaluation_shop(STAND_IN, ShopOptions(), Inventory((), pack.currency))
    return {tool.name: tool for tool in shop["tools"]}


def _parse_calls(text: str) -> tuple[str, ...]:
    """Parse the comma-separated calls in `text` as Python syntax. They are never executed."""
    parsed = ast.parse(f"[{text}]", mode="eval").body
    if not (isinstance(parsed, ast.List) and parsed.elts):
        raise ValueError(f"{text!r} is not a list of calls")
    return tuple(_name_arguments(ast.unparse(node)) for node in parsed.elts)


def _name_arguments(text: str) -> str:
    """Return the call `text` with keyword arguments, which must be valid for the tool's schema."""
    name, positional, keywords = parse_call(text)
    if not (tool := _load_tools(get_pack()).get(name)):
        raise ValueError(f"{text} is not a call of a known tool")
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(parameter, kind) for parameter in tool.args])
    arguments = dict(signature.bind_partial(*positional, **keywords).arguments)
    schema: Any = tool.get_input_schema()
    schema.model_validate_json(json.dumps(arguments), strict=True)  # raises a ValueError
    if name in TOOL_NAMES and not _is_in_range(arguments):
        raise ValueError(f"{arguments} is out of range for {name}")
    return format_call(name, arguments)


def _is_in_range(arguments: dict[str, Any]) -> bool:
    """Return whether a shop tool would give a price for `arguments`, and not a usage message."""
    quantities = arguments.get("quantities", [arguments.get("quantity", 1)])
    return (
        0 <= arguments.get("percent", 0) <= 100
        and all(0 < quantity < NUMBER_LIMIT for quantity in quantities)
        and len(quantities) == len(arguments.get("items", quantities)) > 0
    )
