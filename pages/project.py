"""The Project: extend one agent.py, stage by stage, until it passes every case."""

import streamlit as st

from components import startup

startup.initialize_process()  # first, because it checks the Python version
__lazy_modules__ = ["components.lessons.project.views"]  # `lazy import` is a syntax error in 3.14

from components.course import COURSE
from components.lessons.project import work
from components.lessons.project.lesson import LESSON
from components.lessons.project.views import panels
from components.ui.errors import handle_errors
from components.ui.layout import end_fragment, render_page
from components.ui.session import get_session


@st.fragment
def render_lesson() -> None:
    """Render the code beside the results. An edit reruns only this fragment."""
    stage = work.get_current_stage(get_session().state)
    with st.container(horizontal=True, key="project_panels"):
        with st.container(gap="xsmall", key="project_code_panel"), handle_errors():
            panels.render_code_panel(stage)
        with st.container(gap="xsmall", key="project_result_panel"), handle_errors():
            panels.render_result_panel(stage)
    end_fragment(LESSON)


with render_page(LESSON, COURSE):
    render_lesson()
