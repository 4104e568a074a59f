"""Making a case from a turn of the chat, and deleting it."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from components.common import limits
from components.common.errors import WorkshopError
from components.common.replies import Reply
from components.harness.cases.calls import format_call, parse_call
from components.harness.cases.recording import create_case_turn
from components.harness.cases.schema import Case, CaseTurn, ExpectedApproval
from components.lessons.project import work
from components.lessons.project.options import ProjectOptions, ProjectWork
from components.lessons.project.steps import AgentAnswer, AgentRestart
from components.runtime.runs.steps import CallOutcome, Scope, ToolResult, Turn
from components.runtime.storage.state import LearnerState

MAX_TITLE_CHARS = 100


def list_earlier_turns(state: LearnerState, turn: Turn) -> list[Turn]:
    """Return the answered turns of the same customer between the last restart and `turn`."""
    turns = state.chats["project"].turns
    earlier_turns: list[Turn] = []
    for other in turns:
        if other.get_steps(AgentRestart):
            earlier_turns = []
        if other is turn:
            break
        if not other.failure and _get_customer(other) == _get_customer(turn):
            earlier_turns.append(other)
    return earlier_turns


def list_tool_outcomes(turn: Turn) -> list[CallOutcome]:
    """Return the agent's own tool calls: not a subagent's, and not the structured response."""
    own_replies, scope_name = [], ""
    for step in turn.steps:
        if isinstance(step, Scope):
            scope_name = step.name
        elif isinstance(step, Reply) and not scope_name:
            own_replies.append(step)
    if any(answer.structured_json for answer in turn.get_steps(AgentAnswer)):
        own_replies = own_replies[:-1]
    rounds = (outcomes for reply, outcomes in turn.rounds if reply in own_replies)
    return [outcome for outcomes in rounds for outcome in outcomes]


def format_calls(turn: Turn) -> list[str]:
    """Return the tool calls of `turn` in the syntax of a case."""
    calls = (outcome.requested_call for outcome in list_tool_outcomes(turn))
    return [format_call(call.name, call.args) for call in calls]


def add_case(
    state: LearnerState,
    turns: Sequence[Turn],
    title: str,
    calls: Sequence[str],
    answer_contains: Sequence[str],
) -> None:
    """Save a case that repeats `turns`, and expects `calls` and `answer_contains` in the last one.

    Raise `WorkshopError` if the case is invalid or over a limit.
    """
    own_cases = state.get_options(ProjectWork).own_cases
    if len(own_cases) >= limits.PROJECT_OWN_CASES:
        raise WorkshopError(
            f"You have {limits.PROJECT_OWN_CASES} cases of your own, which is the limit.",
            "Delete one under Your cases.",
        )
    limits.validate_length("The title", title, MAX_TITLE_CHARS)
    typed_text = "".join([*calls, *answer_contains])
    limits.validate_length("The case", typed_text, limits.PROJECT_CASE_CHARS)
    try:
        *earlier_turns, last_turn = _convert_turns(turns)
        if list(calls) != format_calls(turns[-1]):
            last_turn = _replace_calls(last_turn, calls)
        case = Case(
            f"own-{uuid.uuid4().hex[:8]}",
            title.strip() or turns[-1].question[:MAX_TITLE_CHARS],
            (*earlier_turns, replace(last_turn, answer_contains=tuple(answer_contains))),
            _get_customer(turns[-1]),
            work.get_project().context_field,
        )
    except ValueError as error:
        raise WorkshopError(f"{error}.") from None
    limits.validate_length(
        "The case",
        msgspec.json.encode(case).decode(),
        limits.PROJECT_CASE_CHARS,
        "Shorten it, or leave out the earlier messages.",
    )
    state.update_options(ProjectWork, own_cases={**own_cases, case.id: case})


def delete_case(state: LearnerState, case_id: str) -> None:
    own_cases = dict(state.get_options(ProjectWork).own_cases)
    own_cases.pop(case_id, None)
    state.update_options(ProjectWork, own_cases=own_cases)


def _convert_turns(turns: Sequence[Turn]) -> list[CaseTurn]:
    """Return a turn of a case for each of `turns`, which expects what happened in it."""
    texts: list[str] = []
    case_turns = []
    for turn in turns:
        outcomes = list_tool_outcomes(turn)
        texts += [turn.question, *(result.text for result in turn.get_steps(ToolResult))]
        calls = [(outcome.requested_call.name, outcome.requested_call.args) for outcome in outcomes]
        approval = _find_approval(outcomes)
        case_turns.append(
            create_case_turn(turn.question, calls, approval=approval, earlier_texts=texts)
        )
    return case_turns


def _replace_calls(turn: CaseTurn, calls: Sequence[str]) -> CaseTurn:
    """Return a turn that expects `calls`. It keeps the approval of `turn` if its tool is called."""
    tool_names = [parse_call(call).name for call in calls]
    approval = turn.approval if turn.approval and turn.approval.tool in tool_names else None
    return CaseTurn(turn.message, calls=tuple(calls), no_other_calls=not calls, approval=approval)


def _find_approval(outcomes: Sequence[CallOutcome]) -> ExpectedApproval | None:
    """Return the first decision in `outcomes`. A turn of a case has at most one."""
    for outcome in outcomes:
        call = outcome.call
        match outcome.choice:
            case "edit":
                return ExpectedApproval(call.name, "edit", format_call(call.name, call.args))
            case "approve":
                return ExpectedApproval(call.name, "approve")
            case "reject":
                return ExpectedApproval(call.name, "reject")
    return None


def _get_customer(turn: Turn) -> str:
    return turn.get_options(ProjectOptions).customer or ""
