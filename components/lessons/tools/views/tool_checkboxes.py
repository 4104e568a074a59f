"""The panel in which a learner selects the tools of their agent."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from components.lessons.documents.options import SEARCH_TOOL_NAME
from components.lessons.tools import agent_tools, tool_list, tool_selection
from components.lessons.tools.options import ToolsOptions
from components.sandbox.tools import LearnerCode
from components.ui.markdown import format_inline_code
from components.ui.session import get_session
from components.ui.widgets.fields import Binding, bind_option_item, render_field

MAX_LABEL_CHARS = 64
MAX_SUMMARY_NAMES = 5


class _ToolCheckbox(NamedTuple):
    tool_name: str  # as the model sees it
    binding: Binding
    key: str


def render_tool_selection(task: str, code: LearnerCode | None, *, is_expanded: bool) -> None:
    """Render an expander that names the tools of the agent of `task`, and has their checkboxes."""
    state = get_session().state
    rows = _build_checkboxes(task, code)
    names = [box.tool_name for row in rows.values() for box in row if box.binding.value]
    summary = ", ".join(map(_format_label, names[:MAX_SUMMARY_NAMES])) or "none"
    if len(names) > MAX_SUMMARY_NAMES:
        summary += f" and {len(names) - MAX_SUMMARY_NAMES} more"
    label = f"Your agent's tools: {summary}"
    key = "tool_selection_expanded" if is_expanded else "tool_selection"
    with st.expander(label, expanded=is_expanded, key=key), st.container(gap="xsmall"):
        for title, checkboxes in rows.items():
            row = st.container(horizontal=True, wrap=False)
            row.caption(title, width=76)
            with row.container(horizontal=True, gap="xsmall"):
                for box in checkboxes:
                    render_field(st.checkbox, _format_label(box.tool_name), box.binding, box.key)
        options = state.get_options(ToolsOptions)
        st.button(
            "Select only what the task needs",
            key="reset_tools",
            on_click=lambda: tool_selection.reset_tool_choices(get_session().state),
            disabled=not (options.enabled_tools or options.enabled_own_tools),
            size="small",
        )


def _build_checkboxes(task: str, code: LearnerCode | None) -> dict[str, list[_ToolCheckbox]]:
    """Return a checkbox for each tool that the agent can have, by the title of its row."""
    session = get_session()
    options = session.state.get_options(ToolsOptions)
    selected_names = tool_selection.get_selected_tool_names(session, task, options)

    def build_checkbox(original_name: str, tool_name: str) -> _ToolCheckbox:
        binding = Binding(original_name in selected_names, partial(_save_choice, original_name))
        return _ToolCheckbox(tool_name, binding, f"tool_on.{original_name}")

    return {
        "Yours": [
            _ToolCheckbox(
                tool.name,
                bind_option_item(ToolsOptions, "enabled_own_tools", name, True),
                f"own_tool_on.{name}",
            )
            for name, tool in (code.tools if code else {}).items()
        ],
        "The shop's": [
            build_checkbox(name, name)
            for name in (*agent_tools.get_shop_tool_names(), SEARCH_TOOL_NAME)
        ],
        "Others": [
            build_checkbox(tool.name, tool_list.get_name_and_docstring(tool, options)[0])
            for tool in tool_list.get_available_tools(session.access)
        ],
    }


def _save_choice(name: str, is_selected: bool) -> None:
    tool_selection.save_tool_choice(get_session().state, name, is_selected)


def _format_label(tool_name: str) -> str:
    return format_inline_code(tool_name[:MAX_LABEL_CHARS])
