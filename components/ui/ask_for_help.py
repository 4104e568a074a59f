"""The learner's Ask for help button, and the dialog that shows what it will share."""

import json
from dataclasses import replace

import streamlit as st

from components.classroom.help_requests import HELP_QUEUE, HelpRequest
from components.common import limits
from components.curriculum.lesson import Lesson
from components.runtime.runs.serialization import serialize_turn
from components.runtime.runs.steps import Turn
from components.ui.current_step import get_current_step
from components.ui.errors import handle_errors
from components.ui.markdown import escape_markdown
from components.ui.session import get_session

PREVIEW_PIXELS = 150
REFRESH_SECONDS = 5


def render_help_button(lesson: Lesson) -> None:
    """Render the button and the status of the learner's request, for everyone but the host."""
    session = get_session()
    if session.access.role == "host":
        return
    is_waiting = HELP_QUEUE.get_position(session.state.browser_id) is not None
    with st.container(gap="xsmall"):
        if st.button(
            "Ask for help", key="ask_for_help", icon=":material/front_hand:", width="stretch"
        ):
            _render_help_dialog(lesson)
        # A separate fragment, so that its timer does not close the dialog or rerun the lesson.
        st.fragment(_render_status, run_every=REFRESH_SECONDS if is_waiting else None)()


def _render_status() -> None:
    """Render whether the learner's request is waiting or done, and a button that deletes it."""
    learner_id = get_session().state.browser_id
    if position := HELP_QUEUE.get_position(learner_id):
        badge, label = f":orange-badge[Waiting: number {position}]", "Withdraw"
    elif HELP_QUEUE.is_done(learner_id):
        badge, label = ":green-badge[Marked as done]", "Dismiss"
    else:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(badge, width="stretch")
        st.button(
            label,
            key="withdraw_help",
            type="tertiary",
            size="small",
            on_click=HELP_QUEUE.withdraw,
            args=(learner_id,),
        )


@st.dialog("Ask for help", width="medium")
def _render_help_dialog(lesson: Lesson) -> None:
    learner_id = get_session().state.browser_id
    request = _build_request(lesson)
    _render_preview(request)
    with (
        st.form("help", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input(
            "Your name or seat", key="help_name", autocomplete="off", persist_state="session"
        )
        label = "Update my request" if HELP_QUEUE.get_position(learner_id) else "Send to the host"
        is_submitted = st.form_submit_button(label, key="send_help", type="primary")
    if is_submitted:
        with handle_errors():
            HELP_QUEUE.submit(learner_id, replace(request, name=name.strip()))
            st.rerun()


def _render_preview(request: HelpRequest) -> None:
    st.markdown(
        "**Only the host** receives what you see here, with the name that you type. The host may "
        "show it to the room without your name. You can withdraw it at any time."
    )
    st.markdown(f"**Where you are:** {escape_markdown(request.location)}")
    if request.code:
        st.markdown("**Your code**")
        st.code(request.code, height=PREVIEW_PIXELS)
    if request.failure:
        trace_note = ", and that run's messages and tool calls" if request.trace else ""
        st.markdown(f"**Your last failure**{trace_note}")
        st.code(request.failure, language=None, wrap_lines=True, height=PREVIEW_PIXELS)


def _build_request(lesson: Lesson) -> HelpRequest:
    """Return the learner's work in `lesson` as a request with no name. API keys are removed."""
    session = get_session()
    work = lesson.get_shared_work(session)
    step = get_current_step(lesson)
    step_title = step.title if step else work.stage_title
    return HelpRequest(
        name="",
        location=f"{lesson.title}: {step_title}" if step_title else lesson.title,
        code=session.redact_keys(work.code),
        failure=session.redact_keys(work.failure)[: limits.HELP_TEXT_CHARS],
        trace=session.redact_keys(_format_trace(work.failed_turn)) if work.failed_turn else "",
    )


def _format_trace(turn: Turn) -> str:
    """Return `turn` as JSON, without the learner's options. One that is too long is omitted."""
    trace = json.dumps(serialize_turn(turn) | {"options": None}, ensure_ascii=False)
    return trace if len(trace) <= limits.HELP_TEXT_CHARS else ""
