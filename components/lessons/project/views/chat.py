"""The chat with the learner's agent."""

from dataclasses import replace

import streamlit as st

from components.common.errors import WorkshopError
from components.common.replies import Reply
from components.curriculum.turns import start_turn
from components.harness.cases.schema import Stage
from components.lessons.project import case_runs, work
from components.lessons.project.lesson import LESSON
from components.lessons.project.options import ProjectOptions, ProjectWork
from components.lessons.project.steps import AgentAnswer, AgentRestart
from components.lessons.project.views.add_case import render_add_case_button
from components.llm.connection import Connection
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Pause, Turn
from components.ui.browser_python import render_running_turn
from components.ui.chat.approval import render_approval_form
from components.ui.chat.blocks import build_blocks, render_blocks
from components.ui.chat.conversation import paginate_turns, render_chat_menu
from components.ui.chat.retry import render_retry_buttons
from components.ui.chat.turns import format_turn_notes
from components.ui.inspector.dialog import render_inspect_button
from components.ui.markdown import escape_markdown, sanitize_markdown
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, render_field
from components.ui.widgets.questions import (
    render_example_buttons,
    render_question_input,
    restore_input_on_error,
)

MAX_EXAMPLES = 3
MAX_EXAMPLE_CHARS = 100
MEMORY_NOTE = (
    "Each customer has one thread, and the agent remembers only what its checkpointer keeps. "
    "A change to the code, Stop or a page reload restarts the agent: it forgets the conversation, "
    "and gets a new data.db."
)


def find_unfinished_run() -> Run | None:
    """Return the run of the last turn, if it is running or paused."""
    run = get_session().state.chats[LESSON.id].run
    return run if run and run.turn.state != "done" else None


def find_error_line(code_digest: str) -> int | None:
    """Return the line of the last turn's exception, if the code with `code_digest` raised it."""
    for turn in get_session().state.chats[LESSON.id].turns[-1:]:
        if turn.failure and turn.get_options(ProjectOptions).code_digest == code_digest:
            return turn.failure.line
    return None


def render_message_input() -> None:
    """Render the chat input, and send its message to the agent."""
    if message := render_question_input("Write to your agent"):
        send_message(message)


def send_message(message: str, connection: Connection | None = None) -> None:
    """Start a turn for `message` from the selected customer, and show the chat."""
    session, run = get_session(), find_unfinished_run()
    with restore_input_on_error(message):
        # A second command would restart the browser's Python, and so erase the agent's memory.
        if case_runs.find_running_batch(session) or (run and run.turn.state == "running"):
            raise WorkshopError("Your agent is still running.", "Wait for it, or press Stop.")
        code_digest = work.calculate_digest(work.get_runnable_code(session.state))
        options = ProjectOptions(work.get_customer(session.state), code_digest)
        start_turn(session, LESSON, message, options=options, connection=connection)
        session.state.update_options(ProjectWork, view="chat")


def render_chat_controls() -> None:
    """Render the customer selector and the Chat menu."""
    customers = work.get_project().customers
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
        if customers:
            customer = work.get_customer(get_session().state)
            render_field(
                st.selectbox,
                "Customer",
                bind_option(ProjectOptions, "customer")._replace(value=customer),
                "customer",
                options=customers,
                format_func=lambda customer_id: f"As {_format_customer(customer_id)}",
                label_visibility="collapsed",
            )
        render_chat_menu(LESSON)


def render_turns(stage: Stage, code_digest: str) -> None:
    """Render the chat's turns, except a running answer. An empty chat has examples from `stage`."""
    chat, run = get_session().state.chats[LESSON.id], find_unfinished_run()
    turns = chat.turns
    if not turns:
        st.caption(MEMORY_NOTE)
        messages = dict.fromkeys(case.turns[0].message for case in stage.cases)
        examples = [message for message in messages if len(message) <= MAX_EXAMPLE_CHARS]
        if example := render_example_buttons(examples[:MAX_EXAMPLES]):
            send_message(example)
            st.rerun()
    for turn in paginate_turns(LESSON, turns):
        if turn.get_steps(AgentRestart):
            st.caption(f":material/restart_alt: {AgentRestart.build_footnote(turn).text}")
        with st.chat_message("user", avatar=":material/person:"), st.container(gap=None):
            if customer := turn.get_options(ProjectOptions).customer:
                st.caption(escape_markdown(_format_customer(customer)))
            st.text(turn.question)
        if not (run and run.turn is turn and turn.state == "running"):
            with st.chat_message("assistant", avatar=":material/smart_toy:"):
                _render_answer(turn, run)
    if turns and not run:
        is_code_changed = turns[-1].get_options(ProjectOptions).code_digest != code_digest
        if is_code_changed or not chat.run:
            cause = "Your code has changed" if is_code_changed else "The page was reloaded"
            st.caption(f"{cause}, so the next message restarts the agent, with an empty memory.")


def render_running_answer(run: Run) -> None:
    """Render the answer of `run` so far, and the Stop button. It does not block."""
    with st.chat_message("assistant", avatar=":material/smart_toy:"):
        render_running_turn(run)
        st.button("Stop", key="stop", size="small", on_click=run.stop)


def _render_answer(turn: Turn, run: Run | None) -> None:
    """Render the finished or paused `turn`. `run` is the chat's unfinished run, if any."""
    answer = next(iter(turn.get_steps(AgentAnswer)), None)
    steps = [step for step in turn.steps if not isinstance(step, AgentAnswer | AgentRestart)]
    if answer and answer.structured_json:  # the last reply only carries the structured response
        last_reply = next(reversed(turn.get_steps(Reply)), None)
        steps = [step for step in steps if step is not last_reply]
    render_blocks(build_blocks(replace(turn, steps=steps)))
    if turn.failure and turn.failure.line:
        st.code(
            turn.failure.traceback or f"Line {turn.failure.line}", language=None, wrap_lines=True
        )
    if answer:
        st.markdown(sanitize_markdown(answer.text))
        st.caption(AgentAnswer.build_footnote(turn).text)
        if answer.structured_json:
            st.code(answer.structured_json, language="json", wrap_lines=True)
    if run and run.turn is turn and isinstance(pause := turn.steps[-1], Pause):
        if render_approval_form(run, pause):
            st.rerun()
        return
    is_last = turn is get_session().state.chats[LESSON.id].turns[-1]
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        # The checkpointer has the turn, so a retry is a new message and does not replace it.
        if retry := render_retry_buttons(turn, is_last=is_last and not answer):
            send_message(turn.question, retry.connection)
            st.rerun()
        if notes := format_turn_notes(turn):
            st.caption(notes, width="content")
        render_inspect_button(turn)
        render_add_case_button(turn)


def _format_customer(customer_id: str) -> str:
    name = work.get_project().customers.get(customer_id)
    return f"{name} ({customer_id})" if name else customer_id
