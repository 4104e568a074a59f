"""The inputs that select the agent, and the models and system prompts to compare on it."""

from collections.abc import Callable

import streamlit as st

from components.common.errors import WorkshopError
from components.lessons.evaluate.options import EvaluateOptions
from components.lessons.evaluate.run import Configuration
from components.ui.errors import format_error
from components.ui.markdown import escape_markdown
from components.ui.widgets.fields import bind_option, render_field
from components.ui.widgets.model_picker import render_connection_picker

CONFIGURATION_NAMES = "ABC"
AGENT_LABELS = {"shop": "The shop's", "project": "Your agent"}


def render_agent_selector(*, disabled: bool) -> None:
    """Render the choice between the shop's agent and the Project's."""
    render_field(
        st.segmented_control,
        "Agent",
        bind_option(EvaluateOptions, "agent"),
        "evaluated_agent",
        options=AGENT_LABELS,
        format_func=AGENT_LABELS.__getitem__,
        required=True,
        disabled=disabled,
    )


def render_count_selector() -> int:
    """Render the number of configurations, and return it."""
    count: int = render_field(
        st.segmented_control,
        "Configurations to compare (each is a model and a system prompt)",
        bind_option(EvaluateOptions, "configuration_count"),
        "set_ups",
        options=[1, 2, 3],
        required=True,
    )
    return count


def render_configuration_inputs(
    count: int,
    default_provider: str,
    render_prompt_input: Callable[[str], str],
    validate_configuration: Callable[[Configuration], None],
) -> list[Configuration]:
    """Render and return `count` configurations. If one is invalid, show why and return none.

    `render_prompt_input` receives a configuration's name, and returns its system prompt.
    """
    columns, message_container = st.columns(count), st.container()
    configurations = []
    for name, column in zip(CONFIGURATION_NAMES, columns, strict=False):
        with column.expander(f"Configuration {name}", expanded=count > 1):
            model_container = st.container()
            prompt = render_prompt_input(name)
        try:
            with model_container:
                connection = render_connection_picker(EvaluateOptions, name, default_provider)
            configuration = Configuration(name, connection, prompt)
            validate_configuration(configuration)
            configurations.append(configuration)
        except WorkshopError as error:
            message_container.error(
                format_error(f"Configuration {name}: {error.cause}", error.next_step)
            )
    return configurations if len(configurations) == count else []


def format_model_labels(configurations: list[Configuration]) -> str:
    """Return the models of `configurations` as escaped Markdown."""
    labels = (configuration.connection.label for configuration in configurations)
    return escape_markdown(", ".join(labels))


def render_run_button(key: str, *, disabled: bool) -> bool:
    """Render Run, and return whether it was clicked."""
    is_clicked = st.button(
        "Run", key=key, type="primary", icon=":material/play_arrow:", disabled=disabled
    )
    return is_clicked and not disabled
