"""The learner's work as a Python project, for Download program and for the zip on Home."""

from components.concurrency.job_limiter import acquire_job_slot
from components.export.archive import compress_files
from components.export.project.builder import build_project_files
from components.lessons.project import work
from components.lessons.project.options import ProjectWork
from components.packs.active import get_pack
from components.packs.project import get_project_files
from components.runtime.session import Session
from components.ui.widgets.programs import get_download_setup

DIRECTORY_NAME = "my-agent"


@acquire_job_slot()
def build_project_zip(session: Session) -> bytes:
    return compress_files(_build_files(session))


def build_work_files(session: Session) -> dict[str, bytes]:
    """Return the project's files by path, or none if the learner has not started it."""
    is_edited = work.get_code(session.state) != work.get_project().starting_code
    is_started = is_edited or session.state.get_options(ProjectWork).own_cases
    return _build_files(session) if is_started else {}


def _build_files(session: Session) -> dict[str, bytes]:
    files = build_project_files(
        work.get_code(session.state),
        work.get_project(),
        work.list_stages(session.state),
        get_project_files(get_pack()),
        get_download_setup(session),
    )
    return {f"{DIRECTORY_NAME}/{path}": content for path, content in files.items()}
