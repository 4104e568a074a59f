"""The learner's saved options and code in Build, and the lesson's program files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from components.curriculum.options import AgentOptions
from components.curriculum.program import Program
from components.packs.active import get_pack

PROGRAMS_DIRECTORY = Path(__file__).with_name("programs")
AGENT_PROGRAM = Program("tool_agent.py", Path(__file__).with_name("program.py"))
OWN_LOOP_PROGRAM = Program("own_loop.py", PROGRAMS_DIRECTORY / "own_loop.py")
# It has no file name, because a download includes its tools in another program.
BUILT_IN_TOOLS_PROGRAM = Program("", PROGRAMS_DIRECTORY / "built_in_tools.py")
LOOP_PROGRAMS = {
    "Raw OpenAI SDK": Program("loop_sdk.py", PROGRAMS_DIRECTORY / "loop_sdk.py"),
    "bind_tools": Program("loop_bind_tools.py", PROGRAMS_DIRECTORY / "loop_bind_tools.py"),
    "create_agent": Program("loop_agent.py", PROGRAMS_DIRECTORY / "loop_agent.py"),
}


@dataclass(frozen=True)
class ToolsOptions(AgentOptions):
    """The settings of the learner's agent. Each mapping's key is a tool's original name."""

    system_prompt: str = field(default_factory=lambda: get_pack().prompts["tools"])
    selected_tool: str = ""  # the tool that the Tool list view shows
    enabled_tools: Mapping[str, bool] = field(default_factory=dict)
    uses_task_defaults: bool = False  # see tool_selection.py
    enabled_own_tools: Mapping[str, bool] = field(default_factory=dict)  # the learner's functions
    names: Mapping[str, str] = field(default_factory=dict)  # as edited in the Tool list view
    docstrings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedCode:
    """The code of each task that the learner has edited.

    It is not part of `ToolsOptions`, because every turn stores a copy of those.
    """

    by_task: Mapping[str, str] = field(default_factory=dict)
