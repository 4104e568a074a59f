"""The relay, which sends the model requests of a learner's code to the model in the sidebar.

It uses the same clients and transport as the lessons, so their permissions, budget, queue and
provider adaptations apply, and the API key stays on the server.
"""

import base64
import time
import uuid
from functools import cached_property
from typing import Any

import msgspec
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from components.browser_python.messages import JsonObject
from components.browser_python.request_bodies import BodyMessage, ChatBody, FunctionTool
from components.common import limits
from components.common.errors import ErrorCode, WorkshopError
from components.common.events import LISTENER
from components.common.replies import Reply
from components.common.tokens import estimate_tokens
from components.llm import clients
from components.llm.connection import Connection
from components.llm.transport.accumulators import ChatCompletionsAccumulator
from components.llm.transport.metering import wait_for_rate_limit
lazy from components.llm import embeddings

# Fields that would change the reply, but that only some providers accept.
IGNORED_FIELDS = ("top_p", "seed", "frequency_penalty", "presence_penalty", "logprobs")
EMBEDDING_BATCH_SIZE = 32
EMBEDDING_BATCH_TOKENS = limits.LEARNER_INPUT_TOKENS * 3 // 4  # JSON escapes add to the texts
# The status that makes a client raise the usual exception. Every other code is 400.
HTTP_STATUSES = {
    ErrorCode.INVALID_KEY: 401,
    ErrorCode.ACCESS_DENIED: 403,
    ErrorCode.UNKNOWN_MODEL: 404,
    ErrorCode.RATE_LIMIT: 429,
    ErrorCode.LEARNER_RATE_LIMIT: 429,
    ErrorCode.PROVIDER_UNAVAILABLE: 503,
    ErrorCode.UNREACHABLE: 503,
    ErrorCode.TIMEOUT: 504,
}


class Relay:
    """Makes the calls of one command on `connection`. Use it in the run's thread."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def send_chat(self, body: ChatBody) -> None:
        """Call the chat model. The transport reports the request and the reply to the listener."""
        messages = list(map(_convert_message, body.messages))
        max_tokens = body.max_completion_tokens or body.max_tokens
        settings: dict[str, Any] = {}
        if clients.supports_temperature(self._connection):
            # The transport keeps a record for each value, so the number of values is bounded.
            settings["temperature"] = body.temperature and round(body.temperature, 2)
        if max_tokens and self._connection.provider == "ollama":
            settings["num_predict"] = min(max_tokens, clients.OLLAMA_OUTPUT_TOKENS)
        elif max_tokens:
            settings["max_tokens"] = max_tokens
        wait_for_rate_limit(self._connection)
        self._chat_model.model_copy(update=settings).invoke(messages, **self._build_options(body))

    def build_completion(self, reply: Reply) -> JsonObject:
        """Return `reply` as the body of a Chat Completions response."""
        return ChatCompletionsAccumulator().build_client_body(reply) | {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self._connection.model,
        }

    def embed_texts(self, texts: list[str]) -> JsonObject:
        """Return the vectors of `texts` as the body of an embeddings response.

        They are in base64, which needs a sixth of the memory of a list of floats.
        """
        fitting_count = EMBEDDING_BATCH_TOKENS // max(1, *map(estimate_tokens, texts))
        batch_size = min(fitting_count or 1, EMBEDDING_BATCH_SIZE)
        vectors: list[str] = []
        for start in range(0, len(texts), batch_size):
            rows = self.embedder.embed(texts[start : start + batch_size])
            vectors += [base64.b64encode(row.tobytes()).decode() for row in rows]
        data = [
            {"object": "embedding", "index": index, "embedding": vector}
            for index, vector in enumerate(vectors)
        ]
        usage = {"prompt_tokens": 0, "total_tokens": 0}  # `Embedder` does not report it
        return {"object": "list", "model": self.embedder.model, "data": data, "usage": usage}

    def _build_options(self, body: ChatBody) -> dict[str, Any]:
        """Return the arguments of `invoke` for the tools and the output format of `body`."""
        tools, tool_choice = body.tools or [], body.tool_choice
        if self._connection.provider == "ollama":  # has no `tool_choice`, so offer fewer tools
            if isinstance(tool_choice, FunctionTool):
                tools = [tool for tool in tools if tool.function.name == tool_choice.function.name]
            tools, tool_choice = [] if tool_choice == "none" else tools, None
        response_format = body.response_format
        is_structured = response_format and response_format.type != "text"
        options = {
            "tools": tools,
            "tool_choice": tool_choice if tools else None,
            "response_format": response_format if is_structured else None,
            "stop": [body.stop] if isinstance(body.stop, str) else body.stop,
        }
        return {name: msgspec.to_builtins(value) for name, value in options.items() if value}

    @cached_property
    def _chat_model(self) -> BaseChatModel:
        """One model for all calls, because its transport remembers the parameter fallbacks."""
        return clients.create_chat_model(self._connection)

    @cached_property
    def embedder(self) -> embeddings.Embedder:
        embedder = embeddings.create_embedder(self._connection)
        LISTENER.get().on_note(f"The embeddings come from {embedder.label}.")
        return embedder


def report_ignored_fields(body: JsonObject) -> None:
    """Add a note if the chat request `body` sets any of `IGNORED_FIELDS`, or `n` above 1."""
    names = [name for name in IGNORED_FIELDS if body.get(name)]
    if body.get("n") not in (None, 1):
        names.append("n")
    if names:
        LISTENER.get().on_note(f"These parameters were not sent to the model: {', '.join(names)}.")


def _convert_message(message: BodyMessage) -> BaseMessage:
    match message.role:
        case "user":
            return HumanMessage(message.text)
        case "tool":
            return ToolMessage(message.text, tool_call_id=message.tool_call_id or "")
        case "assistant":
            calls = [
                {"id": call.id, "name": call.function.name, "args": call.function.parse_arguments()}
                for call in message.tool_calls or ()
            ]
            return AIMessage(message.text, tool_calls=calls)
    return SystemMessage(message.text)


def build_error_response(error: WorkshopError) -> JsonObject:
    """Return the protocol's response for a call that failed with `error`."""
    body = {"error": {"message": str(error), "code": error.code.name.lower()}}
    return {"type": "api", "status": HTTP_STATUSES.get(error.code, 400), "body": body}
