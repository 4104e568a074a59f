"""The mock server behind Be the model: a person writes each reply, under the real client."""

from typing import Any

import httpx2

from components.common.events import LISTENER
from components.llm import stand_in
from components.llm.connection import HUMAN


def handle_request(request: httpx2.Request) -> httpx2.Response:
    """Answer a chat `request` with the reply of the current run's user. Block until it arrives.

    The stand-in validates the history, formats the response and answers embedding requests.
    """
    return stand_in.handle_request(request, _wait_for_message, model_name=HUMAN.model)


def _wait_for_message(body: dict[str, Any]) -> dict[str, Any]:
    reply = LISTENER.get().wait_for_reply(body)
    calls = [stand_in.create_tool_call(call.name, call.args) for call in reply.calls]
    message = {"role": "assistant", "content": reply.text or None}
    return message | {"tool_calls": calls} if calls else message
