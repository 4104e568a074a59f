"""The base class of the API formats that the transport accepts."""

import base64
import json
from abc import ABC, abstractmethod
from array import array
from typing import Any, ClassVar, Literal

from ..protocol import JsonObject


class UnsupportedRequestError(Exception):
    """A request has no equivalent in Chat Completions. The client receives status 400."""


class Endpoint(ABC):
    """Translates one request `payload` to OpenAI's format, and the reply back."""

    request_type: ClassVar[Literal["chat", "embeddings"]] = "chat"
    stream_content_type: ClassVar[str] = "text/event-stream"

    def __init__(self, payload: JsonObject) -> None:
        self.payload = payload

    @property
    def is_streaming(self) -> bool:
        return bool(self.payload.get("stream"))

    @abstractmethod
    def build_body(self) -> JsonObject:
        """Return the request's body in Chat Completions or embeddings format."""

    def convert_reply(self, reply: JsonObject) -> JsonObject:
        """Return the complete `reply` in this API's format."""
        return reply

    def convert_error(self, error: JsonObject) -> JsonObject:
        """Return OpenAI's `error` body in this API's format."""
        return error

    def create_text_events(self, text: str) -> list[JsonObject]:
        """Return the stream's events for more `text`."""
        raise NotImplementedError

    def create_final_events(self, reply: JsonObject) -> list[JsonObject]:
        """Return the stream's events for everything in `reply` except its text."""
        raise NotImplementedError

    def encode_event(self, event: JsonObject) -> str:
        return f"data: {json.dumps(event)}\n\n"

    def encode_stream_end(self) -> str:
        return ""


def get_message(reply: JsonObject) -> JsonObject:
    """Return the assistant's message in a Chat Completions `reply`."""
    return dict(reply["choices"][0]["message"])


def get_finish_reason(reply: JsonObject) -> str:
    return str(reply["choices"][0].get("finish_reason") or "stop")


def get_token_counts(reply: JsonObject) -> tuple[int, int]:
    """Return the input and output tokens of `reply`."""
    usage = reply.get("usage") or {}
    return usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0)


def decode_vectors(reply: JsonObject) -> JsonObject:
    """Return the embeddings `reply` with each base64 vector converted to a list of floats."""

    def decode_vector(vector: str | list[float]) -> list[float]:
        return array("f", base64.b64decode(vector)).tolist() if isinstance(vector, str) else vector

    items = [item | {"embedding": decode_vector(item["embedding"])} for item in reply["data"]]
    return reply | {"data": items}


def rename_fields(source: JsonObject, names: dict[str, str]) -> JsonObject:
    """Return the fields of `source` that are in `names` and not None, under their new names."""
    return {new: source[old] for old, new in names.items() if source.get(old) is not None}


def create_tool_call(call_id: str, name: str, arguments: str) -> JsonObject:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def wrap_in_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
