"""Roles, keys and the budget, as seen through the pages."""

import re
from pathlib import Path

from components.classroom.budget import BUDGET
from components.common.errors import ErrorCode
from components.runtime.runs.transcripts import format_turn_as_json
from tests.support.model_server import build_error_response, build_text_response
from tests.support.runs import HOST_KEY
from tests.support.stored_sections import SECTIONS, dump_section


def get_last_error_code(tab, page):
    return tab.get_turns(page)[-1].failure.code


def test_visitor_is_told_why_the_hosts_model_is_unavailable(tab, host_provider, monkeypatch):
    visitor = tab("shop").ask("How much is the hat?")
    assert visitor.at.text_input(key="passcode").label == "The host's model needs the passcode"
    assert "not right" in visitor.fill("passcode", "guess").text
    monkeypatch.delenv("WORKSHOP_PASSCODE")
    assert "no passcode is set" in tab("shop").text
    assert host_provider.requests == []


def test_passcode_gives_access_to_the_hosts_model_only(tab, host_provider):
    learner = tab("shop", "learn").ask("How much is the hat?")
    assert host_provider.chat_requests[0].body["model"] == "gpt-6-luna"
    assert [selectbox.label for selectbox in learner.at.selectbox] == ["Provider"]
    assert "needs an API key" in learner.fill("provider", "openai").ask("Hi").text
    assert len(host_provider.chat_requests) == 2


def test_host_stays_signed_in_until_sign_out_and_the_code_is_not_stored(tab, host_provider):
    host = tab("home", "teach").click("Yes, clear it all").reload()
    assert host.session.access.role == "host"
    assert "teach" not in dump_section(host.session.state, "pass")
    assert host.click("Sign out").session.access.role == "visitor"
    assert host.reload().session.access.role == "visitor"


def test_changed_host_code_signs_the_host_out(tab, host_provider, monkeypatch):
    host = tab("home", "teach")
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "new")
    assert host.run().session.access.role == "visitor"
    assert host.reload().session.state.passcode == ""
    assert host.fill("passcode", "learn").reload().session.access.role == "learner"


def test_host_code_parameter_signs_in_and_is_removed_from_the_url(tab, host_provider):
    host = tab("home", host_code="teach")
    assert (host.session.access.role, host.at.query_params) == ("host", {})
    assert "not right" in tab("home", host_code="guess").text


def test_preflight_shows_the_current_passcode(tab, host_provider, monkeypatch):
    monkeypatch.delenv("WORKSHOP_PASSCODE")
    Path(".env").write_text("WORKSHOP_PASSCODE=room #5  # for Monday")
    assert "current passcode is `room #5`" in tab("room", "teach", show="Preflight").text


def test_default_provider_comes_from_the_settings(tab, host_provider, monkeypatch):
    assert tab("home", "teach").session.connection_or_error.provider == "openai"
    for provider in ("offline", "ollama"):
        monkeypatch.setenv("WORKSHOP_PROVIDER", provider)
        assert tab("home", "teach").session.connection_or_error.provider == provider


def test_exhausted_budget_applies_to_a_new_tab_and_offers_the_stand_in(
    tab, host_provider, monkeypatch
):
    monkeypatch.setenv("WORKSHOP_DAILY_TOKENS", "5000")
    host_provider.enqueue(build_text_response("Hello", usage=(4_000, 1)))
    tab("shop", "learn").ask("Hi")
    second = tab("shop", "learn").ask("How much is the hat?")
    assert get_last_error_code(second, "shop") == ErrorCode.BUDGET_EXHAUSTED
    assert "budget for today is spent" in second.text
    assert "₹399" in second.click("Use the stand-in").text
    assert "₹399" in tab("shop", "teach").ask("How much is the hat?").text


def test_key_model_and_price_persist_across_pages_in_one_session_only(tab, host_provider):
    first = tab("shop").ask("Hi").fill("provider", "groq").fill("key_groq", "my-own-key")
    first.fill("model_groq", "openai/gpt-oss-20b").edit_table({1: {"price": 5}})
    first.switch_page("memory").switch_page("shop")
    assert first.session.connection_or_error.key == "my-own-key"
    assert first.session.connection_or_error.model == "openai/gpt-oss-20b"
    assert first.at.data_editor[0].value.price[1] == "5"
    second = tab("shop").fill("provider", "groq")
    assert second.at.text_input(key="key_groq").value == ""
    assert (second.get_turns("shop"), second.at.data_editor[0].value.price[1]) == ([], "399")


def test_key_is_not_sent_to_another_provider_or_url_without_confirmation(tab, host_provider):
    host = tab("memory", "teach").fill("provider", "compatible").fill("key_compatible", "key-for-a")
    host.fill("address_compatible", f"{host_provider.url}/a")
    assert host.session.connection_or_error.key == "key-for-a"
    host.fill("address_compatible", f"{host_provider.url}/b")
    assert host.session.connection_or_error.key == ""
    assert "your key for another URL" in host.text
    assert host.get_widget("key_compatible").value == "key-for-a"
    assert host.click("Send it to this URL").session.connection_or_error.key == "key-for-a"
    assert "Groq needs an API key" in host.fill("provider", "groq").text


