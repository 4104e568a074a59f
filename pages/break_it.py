"""The Break it page: choose a case, predict the result, run it and read the fix."""

import streamlit as st

from components import startup

startup.initialize_process()  # first, because it checks the Python version
__lazy_modules__ = ["components.lessons.break_it"]  # `lazy import` is a syntax error in 3.14

from components.common.langchain_loader import load_langchain
from components.course import COURSE
from components.lessons.break_it import shared_results, views
from components.lessons.break_it.lesson import LESSON
from components.ui.errors import handle_errors
from components.ui.guide import render_with_guide
from components.ui.layout import render_page
from components.ui.scripts import keep_in_view
from components.ui.session import get_session


@st.fragment
def render_lesson() -> None:
    """Render the guide, the selected case's inputs, and its latest results."""
    case = views.get_selected_case()
    with render_with_guide(LESSON, COURSE, get_code=lambda: views.get_visible_source(case)):
        views.render_case_buttons(case)
        st.markdown(case.text.story)
        guess = views.render_prediction_input(case)
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            arguments = views.render_parameter_inputs(case)
            provider = views.render_run_controls(case)
        if case.shared_result:
            shared_results.start_shared_result(case.shared_result)
        with handle_errors():
            case.validate_arguments(arguments)
            if provider:
                views.start_case(case, arguments, guess, provider)
        batch = get_session().batches.get(case.id)
        with keep_in_view(batch.turns[0].id if batch else None):
            if batch:
                views.render_results(case)


with render_page(LESSON, COURSE):
    load_langchain()
    render_lesson()
