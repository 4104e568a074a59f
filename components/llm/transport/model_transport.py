"""`ModelTransport`, which composes the transport's layers.

A client makes a non-streaming call and gets one complete reply. In between, the request passes
through the middleware that `_create_chat_middleware` lists. `ChatHandler` then streams it from the
network, the stand-in, the learner or a scripted server.
"""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

import httpx2

from components.common.cancellation import raise_if_cancelled
from components.common.events import LISTENER
from components.common.limitations import Limitation
from components.concurrency.job_limiter import acquire_job_slot
from components.concurrency.queues import SHARED_MODEL_QUEUE, ProviderQueue
from components.llm import human_model, stand_in
from components.llm.api_errors import ProviderError
from components.llm.call_limit import CALL_LIMIT
from components.llm.connection import Connection
from components.llm.transport.chat_handler import STREAM_FIELDS, ChatHandler
from components.llm.transport.embedding_handler import EmbeddingHandler
from components.llm.transport.empty_content import EmptyContentMiddleware
from components.llm.transport.interfaces import (
    ENDPOINTS,
    HttpHandler,
    Middleware,
    ModelHandler,
    ModelRequest,
    ModelResponse,
)
from components.llm.transport.metering import BudgetMiddleware, QuotaMiddleware
from components.llm.transport.network_sender import NetworkSender
from components.llm.transport.parameter_fallback import ParameterFallbackMiddleware
from components.llm.transport.queueing import QueueMiddleware
from components.llm.transport.server_fields import ServerFieldsMiddleware
from components.llm.transport.thinking import DisableThinkingMiddleware

LARGE_REQUEST_BYTES = 50_000  # the stand-in needs a job slot to answer a larger request
PLACEHOLDER_NOTE = (
    "The stand-in filled in the fields that it could find in the conversation. "
    "The rest is placeholder data. A real model would fill in every field."
)


class ModelTransport(httpx2.BaseTransport):
    """Sends a client's requests to the model of `connection`, or to `server` if that is given."""

    def __init__(self, connection: Connection, server: HttpHandler | None = None) -> None:
        mock_server = server or MOCK_SERVERS.get(connection.provider)
        self._send = mock_server or NetworkSender(connection)
        self._call_chat: ModelHandler = ChatHandler(self._send, connection.key)
        self._call_embeddings: ModelHandler = EmbeddingHandler(self._send)
        if not mock_server:
            chat_middleware = _create_chat_middleware(connection, self._send)
            self._call_chat = _compose(chat_middleware, self._call_chat)
            limit_middleware = _create_limit_middleware(connection)
            self._call_embeddings = _compose(limit_middleware, self._call_embeddings)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        request.read()
        endpoint = next((path for path in ENDPOINTS if request.url.path.endswith(path)), None)
        if not endpoint:  # such as the model list
            return self._send(request)
        model_request = ModelRequest(endpoint, request, json.loads(request.content))
        handler = self._call_embeddings if model_request.is_embedding else self._handle_chat
        try:
            response = handler(model_request)
        except ProviderError as error:
            if error.status < 400:  # the client would treat this status as a success
                raise
            return httpx2.Response(error.status, headers=error.headers, text=error.body)
        return httpx2.Response(200, json=response.client_body)

    def _handle_chat(self, request: ModelRequest) -> ModelResponse:
        """Count one call, make it as a streaming request, and report the reply to the listener."""
        raise_if_cancelled()
        if call_limit := CALL_LIMIT.get():
            call_limit.count_call()
        response = self._call_chat(request.with_fields(**STREAM_FIELDS[request.endpoint]))
        if Limitation.PLACEHOLDER_DATA in response.reply.limitations:
            LISTENER.get().on_note(PLACEHOLDER_NOTE)
        LISTENER.get().on_reply(response.reply)
        return response


def _create_chat_middleware(connection: Connection, send: HttpHandler) -> list[Middleware]:
    """Return the layers of a chat request to a real provider, outermost first."""
    middleware: list[Middleware] = [
        EmptyContentMiddleware(),
        ServerFieldsMiddleware(connection.fingerprint),
        *_create_limit_middleware(connection),
    ]
    if connection.provider == "ollama":
        middleware.append(DisableThinkingMiddleware(connection, send))
    middleware.append(ParameterFallbackMiddleware(connection))
    return middleware


def _create_limit_middleware(connection: Connection) -> list[Middleware]:
    """Return the layers that enforce limits, outermost first. Embeddings need only these."""
    if not (connection.is_metered and connection.access):
        return [QueueMiddleware(ProviderQueue())]
    return [
        QuotaMiddleware(connection, connection.access),
        QueueMiddleware(SHARED_MODEL_QUEUE),
        BudgetMiddleware(connection, connection.access),
    ]


def _compose(middleware: Sequence[Middleware], handler: ModelHandler) -> ModelHandler:
    """Return a handler that passes each request through `middleware` in order, to `handler`."""
    for layer in reversed(middleware):
        handler = partial(layer.handle, call_next=handler)
    return handler


def _send_to_stand_in(request: httpx2.Request) -> httpx2.Response:
    with acquire_job_slot() if len(request.content) > LARGE_REQUEST_BYTES else nullcontext():
        return stand_in.handle_request(request)


MOCK_SERVERS: dict[str, HttpHandler] = {
    "offline": _send_to_stand_in,
    "human": human_model.handle_request,
}
