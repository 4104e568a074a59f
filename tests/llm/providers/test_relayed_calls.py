"""A browser's requests, relayed to a fake of each provider as a learner on the host's model."""

import json

import pytest

from tests.support.browser_runs import ScriptedBrowser
from tests.support.fake_providers import FAKE_PROVIDERS, FakeReasoningOpenAI
from tests.support.model_server import FakeModelServer
from tests.support.runs import HOST_KEY

PARAMETERS = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
FUNCTION = {"name": "get_price", "description": "Get an item's price.", "parameters": PARAMETERS}
TOOLS = [{"type": "function", "function": FUNCTION}]
FORCED_CHOICE = {"type": "function", "function": {"name": "get_price"}}
JSON_FORMAT = {"type": "json_schema", "json_schema": {"name": "Item", "schema": PARAMETERS}}


class FakeOllama(FakeModelServer):
    """The base fake server, which implements Ollama's API."""


@pytest.fixture
def server(request, use_host_server, monkeypatch):
    server = use_host_server(request.param)
    if isinstance(server, FakeOllama):
        monkeypatch.setenv("WORKSHOP_PROVIDER", "ollama")
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.setenv("OLLAMA_MODEL", server.model)
    return server


@pytest.fixture
def browser(server, sign_in):
    browser = ScriptedBrowser(sign_in("learn").connection)
    yield browser
    assert browser.finish().failure is None
    assert HOST_KEY not in browser.received_text


def get_message(response):
    assert response["status"] == 200, response
    return response["body"]["choices"][0]["message"]


@pytest.mark.parametrize("server", [*FAKE_PROVIDERS, FakeOllama], indirect=True)
def test_tool_loop_completes(server, browser):
    fields = {"tools": TOOLS, "temperature": 0.7, "max_completion_tokens": 200}
    messages = [{"role": "user", "content": "How much is the hat?"}]
    message = get_message(browser.chat(messages=messages, **fields))
    (call,) = message["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"item": "hat"}
    messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": "It costs 399."}]
    assert "399" in get_message(browser.chat(messages=messages, **fields))["content"]
    last_request = server.chat_requests[-1]
    assert last_request.body["model"] == server.model
    assert b"skip_thought_signature_validator" not in last_request.raw


@pytest.mark.parametrize("server", [FakeModelServer], indirect=True)
def test_options_reach_chat_completions(server, browser):
    options = {"tools": TOOLS, "tool_choice": FORCED_CHOICE, "response_format": JSON_FORMAT}
    options |= {"temperature": 0.25, "stop": ["END"], "max_tokens": 50}
    get_message(browser.chat("How much is the hat?", **options))
    body = server.chat_requests[0].body
    assert {name: body[name] for name in options} == options


@pytest.mark.parametrize("server", [FakeReasoningOpenAI], indirect=True)
def test_options_reach_the_responses_api(server, browser):
    options = {"tools": TOOLS, "tool_choice": FORCED_CHOICE, "response_format": JSON_FORMAT}
    get_message(browser.chat("How much is the hat?", max_tokens=50, **options))
    body = server.chat_requests[0].body
    assert body["tool_choice"] == {"type": "function", "name": "get_price"}
    assert body["text"]["format"]["schema"]["properties"] == PARAMETERS["properties"]
    assert body["max_output_tokens"] == 50


@pytest.mark.parametrize("server", [FakeOllama], indirect=True)
def test_options_reach_ollama(server, browser):
    options = {"response_format": JSON_FORMAT, "temperature": 0.25, "stop": "END", "max_tokens": 50}
    get_message(browser.chat(tools=TOOLS, tool_choice="none", **options))
    body = server.chat_requests[0].body
    assert (body["format"], body.get("tools") or []) == (PARAMETERS, [])
    assert body["options"].items() >= {"temperature": 0.25, "num_predict": 50}.items()
    assert body["options"]["stop"] == ["END"]
