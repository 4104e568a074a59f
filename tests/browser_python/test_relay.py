"""What the relay sends on and what it refuses, and that the room's limits apply to it."""

import pytest

from components.classroom.budget import BUDGET
from components.common import limits
from components.runtime.runs.steps import EmbeddingCall, Note
from components.runtime.runs.timeline import build_timeline
from tests.support.browser_runs import ScriptedBrowser
from tests.support.model_server import build_error_response
from tests.support.runs import change_settings, create_connection

URL = "https://example.test/a"


def build_content_body(block):
    return {"messages": [{"role": "user", "content": [block]}]}


def get_error_message(response):
    assert response["status"] >= 400
    return response["body"]["error"]["message"]


@pytest.fixture
def browser(provider):
    """A learner's browser on the host's model, with an output limit of 77 tokens."""
    browser = ScriptedBrowser(create_connection(provider, learner="a", output_tokens=77))
    yield browser
    browser.finish()


@pytest.mark.parametrize(
    "fields",
    [
        build_content_body({"type": "image_url", "image_url": {"url": URL}}),
        build_content_body({"type": "file", "text": "", "file": {"file_url": URL}}),
        {"tools": [{"type": "mcp", "server_url": URL}]},
        {"tools": [{"type": "function", "function": {"name": "a", "parameters": {"$ref": URL}}}]},
        {"response_format": {"type": "json_schema"}},
        {"messages": []},
        {"messages": [{"role": "admin", "content": "Hi"}]},
        {"temperature": 3},
        {"max_tokens": -1},
        {"stop": ["a"] * 100},
    ],
)
def test_invalid_request_is_refused_and_not_sent(browser, provider, fields):
    assert browser.chat(**fields)["status"] == 400
    assert provider.requests == []


def test_image_gets_an_explanation(browser):
    response = browser.chat(**build_content_body({"type": "image_url", "image_url": {"url": URL}}))
    assert "Only text messages" in get_error_message(response)


def test_unknown_fields_are_dropped(browser, provider):
    block = {"type": "text", "text": "Hi", "image_url": {"url": URL}}
    messages = [{"role": "user", "content": [block], "images": [URL]}]
    fields = {"base_url": URL, "extra_headers": {"a": URL}, "n": 50, "top_p": 0.5}
    assert browser.chat(messages=messages, **fields)["body"]["model"] == "able"
    assert provider.chat_requests[0].body == {
        "model": "able",
        "messages": [{"role": "user", "content": "Hi"}],
        "max_tokens": 77,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    note = Note("These parameters were not sent to the model: top_p, n.")
    assert browser.run.turn.get_steps(Note) == [note]


def test_code_cannot_raise_the_output_limit(browser, provider):
    browser.chat(max_completion_tokens=100_000)
    body = provider.chat_requests[0].body
    assert (body["max_tokens"], "max_completion_tokens" in body) == (77, False)


def test_input_limit_applies(browser, provider):
    response = browser.chat("word " * limits.LEARNER_INPUT_TOKENS * 2)
    assert "The limit for a learner" in get_error_message(response)
    assert provider.requests == []


def test_changed_passcode_applies_to_a_running_program(browser, provider):
    assert browser.chat()["status"] == 200
    change_settings(browser.run.connection, passcode="new")
    assert browser.chat()["status"] == 403
    assert len(provider.requests) == 1


def test_call_is_charged_to_the_budget(browser):
    usage = browser.chat()["body"]["usage"]
    quota = browser.run.connection.access.settings.quota
    assert quota.daily_tokens - BUDGET.get_remaining_tokens(quota) == usage["total_tokens"] > 0


def test_long_texts_are_embedded_within_the_input_limit(provider):
    provider.ollama_models = ["able", "embedder"]
    browser = ScriptedBrowser(create_connection(provider, "ollama", learner="a"))
    response = browser.request("embeddings", body={"input": ["word " * 800] * 32})
    assert len(response["body"]["data"]) == 32
    assert len(provider.embedding_requests) > 1
    browser.finish()


def test_failed_call_does_not_end_the_run(browser, provider):
    provider.enqueue(build_error_response(400, "Bad request."))
    assert "Bad request." in get_error_message(browser.chat())
    assert browser.chat()["status"] == 200


def test_embeddings_have_one_vector_for_each_text():
    browser = ScriptedBrowser()
    texts = ["bread", "shoes"] * 20
    data = browser.request("embeddings", body={"input": texts})["body"]["data"]
    assert [item["index"] for item in data] == list(range(40))
    assert data[0]["embedding"] == data[38]["embedding"] != data[39]["embedding"]
    too_many = {"input": ["a"] * (limits.PROGRAM_EMBEDDING_TEXTS + 1)}
    assert "chunk_size" in get_error_message(browser.request("embeddings", body=too_many))
    turn = browser.finish()
    assert [call.text_count for call in turn.get_steps(EmbeddingCall)] == [40]
    assert "sent 40 texts to the embedding model" in build_timeline(turn)[1].description
