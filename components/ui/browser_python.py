"""The bridge between a page and the Python runtime in its browser. See static/browser_python.js.

The browser's packets arrive as reruns of a small fragment, and those queue behind any script run
of the same tab. So a page that uses the bridge must never block until a browser job has finished.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import streamlit as st

from components.browser_python.assets.preparation import ASSET_PREPARER, AssetStatus
from components.common import limits
from components.common.errors import ErrorCode, WorkshopError
from components.llm.pending_call import PendingCall
from components.runtime.browser.execution import Execution
from components.runtime.browser.session import BrowserSession
from components.runtime.runs.background import Batch
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Failure
from components.ui import scripts
from components.ui.assets import get_python_manifest_url
from components.ui.chat.be_the_model.form import render_reply_form
from components.ui.chat.blocks import build_blocks, render_blocks
from components.ui.chat.loop_diagram import build_loop_diagram
from components.ui.chat.progress import build_status_block
from components.ui.errors import handle_errors, render_error
from components.ui.markdown import escape_markdown
from components.ui.session import get_session

COMPONENT_KEY = "browser_python"
RESPONSE_WAIT_SECONDS = 0.1  # a response that is ready by then saves the browser a poll
RESPONSE_POLL_SECONDS = 0.005
PREPARATION_ADVICE = (
    "The host can connect the server to the internet once, and run: make prepare (or "
    "agent-workshop prepare). The other lessons work without it."
)

JobProvider = Callable[[], Run | Batch | None]


class _JobPhase(NamedTuple):
    """What the page outside the fragment depends on. A change reruns the whole page."""

    is_running: bool = False
    pending_call: PendingCall | None = None  # waits for the learner, in Be the model


@dataclass
class _BridgeState:
    rendered_phase: _JobPhase | None = None
    revision: int = 0  # makes each render new, so the browser knows that its packet was handled


def render_browser_python(
    get_job: JobProvider, render_live: Callable[[], None], *, was_running: bool = False
) -> None:
    """Connect the page to the browser's Python, and show its loading progress or its problem.

    Call it once in every run of the page, after starting a job. `get_job` returns the current job,
    if any. `render_live` draws what changes while that is running, and must not block. The whole
    page reruns when the job finishes or pauses. Pass `was_running=True` if the page has already
    rendered the job as running, so that it also reruns if the job has finished since.
    """
    job = get_job()
    if not get_session().get_transient(BrowserSession).execution:
        _wait_for_job_thread(job)  # so that a job that has just started sends its command now
    phase = _get_phase(job)
    state = get_session().get_transient(_BridgeState)
    state.rendered_phase = phase._replace(is_running=phase.is_running or was_running)
    _render_bridge(get_job, render_live)
    if job and (run := _get_current_run(job)):
        render_reply_form(run, on_stop=job.stop)


def render_running_turn(run: Run) -> None:
    """Render the answer of `run` so far, and what it is waiting for. It does not block."""
    status_blocks = [] if run.idle.is_set() else [build_status_block(run)]
    render_blocks([*build_loop_diagram(run.turn), *build_blocks(run.turn), *status_blocks])
    render_input_form()


def render_input_form() -> bool:
    """Render a form if the code is waiting in `input()`. Return whether it is."""
    execution = get_session().get_transient(BrowserSession).execution
    if not (execution and (pending_input := execution.pending_input)):
        return False
    with (
        st.form("program_input_form", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"),
    ):
        label = escape_markdown(pending_input.prompt.strip()) or "The program is waiting for input"
        st.text_input(label, key="program_input", autocomplete="off")
        st.form_submit_button(
            "Send",
            key="send_input",
            type="primary",
            on_click=_submit_input,
            args=(execution, pending_input.request_id),
        )
    if error := st.session_state.pop("program_input_error", None):
        render_error(error)
    return True


def _submit_input(execution: Execution, request_id: int) -> None:
    text = st.session_state.program_input
    try:
        limits.validate_length("The input", text, limits.QUESTION_CHARS)
    except WorkshopError as error:
        st.session_state.program_input_error = error.with_traceback(None)
    else:
        execution.submit_input(request_id, get_session().redact_keys(text))


@st.fragment
def _render_bridge(get_job: JobProvider, render_live: Callable[[], None]) -> None:
    session = get_session()
    state, browser = session.get_transient(_BridgeState), session.get_transient(BrowserSession)
    assets = ASSET_PREPARER.request_assets("python", "worker")
    if assets.state == "failed" and browser.execution:
        browser.execution.run.finish(Failure(assets.cause, PREPARATION_ADVICE, ErrorCode.OTHER))
    phase, execution = _get_phase(get_job()), browser.execution
    packet = execution.build_packet() if execution else None
    pending_input = execution.pending_input if execution else None
    state.revision += 1
    is_changing = phase.is_running or phase != state.rendered_phase or assets.state == "preparing"
    data = {
        "manifestUrl": get_python_manifest_url() if assets.state == "ready" else None,
        "packet": packet,
        "isPolling": is_changing or bool(execution),
        "activity": _describe_activity(execution),
        "inputId": pending_input.request_id if pending_input else None,
        "silenceSeconds": limits.BROWSER_SILENCE_SECONDS,
        "revision": state.revision,
    }
    scripts.mount_script(
        "browser_python",
        key=COMPONENT_KEY,
        data=data,
        on_packet_change=lambda: _handle_packet(get_job),
    )
    with st.container(gap="xsmall", key="browser_python_live"), handle_errors():
        _render_asset_status(assets)
        render_live()


def _render_asset_status(assets: AssetStatus) -> None:
    if assets.state == "preparing":
        st.info("The server is downloading Python for this page. It does that only once.")
    elif assets.state == "failed":
        render_error(WorkshopError(assets.cause, PREPARATION_ADVICE))


def _handle_packet(get_job: JobProvider) -> None:
    """Deliver the browser's packet. Rerun the whole page if the job has changed its phase."""
    session = get_session()
    browser, job = session.get_transient(BrowserSession), get_job()
    packet = st.session_state[COMPONENT_KEY].get("packet")
    if (execution := browser.execution) and isinstance(packet, dict) and "commandId" in packet:
        execution.receive_packet(packet)
    _wait_for_job_thread(job)
    if _get_phase(job) != session.get_transient(_BridgeState).rendered_phase:
        st.rerun()


def _wait_for_job_thread(job: Run | Batch | None) -> None:
    """Block until `job` is idle or needs the browser, for at most `RESPONSE_WAIT_SECONDS`."""
    browser = get_session().get_transient(BrowserSession)
    deadline = time.monotonic() + RESPONSE_WAIT_SECONDS
    while job and time.monotonic() < deadline:
        if (execution := browser.execution) and execution.is_waiting_for_browser:
            return
        if job.idle.wait(RESPONSE_POLL_SECONDS):
            return


def _get_phase(job: Run | Batch | None) -> _JobPhase:
    if not job:
        return _JobPhase()
    run = _get_current_run(job)
    is_running = bool(run and run.turn.state == "running") or not job.idle.is_set()
    return _JobPhase(is_running, run.pending_call if run else None)


def _get_current_run(job: Run | Batch) -> Run | None:
    return job.current_run if isinstance(job, Batch) else job


def _describe_activity(execution: Execution | None) -> str:
    """Return a text that changes with any progress. The browser polls less often while it stays."""
    if not execution:
        return ""
    run = execution.run
    return f"{execution.transferred_count} {len(run.turn.steps)} {len(run.streamed_text)}"
