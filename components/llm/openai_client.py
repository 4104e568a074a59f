"""OpenAI's clients, configured to use `ModelTransport`. Most providers implement this API."""

import functools
from typing import Any

import httpx2
import langchain_openai
import openai

from components.llm.connection import Connection
from components.llm.transport.interfaces import HttpHandler
from components.llm.transport.model_transport import ModelTransport

# The transport adds the real key. Without any key, the clients would read OPENAI_API_KEY.
PLACEHOLDER_KEY = "added-by-the-transport"
NO_CLIENT = sentinel("NO_CLIENT")


class FastChatOpenAI(langchain_openai.ChatOpenAI):
    """`ChatOpenAI` without the SDK's type-driven transformation of each message."""

    name: str | None = "ChatOpenAI"  # shown in a chain's graph

    def _get_request_payload(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Move the messages to `extra_body`, which the SDK sends unchanged.

        They are already plain JSON, and transforming them takes most of a long chat's time. Two
        fields of relayed requests move too. With `response_format`, the SDK would parse the reply,
        which the learner's client must do. Most servers know the token limit only as `max_tokens`.
        """
        payload = super()._get_request_payload(*args, **kwargs)
        if "messages" in payload:
            extra_body = {"messages": payload["messages"]}
            if isinstance(payload.get("response_format"), dict):
                extra_body["response_format"] = payload.pop("response_format")
            if "max_completion_tokens" in payload:
                extra_body["max_tokens"] = payload.pop("max_completion_tokens")
            payload |= {"messages": [], "extra_body": extra_body}
        return payload


def create_chat_model(
    connection: Connection, server: HttpHandler | None, **options: Any
) -> FastChatOpenAI:
    """Create a chat model. It does not stream, because the transport does that."""
    client = create_sdk_client(connection, server)
    return FastChatOpenAI(
        model=connection.model,
        api_key=lambda: PLACEHOLDER_KEY,
        root_client=client,
        client=client.chat.completions,
        async_client=NO_CLIENT,  # the default async client would bypass the transport
        disable_streaming=True,
        **options,
    )


def create_embedding_model(connection: Connection, model: str) -> langchain_openai.OpenAIEmbeddings:
    return langchain_openai.OpenAIEmbeddings(
        model=model,
        api_key=lambda: PLACEHOLDER_KEY,
        client=create_sdk_client(connection).embeddings,
        async_client=NO_CLIENT,
        check_embedding_ctx_length=False,  # the check would download a tokenizer
        # Not every server supports the default, base64. The stand-in does, and it is faster.
        model_kwargs={} if connection.is_offline else {"encoding_format": "float"},
    )


def create_sdk_client(
    connection: Connection,
    server: HttpHandler | None = None,
    event_hooks: dict[str, list[Any]] | None = None,
) -> openai.OpenAI:
    """Create a client of the OpenAI SDK. It makes no retries, because the transport does that."""
    transport = ModelTransport(connection, server)
    return openai.OpenAI(
        base_url=connection.openai_url,
        api_key=PLACEHOLDER_KEY,
        max_retries=0,
        http_client=httpx2.Client(transport=transport, event_hooks=event_hooks, trust_env=False),
    )


@functools.lru_cache(maxsize=64)
def get_model_profile(model: str) -> dict[str, Any]:
    """Return LangChain's profile of `model`, or an empty dict if it is not an OpenAI model."""
    chat_model = FastChatOpenAI(
        model=model, api_key=lambda: PLACEHOLDER_KEY, client=NO_CLIENT, async_client=NO_CLIENT
    )
    return dict(chat_model.profile or {})
