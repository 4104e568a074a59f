"""Build: write tools in Python, and chat with an agent that uses them."""

import streamlit as st

from components import startup

startup.initialize_process()  # first, because it checks the Python version
__lazy_modules__ = ["components.lessons.tools.views"]  # `lazy import` is a syntax error in 3.14

from components.common.langchain_loader import load_langchain
from components.course import COURSE
from components.lessons.tools.lesson import LESSON
from components.lessons.tools.tasks import OWN_LOOP_TASK, ViewState, get_active_task
from components.lessons.tools.views import (
    chat,
    check_result,
    editor,
    loops,
    tool_checkboxes,
    tool_panels,
)
from components.ui.errors import handle_errors
from components.ui.guide import GuidePanel, render_guide
from components.ui.layout import render_page
from components.ui.session import get_session
from components.ui.widgets.code_editor import mark_error_line

WRITE_VIEW = "Write"
TOOL_LIST_VIEW = "Tool list"
LOOPS_VIEW = "One loop, three ways"


@st.fragment
def render_lesson() -> None:
    """Render the guide, the view selector, and the selected view."""
    guide = render_guide(LESSON, COURSE)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        view = st.segmented_control(
            "View",
            [WRITE_VIEW, TOOL_LIST_VIEW, LOOPS_VIEW],
            default=WRITE_VIEW,
            required=True,
            key="view",
            bind="query-params",
            label_visibility="collapsed",
        )
        if view == WRITE_VIEW:
            editor.render_task_selector()
    get_session().get_transient(ViewState).is_tool_list = view == TOOL_LIST_VIEW
    task = get_active_task(get_session())

    if view == WRITE_VIEW:
        render_write_view(guide, task)
    elif view == TOOL_LIST_VIEW:
        render_tool_list_view(guide, task)
    else:
        render_loops_view(guide)


def render_write_view(guide: GuidePanel, task: str) -> None:
    """Render the editor beside the schemas, and then the agent's tools and the chat."""
    with st.container(gap="xsmall"), handle_errors():
        with st.container(horizontal=True, key="workbench"):
            with st.container(gap="xsmall", key="code_side"):
                editor.render_editor(task)
                code, parse_error_line = editor.parse_and_render_errors(task)
                is_check_clicked = editor.render_task_buttons(task)
                if is_check_clicked:
                    check_result.start_check(task)
                check_error_line = check_result.render_check_result(task)
            with st.container(gap="xsmall", key="schema_side"):
                call_error_line = tool_panels.render_own_tools(code) if code else None
                editor.render_products_sample(task)
        mark_error_line(editor.EDITOR_KEY, parse_error_line or call_error_line or check_error_line)
        if task != OWN_LOOP_TASK:
            tool_checkboxes.render_tool_selection(task, code, is_expanded=False)
    chat.render_agent_chat(guide, task, chat.get_task_examples(task))


def render_tool_list_view(guide: GuidePanel, task: str) -> None:
    """Render the editor for a tool's name and docstring, the agent's tools and the chat."""
    with st.container(gap="xsmall"), handle_errors():
        tool_panels.render_tool_editor()
        code, _ = editor.parse_and_render_errors(task)
        tool_checkboxes.render_tool_selection(task, code, is_expanded=True)
    chat.render_agent_chat(guide, task, LESSON.get_examples(get_session()))


def render_loops_view(guide: GuidePanel) -> None:
    """Render the three implementations of the agent loop."""
    st.bottom.empty()  # a fragment rerun can write to st.bottom only if the full run did
    with guide.track_progress():
        loops.render_loop_comparison()


with render_page(LESSON, COURSE):
    load_langchain()
    tool_panels.watch_host_file()
    render_lesson()
