import gc

import httpx2
import pytest

from components.common import limits
from components.common.errors import ErrorCode
from components.llm.ollama_pull import ModelPull
from tests.support.fake_ollama_pull import FIRST_EVENTS, PausedPull, build_pull_response
from tests.support.runs import change_settings, create_connection
from tests.support.waiting import wait_until


def start_pull(server, get_disconnected_seconds=lambda: 0):
    return ModelPull(create_connection(server, "ollama"), get_disconnected_seconds)


def wait_for_end(pull):
    wait_until(lambda: pull.state != "running")
    return pull


def test_progress_is_the_sum_of_the_layers(provider):
    PausedPull(provider)
    pull = start_pull(provider)
    wait_until(lambda: pull.completed_bytes)
    assert (pull.state, pull.completed_bytes, pull.total_bytes) == ("running", 10**9, 4 * 10**9)
    provider.resume_event.set()
    assert wait_for_end(pull).state == "succeeded"
    assert pull.completed_bytes == pull.total_bytes == 4_000_011_000
    (request,) = provider.requests
    assert (request.path, request.body) == ("/api/pull", {"model": "able", "stream": True})


@pytest.mark.parametrize("cause", ["cancel", "disconnect"])
def test_cancellation_closes_the_connection(provider, cause):
    response, disconnected_seconds = PausedPull(provider), [0]
    pull = start_pull(provider, lambda: disconnected_seconds[0])
    wait_until(lambda: pull.completed_bytes)
    if cause == "cancel":
        pull.cancel()
    else:
        disconnected_seconds[0] = limits.DISCONNECT_TIMEOUT_SECONDS + 1

    def is_closed():
        gc.collect(1)  # the server's generator is closed when its response is freed
        return response.is_closed.wait(0.1)

    wait_until(is_closed)
    assert (pull.state, pull.error) == ("cancelled", None)


@pytest.mark.parametrize(
    ("response", "expected_text"),
    [
        (build_pull_response(*FIRST_EVENTS, {"error": "no space left on device"}), "no space left"),
        (httpx2.Response(500, json={"error": "file does not exist"}), "file does not exist"),
        (build_pull_response(*FIRST_EVENTS), "before the download finished"),
        (httpx2.Response(200, text="hello"), "not in Ollama's format"),
    ],
)
def test_failure_states_its_cause(provider, response, expected_text):
    provider.enqueue(response)
    pull = wait_for_end(start_pull(provider))
    assert pull.state == "failed"
    assert expected_text in pull.error.cause


def test_only_the_host_can_pull(provider):
    connection = create_connection(provider, "ollama")
    change_settings(connection, host_code="changed")
    pull = wait_for_end(ModelPull(connection, lambda: 0))
    assert (pull.error.code, provider.requests) == (ErrorCode.ACCESS_DENIED, [])
