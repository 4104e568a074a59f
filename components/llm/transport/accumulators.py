"""Accumulators, which assemble one complete reply from the stream events of each chat API."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from components.common.errors import ErrorCode, WorkshopError
from components.common.limitations import LIMITATION_FIELD, Limitation
from components.common.replies import TOKEN_LIMIT, Reply, ServerFields, ToolCall
from components.llm.reasoning import join_surrogates, split_reasoning
from components.llm.transport.interfaces import Endpoint, JsonObject, ModelResponse
from components.llm.transport.tool_calls import PartialToolCall, build_tool_calls, merge_fragment

# Replaces `data: [DONE]`. Like any non-streamed message, it implies the finish reason "stop".
END_OF_STREAM: JsonObject = {"choices": [{"message": {}}]}
NORMAL_FINISH_REASONS = (
    "stop",
    "tool_calls",
    "function_call",
    "completed",
    "end_turn",
    "eos",
    "eos_token",
)
TOKEN_LIMIT_FINISH_REASONS = ("length", "max_tokens", "max_output_tokens", "model_length")


@dataclass
class ResponseAccumulator(ABC):
    """Collects the events of one response. The client sees nothing until the reply is complete."""

    text: str = ""
    reasoning: str = ""
    calls: list[PartialToolCall] = field(default_factory=list)
    finish_reason: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    server_fields: JsonObject = field(default_factory=dict)
    limitations: tuple[Limitation, ...] = ()

    @abstractmethod
    def add_event(self, event: JsonObject) -> str:
        """Add one stream event, and return the text that it appends to the reply."""

    @abstractmethod
    def build_client_body(self, reply: Reply) -> JsonObject:
        """Return `reply` as the body of a non-streaming response of this API."""

    @property
    def has_output(self) -> bool:
        return bool(self.text or self.reasoning or self.calls)

    def build_response(self) -> ModelResponse:
        """Return the complete response. Raise if the stream or a tool call is incomplete."""
        if not self.finish_reason:
            raise WorkshopError(
                "The provider dropped the stream before the answer was finished.",
                "Try again. No incomplete tool call was run.",
                code=ErrorCode.STREAM_INTERRUPTED,
            )
        ended_by = _normalize_finish_reason(self.finish_reason)
        if ended_by and self.calls:
            reason = Reply("", ended_by=ended_by).incomplete_message
            raise WorkshopError(
                f"{reason} It was in the middle of a tool call.",
                "The call was not run. Ask for less in one question, or rephrase it.",
                code=ErrorCode.REPLY_TRUNCATED,
            )
        inline_reasoning, text = split_reasoning(self.text)
        calls = build_tool_calls(self.calls)
        reply = Reply(
            text,
            calls,
            reasoning=join_surrogates(self.reasoning) or inline_reasoning,
            ended_by=ended_by,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            server_fields=self._build_server_fields(calls),
            limitations=self.limitations,
        )
        return ModelResponse(reply, self.build_client_body(reply))

    def _build_server_fields(self, calls: tuple[ToolCall, ...]) -> ServerFields | None:
        on_calls = {
            call.id: partial_call.server_fields
            for call, partial_call in zip(calls, self.calls, strict=True)
            if partial_call.server_fields
        }
        on_message = json.loads(join_surrogates(json.dumps(self.server_fields, ensure_ascii=False)))
        return ServerFields("", on_message, on_calls) if on_message or on_calls else None


class ChatCompletionsAccumulator(ResponseAccumulator):
    """For OpenAI's Chat Completions API, which most providers implement."""

    def add_event(self, event: JsonObject) -> str:
        if str(event.get("type")).startswith("response."):
            raise WorkshopError(
                "The server answered a Chat Completions request in the Responses API's format.",
                "Check the server's URL and the model's name.",
            )
        if usage := event.get("usage"):
            self._set_usage(usage)
        choice = (event.get("choices") or [{}])[0]
        is_complete_message = "message" in choice and "delta" not in choice
        default_reason = "stop" if is_complete_message else ""
        self.finish_reason = str(
            choice.get("finish_reason") or self.finish_reason or default_reason
        )
        delta = choice.get("delta") or choice.get("message") or {}
        for index, call in enumerate(delta.get("tool_calls") or ()):
            merge_fragment(self.calls, call | {"index": index} if is_complete_message else call)
        self._add_server_fields(delta)
        if isinstance(values := delta.get(LIMITATION_FIELD), list):
            self.limitations = tuple(item for item in Limitation if item in values)
        content = delta.get("content") or delta.get("refusal")
        self.reasoning += delta.get("reasoning_content") or delta.get("reasoning") or ""
        if isinstance(content, list):
            self.reasoning += _extract_text(content, "thinking")
        text = _extract_text(content)
        self.text += text
        return text

    def _set_usage(self, usage: JsonObject) -> None:
        """Replace the token counts, because some servers repeat the total in every event."""
        self.input_tokens = int(usage.get("prompt_tokens") or 0)
        # Gemini includes its reasoning tokens only in the total.
        remaining_tokens = int(usage.get("total_tokens") or 0) - self.input_tokens
        self.output_tokens = max(int(usage.get("completion_tokens") or 0), remaining_tokens)

    def _add_server_fields(self, delta: JsonObject) -> None:
        fields = self.server_fields
        if isinstance(reasoning := delta.get("reasoning_content"), str):
            fields["reasoning_content"] = fields.get("reasoning_content", "") + reasoning
        if extra_content := delta.get("extra_content"):
            fields["extra_content"] = extra_content
        for detail in delta.get("reasoning_details") or ():
            details = fields.setdefault("reasoning_details", [])
            last = details[-1] if details else {}
            is_same_block = all(last.get(name) == detail.get(name) for name in ("type", "index"))
            if "text" in last and is_same_block:
                last |= detail | {"text": (last["text"] or "") + (detail.get("text") or "")}
            else:
                details.append(detail)

    def build_client_body(self, reply: Reply) -> JsonObject:
        message: JsonObject = {"role": "assistant", "content": reply.text}
        if reply.calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": json.dumps(call.args)},
                }
                for call in reply.calls
            ]
        usage = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
        finish_reason = reply.ended_by or ("tool_calls" if reply.calls else "stop")
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        return {"choices": [choice], "usage": usage}


