"""Responses of Ollama's /api/pull, written from its API documentation."""

import json
import threading

import httpx2

MODEL_LAYER = {"status": "pulling a3de", "digest": "sha256:a3de", "total": 4_000_000_000}
LICENSE_LAYER = {"status": "pulling d18a", "digest": "sha256:d18a", "total": 11_000}
# `completed` is absent until a layer's first bytes have arrived.
FIRST_EVENTS = [{"status": "pulling manifest"}, MODEL_LAYER, MODEL_LAYER | {"completed": 10**9}]
LAST_EVENTS = [
    MODEL_LAYER | {"completed": MODEL_LAYER["total"]},
    LICENSE_LAYER | {"completed": LICENSE_LAYER["total"]},
    {"status": "verifying sha256 digest"},
    {"status": "writing manifest"},
    {"status": "success"},
]


def encode_lines(events):
    return "".join(f"{json.dumps(event)}\n" for event in events).encode()


def build_pull_response(*events):
    return httpx2.Response(200, content=encode_lines(events))


class PausedPull:
    """A pull on `server` that stays at 25% until the server's `resume_event` is set."""

    def __init__(self, server):
        self.is_closed = threading.Event()  # set when the client has disconnected
        self._server = server
        server.enqueue(httpx2.Response(200, content=self._iter_chunks()))

    def _iter_chunks(self):
        try:
            yield encode_lines(FIRST_EVENTS)
            while not self._server.resume_event.wait(0.05):
                yield encode_lines(FIRST_EVENTS[-1:])
        except GeneratorExit:
            self.is_closed.set()
            raise
        yield encode_lines(LAST_EVENTS)
