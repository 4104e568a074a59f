"""One turn of a chat: the question, the answer, and a footer with notes and buttons."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import streamlit as st

from components.curriculum.lesson import Lesson
from components.curriculum.options import LessonOptions
from components.llm.connection import Connection
from components.runtime.runs.steps import Pause, Turn
from components.runtime.storage.sections import TABLE_SECTION
from components.ui import storage
from components.ui.chat.approval import render_approval_form
from components.ui.chat.be_the_model.form import render_reply_form
from components.ui.chat.blocks import Block, build_blocks, render_blocks
from components.ui.chat.loop_diagram import build_loop_diagram
from components.ui.chat.progress import render_live_run
from components.ui.chat.retry import Retry, render_retry_buttons
from components.ui.inspector.dialog import render_inspect_button
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.questions import submit_question

OPTIONS_IGNORED_BY_STAND_IN = ("system_prompt", "template", "temperature")

_finished_turn_blocks: WeakKeyDictionary[Turn, list[Block]] = WeakKeyDictionary()


def render_turn(lesson: Lesson, turn: Turn, on_progress: Callable[[], None] = lambda: None) -> None:
    """Render `turn` as two chat messages, and retry it if the learner asks."""
    st.chat_message("user", avatar=":material/person:").text(turn.question)
    with st.chat_message("assistant", avatar=":material/smart_toy:"):
        render_answer(lesson, turn, on_progress)
        if retry := render_turn_footer(lesson, turn):
            submit_question(
                lesson,
                turn.question,
                connection=retry.connection,
                # Replacing an earlier turn would also remove every later one.
                replaced_turn=turn if _is_last_turn(lesson, turn) else None,
                is_retry=True,
                prediction=turn.prediction,
            )
            st.rerun()


def render_answer(
    lesson: Lesson, turn: Turn, on_progress: Callable[[], None] = lambda: None
) -> None:
    """Render the answer of `turn`. If it is running, block until its run is idle."""
    chat = get_session().state.chats[lesson.id]
    run = chat.run
    # A run records the completed guide steps before it becomes idle, and the guide renders next.
    if not run or run.turn is not turn or (run.idle.is_set() and turn.state == "done"):
        if turn not in _finished_turn_blocks:
            _finished_turn_blocks[turn] = build_blocks(turn)
        diagram = build_loop_diagram(turn) if turn is chat.turns[-1] else []
        render_blocks(diagram + _finished_turn_blocks[turn])
        return

    def save_partial_turn() -> None:
        storage.sync_sections("meanwhile", [*lesson.sections, TABLE_SECTION], is_permanent=False)

    render_live_run(run, on_progress, on_slow=save_partial_turn)
    render_reply_form(run)
    if isinstance(pause := turn.steps[-1], Pause) and render_approval_form(run, pause):
        st.rerun()


def render_turn_footer(lesson: Lesson, turn: Turn, *, can_rewind: bool = True) -> Retry | None:
    """Render the notes and buttons below `turn`. Return the retry that the learner asked for."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        retry = render_retry_buttons(turn, is_last=_is_last_turn(lesson, turn))
        if notes := format_turn_notes(turn):
            st.caption(notes, width="content")
        render_inspect_button(turn, rewind_in=lesson if can_rewind else None)
    return retry


def _is_last_turn(lesson: Lesson, turn: Turn) -> bool:
    return turn in get_session().state.chats[lesson.id].turns[-1:]


def format_turn_notes(turn: Turn) -> str:
    """Return one line of notes about `turn`. It names the model only if another is now selected."""
    notes = []
    if turn.provider != "human" and not _is_from_selected_model(turn):  # its replies have a badge
        is_stand_in = turn.provider == "offline"
        notes.append("From the stand-in" if is_stand_in else escape_markdown(turn.model))
    if turn.answer and not turn.calls and turn.graph and "tools" in turn.graph.nodes:
        notes.append("**No tool was used**")
    if turn.history_length is not None and turn.graph and "tools" not in turn.graph.nodes:
        notes.append(f"{turn.history_length} messages sent again")
    if turn.prediction is not None and turn.answer:
        is_correct = turn.prediction == bool(turn.calls)
        notes.append(
            ":green[Your prediction was right]" if is_correct else ":orange[Not as you predicted]"
        )
    if turn.provider == "offline" and turn.answer and (names := _describe_ignored_edits(turn)):
        notes.append(f"The {names} went into the request, but only a real model would be affected")
    return " · ".join(filter(None, notes))


def _is_from_selected_model(turn: Turn) -> bool:
    connection = get_session().connection_or_error
    if not isinstance(connection, Connection):
        return False
    return (connection.provider, connection.model) == (turn.provider, turn.model)


def _describe_ignored_edits(turn: Turn) -> str:
    """Name the edited options of `turn` that the stand-in ignores, or return ""."""
    if not isinstance(turn.options, LessonOptions):
        return ""
    values = vars(turn.options)
    defaults = vars(type(turn.options)())
    names = [name for name in OPTIONS_IGNORED_BY_STAND_IN if values.get(name) != defaults.get(name)]
    return " and ".join(name.replace("_", " ") for name in names)