@dataclass
class ResponsesAccumulator(ResponseAccumulator):
    """For OpenAI's Responses API."""

    _output_items: dict[int, JsonObject] = field(default_factory=dict)
    _response: JsonObject = field(default_factory=dict)

    def add_event(self, event: JsonObject) -> str:
        match event.get("type"):
            case "response.output_item.added" | "response.output_item.done":
                self._output_items[event["output_index"]] = event["item"]
            case "response.function_call_arguments.delta":
                self._output_items[event["output_index"]]["arguments"] += event["delta"]
            case "response.output_text.delta":
                block = {"type": "output_text", "text": event["delta"], "annotations": []}
                self._output_items[event["output_index"]]["content"].append(block)
                return str(event["delta"])
            case "response.completed" | "response.incomplete":
                self._read_final_response(event["response"])
            case None if "output" in event:  # a non-streamed response
                self._read_final_response(event)
        return ""

    def _read_final_response(self, response: JsonObject) -> None:
        # OpenAI repeats all output items in the final response. Some gateways omit them.
        output = response["output"] or list(self._output_items.values())
        self._response = response | {"output": output}
        incomplete_reason = (response.get("incomplete_details") or {}).get("reason")
        self.finish_reason = incomplete_reason or response["status"]
        usage = response.get("usage") or {}
        self.input_tokens = int(usage.get("input_tokens") or 0)
        self.output_tokens = int(usage.get("output_tokens") or 0)
        for item in output:
            if item["type"] == "function_call":
                self.calls.append(PartialToolCall(item["call_id"], item["name"], item["arguments"]))
            elif item["type"] == "message":
                self.text += _extract_text(item["content"])
                self.text += _extract_text(item["content"], "refusal")
            elif item["type"] == "reasoning":
                self.reasoning += _extract_text(item.get("summary"))

    def build_client_body(self, reply: Reply) -> JsonObject:
        return self._response


class OllamaAccumulator(ResponseAccumulator):
    """For Ollama's native chat API."""

    def add_event(self, event: JsonObject) -> str:
        message = event.get("message") or {}
        for call in message.get("tool_calls") or ():
            merge_fragment(self.calls, call | {"index": len(self.calls)})
        if event.get("done"):
            self.finish_reason = event.get("done_reason") or "stop"
            self.input_tokens = int(event.get("prompt_eval_count") or 0)
            self.output_tokens = int(event.get("eval_count") or 0)
        self.reasoning += message.get("thinking") or ""
        text = _extract_text(message.get("content"))
        self.text += text
        return text

    def build_client_body(self, reply: Reply) -> JsonObject:
        calls = [{"function": {"name": call.name, "arguments": call.args}} for call in reply.calls]
        return {
            "message": {"role": "assistant", "content": reply.text, "tool_calls": calls},
            "done": True,
            "done_reason": reply.ended_by or "stop",
            "prompt_eval_count": reply.input_tokens,
            "eval_count": reply.output_tokens,
        }


ACCUMULATORS: dict[Endpoint, type[ResponseAccumulator]] = {
    "/chat/completions": ChatCompletionsAccumulator,
    "/responses": ResponsesAccumulator,
    "/api/chat": OllamaAccumulator,
}


def _normalize_finish_reason(finish_reason: str) -> str:
    """Convert a server's `finish_reason` to a value of `Reply.ended_by`."""
    finish_reason = finish_reason.lower()
    if finish_reason in NORMAL_FINISH_REASONS:
        return ""
    return TOKEN_LIMIT if finish_reason in TOKEN_LIMIT_FINISH_REASONS else finish_reason


def _extract_text(content: str | list[JsonObject] | None, field_name: str = "text") -> str:
    """Return `content` if it is a string, or else join the `field_name` values of its blocks."""
    if isinstance(content, list):
        return "".join(_extract_text(block.get(field_name)) for block in content)
    return content or ""
