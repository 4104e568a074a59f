"""The state of a session's most recent check."""

from dataclasses import dataclass, field

from components.common.errors import WorkshopError
from components.lessons.tools.checks.task_checks import AgentTrial
from components.runtime.runs.steps import Turn

FailedTrial = tuple[Turn, str]  # the turn, and why it fails


@dataclass
class LatestCheck:
    """The session's most recent check, which is rendered again on each rerun."""

    id: str | None = None
    task: str = ""
    source_text: str = ""
    error: WorkshopError | None = None  # from parsing the code or from a direct call
    trials: list[AgentTrial] = field(default_factory=list)
    failure: FailedTrial | None = None  # the one that decided the result
    real_model_failure: FailedTrial | None = None
