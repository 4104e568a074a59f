"""The chat with the learner's agent or loop, and the controls above its input."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.errors import ErrorCode, WorkshopError
from components.curriculum.placeholders import fill_questions
from components.lessons.tools import agent_tools
from components.lessons.tools.lesson import LESSON
from components.lessons.tools.options import ToolsOptions
from components.lessons.tools.run import get_agent
from components.lessons.tools.tasks import (
    OWN_LOOP_TASK,
    get_pack_exercises,
    get_selected_step,
    get_tasks,
)
from components.lessons.tools.views.playground_offer import render_playground_offer
from components.llm.connection import Connection
from components.ui import preloading
from components.ui.chat.conversation import render_chat, render_chat_menu
from components.ui.chat.settings import render_system_prompt_input
from components.ui.guide import GuidePanel
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, render_field
from components.ui.widgets.questions import render_example_menu, render_question_input_and_submit


def get_task_examples(task: str) -> list[str]:
    """Return the example questions of the selected pack exercise, or else those of `task`."""
    state = get_session().state
    questions = get_tasks()[task].examples
    if exercise := get_pack_exercises().get(get_selected_step(state)):
        questions = exercise.examples
    return fill_questions(questions, state.inventory)


def render_agent_chat(guide: GuidePanel, task: str, examples: list[str]) -> None:
    """Render the controls and the chat for the code of `task`."""
    _render_controls(task, examples)
    _render_conversation(guide, st.bottom.container(), task, examples)
    _prebuild_agent(task)


def _render_controls(task: str, examples: list[str]) -> None:
    with st.bottom.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if task != OWN_LOOP_TASK:  # there, the learner's code decides what is sent
            with st.popover("Settings", icon=":material/tune:", size="small"):
                render_system_prompt_input(ToolsOptions, "tools_prompt")
            render_field(
                st.toggle, "Step mode", bind_option(ToolsOptions, "step_mode"), "tools_step_mode"
            )
        render_example_menu(LESSON, examples)
        render_chat_menu(LESSON)


@st.fragment
def _render_conversation(
    guide: GuidePanel, input_container: DeltaGenerator, task: str, examples: list[str]
) -> None:
    """Render the input and the turns. It is a fragment, so a question reruns nothing else."""
    placeholder = "Ask your loop" if task == OWN_LOOP_TASK else "Ask your agent"
    with guide.track_progress():
        render_question_input_and_submit(LESSON, input_container, placeholder)
        turns = render_chat(LESSON, examples, is_whole_page=False)
        failure = turns[-1].failure if turns else None
        if failure and failure.code == ErrorCode.UNSUPPORTED_CODE:
            render_playground_offer(task, "chat_to_playground")


def _prebuild_agent(task: str) -> None:
    """Build the agent in the background, so that a class does not build them all at once."""
    session = get_session()
    connection = session.connection_or_error
    if task != OWN_LOOP_TASK and isinstance(connection, Connection):
        options = session.state.get_options(ToolsOptions)
        with suppress(WorkshopError):  # the first question reports the error
            tools = agent_tools.collect_agent_tools(session, task, options, connection)
            preloading.run_in_background(lambda: get_agent(session, connection, options, tools))
