"""The code editor of the Write view, and the controls around it."""

import streamlit as st

from components.common.errors import WorkshopError
from components.curriculum.guide import GuideOptions
from components.export.literals import format_literal
from components.lessons.tools import agent_tools
from components.lessons.tools.lesson import LESSON
from components.lessons.tools.options import SavedCode
from components.lessons.tools.tasks import (
    OWN_AGENT_TASK,
    get_selected_step,
    get_starting_code,
    get_step_ids,
    get_tasks,
)
from components.lessons.tools.views.playground_offer import render_playground_offer
from components.sandbox.errors import CodeError, UnsupportedCodeError
from components.sandbox.tools import LearnerCode
from components.ui.errors import render_error
from components.ui.session import get_session
from components.ui.widgets.code_editor import render_code_editor
from components.ui.widgets.fields import Binding, bind_option_item, render_field

EDITOR_KEY = "tool_code"


def render_task_selector() -> None:
    """Render the task selector. It also sets the guide's step, even if the guide is collapsed."""
    steps = enumerate(LESSON.guide.steps, 1)
    titles = {step.id: f"{number}. {step.title}" for number, step in steps}
    saved_step = bind_option_item(GuideOptions, "steps", LESSON.id, None)
    render_field(
        st.selectbox,
        "Task",
        saved_step._replace(value=get_selected_step(get_session().state)),
        "task",
        options=titles,
        format_func=titles.get,
        label_visibility="collapsed",
    )


def render_editor(task: str) -> None:
    render_code_editor("Your Python code", _bind_code(task), EDITOR_KEY, document_id=task)


def parse_and_render_errors(task: str) -> tuple[LearnerCode | None, int | None]:
    """Parse the code of `task`, and render its errors.

    Return the code, or None if it cannot be parsed, and the line of the first error, if any.
    """
    learner_code: LearnerCode | None = None
    try:
        learner_code = agent_tools.get_learner_code(get_session(), task)
        errors: list[WorkshopError] = list(learner_code.errors)
    except WorkshopError as error:
        errors = [error]
    for code_error in errors:
        render_error(code_error)
    if any(isinstance(error, UnsupportedCodeError) for error in errors):
        render_playground_offer(task, "open_in_playground")
    lines = (error.line for error in errors if isinstance(error, CodeError))
    return learner_code, next(lines, None)


def render_task_buttons(task: str) -> bool:
    """Render the buttons under the editor. Return whether Check was clicked."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        is_check_clicked = task != OWN_AGENT_TASK and st.button(
            "Check", key="check", type="primary", size="small"
        )
        if get_selected_step(get_session().state) == task:
            with st.popover("A solution", size="small", key=f"solution_{task}"):
                st.code(get_tasks()[task].solution, width=620)
        else:
            number = get_step_ids().index(OWN_AGENT_TASK) + 1
            st.caption(f"This exercise uses your agent from step {number}.", width="content")
        with st.popover("Start again", size="small", key=f"again_{task}"):
            saved = _bind_code(task)
            st.button("Replace my code for this task", on_click=saved.save, args=(saved.default,))
    return is_check_clicked


def render_products_sample(task: str) -> None:
    """Show the first row of PRODUCTS, if `task` reads it."""
    if "PRODUCTS" in get_tasks()[task].solution:
        for row in agent_tools.build_products(get_session().state.inventory)[:1]:
            fields = "".join(
                f"\n {format_literal(key)}: {format_literal(row[key])}," for key in row
            )
            st.code(f"# PRODUCTS[0]\n{{{fields}\n}}", wrap_lines=True)


def _bind_code(task: str) -> Binding:
    return bind_option_item(
        SavedCode, "by_task", task, get_starting_code(get_session().state, task)
    )
