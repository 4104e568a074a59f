"""The Evaluate page: score up to three configurations of the shop's or the learner's agent."""

import streamlit as st

from components import startup

startup.initialize_process()  # first, because it checks the Python version
__lazy_modules__ = ["components.lessons.evaluate.views"]  # `lazy import` is a syntax error in 3.14

from components.common.langchain_loader import load_langchain
from components.course import COURSE
from components.lessons.evaluate.lesson import LESSON
from components.lessons.evaluate.views import page
from components.ui.guide import render_glossary_button
from components.ui.layout import render_page
from components.ui.widgets.programs import render_code_button

with render_page(LESSON, COURSE):
    load_langchain()
    page.render_evaluation(has_project=any(lesson.id == "project" for lesson in COURSE.lessons))
    with st.container(horizontal=True, gap="xsmall"):
        render_glossary_button(LESSON.guide.lead)
        render_code_button(LESSON, page.read_scoring_source)
