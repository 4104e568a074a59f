"""A fake model server on loopback, with OpenAI's and Ollama's APIs, and builders of responses."""

import json
import re
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx2

from components.harness.word_vectors import embed_text
from components.llm import stand_in
from components.llm.observations import get_observations_by_fingerprint
from components.llm.scripted_servers import create_ollama_server

SSE_HEADERS = {"content-type": "text/event-stream"}


class RecordedRequest(NamedTuple):
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


class FakeModelServer:
    """Records each request. It returns the enqueued responses first, and then the stand-in's."""

    path, query, model = "/v1", "", "able"
    preset = ""  # the entry of PROVIDERS whose URL it replaces

    def __init__(self):
        self.requests = []
        self.response_queue = deque()
        self.ollama_models = ["able", "plain"]  # only "able" supports tools
        self.ollama_details = {"able-thinker": {"capabilities": ["tools", "thinking"]}}
        self.resume_event = threading.Event()  # set it to resume a paused response
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                raw = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                provider.requests.append(RecordedRequest(self.path, headers, raw))
                response = provider.handle_request(
                    httpx2.Request(
                        self.command, provider.url + self.path, headers=headers, content=raw
                    )
                )
                try:
                    self.send_response(response.status_code)
                    for name, value in response.headers.items():
                        if name != "transfer-encoding":
                            self.send_header(name, value)
                    self.end_headers()
                    for chunk in response.stream:
                        self.wfile.write(chunk)
                except OSError:
                    pass  # the client disconnected, as it does on Stop

            do_POST = do_GET

            def log_message(self, *args):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.resume_event.set()
        self._server.shutdown()
        self._server.server_close()
        get_observations_by_fingerprint.cache_clear()  # a later server may get the same port

    @property
    def base_url(self):
        return self.url + self.path + self.query

    @property
    def chat_requests(self):
        return [
            request
            for request in self.requests
            if request.raw and not re.search("/api/show|/embed", request.path)
        ]

    @property
    def embedding_requests(self):
        return [request for request in self.requests if "/embed" in request.path]

    def enqueue(self, *responses):
        """Add `responses` for the next POST requests. Each may be a function of the request."""
        self.response_queue.extend(responses)

    def handle_request(self, request):
        match request.url.path:
            case "/api/tags":
                models = [{"model": f"{name}:latest"} for name in self.ollama_models]
                return httpx2.Response(200, json={"models": models})
            case "/api/show" if details := self.ollama_details.get(
                json.loads(request.content)["model"]
            ):
                return httpx2.Response(200, json=details)
            case "/api/show" if b"embedder" in request.content:
                return httpx2.Response(200, json={"capabilities": ["embedding"], "model_info": {}})
            case "/models" | "/v1/models":
                return httpx2.Response(200, json={"data": [{"id": stand_in.MODEL_NAME}]})
            case "/api/show":
                tools = ["tools"] if b"able" in request.content else []
                return httpx2.Response(
                    200, json={"capabilities": ["completion", *tools], "model_info": {}}
                )
            case "/api/embed" if not self.response_queue:
                texts = json.loads(request.content)["input"]
                return httpx2.Response(
                    200, json={"embeddings": [embed_text(text, None) for text in texts]}
                )
        if self.response_queue and request.method == "POST":
            response = self.response_queue.popleft()
            return response(request) if callable(response) else response
        if request.url.path == "/api/chat":
            return create_ollama_server("plain")(request)
        return stand_in.handle_request(request)

    def build_paused_response(self, first_text, remaining_text):
        """Return a stream that pauses after `first_text` until `resume_event` is set."""

        def iter_chunks():
            yield encode_events({"content": first_text}, finish=None)
            self.resume_event.wait(60)
            yield encode_events({"content": remaining_text})

        return httpx2.Response(200, headers=SSE_HEADERS, content=iter_chunks())


def encode_events(*deltas, finish="stop", usage=None):
    """Encode `deltas` as a Chat Completions stream. `usage` is (input tokens, output tokens)."""
    choices = [{"index": 0, "delta": {"role": "assistant"} | delta} for delta in deltas]
    chunks = [{"choices": [choice]} for choice in choices]
    if finish:
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if usage:
        counts = {
            "prompt_tokens": usage[0],
            "completion_tokens": usage[1],
            "total_tokens": sum(usage),
        }
        chunks.append({"choices": [], "usage": counts})
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode()


def build_stream_response(*deltas, **kwargs):
    return httpx2.Response(200, headers=SSE_HEADERS, content=encode_events(*deltas, **kwargs))


def build_text_response(*tokens, **kwargs):
    return build_stream_response(*({"content": token} for token in tokens), **kwargs)


def build_call_delta(name, arguments, id="call_1", index=0):
    """Return a stream delta that calls `name`. `arguments` is a dict, or raw JSON text."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": name, "arguments": text}
    return {"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]}


def build_tool_response(name, **arguments):
    return build_stream_response(build_call_delta(name, arguments), finish="tool_calls")


def build_error_response(status, message, headers=None, **fields):
    return httpx2.Response(status, headers=headers, json={"error": {"message": message, **fields}})
