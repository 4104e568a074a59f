"""The model picker in the sidebar of every page. A typed key is never stored in the browser."""

from dataclasses import replace

import streamlit as st

from components.common.errors import WorkshopError
from components.common.langchain_loader import load_langchain
from components.llm import choice
from components.llm.choice import PROVIDER_LABELS, SHARED_PROVIDER, ModelChoice
from components.llm.connection import MOCK_PROVIDERS, PROVIDERS, Connection
from components.ui import authentication
from components.ui.errors import handle_errors, render_error
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.fields import Binding, bind_option_item, render_field
from components.ui.widgets.model_settings import (
    PICKER_KEY,
    bind_url,
    select_provider,
    update_credentials,
)
from components.ui.widgets.real_model.dialog import DeclinedTurns, render_real_model_button
lazy from components.llm import discovery

WARNING_SEPARATOR = " · "  # between a model's name and its warning, in the list of models
STAND_IN_NOTE = "Using the **stand-in**: a rule-based mock, not a language model."
KEY_WITHHELD_WARNING = "You typed your key for another URL, so it is not sent to this one."


def render_model_picker() -> None:
    """Render the Model popover, and the status of the selected model below it."""
    session = get_session()
    settings, role = session.access.settings, session.access.role
    is_shared_model_locked = role == "visitor" and settings.shared_provider
    needs_passcode = is_shared_model_locked and settings.passcode
    provider = session.provider
    session.get_transient(DeclinedTurns).latest = None  # the page's chat sets it again
    container = st.container(gap="xsmall")
    popover = container.popover(
        "Model", key=PICKER_KEY, icon=":material/neurology:", width="stretch", on_change="rerun"
    )
    with popover, st.container(width=380):
        _render_provider_select(Binding(provider, select_provider), "provider")
        has_own_server = provider not in (*MOCK_PROVIDERS, SHARED_PROVIDER)
        if provider == "offline":
            st.caption("It needs no key and no network. The chains, agents and tools are all real.")
        elif provider == "human":
            st.caption("Each model call waits for your reply. It needs no key, and costs nothing.")
        elif has_own_server:
            _render_server_inputs(provider)
        connection, is_testing = session.connection_or_error, False
        if isinstance(connection, Connection) and not connection.is_human:
            if has_own_server:
                _render_model_select(connection, provider)
            if is_testing := st.button("Test connection"):
                _render_connection_test(connection)
        render_real_model_button("real_model")
        if role != "host" and not needs_passcode:
            authentication.render_passcode_input("Host code", in_popover=True)
        if not popover.open:
            session.model_lists.clear()
        elif isinstance(connection, Connection) and has_own_server and not is_testing:
            _load_model_list(connection, provider)  # last, so that a slow server blocks no widget
    with container:
        _render_status(connection, provider)
        if needs_passcode:
            authentication.render_passcode_input("The host's model needs the passcode")
        elif is_shared_model_locked:
            st.caption(
                "The host's model is closed: no passcode is set. If you are the host, type the "
                "code from the server's console under Model."
            )


def render_connection_picker(options_class: type, name: str, default_provider: str) -> Connection:
    """Render provider and model inputs for one task, and return the connection that they select.

    The values are saved under `name`, in the `providers` and `models` of `options_class`. Raise if
    the provider has not been configured in the sidebar's picker.
    """
    with st.container(horizontal=True):
        provider_binding = bind_option_item(options_class, "providers", name, default_provider)
        provider = _render_provider_select(provider_binding, f"provider_{name}")
        connection = get_session().connect(provider)
        is_fixed = connection.is_mock or connection.is_metered
        model_binding = bind_option_item(
            options_class, "models", f"{name}.{provider}", connection.model
        )
        model = render_field(
            st.text_input, "Model", model_binding, f"model_{name}", disabled=is_fixed
        )
    return connection if is_fixed else replace(connection, model=model.strip())


def _render_status(connection: Connection | WorkshopError, provider: str) -> None:
    """Render the name of the model in use, or the reason that there is none."""
    if _is_key_withheld(provider):
        st.warning(f"{KEY_WITHHELD_WARNING} See Model.")
    if isinstance(connection, WorkshopError):
        st.warning(escape_markdown(connection.cause))
    elif not connection.model:
        st.warning("No model is selected.")
    elif connection.is_offline:
        st.caption(STAND_IN_NOTE)
    elif connection.is_human:
        st.caption("**You are the model**: each call waits for your reply.")
    else:
        st.caption(
            f"Using **{escape_markdown(connection.label)}** ({_describe_provider(connection)})"
        )


