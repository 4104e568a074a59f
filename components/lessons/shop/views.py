"""Views of the Shop page: the toggles in the sidebar, and the two games."""

import streamlit as st

from components.common.errors import WorkshopError
from components.curriculum.placeholders import fill_placeholders
from components.curriculum.turns import start_turn
from components.lessons.shop.exercises import GUESS_LABELS, format_poll_id
from components.lessons.shop.lesson import LESSON
from components.lessons.shop.options import ShopOptions
from components.llm.connection import HUMAN, Connection
from components.packs.active import get_pack
from components.ui import preloading
from components.ui.errors import handle_errors
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, render_field
from components.ui.widgets.questions import submit_question
lazy from components.lessons.shop import run

TOGGLES = [  # the label, the field of ShopOptions, the widget key and the help text
    ("Step mode", "step_mode", "step_mode", "Pause before each tool runs."),
    ("Orders", "orders", "orders", "Add a place_order tool that needs your approval."),
    ("Documents", "documents", "search", "Add the search tool from the Documents lesson."),
]


def render_toggles() -> None:
    """Render the Step mode, Orders and Documents toggles."""
    with st.container(horizontal=True):
        for label, field_name, key, help_text in TOGGLES:
            binding = bind_option(ShopOptions, field_name)
            render_field(st.toggle, label, binding, key, help=help_text)


def rerun_after_order() -> None:
    """Rerun the page if an order changed the stock, as the table is outside the fragment."""
    if get_session().state.inventory.has_new_orders:
        st.rerun()


def prepare_agent() -> None:
    """Build the agent in the background now, so that a whole class does not wait for it at once."""
    session = get_session()
    connection, options = session.connection_or_error, session.state.get_options(ShopOptions)
    if isinstance(connection, Connection):
        preloading.run_in_background(lambda: run.get_shop(session, connection, options))


@st.dialog("Play the model")
def render_play_dialog(examples: list[str]) -> None:
    """Ask one question that the learner answers as the model. The picker does not change."""
    with st.form("play_model", border=False):
        label = "A customer asks this, and you reply as the model:"
        question = st.text_input(label, examples[0] if examples else "", key="play_question")
        is_submitted = st.form_submit_button("Start", key="play_start", type="primary")
    if is_submitted:
        with handle_errors():
            if not question.strip():
                raise WorkshopError("The question is empty.", "Type one.")
            start_turn(get_session(), LESSON, question, connection=HUMAN)
            st.rerun()


@st.dialog("Tool or no tool?")
def render_prediction_dialog() -> None:
    """Show the pack's next prediction question, and send it when the learner has guessed."""
    state, predictions = get_session().state, get_pack().predictions
    turns = state.chats["shop"].turns
    played_turns = [turn for turn in turns if turn.prediction is not None and turn.answer]
    index = len(played_turns) % len(predictions)
    question = fill_placeholders(predictions[index].question, state.inventory)
    escaped_question = escape_markdown(question)
    st.markdown(f"A customer asks: **{escaped_question}**\n\nWill the model ask for a tool?")
    with st.container(horizontal=True):
        for guess, label in GUESS_LABELS.items():
            if st.button(label, width="stretch"):
                state.progress.setdefault(format_poll_id(index), label)  # the first guess counts
                submit_question(LESSON, question, prediction=guess)
                st.rerun()
    if played_turns:
        correct_count = sum(turn.prediction == bool(turn.calls) for turn in played_turns)
        st.caption(f"So far: {correct_count} of {len(played_turns)} right.")
