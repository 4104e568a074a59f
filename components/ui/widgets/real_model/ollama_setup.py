"""Finding Ollama, choosing one of its models, and downloading the recommended one. Host only."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from urllib.parse import urlsplit

import streamlit as st

from components.common.errors import ErrorCode, WorkshopError
from components.common.langchain_loader import load_langchain
from components.llm.connection import Connection
from components.llm.ollama_pull import ModelPull
from components.ui.errors import render_error
from components.ui.markdown import escape_markdown, format_inline_code
from components.ui.session import get_session
from components.ui.widgets.fields import render_field
from components.ui.widgets.model_settings import bind_url
lazy from components.llm import discovery

RECOMMENDED_MODEL = "qwen3:8b"  # the tag is explicit, so that the size stays correct
RECOMMENDED_MODEL_GB = 5.2
RECOMMENDED_MEMORY_GB = 8
BYTES_PER_GB = 10**9
INSTALL_STEPS = """\
1. Install it from [ollama.com/download](https://ollama.com/download), on the computer that runs \
this app. It is free.
2. Start it, and press **Look again**."""
START_STEPS = "It is installed. Open the Ollama app, or run `ollama serve`. Then look again."


@dataclass
class LatestPull:
    """The session's download, which continues while the dialog is closed."""

    pull: ModelPull | None = None


def render_ollama_setup(use_model: Callable[[str, str], None]) -> None:
    """Render the next step for the state of Ollama. Call `use_model` when a model is chosen."""
    session = get_session()
    session.access.require_host()
    try:
        connection = session.connect("ollama")
        with st.spinner("Looking for Ollama"):
            load_langchain()
            warnings = discovery.list_models(connection)
    except WorkshopError as error:
        _render_not_found(error)
        return
    server = format_inline_code(urlsplit(connection.url).netloc.rpartition("@")[2])
    if models := [name for name, warning in warnings.items() if not warning]:
        session.set_transient(LatestPull())
        index = models.index(connection.model) if connection.model in models else 0
        label = f"Ollama is running at {server}. These models support tools:"
        model = st.radio(label, models, index, format_func=escape_markdown, key="ollama_model")
        if st.button("Use this model", key="use_ollama", type="primary"):
            use_model("ollama", model)
    else:
        st.markdown(
            f"Ollama is running at {server}, but has no model that supports tools. The "
            f"recommended one is **{escape_markdown(RECOMMENDED_MODEL)}**: a download of "
            f"**{RECOMMENDED_MODEL_GB} GB**, for a computer with at least "
            f"{RECOMMENDED_MEMORY_GB} GB of memory."
        )
        _render_pull(replace(connection, model=RECOMMENDED_MODEL), use_model)


def _render_not_found(error: WorkshopError) -> None:
    """Explain how to install or start Ollama, or show any other `error`. Offer another URL."""
    if error.code == ErrorCode.UNREACHABLE:
        st.markdown(f"**Ollama was not found.** {escape_markdown(error.cause)}")
        st.markdown(START_STEPS if shutil.which("ollama") else INSTALL_STEPS)
    else:
        render_error(error)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button("Look again", key="find_ollama", type="primary")  # the rerun does the work
        render_field(
            st.text_input,
            "Its URL, if it runs somewhere else",
            bind_url("ollama"),
            "ollama_url",
            placeholder="127.0.0.1:11434",
        )


@st.fragment(run_every=timedelta(seconds=1))
def _render_pull(connection: Connection, use_model: Callable[[str, str], None]) -> None:
    """Render the Download button or, while a download runs, its progress and Cancel."""
    session = get_session()
    latest = session.get_transient(LatestPull)

    def start_pull() -> None:
        if not (latest.pull and latest.pull.state == "running"):
            latest.pull = ModelPull(connection, session.get_disconnected_seconds)

    match latest.pull:
        case ModelPull(state="running") as pull:
            _render_progress(pull)
            return
        case ModelPull(state="succeeded") as pull:
            latest.pull = None
            use_model("ollama", pull.connection.model)
        case ModelPull(state="cancelled"):
            st.info("The download was cancelled. If you start it again, Ollama resumes it.")
        case ModelPull(error=WorkshopError() as error):
            render_error(error)
    label = f"Download {RECOMMENDED_MODEL_GB} GB"
    st.button(label, key="pull", icon=":material/download:", type="primary", on_click=start_pull)


def _render_progress(pull: ModelPull) -> None:
    text = escape_markdown(pull.status.capitalize())
    if total_bytes := pull.total_bytes:
        completed_gb, total_gb = pull.completed_bytes / BYTES_PER_GB, total_bytes / BYTES_PER_GB
        text += f": {completed_gb:.2f} of {total_gb:.2f} GB"
    st.progress(min(pull.completed_bytes / max(total_bytes, 1), 1.0), text)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Cancel", key="cancel_pull", on_click=pull.cancel)
        st.caption("You can close this dialog and come back. Closing the tab cancels the download.")
