"""OpenAI's Responses API, which `responses.create` uses, and `ChatOpenAI` for some models."""

import itertools
import time
import uuid
from typing import Any

from ..channel import get_channel
from ..protocol import JsonObject
from .endpoint import (
    Endpoint,
    UnsupportedRequestError,
    create_tool_call,
    get_finish_reason,
    get_message,
    get_token_counts,
    rename_fields,
)

_OPTION_NAMES = {
    "model": "model",
    "temperature": "temperature",
    "top_p": "top_p",
    "max_output_tokens": "max_completion_tokens",
    "parallel_tool_calls": "parallel_tool_calls",
}
_TEXT_PART_TYPES = ("input_text", "output_text", "text")


class StoredConversations(dict[str, list[JsonObject]]):
    """The messages up to each response, by its id, for `previous_response_id`."""


class ResponsesEndpoint(Endpoint):
    """`/responses`, with function tools only."""

    def __init__(self, payload: JsonObject) -> None:
        super().__init__(payload)
        self._id = uuid.uuid4().hex
        self._conversations = get_channel().workspace.get_state(StoredConversations)
        self._messages: list[JsonObject] = []
        self._sequence_numbers = itertools.count()
        self._has_text = False

    def build_body(self) -> JsonObject:
        payload = self.payload
        self._messages = self._get_history() + _convert_input(payload.get("input", []))
        instructions = payload.get("instructions")
        system_messages = [{"role": "system", "content": instructions}] if instructions else []
        body = rename_fields(payload, _OPTION_NAMES)
        body["messages"] = system_messages + self._messages
        body |= rename_fields(payload.get("reasoning") or {}, {"effort": "reasoning_effort"})
        if tools := payload.get("tools"):
            body["tools"] = [_convert_tool(tool) for tool in tools]
        if choice := payload.get("tool_choice"):
            body["tool_choice"] = choice if isinstance(choice, str) else _convert_tool(choice)
        if text_format := (payload.get("text") or {}).get("format"):
            is_schema = text_format["type"] == "json_schema"
            body["response_format"] = _nest_fields(text_format) if is_schema else text_format
        return body

    def convert_reply(self, reply: JsonObject) -> JsonObject:
        message = get_message(reply)
        stored_message = rename_fields(message, {"content": "content", "tool_calls": "tool_calls"})
        stored_message["role"] = "assistant"
        self._conversations[f"resp_{self._id}"] = [*self._messages, stored_message]
        output = [self._create_message_item(message["content"])] if message.get("content") else []
        output += [_create_call_item(call) for call in message.get("tool_calls") or ()]
        response = self._create_response("completed", output) | {"usage": _convert_usage(reply)}
        if get_finish_reason(reply) == "length":
            response["status"] = "incomplete"
            response["incomplete_details"] = {"reason": "max_output_tokens"}
        return response | rename_fields(reply, {"model": "model"})

    def create_text_events(self, text: str) -> list[JsonObject]:
        events = []
        if not self._has_text:
            self._has_text = True
            item = self._create_message_item("") | {"status": "in_progress", "content": []}
            events = [
                self._create_start_event(),
                self._create_event("output_item.added", output_index=0, item=item),
                self._create_text_event("content_part.added", part=_create_text_part("")),
            ]
        return [*events, self._create_text_event("output_text.delta", delta=text, logprobs=[])]

    def create_final_events(self, reply: JsonObject) -> list[JsonObject]:
        response = self.convert_reply(reply)
        events = [] if self._has_text else [self._create_start_event()]
        for index, item in enumerate(response["output"]):
            if item["type"] == "message":
                part = item["content"][0]
                events += [
                    self._create_text_event("output_text.done", text=part["text"], logprobs=[]),
                    self._create_text_event("content_part.done", part=part),
                ]
            else:
                events += self._create_call_events(index, item)
            events.append(self._create_event("output_item.done", output_index=index, item=item))
        return [*events, self._create_event(response["status"], response=response)]

    def _get_history(self) -> list[JsonObject]:
        response_id = self.payload.get("previous_response_id")
        if response_id and response_id not in self._conversations:
            raise UnsupportedRequestError(f"Previous response with id {response_id!r} not found.")
        return self._conversations[response_id] if response_id else []

    def _create_response(self, status: str, output: list[JsonObject]) -> JsonObject:
        defaults = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        echoed_names = (*defaults, "model", "instructions", "previous_response_id", "text")
        return {
            **defaults,
            **rename_fields(self.payload, {name: name for name in echoed_names}),
            "id": f"resp_{self._id}",
            "object": "response",
            "created_at": int(time.time()),
            "status": status,
            "output": output,
        }

    def _create_message_item(self, text: str) -> JsonObject:
        return {
            "type": "message",
            "id": f"msg_{self._id}",
            "role": "assistant",
            "status": "completed",
            "content": [_create_text_part(text)],
        }

    def _create_call_events(self, index: int, item: JsonObject) -> list[JsonObject]:
        position = {"output_index": index, "item_id": item["id"]}
        empty_item = item | {"arguments": "", "status": "in_progress"}
        name, arguments = item["name"], item["arguments"]
        return [
            self._create_event("output_item.added", output_index=index, item=empty_item),
            self._create_event("function_call_arguments.delta", **position, delta=arguments),
            self._create_event(
                "function_call_arguments.done", **position, name=name, arguments=arguments
            ),
        ]

    def _create_start_event(self) -> JsonObject:
        return self._create_event("created", response=self._create_response("in_progress", []))

    def _create_text_event(self, event_type: str, **fields: Any) -> JsonObject:
        position = {"item_id": f"msg_{self._id}", "output_index": 0, "content_index": 0}
        return self._create_event(event_type, **position, **fields)

    def _create_event(self, event_type: str, **fields: Any) -> JsonObject:
        sequence_number = next(self._sequence_numbers)
        return {"type": f"response.{event_type}", "sequence_number": sequence_number, **fields}


