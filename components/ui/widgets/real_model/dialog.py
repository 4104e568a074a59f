"""The "Use a real model" button and dialog, and asking the declined question again afterwards."""

from dataclasses import dataclass

import streamlit as st

from components.runtime.runs.steps import Turn
from components.ui.errors import handle_errors
from components.ui.markdown import format_excerpt
from components.ui.session import get_session
from components.ui.widgets.model_settings import PICKER_KEY, select_model
lazy from components.ui.widgets.real_model import free_key, ollama_setup

TITLE = "Use a real model"
ROUTE_LABELS = {"ollama": "On this computer, with Ollama", "key": "Online, with a free key"}
MAX_QUESTION_CHARS = 80


@dataclass
class DeclinedTurns:
    """Passes turns between a chat's footer and the dialog, which run in separate script runs."""

    latest: Turn | None = None  # the current page's last turn, if the stand-in declined it
    to_retry: Turn | None = None  # its footer asks it again, on the newly selected model


def render_real_model_button(key: str, turn: Turn | None = None) -> None:
    """Render the button that opens the dialog. `turn` defaults to the page's declined last turn."""

    def open_dialog() -> None:
        st.session_state[PICKER_KEY] = False  # the popover would cover the dialog
        _render_dialog(turn or get_session().get_transient(DeclinedTurns).latest)

    st.button(
        TITLE, key=key, icon=":material/bolt:", size="small" if turn else None, on_click=open_dialog
    )


@st.dialog(TITLE, width="medium", on_dismiss="rerun")  # the rerun stops the download's timer
def _render_dialog(turn: Turn | None) -> None:
    session = get_session()

    def use_model(provider: str, model: str) -> None:
        select_model(provider, model)
        session.get_transient(DeclinedTurns).to_retry = turn
        st.rerun()

    route = "key"
    if session.access.role == "host":
        route = st.segmented_control(
            "Where the model runs",
            list(ROUTE_LABELS),
            default="ollama",
            format_func=ROUTE_LABELS.__getitem__,
            required=True,
            key="real_model_route",
            label_visibility="collapsed",
        )
    with handle_errors():
        if route == "ollama":
            ollama_setup.render_ollama_setup(use_model)
        else:
            free_key.render_free_key_setup(use_model)
    if turn:
        question = format_excerpt(" ".join(turn.question.split()), MAX_QUESTION_CHARS)
        st.caption(f"When the model is ready, your question is asked again: {question}")
