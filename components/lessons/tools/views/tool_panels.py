"""The panels that show a tool's schema, call it directly and edit it."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from langchain_core.tools import BaseTool

from components.common.errors import WorkshopError
from components.lessons.tools import tool_list
from components.lessons.tools.options import ToolsOptions
from components.lessons.tools.tasks import get_active_task
from components.lessons.tools.views.playground_offer import render_playground_offer
from components.sandbox.errors import CodeError, UnsupportedCodeError
from components.sandbox.interpreter import FunctionOutput
from components.sandbox.tools import LearnerCode
from components.ui.errors import handle_errors, render_error
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.fields import (
    bind_option,
    bind_option_item,
    render_field,
    render_reset_button,
)
from components.ui.widgets.tool_arguments import ArgumentInputs, get_default_arguments

CallTool = Callable[[dict[str, Any]], FunctionOutput]


def render_own_tools(learner_code: LearnerCode) -> int | None:
    """Render a tool from `learner_code`. Return the line where a direct call failed, if any."""
    names = list(learner_code.tools)
    if not names:
        st.caption("When a function has type hints and a docstring, its schema appears here.")
        return None
    name = st.selectbox("Tool", names, label_visibility="collapsed") if len(names) > 1 else names[0]
    return _render_tool(learner_code.tools[name], partial(learner_code.call_tool, name))


def render_tool_editor() -> None:
    """Render a selector for the tool list, and the editor of the selected tool."""
    session = get_session()
    tools = {tool.name: tool for tool in tool_list.get_available_tools(session.access)}
    selection = bind_option(ToolsOptions, "selected_tool")
    if selection.value not in tools:
        selection = selection._replace(value=next(iter(tools)))
    original = tools[
        render_field(st.selectbox, "Tool", selection, "tool_in_view", options=list(tools))
    ]
    _render_edit_fields(original)
    with handle_errors():
        tool = tool_list.apply_edits(original, session.state.get_options(ToolsOptions))
        _render_tool(tool, lambda arguments: FunctionOutput(str(tool.invoke(arguments)), ""))
    if session.access.role == "host":
        _render_host_file_help()


def watch_host_file() -> None:
    """For the host, show the errors in my_tools.py, and rerun the page when that file changes."""
    if get_session().access.role != "host":
        return
    source = tool_list.read_host_file()
    _rerun_on_change(source)
    if source is not None:
        for error in tool_list.load_host_tools(source).errors:
            st.error(escape_markdown(error))


@st.fragment(run_every=2)
def _rerun_on_change(loaded_source: bytes | None) -> None:
    if tool_list.read_host_file() != loaded_source:
        st.rerun()


def _render_edit_fields(tool: BaseTool) -> None:
    """Render the fields for the name and the docstring of `tool`."""
    key = tool.name
    name = bind_option_item(ToolsOptions, "names", key, tool.name)
    docstring = bind_option_item(ToolsOptions, "docstrings", key, tool.description)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        render_field(st.text_input, "Name", name, f"tool_name.{key}")
        render_reset_button(key, name, docstring)
    render_field(
        st.text_area, "Docstring (try a vague one)", docstring, f"tool_doc.{key}", height=80
    )


def _render_host_file_help() -> None:
    with st.expander("For the host: add tools that run on the server", type="compact"):
        st.markdown(
            f"Put Python functions in `{tool_list.HOST_TOOLS_FILE}`, in the directory where you "
            "started the app. They appear here each time you save the file. For example:"
        )
        st.code(tool_list.read_example_file())


def _render_tool(tool: BaseTool, call_tool: CallTool) -> int | None:
    """Render the schema of `tool`, and a form that passes its arguments to `call_tool`.

    Return the line of the learner's code where that call failed, if any.
    """
    schema = tool_list.build_schema(tool)
    schema_tab, call_tab = st.tabs(["Schema", "Call it directly"])
    schema_json = json.dumps(schema, indent=1, ensure_ascii=False)
    schema_tab.code(schema_json, "json", wrap_lines=True, height=230)
    key, parameters = f"by_hand.{tool.name}", schema["parameters"]
    with call_tab:
        with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            inputs = ArgumentInputs(parameters, get_default_arguments(parameters), key)
            is_submitted = st.form_submit_button("Call, with no model")
        return _render_call_result(call_tool, inputs) if is_submitted else None


def _render_call_result(call_tool: CallTool, inputs: ArgumentInputs) -> int | None:
    """Call the tool with `inputs`, and render its result or error. Return the error's line."""
    error_line, printed = None, ""
    try:
        text, printed = call_tool(inputs.parse_values())
        st.success(escape_markdown(text) or "The tool returned an empty string.")
    except CodeError as error:
        error_line, printed = error.line, error.printed
        render_error(error)
        if isinstance(error, UnsupportedCodeError):
            render_playground_offer(get_active_task(get_session()), "call_to_playground")
    except WorkshopError as error:
        render_error(error)
    except Exception as error:
        st.error(escape_markdown(f"{type(error).__name__}: {error}"))
    if printed:
        st.caption("Printed output:")
        st.code(printed, None, wrap_lines=True, height="content" if len(printed) < 500 else 200)
    return error_line
