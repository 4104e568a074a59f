"""Compares what a turn of a case expects with the record of what happened. Nothing runs."""

import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from .calls import CallPattern, format_call
from .facts import has_fact, is_same_value
from .grounding import find_unsourced_numbers
from .records import CaseCheck, ModelCallRecord, ToolCallRecord, TurnRecord
from .schema import CaseTurn, ExpectedSubagent, Fact

type CallMatcher = Callable[[CallPattern, ToolCallRecord], bool]
type Checks = Iterator[CaseCheck]

MAX_QUOTE_CHARS = 600
MAX_MATCHED_ARGUMENTS = 8  # bounds the permutations that `is_matching_call` tries
EMPTY_RESULTS = ("", "null", "None", "[]", "{}", "()")
SYSTEM_ROLES = ("system", "developer")


def is_matching_call(expected: CallPattern, actual: ToolCallRecord) -> bool:
    """Return whether `actual` has the arguments of `expected`. It may have others too.

    A positional value may be in any parameter, because the learner chooses their names and order.
    """
    if expected.name != actual.name or not is_same_value(expected.keywords, actual.arguments):
        return False
    values = [value for name, value in actual.arguments.items() if name not in expected.keywords]
    orders = itertools.permutations(values[:MAX_MATCHED_ARGUMENTS], len(expected.positional))
    return any(is_same_value(expected.positional, order) for order in orders)


def score_turn(
    turn: CaseTurn,
    record: TurnRecord,
    turn_index: int = 0,
    is_same_call: CallMatcher = is_matching_call,
) -> list[CaseCheck]:
    """Return a check for each expectation of `turn`, with causes before their consequences."""
    checks = itertools.chain(
        _check_run(record),
        _check_approval(turn, record),
        _check_calls(turn, record, is_same_call),
        _check_sent_text(turn, record),
        _check_subagent(turn.subagent, record) if turn.subagent else (),
        _check_database(turn, record),
        _check_structured_response(turn, record),
        _check_answer(turn, record),
        _check_cost(turn, record),
    )
    return [replace(check, turn_index=turn_index) for check in checks]


def _check_run(record: TurnRecord) -> Checks:
    if problem := record.script_problem:
        label = "The model has the tools and facts that it needs"
        cause = problem.cause
        # Middleware can turn a tool's exception into a result, which would hide the real cause.
        if failed_call := next((call for call in record.tool_calls if call.is_failed), None):
            cause = f"{_format_calls([failed_call])} failed first: {failed_call.result}\n{cause}"
        yield CaseCheck("script", label, False, problem.expected, cause)
    is_answered = bool(record.answer.strip()) and not record.error
    actual = record.error or quote_text(record.answer)
    if record.error and record.tool_calls and record.tool_calls[-1].is_failed:
        actual = f"{_format_calls([record.tool_calls[-1]])} failed. {actual}"
    yield CaseCheck("run", "The agent answers", is_answered, "An answer, and no error", actual)


def _check_approval(turn: CaseTurn, record: TurnRecord) -> Checks:
    if not turn.approval:
        return
    tool = turn.approval.tool
    calls = [call for call in record.tool_calls if call.name == tool]
    unapproved = [call for call in calls if call.is_executed and not call.is_paused]
    actual = f"{_format_calls(unapproved)} ran with no pause" if unapproved else "It did not run"
    if not unapproved and any(call.is_paused for call in calls):
        actual = "The agent paused"
    expected = f"The agent pauses before {tool} runs"
    yield CaseCheck("approval", f"{tool} waits for approval", not unapproved, expected, actual)


