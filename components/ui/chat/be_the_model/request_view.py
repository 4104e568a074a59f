"""Everything that a model receives in one call: the tool schemas and the messages."""

import streamlit as st

from components.llm.json_schema import resolve_schema
from components.llm.pending_call import ChatMessage, Function, PendingCall
from components.runtime.runs.exchanges import format_request_diff
from components.ui.markdown import escape_markdown, format_inline_code

ROLE_COLORS = {"user": "blue", "assistant": "violet", "tool": "orange"}
SYSTEM_ROLES = ("system", "developer")
MAX_VISIBLE_MESSAGES = 12
MAX_UNSCROLLED_CHARS = 700
SCROLL_AREA_PIXELS = 200


def render_tools(call: PendingCall) -> None:
    st.markdown("\n".join(["**Tools**", *map(_format_function, call.request.functions)]))


def render_messages(call: PendingCall) -> None:
    """Render the messages of `call`. Those of earlier turns are collapsed."""
    st.markdown("**Messages**")
    messages = call.request.messages
    tool_names = {
        tool_call.id: tool_call.function.name
        for message in messages
        for tool_call in message.tool_calls or ()
    }
    system_count = int(messages[0].role in SYSTEM_ROLES)
    history_end = max(_find_last_question(messages), len(messages) - MAX_VISIBLE_MESSAGES)
    history = messages[system_count:history_end]
    for message in messages[:system_count]:
        _render_message(message, tool_names)
    if history:
        label = f"{len(history):,} earlier messages"
        expander = st.expander(label, key=f"history_{call.id}", type="compact", on_change="rerun")
        if expander.open:
            lines = [f"{message.role}: {_format_content(message)}" for message in history]
            with expander:
                _render_text("\n\n".join(lines))
    for message in messages[system_count + len(history) :]:
        _render_message(message, tool_names)


def render_request_json(call: PendingCall) -> None:
    """Render the exact body of `call`, in a collapsed expander."""
    label = "The whole request as JSON"
    expander = st.expander(label, key=f"json_{call.id}", type="compact", on_change="rerun")
    if expander.open:
        expander.code(format_request_diff(call.body, None), None, wrap_lines=True, height=300)


def _find_last_question(messages: list[ChatMessage]) -> int:
    indexes = [index for index, message in enumerate(messages) if message.role == "user"]
    return max(indexes, default=0)


def _format_function(function: Function) -> str:
    """Return a list item with the signature and the description. `?` marks an optional argument."""
    root = function.parameters or {}
    schema = resolve_schema(root, root)
    parameters = ", ".join(
        f"{name}{'' if name in schema.required else '?'}: {resolve_schema(raw, root).type_name}"
        for name, raw in (schema.properties or {}).items()
    )
    signature = format_inline_code(f"{function.name}({parameters})")
    return f"- {signature} {escape_markdown(' '.join((function.description or '').split()))}"


def _render_message(message: ChatMessage, tool_names: dict[str, str]) -> None:
    """Render `message` after its role. `tool_names` maps a tool call's id to the tool's name."""
    tool_name = tool_names.get(message.tool_call_id or "")
    role = escape_markdown(f"{message.role}: {tool_name}" if tool_name else message.role)
    badge = f":{ROLE_COLORS.get(message.role, 'gray')}-badge[{role}]"
    content = _format_content(message)
    if len(content) <= MAX_UNSCROLLED_CHARS:
        st.markdown(f"{badge} {escape_markdown(content)}")
    else:
        st.markdown(f"{badge} :gray[{len(content):,} characters]")
        _render_text(content)


def _render_text(text: str) -> None:
    is_long = len(text) > MAX_UNSCROLLED_CHARS
    st.container(height=SCROLL_AREA_PIXELS if is_long else "content").text(text)


def _format_content(message: ChatMessage) -> str:
    functions = [tool_call.function for tool_call in message.tool_calls or ()]
    calls = [f"{function.name}({function.arguments})" for function in functions]
    return "\n".join(filter(None, [message.text, *calls]))
