"""Plays one case against a learner's agent.py, and scores it."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from typing import Any

from ..agent_driver import (
    AGENT_FILE_NAME,
    AgentContractError,
    AgentReply,
    AgentThread,
    PendingApproval,
    get_agent,
)
from ..execution import execute_code
from ..protocol import (
    CommandResult,
    ErrorReport,
    Files,
    HarnessEvent,
    Host,
    HostRequest,
    HostResponse,
    JsonObject,
)
from ..workspace import Workspace
from .arguments import ScriptBlockedError, bind_arguments
from .calls import parse_call
from .command import RunCaseCommand, RunCaseResult
from .parsing import parse_table
from .prompt_override import PromptOverride
from .recorder import MAIN_GUARD_ADVICE, CaseRecorder
from .records import CaseCheck, CaseResult, ToolCallRecord, TurnRecord
from .schema import Case, CaseTurn
from .scoring import score_turn

DATABASE_FILE_NAME = "data.db"


class CaseInterruptedError(Exception):
    """The host or the provider ended the case, so it has no score."""

    def __init__(self, result: CommandResult) -> None:
        super().__init__(result["status"])
        self.result = result


def handle_run_case(command: RunCaseCommand, host: Host) -> RunCaseResult | CommandResult:
    """Play the case in `command`. A failure of the learner's code is a failed check."""
    case = parse_table(Case, command["case"])
    with Workspace(command.get("files", {})) as workspace:
        prompt = command.get("system_prompt", "")
        player = CasePlayer(case, workspace, host, is_live=command["live"], system_prompt=prompt)
        try:
            return RunCaseResult(status="ok", case_result=asdict(player.play(command["source"])))
        except CaseInterruptedError as error:
            return error.result


def run_scripted_case(source: str, case: Case, files: Files) -> CaseResult:
    """Play `case` in this process with the scripted model, as a pytest test does."""
    with Workspace(files) as workspace:
        return CasePlayer(case, workspace, SilentHost(), is_live=False).play(source)


class SilentHost:
    """A `Host` that discards events. A scripted case sends it no request."""

    def emit(self, event: HarnessEvent) -> None:
        pass

    def request(self, message: HostRequest) -> HostResponse:
        return {"type": "abort", "message": f"No host answers a {message['type']} request."}

    async def request_async(self, message: HostRequest) -> HostResponse:
        return self.request(message)