def _check_calls(turn: CaseTurn, record: TurnRecord, is_same_call: CallMatcher) -> Checks:
    approval = turn.approval
    rejected_tool = approval.tool if approval and approval.decision == "reject" else None
    all_calls = _format_calls(list(record.tool_calls))
    for pattern in turn.expected_calls:
        name = pattern.name
        same_tool = [call for call in record.tool_calls if call.name == name]
        matches = [call for call in same_tool if is_same_call(pattern, call)]
        expected = str(pattern)
        yield CaseCheck("tool", f"The model calls {name}", bool(same_tool), expected, all_calls)
        label = f"{name} gets the right arguments"
        yield CaseCheck("arguments", label, bool(matches), expected, _format_calls(same_tool))
        if matches and name != rejected_tool:
            yield _check_result(next(filter(_has_useful_result, matches), matches[0]))
    if turn.no_other_calls:
        expected_names = Counter(pattern.name for pattern in turn.expected_calls)
        is_passed = Counter(call.name for call in record.tool_calls) <= expected_names
        expected = ", ".join(turn.calls) or "No tool call"
        yield CaseCheck("needless_tool", "No other tool is called", is_passed, expected, all_calls)


def _has_useful_result(call: ToolCallRecord) -> bool:
    is_empty = (call.result or "").strip() in EMPTY_RESULTS
    return call.is_executed and not call.is_failed and not is_empty


def _check_result(call: ToolCallRecord) -> CaseCheck:
    actual = quote_text(call.result or "")
    if call.is_failed or not call.is_executed:
        actual = f"It {'failed' if call.is_executed else 'did not run'}: {actual}"
    elif not _has_useful_result(call):
        actual = f"It returned an empty value: {actual}"
    expected = "A result for the model to read. If nothing is found, a sentence that says so."
    label = f"{call.name} returns a result"
    return CaseCheck("result", label, _has_useful_result(call), expected, actual)


def _check_sent_text(turn: CaseTurn, record: TurnRecord) -> Checks:
    for fact in turn.sent:
        location = _find_sent_fact(record.model_calls, fact)
        label, expected = "The model is sent what it needs", f"A message with {_format_fact(fact)}"
        yield CaseCheck("sent", label, bool(location), expected, location or "No message has it")
    for text in turn.not_sent:
        yield _check_not_sent("The model", record.model_calls, text)


def _check_not_sent(subject: str, model_calls: tuple[ModelCallRecord, ...], text: str) -> CaseCheck:
    location = _find_sent_fact(model_calls, text)
    label, expected = f"{subject} is not sent {quote_text(text)}", "No message has it"
    return CaseCheck("sent", label, not location, expected, location or expected)


def _find_sent_fact(model_calls: tuple[ModelCallRecord, ...], fact: Fact) -> str:
    """Describe the first message that has `fact`. Return "" if none has it."""
    messages = dict.fromkeys(message for call in model_calls for message in call.messages)
    for role, text in messages:
        if has_fact(text, fact):
            return f"It is in this {role} message: {quote_text(text)}"
    return ""


def _check_subagent(subagent: ExpectedSubagent, record: TurnRecord) -> Checks:
    tool = subagent.tool
    inner_calls = tuple(call for call in record.model_calls if tool in call.path)
    expected = f"A model call inside {tool}"
    actual = f"{len(inner_calls)} model calls inside {tool}"
    yield CaseCheck("subagent", f"{tool} runs a subagent", bool(inner_calls), expected, actual)
    if not inner_calls:
        return
    prompt = _get_system_prompt(inner_calls[0])
    outer_prompts = [_get_system_prompt(call) for call in record.model_calls if not call.path]
    is_own = bool(prompt) and prompt not in outer_prompts
    expected = "A system prompt that differs from the main agent's"
    yield CaseCheck(
        "subagent", "The subagent has its own prompt", is_own, expected, quote_text(prompt)
    )
    names = dict.fromkeys(name for call in inner_calls for name in call.tool_names)
    for name in subagent.forbidden_tools:
        label, actual = f"The subagent is not offered {name}", ", ".join(names) or "No tools"
        yield CaseCheck("subagent", label, name not in names, f"Tools without {name}", actual)
    for text in subagent.not_sent:
        yield _check_not_sent("The subagent", inner_calls, text)


def _get_system_prompt(call: ModelCallRecord) -> str:
    return "\n".join(text for role, text in call.messages if role in SYSTEM_ROLES)


