"""Errors, aborts and provider differences. test_tutorials.py covers the successful calls."""

import base64
import struct

import pytest
from langchain.chat_models.base import _BUILTIN_PROVIDERS as CHAT_PROVIDERS
from langchain.embeddings.base import _BUILTIN_PROVIDERS as EMBEDDING_PROVIDERS

ABORT = {"type": "abort", "message": "The budget is used up."}
FIRST_CHUNK = {"type": "chunk", "stream_id": 5, "text": "Hello"}
PRELUDE = "from langchain.chat_models import init_chat_model\n"


def create_error_response(status):
    return {"type": "api", "status": status, "body": {"error": {"message": "Try later."}}}


@pytest.mark.parametrize(
    ("model", "status", "error_type"),
    [
        ("openai:gpt-4o", 429, "openai.RateLimitError"),
        ("openai:gpt-4o", 500, "openai.InternalServerError"),
        ("ollama:qwen3", 500, "ollama.ResponseError"),
    ],
)
def test_a_provider_error_is_the_clients_exception_and_is_not_retried(
    harness, model, status, error_type
):
    source = f"""
        import ollama, openai
        from langchain.chat_models import init_chat_model
        try:
            init_chat_model({model!r}, max_retries=5).invoke("Hi")
        except {error_type} as error:
            print(error.status_code, "Try later." in str(error))
    """
    record = harness.run_successfully(source, lambda request: create_error_response(status))
    assert (record.stdout, len(record.requests)) == (f"{status} True\n", 1)


@pytest.mark.parametrize(
    "arguments", ["'gpt-4o'", "'gpt-4o', use_responses_api=True", "'ollama:qwen3'"]
)
def test_an_error_during_a_stream_follows_the_text_before_it(harness, arguments):
    responses = iter([FIRST_CHUNK, create_error_response(502)])
    source = f"for chunk in init_chat_model({arguments}).stream('Hi'): print(chunk.text, end='')"
    record = harness.run_program(PRELUDE + source, lambda request: next(responses))
    assert record.stdout == "Hello"
    assert record.requests[1] == {"type": "next_chunk", "stream_id": 5}
    assert "Try later." in record.error["message"]


@pytest.mark.parametrize(
    "statement",
    [
        "model.with_retry().with_fallbacks([model]).invoke('Hi')",
        "model.batch(['a', 'b', 'c'], {'max_concurrency': 1})",
        "await model.ainvoke('Hi')",
        "create_agent(model, middleware=[ModelRetryMiddleware()]).invoke({'messages': 'Hi'})",
        "input()",
    ],
)
def test_an_abort_ends_the_program_after_one_request(harness, statement):
    source = f"""
        from langchain.agents import create_agent
        from langchain.agents.middleware import ModelRetryMiddleware
        from langchain_openai import ChatOpenAI
        model = ChatOpenAI()
        try:
            {statement}
        except Exception:
            print("caught")
        print("after")
    """
    record = harness.run_program(source, lambda request: ABORT)
    assert record.result == {"status": "aborted", "message": ABORT["message"]}
    assert (record.stdout, record.stderr, len(record.requests)) == ("", "", 1)


def test_a_program_that_catches_an_abort_can_send_nothing_more(harness):
    source = "for _ in range(3):\n  try: input()\n  except: pass"
    record = harness.run_program(source, lambda request: ABORT)
    assert (record.result["status"], len(record.requests)) == ("aborted", 1)


@pytest.mark.parametrize(
    "template",
    [
        "import requests; requests.get('{url}')",
        "import httpx; httpx.get('{url}')",
        "import httpx2; await httpx2.AsyncClient().post('{url}', json=[1])",
        "from urllib.request import urlopen; urlopen('{url}')",
        "import socket; socket.create_connection(('127.0.0.1', {port}))",
        "import socket; socket.socket().connect(('127.0.0.1', {port}))",
    ],
)
def test_a_network_call_fails_with_advice(harness, provider, template):
    source = template.format(url=provider.url, port=provider.url.rpartition(":")[2])
    record = harness.run_program(source)
    assert "only model calls" in record.error["message"]
    assert "sample data" in record.error["advice"]
    assert (record.requests, provider.requests) == ([], [])


@pytest.mark.parametrize(
    ("call", "expected_text"),
    [
        ("OpenAI().images.generate(prompt='A cat')", "/images/generations is not available"),
        ("OpenAI().models.list()", "/models is not available"),
        ("ollama.pull('qwen3')", "/api/pull is not available"),
        ("create(input='Hi', tools=[{'type': 'web_search'}])", "Only function tools"),
        ("create(input='Hi', previous_response_id='resp_1')", "'resp_1' not found"),
        ("create(input=[{'content': 'Hi'}])", "'role'"),
        ("OpenAI().embeddings.create(model='m', input=[[1, 2]])", "list of strings"),
    ],
)
def test_an_unsupported_request_is_explained_and_not_sent(harness, call, expected_text):
    source = f"import ollama\nfrom openai import OpenAI\ncreate = OpenAI().responses.create\n{call}"
    record = harness.run_program(source)
    assert expected_text in record.error["message"]
    assert record.requests == []


