"""Recording the harness's events as the steps of a run, within a memory limit."""

import json
from dataclasses import replace

from components.browser_python.messages import (
    CallPathItem,
    ExchangeMessage,
    GraphMessage,
    InvalidMessageError,
    NodeMessage,
    RecordedRequest,
    ToolResultMessage,
    TraceMessage,
    convert_message,
)
from components.common import limits
from components.common.replies import Reply, ToolCall
from components.common.tokens import estimate_tokens
from components.harness.protocol import MAX_OUTPUT_CHARS
from components.runtime.runs.run import Run
from components.runtime.runs.steps import (
    CallOutcome,
    Graph,
    NodeRun,
    ProgramOutput,
    Request,
    Response,
    Scope,
    ToolResult,
)
lazy from components.llm.transport.accumulators import ChatCompletionsAccumulator

AGENT_LOOP_NODES = ("model", "tools")  # their replies and results are already steps
BODY_COMPRESSION_RATIO = 4  # a typical value
MAX_SCOPE_NAME_CHARS = 200
TRACE_LIMIT_NOTE = "This run is too long to record whole, so Inspect shows only its start."


class BrowserStepRecorder:
    """Adds steps to `run` for the events of one command."""

    def __init__(self, run: Run) -> None:
        self._run = run
        scopes = run.turn.get_steps(Scope)  # a resumed turn already has some
        self._scope_name = scopes[-1].name if scopes else ""
        self._remaining_bytes = limits.PROGRAM_TRACE_MB * 2**20
        self._remaining_output_chars = MAX_OUTPUT_CHARS

    def record_output(self, text: str) -> None:
        """Add `text` to the last step if that is output too, and otherwise as a new step."""
        if not (text := text[: self._remaining_output_chars]):
            return
        self._remaining_output_chars -= len(text)
        steps = self._run.turn.steps
        index = len(steps) - 1  # not -1, because the run's thread may append a step meanwhile
        if steps and isinstance(last_step := steps[index], ProgramOutput):
            steps[index] = ProgramOutput(last_step.text + text)
        else:
            self._run.add_step(ProgramOutput(text))

    def record_trace(self, event: TraceMessage, size: int) -> None:
        """Add the steps for `event`, which occupies `size` bytes, unless the limit is reached."""
        if isinstance(event, NodeMessage) and event.name in AGENT_LOOP_NODES:
            return
        is_compressed = isinstance(event, ExchangeMessage)
        if not self._try_reserve(size // BODY_COMPRESSION_RATIO if is_compressed else size):
            return
        if isinstance(event, GraphMessage):
            if event.is_drawable:
                self.enter_scope(event.path, Graph(event.nodes, event.edges))
            return
        self.enter_scope(event.path)
        match event:
            case ToolResultMessage():
                self._record_tool_result(event)
            case NodeMessage():
                self._run.add_step(NodeRun(event.name, event.updated_keys, event.seconds))
            case ExchangeMessage():
                self._record_exchange(event)

    def enter_scope(self, path: list[CallPathItem], graph: Graph | None = None) -> None:
        """Record that the next steps happen inside `path`, where `graph` starts if it is given."""
        name = " > ".join(item.name for item in path)[:MAX_SCOPE_NAME_CHARS]
        turn = self._run.turn
        if graph and not name and turn.graph is None:
            turn.graph = graph
        if name != self._scope_name or graph:
            self._scope_name = name
            self._run.add_step(Scope(name, graph))

    def discard_old_bodies(self) -> None:
        """Keep only the newest HTTP bodies that fit in `RECORDED_BODIES_MB`."""
        steps, total_bytes = self._run.turn.steps, 0
        for index in reversed(range(len(steps))):
            if isinstance(step := steps[index], Request | Response) and step.body:
                total_bytes += len(step.body)
                if total_bytes > limits.RECORDED_BODIES_MB * 2**20:
                    steps[index] = replace(step, body=None)

    def _try_reserve(self, size: int) -> bool:
        """Count `size` bytes. Past the limit, add a note and return False."""
        if self._remaining_bytes < 0:
            return False
        self._remaining_bytes -= size
        if self._remaining_bytes < 0:
            self._run.on_note(TRACE_LIMIT_NOTE)
        return self._remaining_bytes >= 0

    def _record_tool_result(self, event: ToolResultMessage) -> None:
        outcome = self._find_outcome(event.call_id) if event.call_id else None
        call = outcome.requested_call if outcome else ToolCall("", event.name, event.args)
        result = ToolResult(
            call,
            event.text,
            author="tool" if event.executed else "langchain",
            failed=event.failed,
            seconds=event.seconds,
            tool_output=event.tool_output,
        )
        is_from_learner = outcome and outcome.choice == "respond"
        self._run.add_step(replace(result, author="you") if is_from_learner else result)

    def _find_outcome(self, call_id: str) -> CallOutcome | None:
        """Return the latest call with `call_id`, preferring one that has no result yet."""
        outcomes = [each for each in self._run.turn.outcomes if each.requested_call.id == call_id]
        return next(reversed([each for each in outcomes if not each.result] or outcomes), None)

    def _record_exchange(self, event: ExchangeMessage) -> None:
        """Add the steps that the transport would have added for the scripted call `event`."""
        convert_message(event.request, RecordedRequest)
        request_body = json.dumps(event.request, ensure_ascii=False).encode()
        self._run.on_request("/v1/chat/completions", request_body)
        self._run.on_response(event.status, json.dumps(event.response, ensure_ascii=False).encode())
        if event.status < 400:
            reply = _parse_reply(event)
            tokens = reply.input_tokens or estimate_tokens(request_body)
            self._run.add_step(replace(reply, input_tokens=tokens, estimated=True))


def _parse_reply(event: ExchangeMessage) -> Reply:
    accumulator = ChatCompletionsAccumulator()
    try:
        accumulator.add_event(event.response)
        return accumulator.build_response().reply
    except ValueError, LookupError, TypeError, AttributeError:
        raise InvalidMessageError("a scripted reply is not a chat completion") from None
