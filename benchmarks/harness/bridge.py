"""The browser's side of the Python bridge, for a simulated learner. See browser_python.js."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from components.runtime.browser.channel import encode_line
from tests.support.page_model import CheckFailedError
from tests.support.websocket_client import TIMEOUT_SECONDS, WebSocketClient

type Json = dict[str, Any]

COMPONENT_KEY = "browser_python"
POLL_SECONDS = 0.25


class SimulatedBridge:
    """Exchanges the packets of one command at a time. It runs no Python."""

    def __init__(self, client: WebSocketClient) -> None:
        self._client = client
        self._sent_text = self._received_text = ""
        self._request_count = 0

    @property
    def data(self) -> Any:
        """What the server last passed to the component."""
        return json.loads(self._client.page.find_node("bidi_component", COMPONENT_KEY).proto.json)

    async def receive_command(self) -> None:
        self._sent_text = self._received_text = ""
        await self._poll_until(lambda: self._find_message(type="command"))

    def emit(self, event: Json) -> None:
        self._sent_text += encode_line({"type": "event", "event": event})

    async def send_request(self, request: Json) -> Any:
        """Send `request`, and return its response."""
        self._request_count = request_id = self._request_count + 1
        self._sent_text += encode_line({"type": "request", "id": request_id, "request": request})
        message = await self._poll_until(lambda: self._find_message(id=request_id))
        return message["response"]

    async def send_result(self, result: Json) -> None:
        """Send `result`, and wait until the page shows the finished run."""
        self._sent_text += encode_line({"type": "result", "result": result})
        await self._poll_until(lambda: not self.data["isPolling"])

    def _find_message(self, **fields: object) -> Json | None:
        messages = map(json.loads, self._received_text.split("\n")[:-1])
        return next((message for message in messages if fields.items() <= message.items()), None)

    async def _poll_until(self, get_value: Callable[[], Any]) -> Any:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await self._exchange_packets()
                while not (value := get_value()):
                    await asyncio.sleep(POLL_SECONDS)
                    await self._exchange_packets()
        except TimeoutError:
            raise CheckFailedError(f"The run is stuck: {self._client.page.errors}") from None
        return value

    async def _exchange_packets(self) -> None:
        packet: Json = {"time": asyncio.get_running_loop().time()}
        if received := self.data["packet"]:
            packet |= {
                "commandId": received["commandId"],
                "offset": received["receivedCount"],
                "text": self._sent_text[received["receivedCount"] :],
                "receivedCount": len(self._received_text),
            }
        await self._client.trigger_component(COMPONENT_KEY, "packet", packet)
        if received := self.data["packet"]:
            self._received_text += received["text"][len(self._received_text) - received["offset"] :]
