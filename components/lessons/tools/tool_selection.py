"""Which of the shop's tools and the tool list's tools a learner's agent has.

A tool is selected if the task needs it or the learner has edited it, unless they have used its
checkbox.
"""

from components.lessons.tools import tool_list
from components.lessons.tools.options import ToolsOptions
from components.lessons.tools.tasks import (
    DOCSTRING_TASK,
    OWN_AGENT_TASK,
    ViewState,
    get_pack_exercises,
    get_selected_step,
)
from components.packs.tool_loader import load_pack_tools
from components.runtime.session import Session
from components.runtime.storage.state import LearnerState


def get_selected_tool_names(session: Session, task: str, options: ToolsOptions) -> set[str]:
    """Return the original names of the tools that the agent of `task` has, besides its own."""
    edited_names = {*options.names, *options.docstrings}
    choices = dict.fromkeys(_get_default_names(session, task, options) | edited_names, True)
    choices |= options.enabled_tools
    return {name for name, is_selected in choices.items() if is_selected}


def save_tool_choice(state: LearnerState, name: str, is_selected: bool) -> None:
    """Select or deselect the tool `name`, for every task."""
    options = state.get_options(ToolsOptions)
    state.update_options(
        ToolsOptions,
        enabled_tools={**options.enabled_tools, name: is_selected},
        uses_task_defaults=_uses_task_defaults(options),
    )


def reset_tool_choices(state: LearnerState) -> None:
    state.update_options(
        ToolsOptions, enabled_tools={}, enabled_own_tools={}, uses_task_defaults=False
    )


def _uses_task_defaults(options: ToolsOptions) -> bool:
    """Return False for a stored selection from when the whole tool list was the default."""
    return options.uses_task_defaults or not options.enabled_tools


def _get_default_names(session: Session, task: str, options: ToolsOptions) -> set[str]:
    listed_names = {tool.name for tool in tool_list.get_available_tools(session.access)}
    if session.get_transient(ViewState).is_tool_list or not _uses_task_defaults(options):
        return listed_names
    built_in_names = {tool.name for tool in tool_list.get_built_in_tools()}
    # Only the host has these, and creates my_tools.py in order to use them.
    host_names = listed_names - built_in_names - {tool.name for tool in load_pack_tools()}
    exercise = get_pack_exercises().get(get_selected_step(session.state))
    if exercise and not exercise.tests and task == OWN_AGENT_TASK:
        return {exercise.tool, *host_names} if exercise.tool else listed_names
    # The point of that task is that the model chooses among several tools.
    return built_in_names | host_names if task == DOCSTRING_TASK else host_names
