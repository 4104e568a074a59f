"""The steps to get a free API key, and the input that tests and selects it."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from components.common import limits
from components.common.langchain_loader import load_langchain
from components.llm.choice import ModelChoice, ProviderCredentials, create_connection
from components.llm.connection import PROVIDERS
from components.llm.free_keys import FREE_KEY_OFFERS, validate_key
from components.ui.errors import handle_errors
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.model_settings import update_credentials
lazy from components.llm import discovery


def render_free_key_setup(use_model: Callable[[str, str], None]) -> None:
    """Render the instructions and the key input. Call `use_model` when a key passes the test."""
    provider = st.radio(
        "These providers give you a key at no cost",
        list(FREE_KEY_OFFERS),
        format_func=lambda name: PROVIDERS[name].label,
        horizontal=True,
        key="free_provider",
    )
    offer = FREE_KEY_OFFERS[provider]
    link = f"[{offer.key_page_url.removeprefix('https://')}]({offer.key_page_url})"
    st.markdown(f"1. Open {link}, {offer.sign_in_step}.\n2. {offer.create_step}\n3. Paste it here.")
    with (
        st.form("free_key_form", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        key = st.text_input("API key", type="password", key="free_key", autocomplete="off").strip()
        is_submitted = st.form_submit_button("Test and use", key="test_free_key", type="primary")
    result_container = st.container()
    st.caption(
        f"{offer.limits_note} A free tier may use what you send to train models, so send nothing "
        "private. The key is not saved: keep a copy, because a reload asks for it again."
    )
    if is_submitted:
        with result_container, handle_errors():
            _test_and_use_key(provider, key, use_model)


def _test_and_use_key(provider: str, key: str, use_model: Callable[[str, str], None]) -> None:
    """Test `key` on the free model of `provider`. A key that fails changes no setting."""
    limits.validate_length("The API key", key, limits.QUESTION_CHARS, "Paste only the key.")
    validate_key(key, provider)
    preset = PROVIDERS[provider]
    credentials = ProviderCredentials(key, key_url=preset.url)
    connection = create_connection(ModelChoice(), provider, credentials, get_session().access)
    connection = replace(connection, model=FREE_KEY_OFFERS[provider].model or preset.model)
    with st.spinner("Testing the key"):
        load_langchain()
        chat_result, *tool_results = discovery.check_connection(connection)
    if not chat_result.ok:
        st.error(escape_markdown(chat_result.text), icon=":material/error:")
        return
    for result in tool_results:
        if not result.ok:
            st.toast(escape_markdown(f"The key works, but not the tool test. {result.text}"))
    update_credentials(provider, key=key, key_url=preset.url)
    use_model(provider, connection.model)
