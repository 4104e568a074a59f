"""Sends messages and approval decisions to a learner's `agent`, for both the chat and the cases."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass
from types import ModuleType
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from .protocol import JsonObject

AGENT_FILE_NAME = "agent.py"
ANSWER_FIELD = "answer"  # of a structured response: the text for the customer
DECISIONS = ("approve", "edit", "reject", "respond")
NOT_RUN = "This tool call has no result, because its turn ended early."


class AgentContractError(Exception):
    """agent.py does not provide what the chat and the cases need. The message says what to do."""


class PendingApproval(NamedTuple):
    """A tool call that waits for a person's decision."""

    name: str
    arguments: JsonObject
    allowed_decisions: list[str]


@dataclass(frozen=True)
class AgentReply:
    """The outcome of one invocation. If it has `pending_calls`, it has no answer yet."""

    answer: str = ""
    structured_response: Any = None  # as JSON
    pending_calls: tuple[PendingApproval, ...] = ()


def get_agent(module: ModuleType) -> Any:
    """Return the top-level `agent` of `module`, or raise `AgentContractError`."""
    agent = getattr(module, "agent", None)
    if isinstance(getattr(agent, "bound", agent), Pregel):  # `bound` is for `with_retry` and such
        return agent
    if agent is not None:
        problem = f"`agent` is a {type(agent).__name__}, not an agent."
    elif names := [name for name, value in vars(module).items() if isinstance(value, Pregel)]:
        raise AgentContractError(f"The agent is named `{names[-1]}`. Rename it to `agent`.")
    else:
        problem = f"{AGENT_FILE_NAME} has no agent yet."
    raise AgentContractError(
        f"{problem} Write `agent = create_agent(model, tools=[...])`, with no indentation."
    )


class AgentThread:
    """One conversation with `agent`. `context` is such as `{"customer_id": "C1"}`, or None."""

    def __init__(self, agent: Any, thread_id: str, context: JsonObject | None = None) -> None:
        self._agent = agent
        self._config = {"configurable": {"thread_id": thread_id}}
        self._context = context
        self._interrupts: Sequence[Interrupt] = ()

    def send_message(self, text: str) -> AgentReply:
        """Invoke the agent with only `text`. The history is up to its checkpointer."""
        self._validate_context()
        return self._invoke({"messages": [{"role": "user", "content": text}]})

    def resume(self, decisions: Sequence[JsonObject]) -> AgentReply:
        """Continue with one of LangChain's `decisions` for each pending call, in order."""
        if not self._agent.checkpointer:
            raise AgentContractError(
                "The agent paused, and cannot continue without a checkpointer. "
                "Pass `checkpointer=InMemorySaver()` to create_agent."
            )
        return self._invoke(build_resume_command(self._interrupts, decisions))

    def _invoke(self, graph_input: object) -> AgentReply:
        context = self._context
        try:
            output = self._agent.invoke(graph_input, self._config, context=context, version="v2")
        except AttributeError as error:
            if context and error.obj == context and not self._agent.context_schema:
                raise AgentContractError(
                    f"`runtime.context` has no attribute `{error.name}`. "
                    "Pass your context class to create_agent as `context_schema=...`."
                ) from error
            raise
        self._interrupts = output.interrupts
        return read_reply(dict(output.value or {}), output.interrupts)

    def _validate_context(self) -> None:
        """Raise `AgentContractError` if the agent's `context_schema` lacks a key of the context."""
        schema = getattr(self._agent, "context_schema", None)
        if schema is None or schema is dict:
            return
        fields = {name for base in schema.__mro__ for name in getattr(base, "__annotations__", ())}
        for name in self._context or ():
            if name not in fields:
                raise AgentContractError(
                    f"The context class {schema.__name__} has no field `{name}`. "
                    f"Declare it as `{name}: str`."
                )
        if not (is_dataclass(schema) or issubclass(schema, BaseModel | dict)):
            raise AgentContractError(f"Write `@dataclass` above `class {schema.__name__}`.")


