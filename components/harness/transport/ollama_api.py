"""Ollama's chat, generate and embedding endpoints."""

import itertools
import json
from collections.abc import Iterator
from datetime import UTC, datetime

from ..protocol import JsonObject
from ..tool_calls import parse_json_object
from .endpoint import (
    Endpoint,
    UnsupportedRequestError,
    create_tool_call,
    get_finish_reason,
    get_message,
    get_token_counts,
    rename_fields,
    wrap_in_list,
)

_OPTION_NAMES = {name: name for name in ("temperature", "top_p", "seed", "stop")}


class _OllamaEndpoint(Endpoint):
    """Ollama streams JSON lines, and its error is a string."""

    stream_content_type = "application/x-ndjson"

    def convert_error(self, error: JsonObject) -> JsonObject:
        return {"error": error["error"]["message"]}

    def encode_event(self, event: JsonObject) -> str:
        return json.dumps(event) + "\n"


class OllamaChatEndpoint(_OllamaEndpoint):
    """`/api/chat`."""

    @property
    def is_streaming(self) -> bool:
        return self.payload.get("stream") is not False

    def build_body(self) -> JsonObject:
        options = self.payload.get("options") or {}
        body = {"model": self.payload.get("model"), "messages": self._build_messages()}
        body |= rename_fields(options, _OPTION_NAMES)
        if (options.get("num_predict") or 0) > 0:  # a negative value means no limit
            body["max_tokens"] = options["num_predict"]
        if tools := self.payload.get("tools"):
            body["tools"] = tools
        match self.payload.get("format"):
            case "json":
                body["response_format"] = {"type": "json_object"}
            case dict(schema):
                json_schema = {"name": "response", "schema": schema}
                body["response_format"] = {"type": "json_schema", "json_schema": json_schema}
        return body

    def convert_reply(self, reply: JsonObject) -> JsonObject:
        return self._create_last_part(reply, get_message(reply).get("content") or "")

    def create_text_events(self, text: str) -> list[JsonObject]:
        return [self._create_part(text, [])]

    def create_final_events(self, reply: JsonObject) -> list[JsonObject]:
        return [self._create_last_part(reply, "")]

    def _build_messages(self) -> list[JsonObject]:
        return list(_convert_messages(self.payload.get("messages") or []))

    def _create_content(self, text: str, calls: list[JsonObject]) -> JsonObject:
        message = {"role": "assistant", "content": text}
        return {"message": message | {"tool_calls": calls} if calls else message}

    def _create_part(self, text: str, calls: list[JsonObject]) -> JsonObject:
        return self._create_content(text, calls) | {
            "model": self.payload.get("model"),
            "created_at": datetime.now(UTC).isoformat(),
            "done": False,
        }

    def _create_last_part(self, reply: JsonObject, text: str) -> JsonObject:
        functions = [call["function"] for call in get_message(reply).get("tool_calls") or ()]
        calls = [
            {"function": function | {"arguments": parse_json_object(function["arguments"])}}
            for function in functions
        ]
        input_tokens, output_tokens = get_token_counts(reply)
        return {
            **self._create_part(text, calls),
            **rename_fields(reply, {"model": "model"}),
            "done": True,
            "done_reason": "length" if get_finish_reason(reply) == "length" else "stop",
            "prompt_eval_count": input_tokens,
            "eval_count": output_tokens,
        }


class OllamaGenerateEndpoint(OllamaChatEndpoint):
    """`/api/generate`, which has one prompt in place of messages."""

    def _build_messages(self) -> list[JsonObject]:
        _reject_images(self.payload)
        contents = rename_fields(self.payload, {"system": "system", "prompt": "user"})
        return [{"role": role, "content": text} for role, text in contents.items() if text]

    def _create_content(self, text: str, calls: list[JsonObject]) -> JsonObject:
        return {"response": text}


class OllamaEmbedEndpoint(_OllamaEndpoint):
    """`/api/embed`, and the older `/api/embeddings`, which has one `prompt`."""

    request_type = "embeddings"

    def build_body(self) -> JsonObject:
        texts = wrap_in_list(self.payload.get("input", self.payload.get("prompt", "")))
        return {"model": self.payload.get("model", ""), "input": texts}

    def convert_reply(self, reply: JsonObject) -> JsonObject:
        vectors = [item["embedding"] for item in reply["data"]]
        if "input" not in self.payload:
            return {"embedding": vectors[0]}
        return {"model": reply.get("model"), "embeddings": vectors}


def _convert_messages(messages: list[JsonObject]) -> Iterator[JsonObject]:
    """Give each tool call an id, and each result the id of its call. Ollama's format has none."""
    call_ids = (f"call_{number}" for number in itertools.count(1))
    unanswered_calls: list[JsonObject] = []
    for message in messages:
        _reject_images(message)
        converted = {"role": message["role"], "content": message.get("content") or ""}
        if functions := [call["function"] for call in message.get("tool_calls") or ()]:
            converted["tool_calls"] = [
                create_tool_call(next(call_ids), item["name"], json.dumps(item["arguments"]))
                for item in functions
            ]
            unanswered_calls = converted["tool_calls"].copy()
        elif message["role"] == "tool" and unanswered_calls:
            names = [call["function"]["name"] for call in unanswered_calls]
            index = names.index(message["tool_name"]) if message.get("tool_name") in names else 0
            converted["tool_call_id"] = unanswered_calls.pop(index)["id"]
        yield converted


def _reject_images(message: JsonObject) -> None:
    if message.get("images"):
        raise UnsupportedRequestError("`images` is not supported here. Send text only.")
