"""The `chat` and `resume` commands, which keep a learner's `agent` loaded between messages.

The history is whatever the agent's own checkpointer holds. It is lost, together with the changes
to data.db, when agent.py is loaded again.
"""

from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict

from .agent_driver import AGENT_FILE_NAME, AgentReply, AgentThread, build_message_input, get_agent
from .execution import execute_code
from .protocol import CommandResult, Files, Host, JsonObject
from .workspace import Workspace

type LoadReason = Literal["new_interpreter", "new_chat", "new_code"]


class ChatCommand(TypedDict):
    """Send `message` to the agent in `source`. Load it first, unless it is loaded for `chat_id`."""

    type: Literal["chat"]
    source: str
    chat_id: str
    thread_id: str
    context: JsonObject | None
    message: str
    files: NotRequired[Files]


class ResumeCommand(TypedDict):
    """Continue the last turn, with one of LangChain's `decisions` for each pending call."""

    type: Literal["resume"]
    decisions: list[JsonObject]


class ChatResult(CommandResult, total=False):
    """The fields of an `AgentReply`, if the agent returned one."""

    answer: str
    structured_response: Any
    pending_calls: list[JsonObject]
    load_reason: LoadReason  # only if this command loaded agent.py
    is_pause_lost: bool  # `resume` found no paused turn, because the interpreter is new


class _ChatThread(AgentThread):
    """A thread that stays usable after a turn has ended early."""

    def send_message(self, text: str) -> AgentReply:
        self._validate_context()
        return self._invoke(build_message_input(self._agent, self._config, text))


class _LoadedAgent:
    """One execution of agent.py, with its working directory."""

    def __init__(self, command: ChatCommand) -> None:
        self.source, self.chat_id = command["source"], command["chat_id"]
        self.workspace = Workspace(command.get("files") or {})
        self.agent: Any = None  # None until agent.py has run without an error
        self.paused_thread: AgentThread | None = None

    def send_message(self, command: ChatCommand, host: Host) -> ChatResult:
        """Run agent.py if that has not happened yet, and send it the message of `command`."""

        def invoke_agent() -> tuple[AgentThread, AgentReply]:
            if self.agent is None:
                module = self.workspace.run_source(self.source, AGENT_FILE_NAME, "agent")
                self.agent = get_agent(module)
            thread = _ChatThread(self.agent, command["thread_id"], command["context"])
            return thread, thread.send_message(command["message"])

        return self.execute_turn(invoke_agent, host)

    def execute_turn(
        self, invoke_agent: Callable[[], tuple[AgentThread, AgentReply]], host: Host
    ) -> ChatResult:
        """Call `invoke_agent` as the learner's code, and keep its thread if it pauses."""
        self.paused_thread = None
        result: ChatResult = {"status": "ok"}

        def record_reply() -> None:
            thread, reply = invoke_agent()
            self.paused_thread = thread if reply.pending_calls else None
            result["answer"] = reply.answer
            result["structured_response"] = reply.structured_response
            result["pending_calls"] = [call._asdict() for call in reply.pending_calls]

        outcome = execute_code(record_reply, host, self.workspace)
        return {**result, **outcome}


_loaded: _LoadedAgent | None = None


def handle_chat(command: ChatCommand, host: Host) -> ChatResult:
    """Answer the message of `command`. If new code fails to load, the old agent is kept."""
    global _loaded
    load_reason = _get_load_reason(command)
    if _loaded and not load_reason:
        return _loaded.send_message(command, host)
    candidate = _LoadedAgent(command)
    result = candidate.send_message(command, host)
    if candidate.agent is None:
        candidate.workspace.close()
        return result
    if _loaded:
        _loaded.workspace.close()
    _loaded = candidate
    assert load_reason
    return {**result, "load_reason": load_reason}


def handle_resume(command: ResumeCommand, host: Host) -> ChatResult:
    """Continue the paused turn on the agent that started it, even if the code has changed."""
    if not (_loaded and (thread := _loaded.paused_thread)):
        return {"status": "ok", "is_pause_lost": True}
    return _loaded.execute_turn(lambda: (thread, thread.resume(command["decisions"])), host)


def _get_load_reason(command: ChatCommand) -> LoadReason | None:
    """Return why agent.py must be loaded for `command`, or None if it is loaded."""
    if not _loaded:
        return "new_interpreter"
    if _loaded.chat_id != command["chat_id"]:
        return "new_chat"
    return "new_code" if _loaded.source != command["source"] else None
