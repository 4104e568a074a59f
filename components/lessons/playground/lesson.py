"""The Playground's entry in the course."""

from pathlib import Path

from components.curriculum.lesson import Lesson
from components.curriculum.saved_programs import PLAYGROUND_ID, PlaygroundOptions
from components.curriculum.shared_work import SharedWork, find_last_failure
from components.lessons.playground.programs import build_work_files, get_selected_program
from components.runtime.session import Session
lazy import components.lessons.playground.run as run_module


def _build_shared_work(session: Session) -> SharedWork:
    program = get_selected_program(session.state.get_options(PlaygroundOptions))
    return find_last_failure(session.state.chats[PLAYGROUND_ID].turns)._replace(code=program.source)


LESSON = Lesson(
    id=PLAYGROUND_ID,
    title="Playground",
    icon=":material/terminal:",
    group="further",
    directory=Path(__file__).parent,
    options=PlaygroundOptions,
    load_run_module=lambda: run_module,
    tool_names=None,
    build_work_files=lambda session: build_work_files(session.state.get_options(PlaygroundOptions)),
    build_shared_work=_build_shared_work,
)