def test_every_provider_of_init_chat_model_reaches_the_host(harness):
    source = (
        f"for name in {list(CHAT_PROVIDERS)}: init_chat_model(f'{{name}}:{{name}}').invoke('Hi')"
    )
    record = harness.run_successfully(PRELUDE + source)
    models = [request["body"]["model"] for request in record.requests if request["type"] == "chat"]
    assert models == list(CHAT_PROVIDERS)


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_base64_vectors_are_decoded(harness, provider):
    vector = base64.b64encode(struct.pack("<2f", 0.5, -2)).decode()
    response = {"type": "api", "status": 200, "body": {"data": [{"index": 0, "embedding": vector}]}}
    source = f"""
        from langchain.embeddings import init_embeddings
        print(init_embeddings("{provider}:model").embed_query("Hi"))
    """
    assert harness.run_successfully(source, lambda request: response).stdout == "[0.5, -2.0]\n"


def test_a_streamed_reply_is_complete_if_its_chunks_were_not_its_start(harness):
    body = {"choices": [{"message": {"role": "assistant", "content": "It costs 399."}}]}
    responses = iter([FIRST_CHUNK, {"type": "api", "status": 200, "body": body}])
    source = "for chunk in init_chat_model('gpt-4o').stream('Hi'): print(chunk.text, end='')"
    record = harness.run_successfully(PRELUDE + source, lambda request: next(responses))
    assert record.stdout == "HelloIt costs 399."


def test_every_provider_of_init_embeddings_sends_text(harness):
    source = f"""
        from langchain.embeddings import init_embeddings
        for name in {list(EMBEDDING_PROVIDERS)}:
            print(init_embeddings(f"{{name}}:model").embed_query("abba")[:2])
    """
    record = harness.run_successfully(source)
    assert record.stdout == "[2.0, 2.0]\n" * len(EMBEDDING_PROVIDERS)


def test_a_provider_alias_says_what_it_is_and_keeps_common_options(harness):
    source = """
        from langchain_google_genai import ChatGoogleGenerativeAI
        for _ in range(2):
            model = ChatGoogleGenerativeAI(
                model="gemini", temperature=0.5, max_output_tokens=9, top_k=3, google_api_key="k"
            )
        model.invoke("Hi")
    """
    record = harness.run_successfully(source)
    assert record.requests[0]["body"] == {
        "model": "gemini",
        "messages": [{"role": "user", "content": "Hi"}],
        "temperature": 0.5,
        "max_completion_tokens": 9,
    }
    assert record.stderr.count("uses ChatOpenAI") == 1


def test_ollama_options_are_translated(harness):
    source = "init_chat_model('ollama:m', num_predict=5, num_ctx=9, format='json', stop=['x'])"
    request, *_ = harness.run_successfully(f"{PRELUDE}{source}.invoke('Hi')").requests
    assert request["body"] == {
        "model": "m",
        "messages": [{"role": "user", "content": "Hi"}],
        "stop": ["x"],
        "max_tokens": 5,
        "response_format": {"type": "json_object"},
    }


def test_the_legacy_completions_api_is_answered(harness):
    source = (
        "from langchain_openai import OpenAI\nprint(OpenAI().invoke('a'), *OpenAI().stream('b'))"
    )
    output = harness.run_successfully(source).stdout
    assert output.split() == ["Reply", "1", "to:", "a", "Reply", "1", "to:", "b"]


def test_token_counts_are_estimated_with_a_note(harness):
    source = """
        from langchain_core.messages import trim_messages
        from langchain_openai import ChatOpenAI
        print(len(trim_messages(["word " * 40] * 5, max_tokens=120, token_counter=ChatOpenAI())))
    """
    record = harness.run_successfully(source)
    assert record.stdout == "2\n"
    assert "estimates" in record.stderr


def test_langsmith_tracing_stays_off(harness, provider):
    source = f"""
        import os
        os.environ.update(LANGSMITH_TRACING="true", LANGSMITH_ENDPOINT={provider.url!r})
        from langchain_core.callbacks import CallbackManager
        from langsmith.utils import get_env_var
        get_env_var.cache_clear()
        print([type(handler).__name__ for handler in CallbackManager.configure().handlers])
    """
    assert harness.run_successfully(source).stdout == "['CallbackRecorder']\n"