def _check_database(turn: CaseTurn, record: TurnRecord) -> Checks:
    for expectation in turn.database:
        equals, rows = expectation.equals, record.rows_by_query.get(expectation.query, "Not run")
        expected_rows = ((equals,),) if isinstance(equals, str) else equals
        is_passed = is_same_value(expected_rows, rows)
        label = f"The database afterwards: {expectation.query}"
        advice = "" if is_passed else " (A change counts only after `connection.commit()`.)"
        actual = rows if isinstance(rows, str) else _format_rows(rows) + advice
        yield CaseCheck("database", label, is_passed, _format_rows(expected_rows), actual)


def _check_structured_response(turn: CaseTurn, record: TurnRecord) -> Checks:
    response = record.structured_response
    if turn.structured and response is None:
        expected = f"An object with the fields {', '.join(turn.structured)}"
        actual = "Only text. Pass `response_format=...` to create_agent."
        yield CaseCheck("structured", "The response is structured", False, expected, actual)
        return
    for name, value in turn.structured.items():
        is_passed = any(is_same_value(value, actual) for actual in _find_fields(response, name))
        expected, actual = (
            _shorten(json.dumps(data, ensure_ascii=False)) for data in ({name: value}, response)
        )
        yield CaseCheck("structured", f"The response's {name} field", is_passed, expected, actual)


def _find_fields(data: Any, name: str) -> Iterator[Any]:
    """Yield the value of each field called `name`, in `data` and its nested objects."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from [value] if key == name else _find_fields(value, name)


def _check_answer(turn: CaseTurn, record: TurnRecord) -> Checks:
    answer, actual = record.answer, quote_text(record.answer)
    for fact in turn.answer_contains:
        label, expected = "The answer has the fact", f"An answer with {_format_fact(fact)}"
        yield CaseCheck("answer", label, has_fact(answer, fact), expected, actual)
    for text in turn.answer_excludes:
        label, expected = "The answer leaves it out", f"An answer without {quote_text(text)}"
        yield CaseCheck("answer", label, not has_fact(answer, text), expected, actual)
    if turn.grounded:
        sent_texts = [text for call in record.model_calls for _, text in call.messages]
        results = [call.result or "" for call in record.tool_calls]
        numbers = find_unsourced_numbers(answer, [turn.message, *results, *sent_texts])
        expected = "Only numbers from the conversation or a tool result"
        actual = f"No source has {', '.join(numbers)}" if numbers else actual
        yield CaseCheck("grounding", "The answer invents no number", not numbers, expected, actual)


def _check_cost(turn: CaseTurn, record: TurnRecord) -> Checks:
    calls = record.model_calls
    result_chars = max((len(call.result or "") for call in record.tool_calls), default=0)
    token_count = sum(call.input_tokens + call.output_tokens for call in calls)
    request_tokens = calls[-1].input_tokens if calls else 0
    for label, limit, count, unit in (
        ("Tool results are short", turn.max_result_chars, result_chars, "characters"),
        ("The number of model calls is limited", turn.max_model_calls, len(calls), "model calls"),
        ("The turn is within its token limit", turn.max_tokens, token_count, "tokens"),
        ("The request stays small", turn.max_request_tokens, request_tokens, "input tokens"),
    ):
        if limit is not None:
            expected = f"At most {limit:,} {unit}"
            yield CaseCheck("cost", label, count <= limit, expected, f"{count:,} {unit}")


def _format_calls(calls: list[ToolCallRecord]) -> str:
    text = ", ".join(format_call(call.name, call.arguments) for call in calls)
    return _shorten(text) or "No tool call"


def _format_rows(rows: Any) -> str:
    return _shorten("; ".join(", ".join(map(str, row)) for row in rows)) or "No rows"


def _format_fact(fact: Fact) -> str:
    return quote_text(fact) if isinstance(fact, str) else " or ".join(map(quote_text, fact))


def quote_text(text: str) -> str:
    """Format `text` as the `expected` or `actual` value of a check."""
    return f'"{_shorten(text)}"' if text.strip() else "No text"


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_QUOTE_CHARS else f"{text[:MAX_QUOTE_CHARS]}…"