def _convert_input(items: str | list[JsonObject]) -> list[JsonObject]:
    if isinstance(items, str):
        return [{"role": "user", "content": items}]
    messages: list[JsonObject] = []
    for item in items:
        match item.get("type", "message"):
            case "message":
                role = "system" if item["role"] == "developer" else item["role"]
                messages.append({"role": role, "content": _convert_content(item["content"])})
            case "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": None})
                call = create_tool_call(item["call_id"], item["name"], item["arguments"])
                messages[-1].setdefault("tool_calls", []).append(call)
            case "function_call_output":
                text = _convert_content(item["output"])
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": text})
            case "reasoning":
                pass
            case item_type:
                raise UnsupportedRequestError(f"Input of type {item_type!r} is not supported here.")
    return messages


def _convert_content(content: str | list[JsonObject]) -> str:
    if isinstance(content, str):
        return content
    for part in content:
        if part["type"] not in _TEXT_PART_TYPES:
            raise UnsupportedRequestError(
                f"Content of type {part['type']!r} is not supported here."
            )
    return "\n".join(part["text"] for part in content)


def _convert_tool(tool: JsonObject) -> JsonObject:
    if tool["type"] != "function":
        raise UnsupportedRequestError(
            f"The tool {tool['type']!r} runs on OpenAI's servers. Only function tools work here."
        )
    return _nest_fields(tool)


def _nest_fields(value: JsonObject) -> JsonObject:
    """Convert `{"type": T, ...}` to `{"type": T, T: {...}}`, as Chat Completions expects."""
    fields = {name: item for name, item in value.items() if name != "type" and item is not None}
    return {"type": value["type"], value["type"]: fields}


def _create_text_part(text: str) -> JsonObject:
    return {"type": "output_text", "text": text, "annotations": []}


def _create_call_item(call: JsonObject) -> JsonObject:
    return {
        "type": "function_call",
        "id": f"fc_{call['id']}",
        "call_id": call["id"],
        "name": call["function"]["name"],
        "arguments": call["function"]["arguments"],
        "status": "completed",
    }


def _convert_usage(reply: JsonObject) -> JsonObject:
    input_tokens, output_tokens = get_token_counts(reply)
    return {
        "input_tokens": input_tokens,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": output_tokens,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": input_tokens + output_tokens,
    }
