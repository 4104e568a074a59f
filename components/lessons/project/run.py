"""Answers a chat message with the learner's `agent`, which runs in their browser."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct

from components.browser_python.messages import JsonObject, Name, convert_message
from components.common import limits
from components.common.errors import WorkshopError
from components.common.replies import ToolCall
from components.harness.agent_driver import AgentContractError
from components.lessons.project import work
from components.lessons.project.options import ProjectOptions
from components.lessons.project.steps import AgentAnswer, AgentRestart
from components.packs.active import get_pack
from components.packs.project import get_project_files
from components.runtime.browser.session import BrowserSession
from components.runtime.runs.agents import convert_decision
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Decision, Failure, Note, Turn
from components.runtime.session import Session

MAX_PENDING_CALLS = 20


class _PendingCallMessage(Struct):
    name: Name
    arguments: JsonObject
    allowed_decisions: list[Name]


class _ChatResultMessage(Struct):
    """The validated form of `harness.agent_chat.ChatResult`."""

    error: Any = None
    answer: str | None = None
    structured_response: Any = None
    pending_calls: Annotated[list[_PendingCallMessage], Meta(max_length=MAX_PENDING_CALLS)] = []
    load_reason: str = ""
    is_pause_lost: bool = False


def answer(run: Run, session: Session) -> None:
    """Send the question of `run` to the agent, in the thread of the turn's customer."""
    customer = run.turn.get_options(ProjectOptions).customer
    run.call_limit.max_calls = limits.PROGRAM_MODEL_CALLS  # so the learner's own limit ends a loop
    command = {
        "type": "chat",
        "source": work.get_runnable_code(session.state),
        "chat_id": session.state.chats["project"].turns[0].id,
        "thread_id": customer or "chat",
        "context": {work.get_project().context_field: customer} if customer else None,
        "message": run.turn.question,
    }
    browser = session.get_transient(BrowserSession)
    _record_result(run, session, browser.execute(run, command, get_project_files(get_pack())))


def _record_result(run: Run, session: Session, output: JsonObject) -> None:
    """Add the steps for `output`, the result of a `chat` or `resume` command."""
    result: _ChatResultMessage = convert_message(output, _ChatResultMessage)
    if result.load_reason and session.state.chats["project"].turns[:1] != [run.turn]:
        run.turn.steps.insert(0, AgentRestart(is_code_changed=result.load_reason == "new_code"))
    if result.error:
        failure = session.get_transient(BrowserSession).create_failure(result.error)
        if failure.error_type == AgentContractError.__name__:  # its message is for the learner
            failure = Failure(failure.error_message, "", failure.code)
        run.finish(failure)
    elif result.is_pause_lost:
        raise WorkshopError(
            "The agent was restarted while it waited for your decision, so the call did not run.",
            "Send the message again.",
        )
    elif result.pending_calls:
        _pause_run(run, session, result.pending_calls)
    elif result.answer is None:
        raise WorkshopError("agent.py called exit() before it answered.", "Remove that call.")
    elif result.structured_response is not None:
        structured_json = json.dumps(result.structured_response, indent=2, ensure_ascii=False)
        run.add_step(AgentAnswer(_truncate_text(result.answer), _truncate_text(structured_json)))
    elif result.answer.strip() != run.turn.answer.strip():
        run.add_step(AgentAnswer(_truncate_text(result.answer)))


def _pause_run(run: Run, session: Session, pending_calls: list[_PendingCallMessage]) -> None:
    calls = _find_tool_calls(run.turn, pending_calls)
    run.pause(calls, partial(_resume_run, run, session, pending_calls))


def _resume_run(
    run: Run,
    session: Session,
    pending_calls: list[_PendingCallMessage],
    decisions: Sequence[Decision],
) -> None:
    """Send `decisions` to the agent. If its middleware does not allow one, ask again."""
    for pending, decision in zip(pending_calls, decisions, strict=True):
        if decision.choice not in pending.allowed_decisions:
            del run.turn.steps[-len(decisions) - 1 :]  # the pause and its decisions
            text = f"Your middleware allows only these decisions for {pending.name}: "
            run.add_step(Note(f"{text}{', '.join(pending.allowed_decisions)}."))
            _pause_run(run, session, pending_calls)
            return
    command = {"type": "resume", "decisions": list(map(convert_decision, decisions))}
    _record_result(run, session, session.get_transient(BrowserSession).execute(run, command))


def _find_tool_calls(turn: Turn, pending_calls: list[_PendingCallMessage]) -> list[ToolCall]:
    """Return the model's call for each of `pending_calls`, because an interrupt has no call id."""
    open_calls = [outcome.call for outcome in turn.outcomes if not outcome.result]
    calls = []
    for pending in pending_calls:
        call = ToolCall("", pending.name, pending.arguments)
        for index, other in enumerate(open_calls):
            if (other.name, other.args) == (call.name, call.args):
                call = open_calls.pop(index)
                break
        calls.append(call)
    return calls


def _truncate_text(text: str) -> str:
    return text[: limits.CODE_OUTPUT_CHARS]
