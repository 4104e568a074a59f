"""A command's lifetime, its streams, and what a misbehaving browser can do to the server."""

import json

import pytest

from components.common import limits
from components.common.errors import ErrorCode
from components.harness.protocol import MAX_OUTPUT_CHARS
from components.lessons.home.options import HomeOptions
from components.runtime.browser.channel import MAX_OUTGOING_PACKET_CHARS
from components.runtime.browser.recorder import TRACE_LIMIT_NOTE
from components.runtime.runs.serialization import deserialize_turn, serialize_turn
from components.runtime.runs.steps import NodeRun, Note, Request, Scope, ToolResult
from tests.support.browser_runs import ScriptedBrowser, get_output
from tests.support.model_server import build_text_response
from tests.support.runs import create_connection, create_session, wait_for_turn


def build_packet(browser, **fields):
    command_id = browser.execution.build_packet()["commandId"]
    return {"commandId": command_id, "offset": 0, "text": "", "receivedCount": 0} | fields


def encode_output(text):
    return json.dumps({"type": "event", "event": {"type": "output", "text": text}}) + "\n"


def list_file_contents(browser):
    browser.exchange_until(lambda: browser.execution.is_command_received)
    return [message["content"] for message in browser.messages if message["type"] == "file"]


def test_repeated_and_overlapping_packets_deliver_each_line_once():
    browser = ScriptedBrowser()
    text = encode_output("one ") + encode_output("two")
    for start, end in [(0, 10), (0, 10), (5, 70), (0, 20), (70, None), (0, None)]:
        browser.execution.receive_packet(build_packet(browser, offset=start, text=text[start:end]))
    browser.send_text(text)
    assert get_output(browser.finish()) == "one two"


def test_unacknowledged_text_is_sent_again():
    browser = ScriptedBrowser()
    first_packet = browser.execution.build_packet()
    assert '"run_program"' in first_packet["text"]
    assert browser.execution.build_packet() == first_packet
    browser.exchange_packets()
    assert browser.execution.build_packet()["text"] == ""
    browser.finish()


def test_packet_of_an_earlier_command_is_ignored():
    browser = ScriptedBrowser()
    packet = build_packet(browser, commandId="old", text=encode_output("stale"))
    browser.execution.receive_packet(packet)
    turn = browser.finish()
    assert (turn.failure, get_output(turn)) == (None, "")


def test_unchanged_files_are_sent_once():
    session, large_text = create_session(), "é" * MAX_OUTGOING_PACKET_CHARS
    sent_contents = []
    for helper in ("a = 1", "a = 2"):
        files = {"data.db": b"\x00\xff", "large.txt": large_text, "helper.py": helper}
        browser = ScriptedBrowser(session=session, files=files)
        sent_contents.append(list_file_contents(browser))
        browser.finish()
    assert sent_contents == [[{"base64": "AP8="}, large_text, "a = 1"], ["a = 2"]]


def test_files_are_sent_again_after_the_runtime_reports_an_error():
    session = create_session()
    for _ in range(2):
        browser = ScriptedBrowser(session=session, files={"a.txt": "a"})
        assert list_file_contents(browser) == ["a"]
        browser.send("error", message="Python crashed.")
        assert browser.finish().failure.cause == "Python crashed."


def test_new_command_stops_the_previous_run():
    session = create_session()
    first, second = ScriptedBrowser(session=session), ScriptedBrowser(session=session)
    assert wait_for_turn(first.run).failure.code == ErrorCode.STOPPED
    assert second.finish().failure is None


def test_run_ends_when_its_page_is_silent(monkeypatch):
    browser = ScriptedBrowser()
    monkeypatch.setattr(limits, "BROWSER_SILENCE_SECONDS", 0)
    assert wait_for_turn(browser.run).failure.code == ErrorCode.TIMEOUT


def test_run_stops_when_its_tab_is_closed():
    browser = ScriptedBrowser()
    browser.run.get_disconnected_seconds = lambda: limits.DISCONNECT_TIMEOUT_SECONDS + 1
    assert wait_for_turn(browser.run).failure.code == ErrorCode.STOPPED


