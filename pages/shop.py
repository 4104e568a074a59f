"""The Shop page: an agent that answers questions from the table in the sidebar."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components import startup

startup.initialize_process()  # first, because it checks the Python version

from components.course import COURSE
from components.curriculum.placeholders import fill_placeholders
from components.lessons.shop import views
from components.lessons.shop.lesson import LESSON
from components.lessons.shop.options import ORDER_EXAMPLE, ShopOptions
from components.lessons.shop.table_editor import render_table_editor
from components.ui.chat.conversation import render_chat, render_chat_menu
from components.ui.chat.settings import render_history_control, render_system_prompt_input
from components.ui.guide import GuidePanel, render_guide
from components.ui.layout import render_page
from components.ui.session import get_session
from components.ui.widgets.questions import render_example_menu, render_question_input_and_submit


@st.fragment
def render_lesson() -> None:
    """Render the guide, the controls and the chat. An edit here does not rerun the sidebar."""
    guide = render_guide(LESSON, COURSE)
    state, examples = get_session().state, LESSON.get_examples(get_session())
    if state.get_options(ShopOptions).orders:
        examples.insert(0, fill_placeholders(ORDER_EXAMPLE, state.inventory))
    with st.bottom.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.popover("Settings", icon=":material/tune:", size="small"):
            render_system_prompt_input(ShopOptions, "shop_prompt")
            render_history_control(ShopOptions, "shop")
        st.button("Tool or no tool?", on_click=views.render_prediction_dialog, size="small")
        st.button(
            "Play the model", on_click=views.render_play_dialog, args=(examples,), size="small"
        )
        render_example_menu(LESSON, examples)
        render_chat_menu(LESSON)
    render_conversation(guide, st.bottom.container(), examples)


@st.fragment
def render_conversation(guide: GuidePanel, bottom: DeltaGenerator, examples: list[str]) -> None:
    """Render the chat. A new question reruns only this fragment."""
    with guide.track_progress():
        render_question_input_and_submit(LESSON, bottom, "Ask about a price or the stock")
        render_chat(LESSON, examples, on_progress=views.rerun_after_order)


with render_page(LESSON, COURSE):
    with st.sidebar.container(gap="xsmall"):
        render_table_editor()
        views.render_toggles()
    render_lesson()
views.prepare_agent()
