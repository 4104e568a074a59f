"""A lesson's chat: its turns, one page at a time, and the Chat menu."""

import math
from collections.abc import Callable, Sequence

import streamlit as st

from components.curriculum.lesson import Lesson
from components.runtime.runs.steps import Turn
from components.runtime.runs.transcripts import format_chat_as_markdown
from components.ui.chat.turns import render_turn
from components.ui.scripts import keep_in_view
from components.ui.session import get_session
from components.ui.widgets.download_button import render_download_button
from components.ui.widgets.questions import render_example_buttons, submit_question

TURNS_PER_PAGE = 4


def render_chat(
    lesson: Lesson,
    examples: Sequence[str],
    on_progress: Callable[[], None] = lambda: None,
    *,
    is_whole_page: bool = True,
) -> list[Turn]:
    """Render the chat of `lesson`, oldest turn first, or `examples` if it is empty.

    Block until the last turn has finished or paused, and return all turns. `on_progress` is called
    on each update of a running turn, and once at the end. With `is_whole_page`, a new turn scrolls
    to the top of the page.
    """
    turns = get_session().state.chats[lesson.id].turns
    examples_slot = st.empty()
    if not turns:
        with examples_slot.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            example = render_example_buttons(examples)
        if example:
            examples_slot.empty()
            submit_question(lesson, example)
    with st.container(gap="xsmall"):
        visible_turns = paginate_turns(lesson, turns)
        for turn in visible_turns[:-1]:
            render_turn(lesson, turn)
    with keep_in_view(turns[-1].id if turns else None, is_chat=is_whole_page):
        if visible_turns:
            render_turn(lesson, visible_turns[-1], on_progress)
    on_progress()
    return turns


def render_latest_turn(lesson: Lesson) -> Turn | None:
    """Render and return the newest turn. The earlier turns go in an expander below it.

    Use this instead of `render_chat` when the chat input is above the answer.
    """
    turns = get_session().state.chats[lesson.id].turns
    earlier_turns = turns[:-1]
    latest_turn = turns[-1] if turns else None
    with keep_in_view(latest_turn.id if latest_turn else None):
        if latest_turn:
            render_turn(lesson, latest_turn)
    if earlier_turns:
        expander = st.expander(
            "Earlier questions", key="earlier", type="compact", on_change="rerun"
        )
        if expander.open:
            with expander:
                _render_clear_button(lesson)
                for turn in reversed(paginate_turns(lesson, earlier_turns)):
                    render_turn(lesson, turn)
    return latest_turn


def render_chat_menu(lesson: Lesson) -> None:
    """Render a popover with buttons that clear and download the chat of `lesson`."""
    turns = get_session().state.chats[lesson.id].turns
    with st.popover("Chat", size="small"):
        _render_clear_button(lesson)
        render_download_button(
            "Download the chat",
            lambda: format_chat_as_markdown(lesson.title, turns),
            f"{lesson.id}.md",
        )


def _render_clear_button(lesson: Lesson) -> None:
    chat = get_session().state.chats[lesson.id]
    st.button("Clear the chat", on_click=chat.rewind, icon=":material/delete:")


def paginate_turns(lesson: Lesson, turns: list[Turn]) -> list[Turn]:
    """Render a page selector if `turns` need one, and return the turns of the selected page.

    Pages are filled from the end, so the last page is always full.
    """
    if len(turns) <= TURNS_PER_PAGE:
        return turns
    page_count = math.ceil(len(turns) / TURNS_PER_PAGE)
    row = st.container(horizontal=True, vertical_alignment="center")
    key = f"window_{lesson.id}_{turns[-1].id}"  # a new turn resets the selector to the last page
    page_number = row.pagination(page_count, default=page_count, key=key)
    end = len(turns) - (page_count - page_number) * TURNS_PER_PAGE
    start = max(end - TURNS_PER_PAGE, 0)
    row.caption(f"Turns {start + 1} to {end} of {len(turns)}")
    return turns[start:end]
