"""OpenAI's Chat Completions, Completions and embeddings endpoints."""

import time
import uuid

from ..protocol import JsonObject
from .endpoint import (
    Endpoint,
    UnsupportedRequestError,
    get_finish_reason,
    get_message,
    rename_fields,
    wrap_in_list,
)

_STREAM_FIELDS = ("stream", "stream_options")


class ChatCompletionsEndpoint(Endpoint):
    """`/chat/completions`, which is the host's own format."""

    def __init__(self, payload: JsonObject) -> None:
        super().__init__(payload)
        self._stream_id = f"chatcmpl-{uuid.uuid4().hex}"
        self._has_started = False

    def build_body(self) -> JsonObject:
        return {name: value for name, value in self.payload.items() if name not in _STREAM_FIELDS}

    def create_text_events(self, text: str) -> list[JsonObject]:
        return [self._create_delta({"content": text})]

    def create_final_events(self, reply: JsonObject) -> list[JsonObject]:
        events = [
            self._create_delta({"tool_calls": [call | {"index": index}]})
            for index, call in enumerate(get_message(reply).get("tool_calls") or ())
        ]
        events.append(self._create_delta({}, get_finish_reason(reply)))
        if (self.payload.get("stream_options") or {}).get("include_usage"):
            events.append(self._create_chunk([]) | {"usage": reply.get("usage")})
        return [event | rename_fields(reply, {"model": "model"}) for event in events]

    def encode_stream_end(self) -> str:
        return "data: [DONE]\n\n"

    def _create_delta(self, delta: JsonObject, finish_reason: str | None = None) -> JsonObject:
        if not self._has_started:
            self._has_started = True
            delta = {"role": "assistant"} | delta
        return self._create_chunk([{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def _create_chunk(self, choices: list[JsonObject]) -> JsonObject:
        return {
            "id": self._stream_id,
            "object": "chat.completion.chunk",
            "created": int(time.time()),
            "model": self.payload.get("model"),
            "choices": choices,
        }


class TextCompletionsEndpoint(Endpoint):
    """The legacy `/completions`, which `langchain_openai.OpenAI` uses."""

    def build_body(self) -> JsonObject:
        prompts = wrap_in_list(self.payload.get("prompt"))
        if len(prompts) != 1:
            raise UnsupportedRequestError(f"Send one prompt in a request, not {len(prompts)}.")
        names = ("model", "temperature", "top_p", "max_tokens", "stop", "seed")
        options = rename_fields(self.payload, {name: name for name in names})
        return options | {"messages": [{"role": "user", "content": prompts[0]}]}

    def convert_reply(self, reply: JsonObject) -> JsonObject:
        text = get_message(reply).get("content") or ""
        return reply | self._create_completion(text, get_finish_reason(reply))

    def create_text_events(self, text: str) -> list[JsonObject]:
        return [self._create_completion(text, None)]

    def create_final_events(self, reply: JsonObject) -> list[JsonObject]:
        return [self._create_completion("", get_finish_reason(reply))]

    def _create_completion(self, text: str, finish_reason: str | None) -> JsonObject:
        choice = {"index": 0, "text": text, "finish_reason": finish_reason, "logprobs": None}
        return {"object": "text_completion", "choices": [choice]}


class EmbeddingsEndpoint(Endpoint):
    """`/embeddings`. The SDK asks for base64 by default, and also accepts floats."""

    request_type = "embeddings"

    def build_body(self) -> JsonObject:
        texts = wrap_in_list(self.payload.get("input"))
        if not all(isinstance(text, str) for text in texts):
            raise UnsupportedRequestError("`input` must be a string or a list of strings.")
        return {"model": self.payload.get("model", ""), "input": texts}