@pytest.mark.parametrize(
    "line",
    [
        "not JSON",
        "[]",
        '{"type": "fetch"}',
        '{"type": "request", "id": 1, "request": {"type": "http", "url": "/"}}',
        '{"type": "request", "id": 1, "request": {"type": "next_chunk", "stream_id": 7}}',
        '{"type": "event", "event": {"type": "output", "text": 1}}',
        '{"type": "event", "event": {"type": "node", "name": "a", "seconds": NaN}}',
        '{"type": "event", "event": {"type": "exchange", "request": {"messages": [{}]},'
        ' "status": 200, "response": {"choices": 1}}}',
        '{"type": "event", "event": {"type": "exchange", "request": {"messages": 1},'
        ' "status": 400, "response": {}}}',
        pytest.param('{"type": "result", "result": {"a": ' + "[" * 50 + "]" * 50 + "}}", id="deep"),
        pytest.param("[" * 30_000, id="recursion"),
        pytest.param('{"type": "result", "result": {"a": [' + "[]," * 99_999 + "1]}}", id="wide"),
        "é",
    ],
)
def test_invalid_message_ends_the_run(line):
    browser = ScriptedBrowser()
    browser.send_text(f"{line}\n")
    assert "invalid message" in browser.finish().failure.cause


@pytest.mark.parametrize(
    "fields", [{"offset": 5}, {"offset": -1}, {"receivedCount": 10**6}, {"text": "x" * 50_000}]
)
def test_invalid_packet_ends_the_run(fields):
    browser = ScriptedBrowser()
    browser.execution.receive_packet(build_packet(browser, **fields))
    assert "invalid message" in wait_for_turn(browser.run).failure.cause


def test_endless_line_ends_the_run():
    browser = ScriptedBrowser()
    browser.send_text("x" * 2 * limits.BROWSER_MESSAGE_CHARS)
    assert "more than 1,000,000 characters" in browser.finish().failure.cause


def test_flood_of_requests_ends_the_run():
    browser = ScriptedBrowser()
    for request_id in range(300):
        browser.send("request", id=request_id, request={"type": "embeddings", "body": {}})
    assert "too many model calls" in browser.finish().failure.cause


def test_lone_surrogate_is_replaced():
    browser = ScriptedBrowser()
    browser.emit("output", text="a\ud800b😀")
    assert get_output(browser.finish()) == "a\ufffdb😀"


def test_output_and_trace_are_bounded():
    browser = ScriptedBrowser()
    for _ in range(60):
        browser.emit("output", text="o" * 5_000)
        browser.emit("tool_result", call_id="", name="read", args={}, text="r" * 20_000)
    turn = browser.finish()
    assert len(get_output(turn)) == MAX_OUTPUT_CHARS
    assert 40 < len(turn.get_steps(ToolResult)) < 53
    assert turn.get_steps(Note) == [Note(TRACE_LIMIT_NOTE)]


def test_only_the_newest_bodies_are_kept(monkeypatch):
    browser = ScriptedBrowser()
    browser.chat()
    recorded_bytes = sum(len(getattr(step, "body", b"")) for step in browser.run.turn.steps)
    monkeypatch.setattr(limits, "RECORDED_BODIES_MB", 2.1 * recorded_bytes / 2**20)
    for _ in range(3):
        browser.chat()
    has_body = [bool(request.body) for request in browser.finish().get_steps(Request)]
    assert has_body == [False, False, True, True]


def test_call_limit_aborts_the_code(monkeypatch):
    monkeypatch.setattr(limits, "PROGRAM_MODEL_CALLS", 2)
    browser = ScriptedBrowser()
    assert [browser.chat()["type"] for _ in range(3)] == ["api", "api", "abort"]
    assert browser.finish().failure.code == ErrorCode.STEP_LIMIT


