"""Start the check of a task when its Check button is clicked, and render the result."""

import uuid

import streamlit as st

from components.common.errors import WorkshopError
from components.lessons.tools.checks.latest_check import FailedTrial, LatestCheck
from components.lessons.tools.checks.task_checks import AgentTrial, check_code, find_first_failure
from components.lessons.tools.options import ToolsOptions
from components.lessons.tools.tasks import get_task_code
from components.lessons.tools.views.playground_offer import render_playground_offer
from components.llm.connection import STAND_IN, Connection
from components.runtime.runs.background import Batch
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Turn
from components.sandbox.errors import CodeError, UnsupportedCodeError
from components.ui.chat.progress import wait_for_batch
from components.ui.inspector.dialog import render_inspect_button
from components.ui.markdown import escape_markdown
from components.ui.scripts import keep_in_view
from components.ui.session import get_session

BATCH_NAME = "check"


def start_check(task: str) -> None:
    """Make the direct calls that check `task`. If they pass, start its agent runs."""
    session = get_session()
    source_text = get_task_code(session.state, task)
    check = session.set_transient(LatestCheck(uuid.uuid4().hex, task, source_text))
    try:
        check.trials = check_code(task, source_text)
    except WorkshopError as error:
        check.error = error.with_traceback(None)
    if check.trials:
        connection = (
            session.connection_or_error
            if isinstance(session.connection_or_error, Connection)
            else STAND_IN
        )
        _start_trials(check.trials, connection)


def render_check_result(task: str) -> int | None:
    """Render the latest check, if it is for the current code of `task`.

    Return the line of the learner's code that made it fail, if any.
    """
    check = get_session().get_transient(LatestCheck)
    is_current = (check.task, check.source_text) == (task, get_task_code(get_session().state, task))
    with keep_in_view(check.id if is_current else None, name="verdict"):
        if is_current and check.error:
            st.warning(escape_markdown(f"Not yet. {check.error.cause}\n{check.error.next_step}"))
            if isinstance(check.error, UnsupportedCodeError):
                render_playground_offer(task, "check_to_playground")
            return check.error.line if isinstance(check.error, CodeError) else None
        if is_current:
            _render_trial_results(check)
    return None


def _render_trial_results(check: LatestCheck) -> None:
    """Wait for the agent runs of `check`, render the result, and complete the task if they pass.

    A small model can fail with correct code, so after a failure on a real model the runs are
    repeated on the stand-in, whose result decides.
    """
    if check.trials and not wait_for_batch(get_session().batches[BATCH_NAME], "Asking the agent"):
        return  # a run waits for the learner's reply
    failure = _wait_for_trials(check.trials)
    if failure and failure[0].provider != "offline":
        check.real_model_failure = failure
        _start_trials(check.trials, STAND_IN)
        failure = _wait_for_trials(check.trials)
    check.failure = failure
    if failure:
        turn, reason = failure
        st.warning(escape_markdown(f"Not yet. {reason}"))
        render_inspect_button(turn)
        return
    get_session().state.progress[check.task] = "done"
    if check.real_model_failure:
        turn, reason = check.real_model_failure
        model = "with your replies" if turn.provider == "human" else f"on {turn.model}"
        st.info(escape_markdown(f"It passes on the stand-in, but not {model}. {reason}"))
        render_inspect_button(turn)
    else:
        st.success("It passes.", icon=":material/check_circle:")


def _start_trials(trials: list[AgentTrial], connection: Connection) -> None:
    session = get_session()
    jobs = []
    for trial in trials:
        turn = Turn(trial.question, options=ToolsOptions())
        jobs.append((Run(turn, connection, on_done=session.record_turn), trial.job))
    session.track_batch(BATCH_NAME, Batch(jobs))


def _wait_for_trials(trials: list[AgentTrial]) -> FailedTrial | None:
    """Wait until the runs of `trials` end, and return the first one that fails."""
    if not trials:
        return None
    batch = get_session().batches[BATCH_NAME]
    wait_for_batch(batch, "Asking the agent")
    return find_first_failure(trials, batch.turns)
