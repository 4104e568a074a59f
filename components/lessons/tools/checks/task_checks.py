"""The check of each task: direct calls with random inputs, followed by agent runs if needed."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool

from components.harness.cases.grounding import extract_numbers
from components.lessons.tools import agent_tools, tool_list
from components.lessons.tools.checks.direct_calls import (
    MAX_NUMBERS_IN_RESULT,
    find_tool,
    has_letters,
    mask_strings,
)
from components.lessons.tools.checks.exercise_tests import run_exercise_tests
from components.lessons.tools.checks.scripted_loop import check_scripted_run
from components.lessons.tools.options import ToolsOptions
from components.lessons.tools.run import build_agent, run_own_agent, run_own_loop
from components.lessons.tools.tasks import (
    DOCSTRING_TASK,
    OWN_LOOP_TASK,
    get_pack_exercises,
    get_tasks,
)
from components.packs.active import get_pack
from components.runtime.runs.run import Job
from components.runtime.runs.steps import ToolResult, Turn
from components.sandbox.errors import CodeError
from components.sandbox.tools import LearnerCode

Table = list[dict[str, Any]]
CodeLoader = Callable[[Table], LearnerCode]  # a fresh interpreter, with the table as PRODUCTS

EXTRA_ITEMS = ("kite", "drum", "lamp", "kettle", "rope", "teapot", "ladder")
UNKNOWN_ITEM = "submarine"
MAX_ROWS = MAX_NUMBERS_IN_RESULT + 1  # so that a tool cannot pass by returning the whole table
PYTHON_CONSTANTS = "None|True|False|null|true|false"
NO_STOCK_PATTERN = re.compile(r"(?i)\b(?:0|zero|none left|no stock|out of stock|sold out)\b")
NOT_SOLD_PATTERN = re.compile(r"(?i)\b(?:not|never|unknown|no such|do(?:es)?nt)\b|n['’]t\b")


@dataclass(frozen=True)
class AgentTrial:
    """An agent run in a check. `find_error` returns why its turn fails, or an empty string."""

    question: str
    job: Job
    find_error: Callable[[Turn], str]


def check_code(task: str, source_text: str) -> list[AgentTrial]:
    """Raise `CodeError` for the first wrong direct call. Return the agent runs still to make."""
    if exercise := get_pack_exercises().get(task):
        run_exercise_tests(exercise, source_text)
        return []
    checks = {
        "delivery-fee": _check_delivery_fee,
        DOCSTRING_TASK: _check_docstring,
        "stock-value": _check_stock_value,
        "mend-crash": _check_unknown_item,
        OWN_LOOP_TASK: _check_loop,
    }
    return checks[task](partial(agent_tools.parse_code, source_text, task))


def find_first_failure(trials: list[AgentTrial], turns: list[Turn]) -> tuple[Turn, str] | None:
    """Return the first of `turns` that fails its trial, with the reason."""
    for trial, turn in zip(trials, turns, strict=True):
        failure = turn.failure
        error = f"{failure.cause} {failure.next_step}" if failure else trial.find_error(turn)
        if error:
            return turn, f"Asked “{trial.question}”\n{error}"
    return None


def _check_delivery_fee(load_code: CodeLoader) -> list[AgentTrial]:
    """Require the correct fee for five fixed weights and five random ones."""
    fee = find_tool(load_code(_create_table()), "delivery_fee", parameter_count=1)
    for kg in (1, 2, 3, 0.5, 2.5, *(random.randrange(9, 400) / 4 for _ in range(5))):
        fee.expect_number(40 + 15 * max(kg - 2, 0), kg)
    return []


def _check_docstring(load_code: CodeLoader) -> list[AgentTrial]:
    """Require the correct points, and that the agent chooses this tool over the built-in ones."""
    points = find_tool(load_code(_create_table()), "rule_7", parameter_count=1)
    amounts = random.sample(range(110, 2_000, 20), 2)
    for amount in (730, *amounts):
        points.expect_number(amount // 50, amount)
    return [
        AgentTrial(
            f"How many loyalty points do I get for spending {amount}?",
            _create_agent_job(points.code, tool_list.get_built_in_tools()),
            partial(_find_points_error, points.tool.name, amount),
        )
        for amount in amounts
    ]


def _check_stock_value(load_code: CodeLoader) -> list[AgentTrial]:
    """Require the correct total for four random tables."""
    for table in map(_create_table, (1, 2, 3, MAX_ROWS)):
        stock_value = find_tool(load_code(table), "stock_value", parameter_count=0)
        expected = sum(row["price"] * row["stock"] for row in table)
        stock_value.expect_number(expected, context=f", with PRODUCTS = {table},")
    return []


def _check_unknown_item(load_code: CodeLoader) -> list[AgentTrial]:
    """Require the stock of each known item, and a "not sold" sentence for an unknown item."""
    table = _create_table(MAX_ROWS)
    table[-1]["item"] = table[-1]["item"].title()  # the starting code handles capital letters
    units_left = find_tool(load_code(table), "units_left", parameter_count=1)
    for row in table:
        context = f", with {row} in PRODUCTS,"
        known_text = units_left.expect_number(row["stock"], row["item"], context=context)
    stock_sentence = mask_strings(known_text, [row["item"]])
    call = units_left.create_call(UNKNOWN_ITEM)
    prefix = f"For {call} expected a sentence which says that the shop does not sell it"
    for _ in range(2):
        result = units_left.invoke(call, prefix)
        text = mask_strings(result.text, [UNKNOWN_ITEM])
        if not has_letters(re.sub(PYTHON_CONSTANTS, "", text)):
            raise CodeError(f"{prefix}, and {result.describe()}")
        if _differs_only_in_number(text, stock_sentence, row["stock"]):
            raise CodeError(
                f"{prefix}, and {result.describe()}",
                "That is the sentence for an item that the shop sells. Return a different one.",
            )
        if _reports_no_stock(mask_strings(text, [product["item"] for product in table])):
            raise CodeError(
                f"{prefix}, and {result.describe()}",
                "The model would read that as sold out. Say that the shop does not sell the item.",
            )
    question = get_tasks()["mend-crash"].examples[0]
    job = _create_agent_job(units_left.code, [])
    return [AgentTrial(question, job, partial(_find_usage_error, units_left.tool.name))]


def _check_loop(load_code: CodeLoader) -> list[AgentTrial]:
    """Require the loop to complete three scripted conversations, and then one with the model."""
    table = _create_table()
    weight = find_tool(load_code(table), "weight_of", parameter_count=1)
    fee = find_tool(weight.code, "delivery_fee", parameter_count=1, exclude=weight.function_name)
    first, second, third = (weight.create_expected_call(row["item"]) for row in table)
    question = get_tasks()[OWN_LOOP_TASK].examples[0]
    code = load_code(table)  # shared, so that state left by one question affects the next
    check_scripted_run(code, question, [[first], [fee.create_expected_call(3)], [second, third]])
    check_scripted_run(code, "Hello!", [])
    check_scripted_run(code, "What is the delivery fee for 5 kg?", [[fee.create_expected_call(5)]])
    return [
        AgentTrial(question, lambda run: run_own_loop(run, load_code(table)), _find_answer_error)
    ]


def _create_agent_job(code: LearnerCode, other_tools: Sequence[BaseTool]) -> Job:
    """Return a job that runs an agent with the tools in `code` and `other_tools`."""
    tool_names = {tool.name for tool in code.tools.values()}
    tools = [*code.tools.values(), *(tool for tool in other_tools if tool.name not in tool_names)]
    return lambda run: run_own_agent(run, build_agent(run.connection, ToolsOptions(), tools))


def _find_usage_error(tool_name: str, turn: Turn) -> str:
    """Return an error message unless `turn` has a result from `tool_name` and an answer."""
    if tool_name not in (result.call.name for result in turn.get_steps(ToolResult)):
        actual_calls = ", ".join(map(str, turn.calls)) or "no tool call"
        return (
            f"Expected a call of {tool_name}, and got {actual_calls}. "
            "A model chooses a tool by its name and docstring."
        )
    return _find_answer_error(turn)


def _find_answer_error(turn: Turn) -> str:
    return "" if turn.answer else "Expected an answer, and got none."


def _find_points_error(tool_name: str, amount: int, turn: Turn) -> str:
    """Return an error message unless `turn` called `tool_name` with `amount` and answered."""
    calls = [result.call for result in turn.get_steps(ToolResult) if result.call.name == tool_name]
    if calls and not any(Decimal(amount) in extract_numbers(str(call.args)) for call in calls):
        return f"Expected {tool_name} to be called with {amount}, and got {calls[0]}."
    return _find_usage_error(tool_name, turn)


def _create_table(row_count: int = 3) -> Table:
    """Return rows with the pack's item names, and random prices and stock.

    Each price is an odd number of quarters and each stock is odd, so that rounding a row's value
    to an integer changes it.
    """
    names = [*(row.item for row in get_pack().rows[:MAX_ROWS] if row.item), *EXTRA_ITEMS]
    unique_names = {name.lower(): name for name in names if name.lower() != UNKNOWN_ITEM}
    stocks = random.sample(range(3, 900, 2), row_count)
    return [
        {"item": name, "price": random.randrange(5, 4_000, 2) / 4, "stock": stock}
        for name, stock in zip(unique_names.values(), stocks, strict=False)
    ]


def _reports_no_stock(text: str) -> bool:
    """Return whether `text` gives a stock of zero without saying that the item is not sold."""
    return bool(NO_STOCK_PATTERN.search(text)) and not NOT_SOLD_PATTERN.search(text)


def _differs_only_in_number(text: str, sentence: str, number: int) -> bool:
    """Return whether `text` is `sentence` with a default, as from dict.get(), for `number`."""
    parts = sentence.split(str(number))
    # At the end of a sentence, a word such as "unknown" is a valid answer.
    default = r"\S*" if has_letters(parts[-1]) else rf"(?:{PYTHON_CONSTANTS}|[-\d.]*)"
    return bool(re.fullmatch(default.join(map(re.escape, parts)), text))
