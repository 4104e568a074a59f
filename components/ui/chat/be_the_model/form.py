"""The form in which the learner replies to a model call: with text, JSON or tool calls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import streamlit as st

from components.common import limits
from components.common.errors import WorkshopError
from components.common.replies import Reply, ToolCall
from components.llm.json_schema import format_json
from components.llm.pending_call import Function, PendingCall
from components.runtime.runs.run import Run
from components.ui.chat.be_the_model.request_view import (
    render_messages,
    render_request_json,
    render_tools,
)
from components.ui.chat.be_the_model.schema_inputs import (
    SchemaInputs,
    generate_id,
    render_remove_button,
)
from components.ui.errors import handle_errors
from components.ui.markdown import escape_markdown, format_inline_code
from components.ui.scripts import keep_in_view
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, render_field

MAX_LISTED_ERRORS = 5
MIN_COLUMN_PIXELS = 380
NO_PARAMETERS = {"type": "object", "properties": {}}


@dataclass(frozen=True)
class ReplyFormOptions:
    """The form's display settings. They are not stored in the browser."""

    is_full_screen: bool = False  # style.css applies it


class DraftCall(NamedTuple):
    """A tool call that the learner has added to the reply."""

    id: int
    function: Function


def render_reply_form(run: Run, on_stop: Callable[[], None] | None = None, title: str = "") -> None:
    """Render the request that `run` is waiting on, if any, and the form for the reply.

    It does not block. Send and Stop rerun the page. `on_stop` replaces `run.stop`, and `title` says
    which of several runs this is.
    """
    if not (call := run.pending_call):
        return
    details = [title, f"Call {len(run.turn.get_steps(Reply)) + 1}"]
    if progress := run.progress:
        details.append(progress.text)
    with (
        keep_in_view(call.id, is_chat=True, name=f"pending_{call.id}"),
        st.container(border=True, gap="xsmall", key=f"be_the_model_{call.id}"),
    ):
        st.markdown("**You are the model.** This request is all that you know.")
        grid = st.grid(2, min_column_width=MIN_COLUMN_PIXELS)
        has_tools = bool(call.request.functions)
        with grid.cell(), st.container(gap="xsmall"):
            (render_tools if has_tools else render_messages)(call)
            render_request_json(call)
        with grid.cell(), st.container(gap="xsmall"):
            if has_tools:
                render_messages(call)
            _render_reply_editor(run, call, on_stop or run.stop, " · ".join(filter(None, details)))


@st.fragment
def _render_reply_editor(
    run: Run, call: PendingCall, on_stop: Callable[[], None], subtitle: str
) -> None:
    """Render the inputs, Send and Stop. An edit reruns only this fragment."""
    if run.pending_call is not call:  # the run has ended since the form was rendered
        st.rerun()
    request, key = call.request, f"reply_{call.id}"
    is_single_choice = request.requires_tool_call and len(request.callable_functions) == 1
    initial_calls = [DraftCall(0, request.callable_functions[0])] if is_single_choice else []
    draft_calls: list[DraftCall] = call.draft.setdefault("calls", initial_calls)

    with st.container(gap="xsmall", key=f"reply_editor_{call.id}"):
        heading = f"**Your reply, as the model** :gray[{escape_markdown(subtitle)}]"
        st.markdown(f"{heading}  \n{_describe_valid_replies(call)}")
        _render_tool_buttons(call, draft_calls, key)
        tool_calls, errors = _render_tool_calls(call, draft_calls, key)
        text = ""
        if request.response_schema and not (draft_calls or request.requires_tool_call):
            schema = request.response_schema
            inputs = SchemaInputs(schema.schema, schema.name, f"{key}.json", call.draft)
            errors += inputs.errors
            text = "" if inputs.errors else format_json(inputs.value)
        elif not (request.response_schema or request.requires_tool_call):
            text = _render_text_input(call, f"{key}.text", has_tool_calls=bool(draft_calls))

        error_container = st.container()
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            is_sent = st.button("Send the reply", key=f"{key}.send", type="primary")
            if st.button("Stop", key=f"{key}.stop"):
                on_stop()
                st.rerun()
            binding = bind_option(ReplyFormOptions, "is_full_screen")
            render_field(st.toggle, "Full screen", binding, f"full_screen_{call.id}")
    if is_sent:
        with error_container, handle_errors():
            reply = Reply(text, tuple(tool_calls))
            _validate_reply(reply, errors, call)
            run.submit_reply(call, reply)
            st.rerun()


def _describe_valid_replies(call: PendingCall) -> str:
    request = call.request
    if request.requires_tool_call:
        return "This request requires a tool call."
    action = "Fill in the JSON object" if request.response_schema else "Answer in words"
    return f"{action}, or ask for a tool:" if request.callable_functions else f"{action}."


def _render_tool_buttons(call: PendingCall, draft_calls: list[DraftCall], key: str) -> None:
    """Render a button for each callable tool, which appends a call to `draft_calls`."""
    request = call.request

    def add_call(function: Function) -> None:
        if len(draft_calls) < request.max_tool_calls:
            draft_calls.append(DraftCall(generate_id(call.draft), function))

    if not request.callable_functions:
        return
    with st.container(horizontal=True, gap="xxsmall"):
        for index, function in enumerate(request.callable_functions):
            st.button(
                escape_markdown(function.name),
                key=f"{key}.tool{index}",
                icon=":material/add:",
                size="small",
                disabled=len(draft_calls) >= request.max_tool_calls,
                on_click=add_call,
                args=(function,),
            )


def _render_tool_calls(
    call: PendingCall, draft_calls: list[DraftCall], key: str
) -> tuple[list[ToolCall], list[str]]:
    """Render the arguments of each of `draft_calls`. Return the calls and the errors in them."""
    tool_calls, errors = [], []
    for number, draft_call in enumerate(draft_calls, 1):
        function, call_key = draft_call.function, f"{key}.call{draft_call.id}"
        name = f"{function.name} (call {number})" if len(draft_calls) > 1 else function.name
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(format_inline_code(name), width="stretch")
                render_remove_button(call_key, draft_calls, draft_call)
            inputs = SchemaInputs(function.parameters or NO_PARAMETERS, name, call_key, call.draft)
        tool_calls.append(ToolCall("", function.name, inputs.value))  # the server adds the id
        errors += inputs.errors
    return tool_calls, errors


def _render_text_input(call: PendingCall, key: str, *, has_tool_calls: bool) -> str:
    """Return the reply's text. Beside tool calls, the input is shown only if it has text."""
    text: str = st.session_state.get(key, call.draft.get(key, ""))
    call.draft[key] = text
    if has_tool_calls and not text:
        return ""
    st.text_area(
        "Your reply in words",
        text,
        key=key,
        height=68,
        placeholder="Use only what this request tells you.",
        label_visibility="collapsed",
    )
    return get_session().redact_keys(text.strip())


def _validate_reply(reply: Reply, input_errors: list[str], call: PendingCall) -> None:
    """Raise `WorkshopError` if there are `input_errors`, or if `reply` is empty or too long."""
    if input_errors:
        raise WorkshopError("\n".join(input_errors[:MAX_LISTED_ERRORS]))
    if not (reply.text or reply.calls):
        request = call.request
        actions = [] if request.requires_tool_call else ["type an answer"]
        actions += ["press a tool's button"] if request.callable_functions else []
        raise WorkshopError("The reply is empty.", f"First {' or '.join(actions)}.")
    content = reply.text + "".join(map(str, reply.calls))
    limits.validate_length("The reply", content, limits.HUMAN_REPLY_CHARS)
