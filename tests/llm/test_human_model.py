"""The run's side of Be the model: waiting, cancellation and threads."""

import threading

import pytest

from components.common import limits
from components.common.errors import ErrorCode, WorkshopError
from components.common.replies import Reply
from components.llm.clients import create_chat_model
from components.llm.connection import HUMAN
from components.llm.pending_call import PendingCall
from components.runtime.runs import background
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Turn
from tests.support.runs import occupy_job_slots, wait_for_turn
from tests.support.waiting import wait_until


def start_waiting_run(prompt="Hello"):
    """Return a run with a pending call, and the thread of its job."""
    run, threads = Run(Turn(prompt), HUMAN), []

    def call_model(run):
        threads.append(threading.current_thread())
        create_chat_model(HUMAN).invoke(prompt)

    background.start_run(run, call_model)
    wait_for_turn(run)
    return run, threads[0]


def test_large_request_needs_no_job_slot_and_a_repeated_reply_is_ignored():
    with occupy_job_slots():
        run, _ = start_waiting_run("word " * 20_000)
        call = run.pending_call
        run.submit_reply(call, Reply("First"))
        run.submit_reply(call, Reply("Second"))
        (reply,) = wait_for_turn(run).get_steps(Reply)
    assert (reply.text, reply.is_human, run.turn.state) == ("First", True, "done")


@pytest.mark.parametrize("cause", ["stop", "disconnect"])
def test_cancellation_ends_the_thread(cause):
    run, thread = start_waiting_run()
    if cause == "stop":
        run.stop()
    else:
        run.get_disconnected_seconds = lambda: limits.DISCONNECT_TIMEOUT_SECONDS + 1
    wait_until(lambda: not thread.is_alive())
    assert (run.pending_call, run.turn.failure.code) == (None, ErrorCode.STOPPED)


def test_unanswered_call_times_out(monkeypatch):
    monkeypatch.setattr(limits, "HUMAN_REPLY_SECONDS", 0)
    run, thread = start_waiting_run()
    wait_until(lambda: not thread.is_alive())
    assert (run.pending_call, run.turn.failure.code) == (None, ErrorCode.TIMEOUT)


@pytest.mark.parametrize(
    ("tool_choice", "expected_names", "is_required"),
    [
        ("auto", ["a", "b"], False),
        ("none", [], False),
        ("required", ["a", "b"], True),
        ({"type": "function", "function": {"name": "b"}}, ["b"], True),
    ],
)
def test_tool_choice_limits_the_reply(tool_choice, expected_names, is_required):
    tools = [{"function": {"name": name}} for name in "ab"]
    request = PendingCall({"messages": [], "tools": tools, "tool_choice": tool_choice}).request
    assert [function.name for function in request.callable_functions] == expected_names
    assert request.requires_tool_call == is_required


def test_malformed_request_is_rejected():
    with pytest.raises(WorkshopError, match="tools"):
        PendingCall({"messages": [], "tools": ["get_price"]})