def _describe_provider(connection: Connection) -> str:
    if connection.is_metered:
        return "the host's model"
    has_custom_url = connection.provider == "openai" and connection.url != PROVIDERS["openai"].url
    return PROVIDER_LABELS["compatible" if has_custom_url else connection.provider]


def _render_provider_select(binding: Binding, key: str) -> str:
    """Render the provider selectbox, and return the selected provider's name."""
    names = choice.list_providers(get_session().access)
    binding = binding._replace(value=choice.resolve_provider(binding.value, get_session().access))
    if binding.value not in names:  # it became unavailable after it was selected
        names.append(binding.value)
    return str(
        render_field(
            st.selectbox, "Provider", binding, key, options=names, format_func=PROVIDER_LABELS.get
        )
    )


def _render_server_inputs(provider: str) -> None:
    """Render the inputs for the URL and the API key of `provider`."""
    session = get_session()
    settings, is_host = session.access.settings, session.access.role == "host"
    model_choice, credentials = (
        session.state.get_options(ModelChoice),
        session.credentials[provider],
    )
    if credentials.key and not credentials.key_url:
        # The key and the URL may change in the same rerun, so they are paired after the callbacks.
        update_credentials(provider, key_url=choice.get_server_url(model_choice, provider))

    if provider in ("compatible", "ollama"):
        ollama_url = settings.ollama_url if is_host else PROVIDERS["ollama"].url
        example = ollama_url if provider == "ollama" else "https://example.com/v1"
        render_field(
            st.text_input, "URL", bind_url(provider), f"address_{provider}", placeholder=example
        )
    needs_key = PROVIDERS[provider].needs_key
    uses_settings = is_host and provider == "openai" and settings.openai_key
    render_field(
        st.text_input,
        "API key" if needs_key else "API key, if the server requires one",
        Binding(credentials.key, lambda key: update_credentials(provider, key=key, key_url="")),
        f"key_{provider}",
        type="password",
        placeholder="Using the key in your settings" if uses_settings else None,
        autocomplete="off",
    )
    if credentials.login:
        st.caption("The URL's user and password are in use. They are not shown or saved.")
    if _is_key_withheld(provider):
        st.warning(KEY_WITHHELD_WARNING)
        st.button("Send it to this URL", on_click=lambda: update_credentials(provider, key_url=""))
    is_key_optional = uses_settings or not needs_key
    if is_key_optional and choice.are_credentials_missing(model_choice, provider, credentials):
        st.button("Continue without my key", on_click=update_credentials, args=(provider,))


def _is_key_withheld(provider: str) -> bool:
    session = get_session()
    model_choice = session.state.get_options(ModelChoice)
    return choice.is_key_withheld(model_choice, provider, session.credentials[provider])


def _render_model_select(connection: Connection, provider: str) -> None:
    """Render the model selectbox, which also accepts a name that the server does not list."""
    model_list = get_session().model_lists.get(replace(connection, model=""))
    warnings = {connection.model: ""} if connection.model else {}
    if isinstance(model_list, dict):
        warnings |= model_list
    labels = {
        name: f"{name}{WARNING_SEPARATOR}{warning}" if warning else name
        for name, warning in warnings.items()
    }
    model_binding = bind_option_item(ModelChoice, "models", provider, "")

    def save_model(label: str | None) -> None:
        model_binding.save((label or "").partition(WARNING_SEPARATOR)[0].strip())

    render_field(
        st.selectbox,
        "Model",
        Binding(labels.get(connection.model), save_model),
        f"model_{provider}",
        options=list(labels.values()),
        accept_new_options=True,
        placeholder="Select one, or type its name",
    )
    if isinstance(model_list, WorkshopError):
        render_error(model_list)
        st.button("Reload the list", on_click=get_session().model_lists.clear, size="small")


def _load_model_list(connection: Connection, provider: str) -> None:
    """Fetch the server's models once each time the popover opens, and rerun.

    If no model is selected and the server has exactly one, select it.
    """
    model_lists, cache_key = get_session().model_lists, replace(connection, model="")
    if cache_key in model_lists:
        return
    model_binding = bind_option_item(ModelChoice, "models", provider, "")
    with st.spinner("Loading the list of models"):
        load_langchain()
        model_lists.clear()
        try:
            model_lists[cache_key] = models = discovery.list_models(connection)
        except WorkshopError as error:
            model_lists[cache_key] = error
        else:
            if len(models) == 1 and not connection.model:
                model_binding.save(*models)
    st.rerun()


@st.dialog("Connection test")
def _render_connection_test(connection: Connection) -> None:
    with st.spinner("Testing"), handle_errors():
        load_langchain()
        for result in discovery.check_connection(connection):
            (st.success if result.ok else st.warning)(escape_markdown(result.text))
