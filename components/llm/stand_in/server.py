"""Serve the stand-in through OpenAI's HTTP API, so that the real client can call it."""

import json
import re
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import httpx2

from components.common.limitations import LIMITATION_FIELD
from components.common.tokens import estimate_tokens
from components.harness.word_vectors import embed_text
from components.llm.stand_in.json_schema import UnsupportedSchemaError
from components.llm.stand_in.messages import Message, get_message_text
from components.llm.stand_in.responder import create_reply

MODEL_NAME = "stand-in"
TOKENS_PER_MESSAGE = 3  # for the role and the delimiters

SCHEMA_ERROR_PREFIX = (
    "The stand-in cannot use this schema. If the schema is valid, that is the stand-in's own "
    "limit, and your code may be right."
)

# OpenAI's own error messages for an invalid history.
UNEXPECTED_TOOL_MESSAGE = (
    "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'."
)
UNANSWERED_TOOL_CALLS = (
    "An assistant message with 'tool_calls' must be followed by tool messages responding to "
    "each 'tool_call_id'. The following tool_call_ids did not have response messages: "
)


def handle_request(
    request: httpx2.Request,
    responder: Callable[[Any], Message] = create_reply,
    *,
    model_name: str = MODEL_NAME,
) -> httpx2.Response:
    """Answer a chat completion or embedding `request`, as a handler for `httpx2.MockTransport`.

    `responder` maps the body of a chat request to the assistant message. The response names
    `model_name` as its author.
    """
    if request.url.path.endswith("/embeddings"):
        return _create_embeddings_response(json.loads(request.read()))
    if not request.url.path.endswith("/chat/completions"):
        return _create_error_response(404, f"Invalid URL ({request.method} {request.url.path})")
    try:
        body = json.loads(request.read())
        error = find_history_error(body["messages"])
    except (ValueError, LookupError, TypeError):
        error = "The body must be JSON with a list of 'messages', each with a 'role'."
    if error:
        return _create_error_response(400, error, "messages")
    try:
        return _create_chat_response(body, responder(body), model_name)
    except UnsupportedSchemaError as schema_error:
        return _create_error_response(400, f"{SCHEMA_ERROR_PREFIX} {schema_error}")


def find_history_error(messages: list[Message]) -> str | None:
    """Return the error that OpenAI would give for `messages`, or None if they are valid."""
    if not messages:
        return "Invalid 'messages': empty array."
    pending_ids: list[str] = []
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in pending_ids:
                return UNEXPECTED_TOOL_MESSAGE
            pending_ids.remove(message["tool_call_id"])
        elif pending_ids:
            break
        else:
            pending_ids = [call["id"] for call in message.get("tool_calls") or ()]
    return UNANSWERED_TOOL_CALLS + ", ".join(pending_ids) if pending_ids else None


def _create_error_response(status: int, message: str, param: str | None = None) -> httpx2.Response:
    error = {"message": message, "type": "invalid_request_error", "param": param, "code": None}
    return httpx2.Response(status, json={"error": error})


def _create_embeddings_response(body: dict[str, Any]) -> httpx2.Response:
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    encoding_format = body.get("encoding_format")
    data = [
        {"object": "embedding", "index": index, "embedding": embed_text(text, encoding_format)}
        for index, text in enumerate(texts)
    ]
    token_count = sum(map(estimate_tokens, texts))
    usage = {"prompt_tokens": token_count, "total_tokens": token_count}
    response = {"object": "list", "model": MODEL_NAME, "data": data, "usage": usage}
    return httpx2.Response(200, json=response)


def _create_chat_response(
    body: dict[str, Any], message: Message, model_name: str
) -> httpx2.Response:
    """Wrap `message` in a completion, or in server-sent events if `body` asks for a stream."""
    finish_reason = "tool_calls" if message.get("tool_calls") else "stop"
    usage = _estimate_usage(body, message)
    metadata = {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "created": int(time.time()),
        "model": model_name,
    }
    if not body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        completion = {"object": "chat.completion", "choices": [choice], "usage": usage}
        return httpx2.Response(200, json=metadata | completion)

    chunks = [_create_stream_chunk(delta) for delta in _iter_deltas(message)]
    chunks.append(_create_stream_chunk({}, finish_reason))
    if (body.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    metadata["object"] = "chat.completion.chunk"
    events = [json.dumps(metadata | chunk) for chunk in chunks]
    stream = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
    return httpx2.Response(200, text=stream, headers={"content-type": "text/event-stream"})


def _create_stream_chunk(delta: dict[str, Any], finish_reason: str | None = None) -> dict[str, Any]:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def _iter_deltas(message: Message) -> Iterator[dict[str, Any]]:
    """Yield the role of `message`, its text four words at a time, and then each tool call."""
    limitation = {key: value for key, value in message.items() if key == LIMITATION_FIELD}
    yield {"role": "assistant", "content": ""} | limitation
    for words in re.findall(r"(?:\s*\S+){1,4}|\s+", get_message_text(message)):
        yield {"content": words}
    for index, call in enumerate(message.get("tool_calls") or ()):
        yield {"tool_calls": [{"index": index, **call}]}


def _estimate_usage(body: dict[str, Any], reply: Message) -> dict[str, int]:
    prompt_tokens = sum(
        _estimate_message_tokens(message) + TOKENS_PER_MESSAGE for message in body["messages"]
    )
    if body.get("tools"):
        prompt_tokens += estimate_tokens(json.dumps(body["tools"]))
    completion_tokens = _estimate_message_tokens(reply)
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": completion_tokens,
        "total_tokens": prompt_tokens + completion_tokens,
    }


def _estimate_message_tokens(message: Message) -> int:
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = "".join(function["name"] + function["arguments"] for function in functions)
    return estimate_tokens(get_message_text(message) + calls)
