"""Replaces the main agent's system prompt in its requests, so that agent.py stays unchanged."""

from typing import Any

from langchain_core.runnables.config import var_child_runnable_config

from ..protocol import ChatRequest, HostRequest, JsonObject
from .scoring import SYSTEM_ROLES

HOOK_SUFFIXES = (".before_agent", ".before_model", ".after_model", ".after_agent")


class PromptOverride:
    """Applies `system_prompt` to the main agent of one case. An empty prompt changes nothing.

    The main agent is the first graph node that calls the model outside a tool and a middleware
    hook, other than to classify. A subagent's requests come from another node or a nested graph.
    """

    def __init__(self, system_prompt: str = "") -> None:
        self.agent: Any = None  # set once agent.py has loaded
        self._system_prompt = system_prompt
        self._main_location: list[str] | None = None

    def apply_prompt(self, request: HostRequest) -> HostRequest:
        """Return `request`, with its first system message replaced if it is the main agent's."""
        if not self._system_prompt or request["type"] != "chat" or not self._is_main(request):
            return request
        messages = request["body"]["messages"]
        if messages and messages[0]["role"] in SYSTEM_ROLES:
            messages = messages[1:]
        messages = [{"role": "system", "content": self._system_prompt}, *messages]
        return {**request, "body": request["body"] | {"messages": messages}}

    def _is_main(self, request: ChatRequest) -> bool:
        metadata = (var_child_runnable_config.get() or {}).get("metadata", {})
        location = [segment["name"] for segment in request["path"]]
        location.append(metadata.get("langgraph_node", ""))
        if (
            any(segment["call_id"] for segment in request["path"])
            or any(name.endswith(HOOK_SUFFIXES) for name in location)
            or self._is_classification(request["body"], location)
        ):
            return False
        self._main_location = self._main_location or location
        return location == self._main_location

    def _is_classification(self, body: JsonObject, location: list[str]) -> bool:
        """Return whether `body` asks only for structured output, as a router's request does.

        So does `create_agent` with a `response_format` and no tools, which is the main agent.
        """
        if location == ["model"] and "tools" not in self.agent.nodes:
            return False
        is_tool_forced = isinstance(body.get("tool_choice"), dict)
        return is_tool_forced or bool(body.get("response_format") and not body.get("tools"))
