"""The view that sends one question through three implementations of the agent loop."""

from functools import partial

import streamlit as st

from components.export.source import render_program
from components.lessons.tools.options import LOOP_PROGRAMS
from components.lessons.tools.run import run_loop_program
from components.llm.connection import Connection
from components.runtime.runs.background import Batch
from components.runtime.runs.chat import validate_question
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Turn
from components.runtime.runs.timeline import build_timeline
from components.ui.chat.blocks import build_blocks, render_blocks
from components.ui.chat.progress import wait_for_batch
from components.ui.chat.retry import render_declined_buttons
from components.ui.chat.turns import format_turn_notes
from components.ui.inspector.dialog import render_inspect_button
from components.ui.inspector.graph import render_message
from components.ui.session import get_session
from components.ui.widgets.programs import get_model_setup
from components.ui.widgets.questions import (
    render_example_buttons,
    render_question_input,
    restore_input_on_error,
)

BATCH_NAME = "loops"
EXAMPLE_QUESTIONS = ["What is 47 * 89?", "How is the weather in Munich?"]
COMPARISON_TABLE = """\
| Part | Raw OpenAI SDK | `bind_tools` | `create_agent` |
|---|---|---|---|
| Tool schema | a dict that you write | from `@tool` | from the function |
| The model's tool call | `json.loads` of the arguments | `tool_calls` | the model node |
| Running the tool | your dict lookup | `tool.invoke` | the tools node |
| The result | a `role: "tool"` dict | `ToolMessage` | added for you |
| Stopping | your `for` loop | your `for` loop | `recursion_limit` |

A framework does not make the model smarter. You must still handle tool errors, set a step limit,
and choose a model that supports tools.
"""


def render_loop_comparison() -> None:
    """Render the question input, and a tab for each loop with its code and its messages."""
    typed_question = render_question_input("Ask all three")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        example_question = render_example_buttons(EXAMPLE_QUESTIONS)
    if question := typed_question or example_question:
        _start_loops(question)

    turns: dict[str, Turn] = {}
    batch = get_session().batches.get(BATCH_NAME)
    if batch and wait_for_batch(batch, "Running the three loops", list(LOOP_PROGRAMS)):
        turns = dict(zip(LOOP_PROGRAMS, batch.turns, strict=True))
        _render_agreement(batch.turns)
        with st.container(horizontal=True, gap="xsmall"):
            if retry := render_declined_buttons(batch.turns[0], is_last=True):
                _start_loops(batch.turns[0].question, retry.connection)
                st.rerun()

    *loop_tabs, comparison_tab = st.tabs([*LOOP_PROGRAMS, "Comparison"])
    for tab, (name, program) in zip(loop_tabs, LOOP_PROGRAMS.items(), strict=True):
        grid = tab.grid(3)
        code_cell, messages_cell = grid.cell(column_span=2), grid.cell()
        text = render_program(program, get_model_setup(get_session()))
        code_cell.code(text[text.index("# 1. ") :], wrap_lines=True, height=420)
        with messages_cell:
            if turn := turns.get(name):
                _render_messages(turn)
            else:
                st.caption("Ask a question, and this loop's messages appear here.")
    comparison_tab.markdown(COMPARISON_TABLE)


def _start_loops(question: str, connection: Connection | None = None) -> None:
    """Start a run of each loop for `question`, on `connection` or else the selected model."""
    session = get_session()
    with restore_input_on_error(question):
        validate_question(question)
        connection = connection or session.connection
        jobs = []
        for program in LOOP_PROGRAMS.values():
            run = Run(Turn(session.redact_keys(question)), connection, on_done=session.record_turn)
            jobs.append((run, partial(run_loop_program, program=program)))
        session.track_batch(BATCH_NAME, Batch(jobs))


def _render_agreement(turns: list[Turn]) -> None:
    """Say whether `turns` made the same tool calls and gave the same answer."""
    if any(turn.failure for turn in turns):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("Not every loop gave an answer. Its tab says why.", width="content")
            if st.button("Try again", size="small"):
                _start_loops(turns[0].question)
                st.rerun()
    elif len({tuple(map(str, turn.calls)) for turn in turns}) > 1:
        st.markdown("The tool calls differ: a real model can choose differently each time.")
    else:
        is_same_answer = len({turn.answer for turn in turns}) == 1
        ending = "gave the same answer" if is_same_answer else "worded the answer differently"
        st.markdown(
            f":green[:material/check_circle:] All three made the same tool calls, and {ending}."
        )


def _render_messages(turn: Turn) -> None:
    """Render each message of `turn`, any note or error, and its Inspect button."""
    for event in build_timeline(turn):
        if event.message:
            render_message(*event.message)
    render_blocks([block for block in build_blocks(turn) if block.kind != "markdown"])
    st.caption(format_turn_notes(turn))
    render_inspect_button(turn)
