"""The Project's entry in the course."""

from pathlib import Path

from components.curriculum.lesson import Lesson
from components.lessons.project.options import SECTIONS, ProjectOptions
lazy import components.lessons.project.run as run_module
lazy from components.lessons.project import download, results, shared_work

LESSON = Lesson(
    id="project",
    title="Project",
    icon=":material/support_agent:",
    group="further",
    directory=Path(__file__).parent,
    options=ProjectOptions,
    load_run_module=lambda: run_module,
    tool_names=None,
    build_work_files=lambda session: download.build_work_files(session),
    build_shared_work=lambda session: shared_work.build_shared_work(session),
    get_stage_progress=lambda state: results.get_project_progress(state),
    stores_chat=True,
    extra_sections=SECTIONS,
)
