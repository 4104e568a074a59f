"""A `Host` that records a turn's model calls and tool results, and passes them on."""

from dataclasses import replace

from ..protocol import (
    AbortResponse,
    ApiResponse,
    ChatRequest,
    EmbeddingsRequest,
    HarnessEvent,
    Host,
    HostRequest,
    HostResponse,
    JsonObject,
)
from .chat_format import get_message_text, get_tool_schemas, parse_arguments
from .prompt_override import PromptOverride
from .records import ModelCallRecord, ToolCallRecord
from .schema import MAX_MODEL_CALLS
from .scripted_model import ScriptedCaseModel

MAIN_GUARD_ADVICE = 'Delete that code, or indent it under `if __name__ == "__main__":`.'


class CaseRecorder:
    """Stands between the learner's code and `host` during one case.

    It aborts the code for a request that a case does not allow, and sets `refusal` to the reason.
    """

    def __init__(self, host: Host, prompt_override: PromptOverride) -> None:
        self._host = host
        self._prompt_override = prompt_override
        self._is_loading = True
        self._call_ids: list[str] = []  # of `tool_calls`
        self.scripted_model = ScriptedCaseModel()
        self.model_calls: list[ModelCallRecord] = []
        self.tool_calls: list[ToolCallRecord] = []
        self.tool_schemas: dict[str, JsonObject] = {}
        self.refusal = ""
        self.has_provider_error = False

    def start_turn(self) -> None:
        self._is_loading = False
        self.model_calls, self.tool_calls, self._call_ids = [], [], []

    def mark_paused(self, name: str, arguments: JsonObject) -> None:
        """Record that the agent waits for a decision on this call."""
        for index, call in enumerate(self.tool_calls):
            if call == ToolCallRecord(name, arguments):  # it has no result and no pause yet
                self.tool_calls[index] = replace(call, is_paused=True)
                return

    def emit(self, event: HarnessEvent) -> None:
        if event["type"] == "tool_result" and event["call_id"] in self._call_ids:
            # A model may reuse an id, so this is the last call with it.
            index = max(i for i, item in enumerate(self._call_ids) if item == event["call_id"])
            self.tool_calls[index] = replace(
                self.tool_calls[index],
                result=event["text"],
                is_executed=event["executed"],
                is_failed=event["failed"],
            )
        self._host.emit(event)

    def request(self, message: HostRequest) -> HostResponse:
        if refusal := self._refuse(message):
            return refusal
        message = self._prompt_override.apply_prompt(_disable_streaming(message))
        return self._record(message, self._host.request(message))

    async def request_async(self, message: HostRequest) -> HostResponse:
        if refusal := self._refuse(message):
            return refusal
        message = self._prompt_override.apply_prompt(_disable_streaming(message))
        return self._record(message, await self._host.request_async(message))

    def request_scripted(
        self, message: ChatRequest | EmbeddingsRequest
    ) -> ApiResponse | AbortResponse:
        """Like `request`, but the scripted model answers in place of the host."""
        return self._record(message, self._refuse(message) or self.scripted_model.respond(message))

    def _refuse(self, message: HostRequest) -> AbortResponse | None:
        if message["type"] == "input":
            self.refusal = (
                f"The code calls input(), and nobody types in a case. {MAIN_GUARD_ADVICE}"
            )
        elif message["type"] == "chat" and self._is_loading:
            self.refusal = (
                "The file calls the model while it loads, and only the case should do that. "
                f"Look for an `invoke` outside any function. {MAIN_GUARD_ADVICE}"
            )
        elif message["type"] == "chat" and len(self.model_calls) >= MAX_MODEL_CALLS:
            self.refusal = (
                f"The agent called the model {MAX_MODEL_CALLS} times for one message and had not "
                "finished, so the case stopped it. Limit its model calls."
            )
        return {"type": "abort", "message": self.refusal} if self.refusal else None

    def _record[Response: HostResponse](self, message: HostRequest, response: Response) -> Response:
        received: HostResponse = response
        if received["type"] == "api":
            self.has_provider_error = received["status"] >= 400
            if message["type"] == "chat" and not self.has_provider_error:
                self._record_chat(message, received["body"])
        return response

    def _record_chat(self, request: ChatRequest, completion: JsonObject) -> None:
        body, usage = request["body"], completion.get("usage") or {}
        schemas = get_tool_schemas(body)
        self.tool_schemas |= schemas
        self.model_calls.append(
            ModelCallRecord(
                tuple((message["role"], get_message_text(message)) for message in body["messages"]),
                tuple(schemas),
                tuple(segment["name"] for segment in request["path"]),
                usage.get("prompt_tokens", 0),
                usage.get("completion_tokens", 0),
            )
        )
        for call in completion["choices"][0]["message"].get("tool_calls") or ():
            self._call_ids.append(call["id"])
            self.tool_calls.append(ToolCallRecord(call["function"]["name"], parse_arguments(call)))


def _disable_streaming(message: HostRequest) -> HostRequest:
    """Ask for a chat reply in one response, so that it can be recorded."""
    return {**message, "stream": False} if message["type"] == "chat" else message