def test_key_and_url_password_are_not_stored_and_are_requested_again(tab, host_provider):
    host = tab("memory", "teach").fill("provider", "compatible")
    host.fill("key_compatible", "my-own-key")
    host.fill("address_compatible", host_provider.url.replace("//", "//me:hunter2@") + "/v1")
    host.at.session_state["picker"] = True
    host.run().fill("model_compatible", "stand-in")
    stored = "".join(dump_section(host.session.state, name) or "" for name in SECTIONS)
    assert [secret for secret in ("my-own-key", "hunter2") if secret in stored] == []
    reloaded = host.reload("teach").ask("Hi")
    assert "needs your key again" in reloaded.text
    assert host_provider.chat_requests == []
    reloaded.click("Continue without my key").click("Try again")
    request = host_provider.chat_requests[0]
    assert request.body["model"] == "stand-in"
    assert "authorization" not in request.headers


def test_key_pasted_into_the_chat_is_redacted(tab, host_provider):
    host = tab("memory", "teach").ask(f"Here is {HOST_KEY}")
    assert HOST_KEY not in host.text
    assert HOST_KEY not in dump_section(host.session.state, "chat.memory")
    assert HOST_KEY not in format_turn_as_json(host.get_turns("memory")[0])
    assert HOST_KEY not in host_provider.chat_requests[0].raw.decode()


def test_picker_lists_and_tests_ollama_models(tab, host_provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host_provider.url)
    host = tab("shop", "teach").fill("provider", "ollama")
    assert host_provider.requests == []
    host.at.session_state["picker"] = True
    assert host.run().get_widget("model_ollama").options == ["qwen3", "able", "plain · no tools"]
    host.at.session_state["picker"] = True
    host.fill("model_ollama", "plain · no tools").click("Test connection")
    assert "plain answers" in host.text
    assert 'does not support tools" Choose a model with tools' in host.text


def test_failed_question_is_retried_with_one_click(tab, host_provider):
    host_provider.enqueue(build_error_response(429, "Slow down.", {"retry-after": "700"}))
    host = tab("shop", "teach").ask("How much is the hat?")
    assert "Wait 700 s" in host.text
    assert "₹399" in host.click("Try again").text
    assert len(host.get_turns("shop")) == 1


def test_room_page_requires_the_host_role(tab, host_provider):
    assert "This is for the host" in tab("room", "learn").text


def test_room_page_shows_counts_and_no_typed_text(tab, host_provider):
    host_provider.enqueue(build_error_response(400, "Something about my secret words"))
    learner = tab("memory", "learn").ask("my secret words")
    learner.ask("My name is Ada").ask("What is my name?")
    room = tab("room", "teach", show="Live")
    assert room.at.metric[0].value == "1"
    assert "**1** It seems to remember" in room.text
    assert "Request rejected (1)" in room.text
    assert "secret" not in room.text
    room.fill("paused", True)
    assert BUDGET.is_paused
    assert "has paused" in learner.ask("Hi").text


def test_preflight_reports_passes_failures_and_cost(tab, host_provider):
    host_provider.enqueue(build_text_response("Short."), build_text_response("No idea."))
    room = tab("room", "teach", show="Preflight").click_key("run_preflight")
    assert len(re.findall(r"\[Pass\] \*\*(Summarizer|Shop|Documents)", room.text)) == 6
    assert "[Fail] **Memory**: Expected: recall" in room.text
    assert "at list price" in room.text


def test_learner_with_an_empty_browser_id_is_still_metered(tab, host_provider):
    learner = tab("shop", "learn")
    learner.session.state.browser_id = ""
    BUDGET.set_paused(True)
    assert get_last_error_code(learner.run().ask("Hi"), "shop") == ErrorCode.PAUSED


def test_deleting_the_key_disables_evaluation(tab):
    page = tab("evaluate").fill("provider", "groq").fill("key_groq", "my-own-key")
    assert not page.at.button(key="run").disabled
    assert "Configuration A: Groq needs an API key" in page.fill("key_groq", "").text
    assert page.at.button(key="run").disabled


def test_changed_passcode_revokes_access_in_an_open_tab(tab, host_provider, monkeypatch):
    learner = tab("shop", "learn")
    monkeypatch.setenv("WORKSHOP_PASSCODE", "new")
    assert "which has changed" in learner.ask("How much is the hat?").text
    assert host_provider.chat_requests == []
    assert "₹399" in learner.fill("passcode", "new").click("Try again").text
    assert len(host_provider.chat_requests) == 2
