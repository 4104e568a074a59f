"""The buttons that ask a question again: after a failure, or when the stand-in has declined it."""

from dataclasses import dataclass

import streamlit as st

from components.common.replies import Reply
from components.llm.connection import HUMAN, Connection
from components.runtime.runs.steps import Turn
from components.ui.session import get_session
from components.ui.widgets.model_settings import select_provider
from components.ui.widgets.real_model.dialog import DeclinedTurns, render_real_model_button


@dataclass(frozen=True)
class Retry:
    """The learner's request to ask a turn's question again."""

    connection: Connection | None = None  # None for the selected model


def render_retry_buttons(turn: Turn, *, is_last: bool) -> Retry | None:
    """Render the buttons that apply to `turn`. Only the last turn can be retried after failing."""
    retry = _render_failure_buttons(turn) if is_last and _is_retryable(turn) else None
    return render_declined_buttons(turn, is_last=is_last) or retry


def render_declined_buttons(turn: Turn, *, is_last: bool) -> Retry | None:
    """Render Be the model and Use a real model, if the stand-in could not answer `turn`."""
    last_replies = turn.get_steps(Reply)[-1:]
    is_declined = turn.state == "done" and any(reply.is_declined for reply in last_replies)
    declined_turns = get_session().get_transient(DeclinedTurns)
    if is_last:
        declined_turns.latest = turn if is_declined else None
    if not is_declined:
        return None
    retry = _render_play_button(turn)
    render_real_model_button(f"real_model_{turn.id}", turn)
    if declined_turns.to_retry is turn:
        declined_turns.to_retry = None
        return Retry()
    return retry


def _render_failure_buttons(turn: Turn) -> Retry | None:
    retry = None
    if st.button("Try again", key="retry", icon=":material/refresh:", size="small"):
        retry = Retry()
    if turn.provider == "human" and get_session().provider != "human":
        return _render_play_button(turn) or retry
    if turn.provider != "offline" and st.button("Use the stand-in", size="small"):
        select_provider("offline")
        retry = Retry()
    return retry


def _render_play_button(turn: Turn) -> Retry | None:
    """Render the button that asks again with the learner as the model. The picker is unchanged."""
    icon = ":material/person:"
    is_clicked = st.button("Be the model", key=f"play_{turn.id}", icon=icon, size="small")
    return Retry(HUMAN) if is_clicked else None


def _is_retryable(turn: Turn) -> bool:
    """Return True if `turn` has ended with a failure, or with an incomplete or empty answer."""
    is_incomplete = any(reply.ended_by for reply in turn.get_steps(Reply))
    return turn.state == "done" and bool(turn.failure or is_incomplete or not turn.answer.strip())
