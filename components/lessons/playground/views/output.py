"""The right side of the page: Run, Stop, and the output of the last run."""

import re

import streamlit as st

from components.common.errors import ErrorCode, WorkshopError
from components.common.replies import Reply
from components.curriculum.program import read_source
from components.curriculum.saved_programs import PlaygroundOptions
from components.curriculum.turns import start_turn
from components.lessons.playground.lesson import LESSON
from components.lessons.playground.programs import get_selected_program
from components.llm.connection import Connection
from components.runtime.browser.session import BrowserSession
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Failure, Note, ProgramOutput, ToolResult, Turn
from components.ui.browser_python import render_browser_python, render_input_form
from components.ui.chat.blocks import Block, render_blocks
from components.ui.chat.progress import build_status_block
from components.ui.chat.retry import render_declined_buttons
from components.ui.errors import handle_errors, render_error
from components.ui.inspector.dialog import render_inspect_button
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.download_button import render_download_button

MAX_SHOWN_CHARS = 20_000
OUTPUT_PIXELS = 500  # style.css fits it to the window
ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def render_output(is_run_requested: bool) -> None:
    """Render the buttons and the output. Start a run on a click, or if `is_run_requested`."""
    toolbar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    is_clicked = toolbar.button("Run", key="run", type="primary", icon=":material/play_arrow:")
    with st.container(gap="xsmall"), handle_errors():
        st.caption(_describe_model())
        if is_clicked or is_run_requested:
            _start_run()
    run = _get_run()
    was_running = bool(run and not _is_done(run))
    with toolbar:
        st.button(
            "Stop",
            key="stop",
            icon=":material/stop:",
            disabled=not was_running,
            on_click=get_session().state.chats[LESSON.id].stop,
        )
        if run:
            render_inspect_button(run.turn)
            with st.popover("Guide", type="tertiary", icon=":material/school:"):
                _render_guide()
    render_browser_python(_get_run, _render_last_run, was_running=was_running)


def get_error_line() -> int | None:
    """Return the line of the last run's exception, unless its program has changed since."""
    run = _get_run()
    if not (run and (failure := run.turn.failure)):
        return None
    ran_program = get_selected_program(run.turn.get_options(PlaygroundOptions))
    program = get_selected_program(get_session().state.get_options(PlaygroundOptions))
    return failure.line if program == ran_program else None


def _get_run() -> Run | None:
    return get_session().state.chats[LESSON.id].run


def _is_done(run: Run) -> bool:
    return run.turn.state == "done"


def _start_run(connection: Connection | None = None) -> None:
    """Run the selected program in place of the last run, and of any job that uses the browser."""
    session = get_session()
    if execution := session.get_transient(BrowserSession).execution:
        for batch in session.batches.values():
            if execution.run in batch.runs:
                batch.stop()
    name = session.state.get_options(PlaygroundOptions).selected_name
    turns = session.state.chats[LESSON.id].turns
    last_turn = turns[0] if turns else None
    start_turn(session, LESSON, name, connection=connection, replaced_turn=last_turn)


def _describe_model() -> str:
    connection = get_session().connection_or_error
    label = connection.label if isinstance(connection, Connection) else "not set up"
    return f"The sidebar's model (**{escape_markdown(label)}**) replaces any that the code names."


def _render_guide() -> None:
    st.markdown(read_source(LESSON.directory / "guide.md"))


def _render_last_run() -> None:
    """Render the output so far and the status. Before the first run, render the guide."""
    run = _get_run()
    if run and run.pending_call:  # the form of Be the model needs the space
        return
    with st.container(
        height=OUTPUT_PIXELS, key="program_output", gap="xsmall", autoscroll=bool(run)
    ):
        if not run:
            _render_guide()
            return
        turn = run.turn
        for note in turn.get_steps(Note):
            st.info(escape_markdown(note.text))
        _render_printed_text(turn)
        if _is_done(run):
            _render_ending(turn)
        elif not render_input_form():
            render_blocks([_build_status_block(run)])


def _render_printed_text(turn: Turn) -> None:
    text = ANSI_ESCAPE.sub("", "".join(step.text for step in turn.get_steps(ProgramOutput)))
    if len(text) > MAX_SHOWN_CHARS:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"These are the last {MAX_SHOWN_CHARS:,} characters.")
            render_download_button("Download all", lambda: text, "output.txt", size="small")
    if text:
        st.code(text[-MAX_SHOWN_CHARS:], language=None, wrap_lines=True)


def _build_status_block(run: Run) -> Block:
    """Say what `run` is waiting for. The model's text appears only if the program prints it."""
    execution = get_session().get_transient(BrowserSession).execution
    is_calling_model = execution and not execution.is_waiting_for_browser
    return build_status_block(run, "Asking the model" if is_calling_model else "Running")


def _render_ending(turn: Turn) -> None:
    """Render how `turn` ended, its call counts, and another model if the stand-in declined."""
    failure = turn.failure
    is_stopped = failure and failure.code == ErrorCode.STOPPED
    if failure and not is_stopped:
        _render_failure(failure)
    verb = "was stopped" if is_stopped else "failed" if failure else "finished"
    parts = [f"{escape_markdown(turn.question)} {verb}"]
    if not (failure or turn.get_steps(ProgramOutput)):
        parts.append("it printed nothing: use `print()`")
    counts = {"model": len(turn.get_steps(Reply)), "tool": len(turn.get_steps(ToolResult))}
    parts += [f"{count} {kind} call{'s' * (count > 1)}" for kind, count in counts.items() if count]
    if any(reply.is_human for reply in turn.get_steps(Reply)):
        parts.append("answered by you, as the model")
    st.caption(" · ".join(parts))
    with st.container(horizontal=True, gap="xsmall"):
        retry = render_declined_buttons(turn, is_last=True)
    if retry:
        _start_run(retry.connection)
        st.rerun()


def _render_failure(failure: Failure) -> None:
    """Render the traceback, and then whatever it does not already say."""
    if failure.traceback:
        st.code(failure.traceback, language=None, wrap_lines=True)
    if failure.code != ErrorCode.PROGRAM_EXCEPTION or not failure.traceback:
        render_error(WorkshopError(failure.cause, failure.next_step))
    else:
        location = f" on line {failure.line}" if failure.line else ""
        render_error(WorkshopError(f"{failure.error_type}{location}.", failure.next_step))
