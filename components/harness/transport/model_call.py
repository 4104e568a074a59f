"""One HTTP request of a model client, answered by the host. It is independent of HTTP libraries."""

import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from urllib.parse import urlsplit

from ..channel import get_channel
from ..network import NetworkUnavailableError
from ..protocol import HostRequest, HostResponse, JsonObject
from ..tool_calls import ToolCallLog, parse_json_object
from .endpoint import Endpoint, UnsupportedRequestError, decode_vectors, get_message
from .ollama_api import OllamaChatEndpoint, OllamaEmbedEndpoint, OllamaGenerateEndpoint
from .openai_api import ChatCompletionsEndpoint, EmbeddingsEndpoint, TextCompletionsEndpoint
from .responses_api import ResponsesEndpoint

# By the end of the URL's path, in order of precedence. The URL's host does not matter.
ENDPOINTS: dict[str, type[Endpoint]] = {
    "/api/chat": OllamaChatEndpoint,
    "/api/generate": OllamaGenerateEndpoint,
    "/api/embed": OllamaEmbedEndpoint,
    "/api/embeddings": OllamaEmbedEndpoint,
    "/chat/completions": ChatCompletionsEndpoint,
    "/completions": TextCompletionsEndpoint,
    "/embeddings": EmbeddingsEndpoint,
    "/responses": ResponsesEndpoint,
}


class ModelCall:
    """Call `send` or `send_async`. Then read `status` and `headers`, and iterate over the body.

    Raises `NetworkUnavailableError` if `url` does not belong to a model's API.
    """

    def __init__(self, url: str, headers: Mapping[str, str], content: bytes | str) -> None:
        self._channel = get_channel()
        self._log = self._channel.workspace.get_state(ToolCallLog)
        self._path = self._log.get_current_path()
        self._endpoint = _create_endpoint(url, headers, content)
        self._streamed_text = ""
        self._request: HostRequest | None = None
        self._response: HostResponse
        try:
            self._request = self._create_request()
        except UnsupportedRequestError as error:
            self._reject(str(error))
        except (AttributeError, KeyError, TypeError) as error:
            self._reject(f"The request body has a missing or invalid field: {error}")

    @property
    def status(self) -> int:
        return self._response["status"] if self._response["type"] == "api" else 200

    @property
    def headers(self) -> dict[str, str]:
        """The response's headers. They disable the OpenAI SDK's retries, since the host retries."""
        is_stream = self._endpoint.is_streaming and self.status < 400
        content_type = self._endpoint.stream_content_type if is_stream else "application/json"
        return {"content-type": content_type, "x-should-retry": "false"}

    def send(self) -> None:
        """Send the next request to the host. A rejected call has none."""
        if self._request:
            self._response = self._channel.request(self._request)

    async def send_async(self) -> None:
        if self._request:
            self._response = await self._channel.request_async(self._request)

    def iterate_body(self) -> Iterator[bytes]:
        """Yield the HTTP body. For a stream, request each chunk when the client reads it."""
        yield self._encode_response(is_first=True)
        while self._request:
            self.send()
            yield self._encode_response(is_first=False)

    async def iterate_body_async(self) -> AsyncIterator[bytes]:
        yield self._encode_response(is_first=True)
        while self._request:
            await self.send_async()
            yield self._encode_response(is_first=False)

    def _create_request(self) -> HostRequest:
        body = self._endpoint.build_body()
        if self._endpoint.request_type == "embeddings":
            return {"type": "embeddings", "body": body, "path": self._path}
        self._log.report_results(body["messages"], self._path)
        is_streaming = self._endpoint.is_streaming
        return {"type": "chat", "body": body, "stream": is_streaming, "path": self._path}

    def _reject(self, message: str) -> None:
        error = {"message": message, "type": "invalid_request_error"}
        self._response = {"type": "api", "status": 400, "body": {"error": error}}

    def _encode_response(self, *, is_first: bool) -> bytes:
        """Return the body's bytes for the latest response, and set the request that follows it."""
        endpoint, response = self._endpoint, self._response
        if response["type"] == "chunk":
            self._request = {"type": "next_chunk", "stream_id": response["stream_id"]}
            return self._encode_text(response["text"])
        assert response["type"] == "api"
        self._request, body = None, response["body"]
        if response["status"] >= 400:
            error = endpoint.convert_error(body)
            return json.dumps(error).encode() if is_first else self._encode_events([error])
        if endpoint.request_type == "embeddings":
            return json.dumps(endpoint.convert_reply(decode_vectors(body))).encode()
        self._log.add_reply(get_message(body), self._path)
        if not endpoint.is_streaming:
            return json.dumps(endpoint.convert_reply(body)).encode()
        # If the chunks turned out to be reasoning or a failed attempt, the whole text remains.
        remaining_text = (get_message(body).get("content") or "").removeprefix(self._streamed_text)
        return (
            self._encode_text(remaining_text)
            + self._encode_events(endpoint.create_final_events(body))
            + endpoint.encode_stream_end().encode()
        )

    def _encode_text(self, text: str) -> bytes:
        """Encode one chunk for each word, because the host joins tokens to save round trips."""
        self._streamed_text += text
        words = re.findall(r"\s*\S+|\s+", text)
        events = [event for word in words for event in self._endpoint.create_text_events(word)]
        return self._encode_events(events)

    def _encode_events(self, events: list[JsonObject]) -> bytes:
        return "".join(map(self._endpoint.encode_event, events)).encode()


class _UnsupportedEndpoint(Endpoint):
    """Any other endpoint of a model's API, such as images or the list of models."""

    def build_body(self) -> JsonObject:
        raise UnsupportedRequestError(
            f"{self.payload['path']} is not available here. Only chat and embedding requests are."
        )


def _create_endpoint(url: str, headers: Mapping[str, str], content: bytes | str) -> Endpoint:
    path = urlsplit(url).path.rstrip("/")
    for suffix, endpoint_class in ENDPOINTS.items():
        if path.endswith(suffix) and (payload := parse_json_object(content)):
            return endpoint_class(payload)
    if "x-stainless-lang" in headers or headers.get("user-agent", "").startswith("ollama"):
        # An SDK would replace the message of a connection error with its own.
        return _UnsupportedEndpoint({"path": path})
    raise NetworkUnavailableError.for_address(url)
