"""Converting LangChain's callbacks to events, so that a program needs no code for the app."""

import inspect
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from langchain_core.callbacks.base import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langchain_core.runnables.config import var_child_runnable_config

from .channel import find_channel, get_channel
from .protocol import CallPath, GraphEvent, ToolResultEvent
from .tool_calls import RequestedCall, ToolCallLog
from .tracebacks import truncate_text


@dataclass(eq=False)
class _Span:
    """A chain, graph, node or tool that is running."""

    name: str
    path: CallPath  # of the code inside it
    node: _Span | None = None  # the innermost node, unless a tool or a graph is nearer
    is_graph: bool = False
    call: RequestedCall | None = None  # set for a tool
    caller_node: _Span | None = None  # for a tool, the node that called it
    # For a node, its tools' results and the ids that LangChain uses for their calls.
    results: list[tuple[str, ToolResultEvent]] = field(default_factory=list)
    client_call_id: str = ""
    started_at: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started_at


class CallbackRecorder(BaseCallbackHandler):
    """Emits the graphs, nodes and tool results of one workspace."""

    run_inline = True  # in async code too, so that the caller's frame is on the stack

    def __init__(self) -> None:
        self._spans: dict[UUID | None, _Span] = {}
        self._unanswered_calls: dict[tuple[str, str], RequestedCall] = {}  # see `_get_call_key`
        self._log = get_channel().workspace.get_state(ToolCallLog)
        self._log.get_current_path = self._get_current_path

    def on_chain_start(self, serialized: Any, inputs: Any, **kwargs: Any) -> None:
        parent = self._get_parent(kwargs)
        runnable = _find_calling_runnable()
        span = _Span(kwargs.get("name") or "", parent.path, parent.node)
        if parent.is_graph:
            span.node = span
        elif _has_base_class(runnable, "Pregel"):
            span.is_graph, span.node = True, None
            if parent.node:
                span.path = [*parent.path, {"name": parent.node.name, "call_id": ""}]
        self._spans[kwargs["run_id"]] = span
        is_root = kwargs.get("parent_run_id") is None
        if span.is_graph or (is_root and _has_base_class(runnable, "RunnableSequence")):
            _emit_graph(runnable, span.path)

    def on_chain_end(self, outputs: Any, **kwargs: Any) -> None:
        span = self._spans.pop(kwargs["run_id"], None)
        if span and span.node is span:
            self._finish_node(span, _get_state_updates(outputs))

    def on_chain_error(self, error: BaseException, **kwargs: Any) -> None:
        if span := self._spans.pop(kwargs["run_id"], None):
            for _, result in span.results:
                get_channel().emit(result)

    def on_chat_model_start(self, serialized: Any, messages: Any, **kwargs: Any) -> None:
        """Do nothing. Without this method, LangChain formats the messages for `on_llm_start`."""

    def on_llm_end(self, response: Any, **kwargs: Any) -> None:
        path = self._get_parent(kwargs).path
        for generation in response.generations[0]:
            for call in getattr(getattr(generation, "message", None), "tool_calls", ()):
                requested_call = RequestedCall(call["id"] or "", call["name"], call["args"], path)
                self._unanswered_calls[_get_call_key(path, requested_call.id)] = requested_call

    def on_tool_start(self, serialized: Any, input_str: str, **kwargs: Any) -> None:
        parent = self._get_parent(kwargs)
        client_call_id, inputs = kwargs.get("tool_call_id") or "", kwargs.get("inputs")
        arguments = {"input": input_str} if inputs is None else inputs
        call = RequestedCall(client_call_id, serialized["name"], arguments, parent.path)
        call = replace(call, id=self._claim_call_id(call))
        self._spans[kwargs["run_id"]] = _Span(
            call.name,
            [*parent.path, {"name": call.name, "call_id": call.id}],
            call=call,
            caller_node=parent.node,
            client_call_id=client_call_id or call.id,
        )

    def on_tool_end(self, output: Any, **kwargs: Any) -> None:
        if isinstance(output, ToolMessage):
            self._finish_tool(kwargs["run_id"], str(output.text), output.status == "error")
        else:
            messages = _get_tool_messages(_get_state_updates(output))  # in a `Command`
            self._finish_tool(kwargs["run_id"], str(messages[0].text if messages else output))

    def on_tool_error(self, error: BaseException, **kwargs: Any) -> None:
        if isinstance(error, Exception) and not _has_base_class(error, "GraphBubbleUp"):
            self._finish_tool(kwargs["run_id"], f"{type(error).__name__}: {error}", failed=True)
        else:  # an interrupt or an abort, which is not a result
            del self._spans[kwargs["run_id"]]

    def _claim_call_id(self, call: RequestedCall) -> str:
        """Return the id that `call` has in the model's reply, also on a retry or a resume."""
        key = _get_call_key(call.path, call.id)
        requested_call = self._unanswered_calls.get(key, call)  # a person may have edited `call`
        claimed_call = self._log.claim(requested_call) or requested_call
        if key in self._unanswered_calls:
            self._unanswered_calls[key] = claimed_call
        return claimed_call.id

    def _finish_tool(self, run_id: UUID, text: str, failed: bool = False) -> None:
        """Emit the result. Inside a node, defer it, because middleware may still change it."""
        span = self._spans.pop(run_id)
        assert span.call
        result = span.call.create_result(text, failed=failed)
        result["seconds"] = span.seconds
        if span.caller_node:
            span.caller_node.results.append((span.client_call_id, result))
        else:
            self._unanswered_calls.pop(_get_call_key(span.call.path, span.client_call_id), None)
            get_channel().emit(result)

    def _finish_node(self, node: _Span, updates: list[dict[str, Any]]) -> None:
        last_results = dict(node.results)
        results = [result for _, result in node.results]
        for message in _get_tool_messages(updates):
            call = self._unanswered_calls.pop(_get_call_key(node.path, message.tool_call_id), None)
            text, failed = truncate_text(str(message.text)), message.status == "error"
            if result := last_results.get(message.tool_call_id):
                result["failed"] |= failed
                if result["text"] != text:
                    result["tool_output"], result["text"] = result["text"], text
            elif call:
                result = (self._log.claim(call) or call).create_result(text, failed=failed)
                result["executed"] = False
                results.append(result)
        channel = get_channel()
        for result in results:
            channel.emit(result)
        if node.name != "__start__":
            channel.emit(
                {
                    "type": "node",
                    "name": node.name,
                    "updated_keys": sorted({str(key) for update in updates for key in update}),
                    "seconds": node.seconds,
                    "path": node.path,
                }
            )

    def _get_parent(self, callback_arguments: dict[str, Any]) -> _Span:
        return self._spans.get(callback_arguments.get("parent_run_id")) or _Span("", [])

    def _get_current_path(self) -> CallPath:
        callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
        span = self._spans.get(getattr(callbacks, "parent_run_id", None))
        return span.path if span else []


