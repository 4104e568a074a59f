"""Showing errors on the page: the cause and the next step, never a traceback."""

import contextlib
import logging
import traceback
from collections.abc import Iterator

import streamlit as st

from components.classroom.activity import ACTIVITY
from components.common.errors import ErrorCode, WorkshopError
from components.common.redaction import redact_keys
from components.ui.markdown import escape_markdown, escape_with_code_spans

LOGGER = logging.getLogger("agent_workshop")


def format_error(cause: str, next_step: str) -> str:
    """Return `cause` and `next_step` as two paragraphs of escaped Markdown."""
    return f"{escape_markdown(cause)}\n\n{escape_with_code_spans(next_step)}".strip()


def render_error(error: WorkshopError) -> None:
    st.error(format_error(error.cause, error.next_step), icon=":material/error:")


@contextlib.contextmanager
def handle_errors() -> Iterator[None]:
    """Catch any exception from the `with` block and show it, so that the rest of the page renders.

    An exception other than `WorkshopError` is a bug. It is logged, with API keys redacted.
    """
    try:
        yield
    except WorkshopError as error:
        render_error(error)
    except Exception:
        # Render before logging. If a newer run has replaced this one, Streamlit ends it here, and
        # an exception in a replaced run is not a bug.
        st.error("The app had an internal error. Reload the page: your work is saved.")
        LOGGER.error(redact_keys(traceback.format_exc()))
        ACTIVITY.record_error(ErrorCode.INTERNAL_ERROR)
