"""The Build lesson, at the URL /tools: the learner writes tools, and runs their own agent."""

from pathlib import Path

from components.common.langchain_loader import load_langchain
from components.curriculum.lesson import Lesson
from components.curriculum.program import Program
from components.curriculum.shared_work import SharedWork
from components.lessons.tools.exercises import CHECKS
from components.lessons.tools.options import SavedCode, ToolsOptions
from components.lessons.tools.tasks import LESSON_ID
from components.runtime.session import Session
from components.runtime.storage.sections import OptionsSection
lazy import components.lessons.tools.run as run_module
lazy from components.lessons.tools.download import build_programs
lazy from components.lessons.tools.shared_work import build_shared_work


def _load_programs(session: Session) -> list[Program]:
    """Load LangChain, which download.py imports, and return the programs of `session`."""
    load_langchain()
    return build_programs(session)


def _load_shared_work(session: Session) -> SharedWork:
    load_langchain()
    return build_shared_work(session)


LESSON = Lesson(
    id=LESSON_ID,
    title="Build",
    icon=":material/build:",
    group="core",
    directory=Path(__file__).parent,
    options=ToolsOptions,
    load_run_module=lambda: run_module,
    build_programs=_load_programs,
    build_shared_work=_load_shared_work,
    step_checks=CHECKS,
    tool_names=None,
    stores_chat=True,
    extra_sections=[OptionsSection("code", SavedCode)],
)