class CasePlayer:
    """Loads an agent in `workspace`, and sends it the turns of `case` until a check fails."""

    def __init__(
        self,
        case: Case,
        workspace: Workspace,
        host: Host,
        *,
        is_live: bool,
        system_prompt: str = "",
    ) -> None:
        self._case = case
        self._workspace = workspace
        self._prompt_override = PromptOverride(system_prompt)
        self._recorder = CaseRecorder(host, self._prompt_override)
        self._is_live = is_live
        self._agent: Any = None
        self._reply = AgentReply()
        self._error: ErrorReport | None = None

    def play(self, source: str) -> CaseResult:
        checks: list[CaseCheck] = []
        records: list[TurnRecord] = []
        if problem := self._execute(lambda: self._load_agent(source)):
            expected = "The file runs without an error, and defines `agent`"
            checks.append(CaseCheck("run", f"{AGENT_FILE_NAME} loads", False, expected, problem))
        for index, turn in enumerate(self._case.expanded_turns):
            if not all(check.is_passed for check in checks):
                break
            records.append(self._play_turn(turn))
            checks += _drop_consequences(score_turn(turn, records[-1], index))
        model_calls = [call for record in records for call in record.model_calls]
        return CaseResult(
            self._case.id,
            self._is_live,
            tuple(checks),
            answers=tuple(record.answer for record in records),
            model_call_count=len(model_calls),
            input_tokens=sum(call.input_tokens for call in model_calls),
            output_tokens=sum(call.output_tokens for call in model_calls),
            error=self._error,
        )

    def _load_agent(self, source: str) -> None:
        module = self._workspace.run_source(source, file_name=AGENT_FILE_NAME, module_name="agent")
        self._agent = self._prompt_override.agent = get_agent(module)

    def _play_turn(self, turn: CaseTurn) -> TurnRecord:
        recorder, self._reply = self._recorder, AgentReply()
        recorder.start_turn()
        recorder.scripted_model.start_turn(turn)
        error = self._run_setup_sql(turn.setup_sql) or self._execute(lambda: self._converse(turn))
        tool_calls = recorder.tool_calls
        if self._reply.structured_response is not None:
            tool_calls = [call for call in tool_calls if not _is_structured_response(call)]
        return TurnRecord(
            self._reply.answer,
            tuple(tool_calls),
            tuple(recorder.model_calls),
            self._reply.structured_response,
            {expected.query: self._query(expected.query) for expected in turn.database},
            error,
            recorder.scripted_model.get_problem(),
        )

    def _converse(self, turn: CaseTurn) -> None:
        """Send the message of `turn`, and decide on each pause until the agent answers."""
        customer = turn.customer or self._case.customer
        context = {self._case.context_field: customer} if customer else None
        thread = AgentThread(self._agent, turn.thread or f"thread-{customer}", context)
        reply = thread.send_message(turn.message)
        while reply.pending_calls:
            reply = thread.resume([self._decide(turn, call) for call in reply.pending_calls])
        self._reply = reply

    def _decide(self, turn: CaseTurn, call: PendingApproval) -> JsonObject:
        """Return the decision of `turn` on `call`, in LangChain's format."""
        self._recorder.mark_paused(call.name, call.arguments)
        approval = turn.approval
        if not approval or approval.tool != call.name:
            raise AgentContractError(
                f"The agent paused before {call.name}, and this case expects no approval for it."
            )
        if approval.decision not in call.allowed_decisions:
            raise AgentContractError(
                f'The reviewer chose "{approval.decision}", which {call.name} does not allow. '
                "Add it to `allowed_decisions`."
            )
        if approval.decision != "edit":
            return {"type": approval.decision}
        schema = self._recorder.tool_schemas[call.name]
        arguments = bind_arguments(parse_call(approval.edited_call), schema)
        edits = {name: value for name, value in arguments.items() if value is not ...}
        return {
            "type": "edit",
            "edited_action": {"name": call.name, "args": call.arguments | edits},
        }

    def _execute(self, function: Callable[[], None]) -> str:
        """Call `function`, which runs the learner's code. Return what went wrong, or ""."""
        recorder = self._recorder
        model = None if self._is_live else recorder.request_scripted
        result = execute_code(function, recorder, self._workspace, model)
        if recorder.refusal:
            return recorder.refusal
        if result["status"] == "aborted" or ("error" in result and recorder.has_provider_error):
            raise CaseInterruptedError(result)
        if "exit_code" in result:
            return f"The code calls exit(). {MAIN_GUARD_ADVICE}"
        if "error" not in result:
            return ""
        error = result["error"]
        if error["type"] in (AgentContractError.__name__, ScriptBlockedError.__name__):
            return error["message"]
        self._error = error
        location = f" on line {error['line']}" if error["line"] else ""
        return f"{error['type']}{location}: {error['message']}\n{error['advice']}".strip()

    def _connect(self) -> closing[sqlite3.Connection]:
        path = self._workspace.directory / DATABASE_FILE_NAME
        return closing(sqlite3.connect(path, timeout=0))

    def _run_setup_sql(self, script: str) -> str:
        """Run `script` on the database. Return what went wrong, or ""."""
        try:
            with self._connect() as connection:
                connection.executescript(script)
        except sqlite3.Error as error:
            return f"The case's setup_sql failed: {error}"
        return ""

    def _query(self, query: str) -> list[list[Any]] | str:
        """Return the committed rows of `query`, or the text of its error."""
        try:
            with self._connect() as connection:
                return list(map(list, connection.execute(query)))
        except sqlite3.Error as error:
            return f"The query failed: {error}"


def _is_structured_response(call: ToolCallRecord) -> bool:
    """With `ToolStrategy`, the response is a tool call that succeeds although no tool runs."""
    return not (call.is_executed or call.is_paused or call.is_failed)


def _drop_consequences(checks: list[CaseCheck]) -> list[CaseCheck]:
    """If the turn could not be completed, keep only that check, because the rest follow from it."""
    causes = [check for check in checks if check.kind in ("script", "run") and not check.is_passed]
    return causes or checks
