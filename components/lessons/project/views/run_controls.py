"""The buttons that run cases, and the progress of the cases that are running."""

from collections.abc import Sequence

import streamlit as st

from components.common.errors import ErrorCode
from components.harness.cases.schema import Case, Stage
from components.lessons.project import case_runs, work
from components.lessons.project.case_runs import CaseBatch
from components.lessons.project.options import ProjectWork, ResultView
from components.llm.connection import Connection
from components.ui.browser_python import render_input_form
from components.ui.chat.blocks import render_blocks
from components.ui.chat.progress import build_status_block
from components.ui.errors import format_error, handle_errors
from components.ui.markdown import escape_markdown
from components.ui.session import get_session

LIVE_EXPLANATION = (
    "A scripted run answers **Is my code right?** A live run sends the same cases to a real "
    "model, and answers **Does the model use my code well?** Its result can differ each time."
)


def render_run_buttons(stage: Stage) -> None:
    """Render the buttons that run `stage` or all cases, and start the cases after a click."""
    with st.container(horizontal=True, gap="xsmall"):
        icon = ":material/play_arrow:"
        is_stage_clicked = st.button(
            "Run stage", key="run", type="primary", icon=icon, size="small"
        )
        is_all_clicked = st.button("Run all", key="run_cases", size="small")
        st.button(
            "Run live…", key="run_live", size="small", on_click=_open_live_dialog, args=(stage,)
        )
    with handle_errors():
        if is_stage_clicked:
            _start_cases(stage.cases, "stage")
        elif is_all_clicked:
            _start_cases(work.list_cases(get_session().state), "all")


def _start_cases(
    cases: Sequence[Case], view: ResultView, connection: Connection | None = None
) -> None:
    session = get_session()
    case_runs.start_cases(session, cases, connection)
    session.state.update_options(ProjectWork, view=view)


@st.dialog("Run the cases with a real model", width="medium")
def _open_live_dialog(stage: Stage) -> None:
    """Show the estimated model calls of `stage` and of all cases, each with its Run button."""
    session = get_session()
    st.markdown(LIVE_EXPLANATION)
    if session.provider == "offline":
        st.info("You are using the stand-in. First choose a real model under Model in the sidebar.")
        return
    with handle_errors():
        connection = session.connection
        st.markdown(f"The model is {escape_markdown(connection.label)}.")
        choices: dict[ResultView, tuple[str, Sequence[Case]]] = {
            "stage": ("Run this stage", stage.cases),
            "all": ("Run all cases", work.list_cases(session.state)),
        }
        for view, (label, cases) in choices.items():
            call_count = sum(case.estimated_model_calls for case in cases)
            with st.container(horizontal=True, vertical_alignment="center"):
                if st.button(label, key=f"run_live_{view}", width=150):
                    _start_cases(cases, view, connection)
                    st.rerun()
                st.markdown(f"Cases: {len(cases)}. About **{call_count} model calls**.")
        if connection.is_metered:
            calls_per_minute = session.access.settings.quota.calls_per_minute
            st.caption(
                f"You have {calls_per_minute} calls per minute, and the run waits when it has used "
                "them. Its tokens count against the room's budget."
            )


def render_batch_progress(case_batch: CaseBatch) -> None:
    """Render the case that is running, and the Stop button. It does not block."""
    case_count = len(case_batch.cases)
    index = min(len(case_batch.verdicts), case_count - 1)
    text = f"Case {index + 1} of {case_count}: {escape_markdown(case_batch.cases[index].title)}"
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        st.progress(index / case_count, text)
        st.button("Stop", key="stop", size="small", on_click=case_batch.batch.stop)
    run = case_batch.batch.current_run
    if run and case_batch.is_live and not run.pending_call:
        render_blocks([build_status_block(run)])
    render_input_form()
    if verdicts := case_batch.verdicts:
        st.caption(f"So far: {verdicts.count(True)} passed, {verdicts.count(False)} failed.")


def render_interruption() -> None:
    """Say where and why the latest cases ended early, if they did."""
    case_batch = case_runs.find_latest_batch(get_session())
    if not (case_batch and (interruption := case_batch.interruption)):
        return
    case, failure = interruption
    title = escape_markdown(case.title)
    if failure.code == ErrorCode.STOPPED:
        st.info(f"Stopped at **{title}**. If that case never ends, look for an endless loop.")
    else:
        st.error(f"The run ended at **{title}**. {format_error(failure.cause, failure.next_step)}")
