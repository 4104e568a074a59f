"""The saved options of Break it, and its program with those options applied."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from components.catalog.inventory import Inventory
from components.curriculum.options import LessonOptions
from components.curriculum.program import Program
from components.runtime.session import Session

PROGRAM = Program("break_it.py", Path(__file__).with_name("program.py"))
INJECTION_SYSTEM_PROMPT = "You are a shop's assistant. Use your tools."  # that case's default


class CaseParameter(NamedTuple):
    """A value that the learner can change. It is passed to the case's code as `name`."""

    name: str
    label: str
    default: str | int
    maximum: int  # the largest number, or the longest text
    build_default: Callable[[Inventory], str] | None = None  # replaces `default`

    def resolve_default(self, inventory: Inventory) -> CaseParameter:
        """Return this parameter with the default that applies to `inventory`."""
        return self._replace(default=self.build_default(inventory)) if self.build_default else self


EXPRESSION = CaseParameter("expression", "Expression", "47 *", maximum=200)
LIMIT = CaseParameter("limit", "recursion_limit", 10, maximum=50)


@dataclass(frozen=True)
class BreakItOptions(LessonOptions):
    """The learner's inputs. `FailureCase.validate_arguments` validates them before a run."""

    arguments: Mapping[str, str | int] = field(default_factory=dict)  # by "CASE_PARAMETER"
    guesses: Mapping[str, str] = field(default_factory=dict)  # by case ID
    on_real_model: bool = False

    def get_argument(self, case_id: str, parameter: CaseParameter) -> str | int:
        """Return the saved value of `parameter`, or its default if none of its type is saved."""
        saved = self.arguments.get(f"{case_id}_{parameter.name}")
        return saved if isinstance(saved, type(parameter.default)) else parameter.default


@dataclass(frozen=True)
class VariantOptions:
    """The options of a turn that runs one variant of a case."""

    case_id: str
    is_broken: bool
    arguments: Mapping[str, str | int]


def build_programs(session: Session) -> list[Program]:
    """Return break_it.py with the learner's expression and recursion limit."""
    options = session.state.get_options(BreakItOptions)
    program = PROGRAM.with_values(
        EXPRESSION=options.get_argument("tool-error", EXPRESSION),
        LIMIT=options.get_argument("recursion-limit", LIMIT),
    )
    return [program]