def test_long_replies_abort_the_code(provider, monkeypatch):
    monkeypatch.setattr(limits, "CONVERSATION_CHARS", 5_000)
    provider.enqueue(build_text_response("word " * 2_000))
    browser = ScriptedBrowser(create_connection(provider))
    assert [browser.chat()["type"] for _ in range(2)] == ["api", "abort"]
    assert "characters of replies" in browser.finish().failure.cause


def test_subagents_result_is_matched_across_its_own_replies():
    browser = ScriptedBrowser()
    call = {"id": "call_1", "function": {"name": "ask", "arguments": "{}"}}
    response = {"choices": [{"message": {"tool_calls": [call]}}]}
    for path in ([], [{"name": "ask"}]):
        browser.emit(
            "exchange", request={"messages": [{}]}, status=200, response=response, path=path
        )
    for text, path in [("inner", [{"name": "ask"}]), ("outer", [])]:
        browser.emit("tool_result", call_id="call_1", name="ask", args={}, text=text, path=path)
    assert [outcome.result.text for outcome in browser.finish().outcomes] == ["outer", "inner"]


def test_tokens_and_output_arrive_while_the_model_is_answering(provider):
    provider.enqueue(provider.build_paused_response("Hello ", "there"))
    browser = ScriptedBrowser(create_connection(provider))
    body = {"messages": [{"role": "user", "content": "Hi"}]}
    chunk = browser.request("chat", body=body, stream=True)
    assert chunk["text"] == "Hello "
    browser.emit("output", text="printed")
    browser.exchange_until(lambda: get_output(browser.run.turn) == "printed")
    provider.resume_event.set()
    response = chunk
    while response["type"] == "chunk":
        response = browser.request("next_chunk", stream_id=chunk["stream_id"])
    assert response["body"]["choices"][0]["message"]["content"] == "Hello there"
    browser.finish()


def test_reasoning_is_not_streamed_as_text(provider):
    provider.enqueue(build_text_response("<thi", "nk>Hmm</think>", "Yes"))
    browser = ScriptedBrowser(create_connection(provider))
    body = {"messages": [{"role": "user", "content": "Hi"}]}
    assert "thi" not in json.dumps(browser.request("chat", body=body, stream=True))
    browser.finish()


def test_no_chunk_follows_text_that_was_replaced(provider):
    provider.enqueue(provider.build_paused_response("Hmm", "\n</think>It costs 399."))
    browser = ScriptedBrowser(create_connection(provider))
    body = {"messages": [{"role": "user", "content": "Hi"}]}
    stream_id = browser.request("chat", body=body, stream=True)["stream_id"]
    browser.run.streamed_text = "Hmm\n</think>It costs"
    browser.send("request", id=9, request={"type": "next_chunk", "stream_id": stream_id})
    browser.messages += browser.exchange_packets()
    provider.resume_event.set()
    browser.exchange_until(lambda: browser.messages[-1]["id"] == 9)
    assert browser.messages[-1]["response"]["type"] == "api"
    browser.finish()


def test_input_is_answered_once():
    browser = ScriptedBrowser()
    browser.send("request", id=1, request={"type": "input", "prompt": "Name? "})
    browser.exchange_until(lambda: browser.execution.pending_input)
    browser.execution.submit_input(1, "Ada")
    browser.execution.submit_input(1, "Grace")
    browser.finish()
    responses = [message["response"] for message in browser.messages if "response" in message]
    assert responses == [{"type": "input", "text": "Ada"}]


def test_browser_steps_survive_storage():
    browser = ScriptedBrowser()
    path = [{"name": "ask_expert"}]
    browser.emit("graph", nodes=["a", "b"], edges=[["a", "b", False]], path=path)
    browser.emit("node", name="a", updated_keys=["messages"], path=path)
    browser.emit("output", text="done")
    turn = browser.finish()
    record = json.loads(json.dumps(serialize_turn(turn)))
    assert deserialize_turn(record, HomeOptions).steps == turn.steps
    assert [type(step) for step in turn.steps[:2]] == [Scope, NodeRun]
