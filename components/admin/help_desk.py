"""Room's Help tab: the learners' requests in order. Their code is displayed, and never run."""

import json
import time
from contextlib import suppress

import streamlit as st

from components.admin.lesson import RoomOptions
from components.classroom.help_requests import HELP_QUEUE, HelpRequest
from components.common.errors import WorkshopError
from components.curriculum.options import LessonOptions
from components.runtime.runs.serialization import deserialize_turn
from components.ui.authentication import rerun_if_settings_changed
from components.ui.inspector.graph import render_graph
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, render_field

REFRESH_SECONDS = 3
CODE_PIXELS = 460


def render_help_requests() -> None:
    binding = bind_option(RoomOptions, "hides_names")
    _render_queue(render_field(st.toggle, "Hide names, for the projector", binding, "hide_names"))


@st.fragment(run_every=REFRESH_SECONDS)
def _render_queue(hides_names: bool) -> None:
    """Render the list, or the open request, which closes when the learner withdraws it."""
    rerun_if_settings_changed()
    requests = HELP_QUEUE.list_requests(get_session().access)
    open_id = st.session_state.get("open_help_request")
    open_request = next((request for request in requests if request.id == open_id), None)
    if open_request:
        _render_open_request(open_request, hides_names)
    elif requests:
        for position, request in enumerate(requests, 1):
            _render_list_item(position, request, hides_names)
    else:
        st.info("Nobody is waiting. A learner can press **Ask for help** in the sidebar.")


def _render_list_item(position: int, request: HelpRequest, hides_names: bool) -> None:
    minutes = int(time.time() - request.created_at) // 60
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        summary = _format_summary(request, hides_names)
        st.markdown(f"{position}\\. {summary} · {minutes} min", width="stretch")
        st.button("Open", key=f"open.{request.id}", on_click=_select_request, args=(request.id,))
        _render_done_button(request)


def _render_open_request(request: HelpRequest, hides_names: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="open_request"):
        st.markdown(_format_summary(request, hides_names), width="stretch")
        shows_trace = request.trace and st.toggle("Trace", key=f"trace.{request.id}")
        st.button("Back", key="close_help", on_click=_select_request, args=(None,))
        _render_done_button(request)
    if shows_trace:
        render_graph(deserialize_turn(json.loads(request.trace), LessonOptions))
        return
    code_column, failure_column = st.columns([3, 2]) if request.code else (None, st.container())
    if code_column:
        code_column.code(request.code, line_numbers=True, wrap_lines=True, height=CODE_PIXELS)
    if request.failure:
        failure_column.code(request.failure, language=None, wrap_lines=True)
    else:
        failure_column.caption("This learner has no failed run on that page.")


def _format_summary(request: HelpRequest, hides_names: bool) -> str:
    location = escape_markdown(request.location)
    return location if hides_names else f"**{escape_markdown(request.name)}** · {location}"


def _render_done_button(request: HelpRequest) -> None:
    def mark_done() -> None:
        with suppress(WorkshopError):  # the rerun raises it again, and the page shows it
            HELP_QUEUE.mark_done(get_session().access, request.id)

    st.button("Done", key=f"done.{request.id}", type="primary", on_click=mark_done)


def _select_request(request_id: str | None) -> None:
    st.session_state.open_help_request = request_id