def read_reply(state: JsonObject, interrupts: Sequence[Interrupt]) -> AgentReply:
    """Return the pending calls of `interrupts` if there are any, or else the answer in `state`."""
    if interrupts:
        calls = [call for interrupt in interrupts for call in _list_pending_calls(interrupt)]
        return AgentReply(pending_calls=tuple(calls))
    last_message = (state.get("messages") or [None])[-1]
    if getattr(last_message, "type", "human") == "human":
        return AgentReply()
    text = str(last_message.text)
    # If middleware ends a turn with plain text, the state keeps an earlier turn's response.
    is_plain_text = last_message.type == "ai" and not text.lstrip().startswith("{")
    if is_plain_text or state.get("structured_response") is None:
        return AgentReply(text)
    data = to_jsonable_python(state["structured_response"], fallback=str)
    return AgentReply(_get_structured_answer(data), data)


def build_resume_command(
    interrupts: Sequence[Interrupt], decisions: Sequence[JsonObject]
) -> Command[Any]:
    """Return the input that answers each pending call of `interrupts` with one of `decisions`."""
    remaining = iter(decisions)
    responses: JsonObject = {}
    for interrupt in interrupts:
        own = [next(remaining) for _ in _list_pending_calls(interrupt)]
        is_batched = "action_requests" in interrupt.value
        responses[interrupt.id] = {"decisions": own} if is_batched else own[0]
    return Command(resume=responses)


def build_message_input(agent: Any, config: JsonObject, text: str) -> JsonObject:
    """Return the input that sends `text`, after a `NOT_RUN` result for each unanswered tool call.

    An exception or an abandoned approval leaves tool calls without results in the checkpoint, and
    providers reject every later request that contains one.
    """
    results = [
        ToolMessage(NOT_RUN, tool_call_id=call_id, name=name, status="error")
        for call_id, name in _find_unanswered_calls(agent, config).items()
    ]
    return {"messages": [*results, {"role": "user", "content": text}]}


def _find_unanswered_calls(agent: Any, config: JsonObject) -> dict[str | None, str]:
    """Return the names of the last reply's tool calls that have no result, by call id."""
    if not getattr(agent, "checkpointer", None):
        return {}
    state = agent.get_state(config)
    if state.next:  # read it by id, which omits the pending writes that new input discards
        state = agent.get_state(state.config)
    unanswered: dict[str | None, str] = {}
    for message in state.values.get("messages", []):
        if isinstance(message, AIMessage):
            unanswered = {call["id"]: call["name"] for call in message.tool_calls}
        elif isinstance(message, ToolMessage):
            unanswered.pop(message.tool_call_id, None)
    return unanswered


def _list_pending_calls(interrupt: Interrupt) -> list[PendingApproval]:
    """Return the calls of `interrupt`, in either `interrupt_mode` of the middleware."""
    match interrupt.value:
        case {"action_requests": actions, "review_configs": configs}:
            return [
                PendingApproval(action["name"], action["args"], list(config["allowed_decisions"]))
                for action, config in zip(actions, configs, strict=True)
            ]
        case {"type": "tool_approval", "name": name, "args": arguments}:
            schema_text = json.dumps(interrupt.response_schema)
            allowed = [choice for choice in DECISIONS if f'"const": "{choice}"' in schema_text]
            return [PendingApproval(name, arguments, allowed)]
    raise AgentContractError(
        "The agent called interrupt() with a value that is not a tool approval. "
        "Use HumanInTheLoopMiddleware to pause before a tool."
    )


def _get_structured_answer(data: Any) -> str:
    """Return the `ANSWER_FIELD` of `data` if it has one, or else all of `data` as JSON."""
    answer = data.get(ANSWER_FIELD) if isinstance(data, dict) else None
    return answer if isinstance(answer, str) else json.dumps(data, ensure_ascii=False)
