"""The form for a paused run. Tool approval and step mode both use it."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from components.common import limits
from components.common.replies import ToolCall
from components.curriculum.options import AgentOptions
from components.packs.active import get_pack
from components.runtime.runs.background import resume_run
from components.runtime.runs.exchanges import find_sent_tool_schema
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Decision, Pause, Turn
from components.ui.errors import handle_errors
from components.ui.markdown import format_inline_code
from components.ui.session import get_session
from components.ui.widgets.tool_arguments import ArgumentInputs


def render_approval_form(run: Run, pause: Pause) -> bool:
    """Render the tool calls of `pause` for review. Return True if the learner has resumed `run`."""
    key = f"pause_{run.turn.id}_{len(run.turn.steps)}"
    subject = _describe_approval(pause, run.turn)
    with st.form(key, enter_to_submit=False):
        st.markdown(
            f"**Approve {subject}?** You can change it first."
            if subject
            else "**Paused.** The model has asked for a tool, and nothing has run yet."
        )
        decision_parsers = [
            _render_call_inputs(call, f"{key}_{index}", run.turn, pause)
            for index, call in enumerate(pause.calls)
        ]
        with st.container(horizontal=True):
            approve_label = "Approve" if subject else "Continue"
            is_approved = st.form_submit_button(approve_label, type="primary")
            is_rejected = st.form_submit_button("Reject" if len(pause.calls) == 1 else "Reject all")
        with handle_errors():
            if is_rejected:
                resume_run(run, pause, [Decision(call, "reject") for call in pause.calls])
            elif is_approved:
                resume_run(run, pause, [parse_decision() for parse_decision in decision_parsers])
            return is_approved or is_rejected
    return False


def _is_step_mode(turn: Turn) -> bool:
    return isinstance(turn.options, AgentOptions) and turn.options.step_mode


def _describe_approval(pause: Pause, turn: Turn) -> str:
    """Name what needs approval in `pause`. Return "" if only step mode caused the pause."""
    subjects = []
    for call in pause.calls:
        if call.name == "place_order":
            subjects.append("this order")
        elif call.name in get_pack().config.tools.needs_approval or not _is_step_mode(turn):
            subjects.append(f"the call to {format_inline_code(call.name)}")
    return " and ".join(dict.fromkeys(subjects))


def _render_call_inputs(
    call: ToolCall, key: str, turn: Turn, pause: Pause
) -> Callable[[], Decision]:
    """Render the inputs for `call`, and return a function that parses them into a `Decision`.

    That function raises `WorkshopError` if an input is invalid.
    """
    result = ""
    is_allowed = True
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(pause.calls) > 1:
            is_allowed = st.checkbox(format_inline_code(call.name), True, key=f"{key}.allowed")
        inputs = ArgumentInputs(find_sent_tool_schema(turn, call.name), call.args, key)
        if _is_step_mode(turn):
            result = st.text_input("Or write the result yourself", key=f"{key}.result")

    def parse_decision() -> Decision:
        if not is_allowed:
            return Decision(call, "reject")
        if result.strip():
            limits.validate_length("Your result", result, limits.QUESTION_CHARS)
            return Decision(call, "respond", get_session().redact_keys(result))
        args = inputs.parse_values()
        return Decision(replace(call, args=args), "approve" if args == call.args else "edit")

    return parse_decision