class CurrentRecorder:
    """Takes the place of a context variable in LangChain's `register_configure_hook`.

    A real one would be unset in a thread that the program starts.
    """

    def get(self) -> CallbackRecorder | None:
        channel = find_channel()
        return channel.workspace.get_state(CallbackRecorder) if channel else None


def _create_graph_event(runnable: Any, path: CallPath) -> GraphEvent:
    """Return the nodes and edges of `runnable`, by name."""
    graph = runnable.get_graph()
    names = {node.id: node.name for node in graph.nodes.values()}
    edges = [(names[edge.source], names[edge.target], edge.conditional) for edge in graph.edges]
    return {"type": "graph", "nodes": list(names.values()), "edges": edges, "path": path}


def _emit_graph(runnable: Any, path: CallPath) -> None:
    channel = get_channel()
    with suppress(Exception):  # a valid program can have a graph that LangChain cannot draw
        event = _create_graph_event(runnable, path)
        if event not in channel.emitted_graphs:
            channel.emitted_graphs.append(event)
            channel.emit(event)


def _find_calling_runnable() -> object:
    """Return the object that called `on_chain_start`. The callback receives only its name."""
    frame = inspect.currentframe()
    while frame and frame.f_globals["__name__"].startswith((__name__, "langchain_core.callbacks")):
        frame = frame.f_back
    return frame.f_locals.get("self") if frame else None


def _has_base_class(value: object, class_name: str) -> bool:
    """Compare by name, so that a program without LangGraph does not have to import it."""
    return any(base.__name__ == class_name for base in type(value).__mro__)


def _get_call_key(path: CallPath, call_id: str) -> tuple[str, str]:
    """Include `path`, because an agent and its subagent may use the same `call_id`."""
    return str(path), call_id


def _get_state_updates(outputs: object) -> list[dict[str, Any]]:
    """Return the updates in a node's `outputs`: a dict, a `Command`, or a list of these."""
    if isinstance(outputs, list):
        return [update for output in outputs for update in _get_state_updates(output)]
    update = getattr(outputs, "update", None) if _has_base_class(outputs, "Command") else outputs
    return [update] if isinstance(update, dict) else []


def _get_tool_messages(updates: list[dict[str, Any]]) -> list[ToolMessage]:
    """Return the tool messages at the end of each update. Earlier ones are repeated history."""
    tool_messages: list[ToolMessage] = []
    for update in updates:
        messages = update.get("messages")
        messages = messages if isinstance(messages, list) else [messages]
        start = len(messages)
        while start and isinstance(messages[start - 1], ToolMessage):
            start -= 1
        tool_messages += messages[start:]
    return tool_messages
