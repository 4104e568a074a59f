"""Controls for the options that several lessons share: temperature, system prompt and history."""

import streamlit as st

from components.curriculum.options import ChatOptions
from components.llm.connection import Connection
from components.llm.observations import get_observations
from components.ui.errors import handle_errors
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, render_field, render_reset_button

HISTORY_LABELS = {"all": "History on", "last": "Last turns", "off": "Off"}


def render_temperature_slider(options_type: type, key: str) -> None:
    """Render a slider for `options_type.temperature`, and a note if the model ignores it."""
    binding = bind_option(options_type, "temperature")
    temperature = render_field(
        st.slider, "Temperature", binding, key, min_value=0.0, max_value=2.0, step=0.1
    )
    st.caption("At 0, the model always picks the most likely word. Higher values add variety.")
    session = get_session()
    if session.provider == "offline":
        st.caption("On the stand-in, temperature and tone change the request but not the answer.")
    elif session.provider == "human":
        st.caption("You are the model, so the temperature changes only the request.")
    elif isinstance(connection := session.connection_or_error, Connection) and (
        connection.has_fixed_temperature
        or not get_observations(connection).accepts_temperature(temperature)
    ):
        st.caption(f"**This setting has no effect** on {escape_markdown(connection.model)}.")


def render_system_prompt_input(options_type: type[ChatOptions], key: str) -> None:
    """Render the system prompt with a Reset button, and any validation error of the options."""
    binding = bind_option(options_type, "system_prompt")
    render_field(st.text_area, "System prompt", binding, key, height=130, width=520)
    st.caption("The first message of every request. It tells the model how to behave.")
    render_reset_button(key, binding)
    with handle_errors():
        get_session().state.get_options(options_type).validate()


def render_history_control(options_type: type[ChatOptions], key_prefix: str) -> None:
    """Render the choice of how much history to send: all turns, the last few, or none."""
    history = render_field(
        st.segmented_control,
        "History",
        bind_option(options_type, "history"),
        f"{key_prefix}_history",
        options=HISTORY_LABELS,
        format_func=HISTORY_LABELS.__getitem__,
        required=True,
        label_visibility="collapsed",
        size="small",
    )
    if history == "last":
        render_field(
            st.number_input,
            "Turns to send",
            bind_option(options_type, "turns"),
            f"{key_prefix}_turns",
            label_visibility="collapsed",
            width=130,
        )
