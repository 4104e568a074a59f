"""The "Use a real model" dialog. Every server that it contacts is one that the test opened."""

import socket
from dataclasses import replace

import pytest

from components.llm.choice import ModelChoice
from components.llm.connection import PROVIDERS
from components.ui.widgets.real_model import ollama_setup
from components.ui.widgets.real_model.ollama_setup import RECOMMENDED_MODEL, LatestPull
from tests.support.fake_ollama_pull import PausedPull, build_pull_response
from tests.support.model_server import build_error_response
from tests.support.stored_sections import SECTIONS, dump_section
from tests.support.waiting import wait_until

QUESTION = "Who wrote Hamlet?"
FREE_KEY = "gsk_0123456789abcdefghijklmnop"


@pytest.fixture(autouse=True)
def loopback_providers(isolated_environment, provider, monkeypatch):
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "teach")
    monkeypatch.setenv("OLLAMA_HOST", provider.url)
    for name in ("gemini", "groq", "openrouter"):
        preset = replace(PROVIDERS[name], url=f"{provider.url}/{name}")
        monkeypatch.setitem(PROVIDERS, name, preset)


def open_dialog(tab, code=None):
    """Open the dialog from under a declined answer."""
    page = tab("memory", code).ask(QUESTION)
    return page.click_key(f"real_model_{page.get_turns('memory')[0].id}")


def submit_key(page, key, provider_name="groq"):
    page.fill("free_provider", provider_name).get_widget("free_key").set_value(key)
    return page.click_key("test_free_key")


def list_turns(page):
    return [(turn.question, turn.provider, turn.model) for turn in page.get_turns("memory")]


def wait_for_pull(page):
    pull = page.session.get_transient(LatestPull).pull
    wait_until(lambda: not pull or pull.state != "running")


def test_valid_key_is_selected_and_the_question_is_asked_again(tab, provider):
    page = open_dialog(tab)
    assert provider.requests == []  # a visitor's dialog does not look for Ollama
    submit_key(page, f" {FREE_KEY} ", "groq")
    assert list_turns(page) == [(QUESTION, "groq", PROVIDERS["groq"].model)]
    assert provider.chat_requests[-1].headers["authorization"] == f"Bearer {FREE_KEY}"
    assert not any(FREE_KEY in str(dump_section(page.session.state, name)) for name in SECTIONS)


def test_dialog_from_the_picker_asks_only_a_declined_question_again(tab):
    page = submit_key(tab("memory").ask(QUESTION).click_key("real_model"), "key", "openrouter")
    assert list_turns(page) == [(QUESTION, "openrouter", "openrouter/free")]
    page = submit_key(tab("memory").ask("Hello").click_key("real_model"), FREE_KEY)
    assert (page.session.provider, page.get_turns("memory")[0].provider) == ("groq", "offline")


def test_rejected_key_changes_nothing(tab, provider):
    page = open_dialog(tab)
    assert "is empty" in submit_key(page, "").text
    assert "a key for Groq" in submit_key(page, FREE_KEY, "gemini").text
    assert "was not sent" in submit_key(page, "sk-proj-0123456789", "openrouter").text
    assert provider.requests == []
    provider.enqueue(build_error_response(401, "Invalid API Key"))
    assert "Invalid API Key" in submit_key(page, FREE_KEY).text
    assert page.get_widget("free_key").value == FREE_KEY
    assert page.get_options(ModelChoice) == ModelChoice()


def test_host_selects_among_the_models_with_tools(tab):
    page = open_dialog(tab, "teach")
    assert page.get_widget("ollama_model").options == ["able"]
    assert list_turns(page.click_key("use_ollama")) == [(QUESTION, "ollama", "able")]


@pytest.mark.parametrize(
    ("executable", "expected_text"), [(None, "ollama.com/download"), ("ollama", "ollama serve")]
)
def test_missing_ollama_is_explained(tab, provider, monkeypatch, executable, expected_text):
    monkeypatch.setattr(ollama_setup.shutil, "which", lambda name: executable)
    with socket.socket() as reserved:  # bound but not listening, so it refuses connections
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{reserved.getsockname()[1]}")
        page = open_dialog(tab, "teach")
    assert expected_text in page.text
    assert page.fill("ollama_url", provider.url).get_widget("ollama_model").options == ["able"]


def test_pull_can_fail_be_cancelled_and_succeed(tab, provider):
    provider.ollama_models = ["plain"]
    page = open_dialog(tab, "teach")
    assert "5.2 GB" in page.text
    assert "/api/pull" not in [request.path for request in provider.requests]

    # `run` closes the dialog, and the picker's button opens it again.
    provider.enqueue(build_pull_response({"error": "no space left on device"}))
    wait_for_pull(page.click_key("pull"))
    assert "no space left" in page.run().click_key("real_model").text

    PausedPull(provider)
    page.click_key("pull")
    wait_until(lambda: page.session.get_transient(LatestPull).pull.completed_bytes)
    assert "was cancelled" in page.click_key("cancel_pull").text

    PausedPull(provider)
    page.click_key("pull")
    provider.resume_event.set()
    wait_for_pull(page)
    assert list_turns(page.run().click_key("real_model")) == [
        (QUESTION, "ollama", RECOMMENDED_MODEL)
    ]
