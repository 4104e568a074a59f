"""What the browser stores for the Project: the chat's options, the learner's work and results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from components.curriculum.options import LessonOptions
from components.harness.cases.records import CaseCheck
from components.harness.cases.schema import Case
from components.lessons.project import steps  # noqa: F401 (a stored chat needs its step classes)
from components.runtime.storage.migrations import Entries
from components.runtime.storage.sections import OptionsSection
from components.runtime.storage.state import LearnerState

type ResultView = Literal["stage", "all", "chat"]


@dataclass(frozen=True)
class ProjectOptions(LessonOptions):
    """The options of the chat. Every turn stores a copy."""

    customer: str | None = None  # an id; None is the project's first customer
    code_digest: str = ""  # of the code that answered; set only in a turn's copy


@dataclass(frozen=True)
class CodeVersion:
    """The learner's own code, which a solution replaced."""

    stage_id: str  # the stage that was selected then
    code: str


@dataclass(frozen=True)
class ProjectWork:
    """What the learner has written and selected."""

    code: str | None = None  # None is the project's starting code
    stage_id: str = ""  # "" is the first stage
    view: ResultView = "stage"
    hint_counts: Mapping[str, int] = field(default_factory=dict)  # revealed hints, by stage id
    versions: Mapping[str, CodeVersion] = field(default_factory=dict)  # by digest, oldest first
    own_cases: Mapping[str, Case] = field(default_factory=dict)  # by id


@dataclass(frozen=True)
class SavedResult:
    """The latest result of one case, shortened for storage."""

    code_digest: str
    model: str = ""  # of a live run
    failures: tuple[CaseCheck, ...] = ()
    error_line: int | None = None  # of an exception in agent.py

    @property
    def is_passed(self) -> bool:
        return not self.failures


@dataclass(frozen=True)
class SavedResults:
    """The results, by case id.

    They are not part of `ProjectWork`, because a batch's thread saves them while the learner types.
    """

    scripted: Mapping[str, SavedResult] = field(default_factory=dict)
    live: Mapping[str, SavedResult] = field(default_factory=dict)


class NestedOptionsSection(OptionsSection):
    """An options dataclass whose mappings contain dataclasses."""

    max_entries = 500  # two results for each case

    def get_entries(self, state: LearnerState) -> Entries:
        entries: Entries = msgspec.to_builtins(super().get_entries(state))
        return entries


SECTIONS = (
    NestedOptionsSection("project_work", ProjectWork),
    NestedOptionsSection("project_results", SavedResults),
)
