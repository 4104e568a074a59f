"""Reading and changing the learner's work: the code, its earlier versions, and the stage."""

import hashlib

from components.common import limits
from components.common.errors import WorkshopError
from components.harness.cases.schema import Case, Stage
from components.lessons.project.options import CodeVersion, ProjectOptions, ProjectWork
from components.packs.active import get_pack
from components.packs.project import Project, load_project
from components.runtime.storage.state import LearnerState

OWN_STAGE_ID = "own-cases"
OWN_STAGE_GUIDE = (
    "You added these cases from the chat. They run with **Run all**, so they tell you when a "
    "later change breaks a conversation that you care about."
)


def get_project() -> Project:
    """Return the active pack's project, or the default one."""
    return load_project(get_pack())


def get_code(state: LearnerState) -> str:
    """Return the learner's agent.py."""
    code = state.get_options(ProjectWork).code
    return get_project().starting_code if code is None else code


def get_runnable_code(state: LearnerState) -> str:
    """Like `get_code`, but raise `WorkshopError` if the code is too long."""
    code = get_code(state)
    limits.validate_length("agent.py", code, limits.PROGRAM_CHARS)
    return code


def calculate_digest(code: str) -> str:
    """Return a short identifier of `code`, which ignores whitespace at its end."""
    return hashlib.sha256(code.rstrip().encode(errors="replace")).hexdigest()[:12]


def list_stages(state: LearnerState) -> list[Stage]:
    """Return the project's stages, followed by one with the learner's own cases, if any."""
    stages = list(get_project().stages)
    if own_cases := tuple(state.get_options(ProjectWork).own_cases.values()):
        stages.append(Stage(OWN_STAGE_ID, "Your cases", OWN_STAGE_GUIDE, (), own_cases))
    return stages


def list_cases(state: LearnerState) -> list[Case]:
    """Return the cases of all stages, including the learner's own."""
    return [case for stage in list_stages(state) for case in stage.cases]


def get_current_stage(state: LearnerState) -> Stage:
    """Return the selected stage, or the first one if that no longer exists."""
    stages, stage_id = list_stages(state), state.get_options(ProjectWork).stage_id
    return next((stage for stage in stages if stage.id == stage_id), stages[0])


def select_stage(state: LearnerState, stage_id: str) -> None:
    """Select the stage `stage_id`, and show its cases."""
    state.update_options(ProjectWork, stage_id=stage_id, view="stage")


def format_stage_title(stage: Stage) -> str:
    """Return a title such as "Stage 2: Data". The learner's own cases have no number."""
    stage_ids = [other.id for other in get_project().stages]
    if stage.id not in stage_ids:
        return stage.title
    return f"Stage {stage_ids.index(stage.id) + 1}: {stage.title}"


def get_customer(state: LearnerState) -> str:
    """Return the id of the chat's customer, or "" if the project has no customers."""
    customers, customer = get_project().customers, state.get_options(ProjectOptions).customer
    return customer if customer and customer in customers else next(iter(customers), "")


def find_starting_code(stage: Stage) -> str | None:
    """Return code that passes every stage before `stage`, if the project has it."""
    project = get_project()
    solutions = [project.starting_code, *(other.solution for other in project.stages)]
    stage_ids = [other.id for other in project.stages]
    return solutions[stage_ids.index(stage.id) if stage.id in stage_ids else -1]


def find_solution(stage: Stage) -> str | None:
    """Return the solution of `stage`, or else the first later one, which passes it too."""
    project = get_project()
    if stage not in project.stages:
        return None
    later_stages = project.stages[project.stages.index(stage) :]
    return next((other.solution for other in later_stages if other.solution), project.solution)


def replace_code(state: LearnerState, new_code: str) -> None:
    """Make `new_code` the learner's code, and keep their own code as a version.

    A version that equals `new_code` is removed, so restoring one needs no free slot. Raise
    `WorkshopError`, and change nothing, if there would be too many versions.
    """
    project, old_code = get_project(), get_code(state)
    versions = dict(state.get_options(ProjectWork).versions)
    provided = [project.starting_code, *(stage.solution for stage in project.stages)]
    if calculate_digest(old_code) not in {calculate_digest(code or "") for code in provided}:
        limits.validate_length(
            "Your code", old_code, limits.PROGRAM_CHARS, "Shorten it, so that it can be kept."
        )
        versions[calculate_digest(old_code)] = CodeVersion(get_current_stage(state).id, old_code)
    versions.pop(calculate_digest(new_code), None)
    if len(versions) > limits.PROJECT_VERSIONS:
        raise WorkshopError(
            f"Your code cannot be kept, because you have {limits.PROJECT_VERSIONS} saved versions.",
            "Delete one under Catch up.",
        )
    state.update_options(ProjectWork, code=new_code, versions=versions)


def delete_version(state: LearnerState, digest: str) -> None:
    versions = dict(state.get_options(ProjectWork).versions)
    versions.pop(digest, None)
    state.update_options(ProjectWork, versions=versions)
