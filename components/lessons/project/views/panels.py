"""The two sides of the page: the stage with the editor, and the results with the chat."""

import streamlit as st

from components.harness.cases.schema import Stage
from components.lessons.project import case_runs, work
from components.lessons.project.lesson import LESSON
from components.lessons.project.options import ProjectWork
from components.lessons.project.views import cases, chat, run_controls, stage
from components.packs.active import get_pack
from components.runtime.runs.background import Batch
from components.runtime.runs.run import Run
from components.ui.browser_python import render_browser_python
from components.ui.errors import handle_errors
from components.ui.guide import render_glossary_button
from components.ui.session import get_session
from components.ui.widgets.code_editor import mark_error_line, render_code_editor
from components.ui.widgets.download_button import render_download_button
from components.ui.widgets.fields import bind_option, render_field
from components.ui.widgets.programs import render_code_button
lazy from components.lessons.project import download

EDITOR_KEY = "project_code"
VIEW_LABELS = {"stage": "This stage", "all": "All cases", "chat": "Chat"}


def render_code_panel(current_stage: Stage) -> None:
    """Render the stage selector, the guide of `current_stage`, and the editor."""
    stage.render_stage_selector(current_stage)
    with st.container(horizontal=True, gap="xsmall", key="project_buttons"):
        render_glossary_button(current_stage.guide)
        render_code_button(LESSON, lambda: {"agent.py": work.get_code(get_session().state)})
        _render_download_button()
    stage.render_stage_guide(current_stage)
    with st.container(key="project_editor"):
        render_code_editor(
            "agent.py",
            bind_option(ProjectWork, "code", work.get_project().starting_code),
            EDITOR_KEY,
            document_id=get_pack().storage_prefix,
        )


def render_result_panel(current_stage: Stage) -> None:
    """Render the Run buttons, the selected view, and the chat input."""
    run_controls.render_run_buttons(current_stage)
    header, body = st.container(gap="xsmall"), st.container(key="project_results", gap="xsmall")
    chat.render_message_input()  # before the view is read, because a message changes it
    with header:
        view = render_field(
            st.segmented_control,
            "Results",
            bind_option(ProjectWork, "view"),
            "project_view",
            options=VIEW_LABELS,
            format_func=VIEW_LABELS.__getitem__,
            required=True,
            label_visibility="collapsed",
            size="small",
            width="stretch",
        )
        if view == "chat":
            chat.render_chat_controls()
    code_digest = work.calculate_digest(work.get_code(get_session().state))
    with body:
        # The bridge has the same position in every view, so that the browser never remounts it.
        turns_container = st.container(gap="xsmall", key="project_turns")
        render_browser_python(_find_job, _render_job_progress)
        error_line = None
        if view == "chat":
            with turns_container, handle_errors():
                chat.render_turns(current_stage, code_digest)
                error_line = chat.find_error_line(code_digest)
        elif not case_runs.find_running_batch(get_session()):  # its results replace these
            with st.container(gap="xsmall"), handle_errors():
                run_controls.render_interruption()
                shows_all = view == "all"
                error_line = cases.render_case_results(
                    current_stage, code_digest, shows_all=shows_all
                )
    mark_error_line(EDITOR_KEY, error_line)


def _render_download_button() -> None:
    session = get_session()
    render_download_button(
        "Download program",
        lambda: download.build_project_zip(session),  # the lambda delays the lazy import
        "my-agent.zip",
        key="download_project",
        help="Your agent.py as a Python project, with its data and the cases as pytest tests",
        size="small",
    )


def _find_job() -> Run | Batch | None:
    """Return the cases that are running, or else the chat's unfinished run."""
    case_batch = case_runs.find_running_batch(get_session())
    return case_batch.batch if case_batch else chat.find_unfinished_run()


def _render_job_progress() -> None:
    if case_batch := case_runs.find_running_batch(get_session()):
        run_controls.render_batch_progress(case_batch)
    elif (run := chat.find_unfinished_run()) and run.turn.state == "running":
        chat.render_running_answer(run)
