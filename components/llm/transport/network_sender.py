"""The transport's innermost layer, which controls what is sent to a provider and what returns."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx2

from components.common import limits
from components.common.errors import ErrorCode, WorkshopError
from components.common.redaction import redact_keys
from components.http.transport import create_transport, iter_limited_body
from components.llm.connection import Connection

# The clients add headers from the host's environment to every request. A URL that is not from the
# host's settings receives only these.
ALLOWED_REQUEST_HEADERS = ("accept", "content-type", "user-agent")
ALLOWED_RESPONSE_HEADERS = ("content-type", "retry-after")  # so the client never stores a cookie
CONNECT_TIMEOUT_SECONDS = 10
ANTHROPIC_VERSION = "2023-06-01"


@dataclass
class NetworkSender:
    """Sends a request with the credentials of `connection`, within the time and size limits.

    `max_seconds` and `max_megabytes` replace the limits of a model call.
    """

    connection: Connection
    max_seconds: int | None = None
    max_megabytes: int | None = None

    def __call__(self, request: httpx2.Request) -> httpx2.Response:
        connection = self.connection
        if connection.access and not connection.is_metered:  # metered calls are already authorized
            connection.access.require_host()
        deadline = time.monotonic() + (self.max_seconds or limits.MODEL_CALL_SECONDS)
        timeout = httpx2.Timeout(limits.MODEL_READ_TIMEOUT_SECONDS, connect=CONNECT_TIMEOUT_SECONDS)
        outgoing_request = httpx2.Request(
            request.method,
            request.url.copy_merge_params(connection.query),
            headers=_build_headers(request, connection),
            content=request.content,
            extensions={"timeout": timeout.as_dict()},
        )
        response = create_transport(public_only=connection.requires_public_address).handle_request(
            outgoing_request
        )
        _reject_redirect_or_html(response)
        max_bytes = (self.max_megabytes or limits.REPLY_MB) * 2**20
        chunks = iter_limited_body(response, max_bytes=max_bytes, deadline=deadline)
        headers = {
            name: value
            for name, value in response.headers.items()
            if name in ALLOWED_RESPONSE_HEADERS
        }
        stream = _ResponseStream(_redact_chunks(chunks, connection.key), response)
        return httpx2.Response(response.status_code, headers=headers, stream=stream)


def _build_headers(request: httpx2.Request, connection: Connection) -> dict[str, str]:
    """Return the allowed headers of `request`, and the credentials of `connection`.

    The key is added only here, so that no client, log or exception ever contains it.
    """
    headers = {
        name: value
        for name, value in request.headers.items()
        if name in ALLOWED_REQUEST_HEADERS
        or (connection.is_from_settings and name != "authorization")
    }
    if not (connection.key.isascii() and connection.key.isprintable()):
        raise WorkshopError("The API key contains an invalid character.", "Paste it again.")
    if connection.key:
        headers["authorization"] = f"Bearer {connection.key}"
        if "api-version" in connection.query:  # Azure's versioned API reads only this header
            headers["api-key"] = connection.key
        if connection.provider == "anthropic" and request.url.path.endswith("/models"):
            del headers["authorization"]  # this endpoint belongs to Anthropic's native API
            headers |= {"x-api-key": connection.key, "anthropic-version": ANTHROPIC_VERSION}
    elif (url_parts := urlsplit(connection.url)).username:
        url = httpx2.URL(url_parts.geturl())
        authorized_request = next(httpx2.BasicAuth(url.username, url.password).auth_flow(request))
        headers["authorization"] = authorized_request.headers["authorization"]
    return headers


def _reject_redirect_or_html(response: httpx2.Response) -> None:
    """Close `response` and raise, if it is a redirect or a web page."""
    if response.is_redirect:  # following it would send the key to a URL that the user did not enter
        cause = "The model server's URL redirects to another URL."
    elif "html" in response.headers.get("content-type", "") and response.status_code != 429:
        cause = f"The server returned a web page (HTML, status {response.status_code})."
    else:
        return
    response.close()
    if response.is_server_error:  # a gateway's error page, which does not mean a wrong URL
        raise WorkshopError(cause, code=ErrorCode.PROVIDER_UNAVAILABLE)
    advice = "Check the server's URL, and whether the network requires a sign-in."
    raise WorkshopError(cause, advice, code=ErrorCode.INVALID_RESPONSE)


def _redact_chunks(chunks: Iterator[bytes], key: str) -> Iterator[bytes]:
    """Yield `chunks` with keys redacted, because providers quote the key in their errors.

    Only complete lines are redacted and yielded, because a chunk may end inside the key.
    """
    partial_line = b""
    for chunk in chunks:
        lines, newline, partial_line = (partial_line + chunk).rpartition(b"\n")
        if newline:
            yield redact_keys(lines.decode(errors="replace"), key).encode() + newline
    yield redact_keys(partial_line.decode(errors="replace"), key).encode()


class _ResponseStream(httpx2.SyncByteStream):
    """Yields `chunks`. Closing it closes `source`, and so the connection to the server."""

    def __init__(self, chunks: Iterator[bytes], source: httpx2.Response) -> None:
        self._chunks = chunks
        self._source = source

    def __iter__(self) -> Iterator[bytes]:
        return self._chunks

    def close(self) -> None:
        self._source.close()
