"""Playground: write a whole LangChain program, and run it in the browser."""

import streamlit as st

from components import startup

startup.initialize_process()  # first, because it checks the Python version

from components.course import COURSE
from components.lessons.playground.lesson import LESSON
from components.lessons.playground.views import editor, output
from components.ui.layout import end_fragment, render_page
from components.ui.widgets.code_editor import mark_error_line


@st.fragment
def render_lesson() -> None:
    """Render the editor beside the output."""
    with st.container(horizontal=True, key="playground"):
        with st.container(gap="xsmall"):
            view = editor.render_editor()
        with st.container(gap="xsmall"):
            output.render_output(is_run_requested=view.is_applied)
    mark_error_line(editor.EDITOR_KEY, output.get_error_line() if view.is_main_file else None)
    end_fragment(LESSON)


with render_page(LESSON, COURSE):
    render_lesson()
