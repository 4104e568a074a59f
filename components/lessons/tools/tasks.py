"""Build's coding tasks: those in tasks.toml, and the pack's exercises that have tests."""

import functools
from dataclasses import dataclass
from pathlib import Path

from components.catalog.inventory import Inventory
from components.common.toml_files import TomlModel, read_toml_cached
from components.curriculum.guide import GuideOptions
from components.curriculum.pack_exercises import order_step_ids
from components.curriculum.placeholders import fill_placeholders, fill_questions
from components.export.literals import format_literal
from components.lessons.tools.options import SavedCode
from components.packs.active import get_pack
from components.packs.loader import Pack
from components.packs.schema import Exercise
from components.runtime.session import Session
from components.runtime.storage.state import LearnerState
from components.ui.current_step import ENDING_STEP_ID

LESSON_ID = "tools"
DOCSTRING_TASK = "docstring"
OWN_AGENT_TASK = "own-agent"
OWN_LOOP_TASK = "own-loop"
LOOP_FUNCTION = "run_agent"
TASKS_FILE = Path(__file__).with_name("tasks.toml")


class Task(TomlModel, frozen=True):
    """A task's starting code, a solution, and example questions for the chat."""

    start: str
    solution: str
    examples: list[str]


@dataclass
class ViewState:
    """The page's view, for runs and downloads, whose threads cannot read query parameters."""

    is_tool_list: bool = False


def get_tasks() -> dict[str, Task]:
    """Return the tasks by id, in the order of the guide."""
    return _load_tasks(get_pack())


def get_step_ids() -> list[str]:
    """Return the id of each task and each pack exercise, in the order of the guide."""
    built_in_ids = list(read_toml_cached(TASKS_FILE, dict[str, Task]))
    return order_step_ids(built_in_ids, get_pack_exercises().values())


@functools.lru_cache(maxsize=1)
def _load_tasks(pack: Pack) -> dict[str, Task]:
    """Read tasks.toml, put the items of `pack` into the loop task, and add the pack's tasks."""
    tasks = read_toml_cached(TASKS_FILE, dict[str, Task])
    template = tasks[OWN_LOOP_TASK]
    inventory = Inventory(pack.rows, pack.currency)

    def fill_code(code: str) -> str:
        return fill_placeholders(code, inventory, lambda item: format_literal(item.lower())[1:-1])

    examples = fill_questions(template.examples, inventory)
    loop_task = Task(fill_code(template.start), fill_code(template.solution), examples)
    pack_tasks = {
        exercise.id: Task(exercise.start, exercise.solution, exercise.examples)
        for exercise in get_pack_exercises().values()
        if exercise.tests
    }
    tasks = tasks | {OWN_LOOP_TASK: loop_task} | pack_tasks
    return {step_id: tasks[step_id] for step_id in get_step_ids() if step_id in tasks}


def get_selected_step(state: LearnerState) -> str:
    """Return the id of the task or pack exercise that the guide is on.

    The lesson's ending selects `OWN_AGENT_TASK`.
    An unknown id selects the first step, as in the guide.
    """
    step = state.get_options(GuideOptions).steps.get(LESSON_ID, "")
    if step in get_step_ids():
        return step
    return OWN_AGENT_TASK if step == ENDING_STEP_ID else get_step_ids()[0]


def get_pack_exercises() -> dict[str, Exercise]:
    """Return the pack's exercises for this lesson, by id."""
    return {
        exercise.id: exercise for exercise in get_pack().get_lesson_content(LESSON_ID).exercises
    }


def get_active_task(session: Session) -> str:
    """Return the task whose code the page shows, the chat runs and the first download holds.

    A pack exercise without tests has no code of its own, and the Tool list view cannot configure
    the learner's loop, so both use `OWN_AGENT_TASK`.
    """
    step = get_selected_step(session.state)
    is_loop_hidden = step == OWN_LOOP_TASK and session.get_transient(ViewState).is_tool_list
    return OWN_AGENT_TASK if is_loop_hidden or step not in get_tasks() else step


def get_task_code(state: LearnerState, task: str) -> str:
    """Return the learner's code for `task`, or its starting code if they have not edited it."""
    return state.get_options(SavedCode).by_task.get(task, get_starting_code(state, task))


def get_starting_code(state: LearnerState, task: str) -> str:
    """Return the initial code of `task`. The own-agent task includes each completed tool."""
    start = get_tasks()[task].start
    if task != OWN_AGENT_TASK:
        return start
    completed_tools = [
        get_task_code(state, other_task).strip()
        for other_task in get_tasks()
        if other_task not in (OWN_AGENT_TASK, OWN_LOOP_TASK) and other_task in state.progress
    ]
    return "\n\n\n".join([*completed_tools, start])
