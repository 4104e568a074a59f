"""The definition of a Break it case. Its code is in cases/, and its text in cases.toml."""

import difflib
import functools
import importlib
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from components.catalog.inventory import Inventory
from components.common import limits
from components.common.errors import ErrorCode
from components.common.toml_files import TomlModel, read_toml_cached
from components.curriculum.lesson import Poll
from components.lessons.break_it.options import CaseParameter
from components.runtime.runs.steps import Turn
lazy from components.llm.transport.interfaces import HttpHandler

# The broken or the fixed code of a case. It returns the text that the user is shown.
Variant = Callable[..., str]
SharedResult = Literal["runaway", "grid"]


class CaseText(TomlModel, frozen=True):
    """The on-screen text of one case."""

    title: str
    story: str
    right_guess: str
    wrong_guesses: Sequence[str]
    lesson: str
    core: bool = False  # True puts its button in the main row, False under More
    labels: Sequence[str] = ("Broken", "Fixed")

    @property
    def guesses(self) -> list[str]:
        """All predictions, sorted so that the order does not reveal the right one."""
        return sorted([self.right_guess, *self.wrong_guesses])


class Script(NamedTuple):
    """A scripted server that replaces the stand-in, so that a case fails on every run."""

    description: str  # completes "The model is scripted so that it ..."
    create_server: Callable[..., HttpHandler]


@dataclass(frozen=True)
class FailureCase:
    """One failure and its fix.

    The variants, `script.create_server` and `verify` get their arguments by parameter name:
    `model`, `create_ollama_model`, a `CaseParameter`, `inventory`, or a key from
    `build_shop_arguments`. `verify` can also take `answer` and `turn`.
    """

    id: str
    broken: Variant
    expected_error: str  # the class name of the exception that `broken` is expected to raise
    fixed: Variant
    second_fix: Variant | None = None
    parameters: tuple[CaseParameter, ...] = ()
    script: Script | None = None
    supports_real_model: bool = True
    # Raises for a failure that no library reports, such as a made-up number.
    verify: Callable[..., None] | None = None
    # Set by a case that uses the shop. It is called with a copy of the learner's inventory.
    build_shop_arguments: Callable[[Inventory], Mapping[str, object]] | None = None
    # Returns the message for a variant that did not fail.
    describe_success: Callable[[Turn], str] | None = None
    shared_result: SharedResult | None = None

    @property
    def text(self) -> CaseText:
        return load_case_texts()[self.id]

    @property
    def variants(self) -> list[Variant]:
        return [self.broken, self.fixed, *filter(None, [self.second_fix])]

    @functools.cached_property
    def diff(self) -> str:
        """The diff from the body of `broken` to the body of `fixed`."""
        lines = difflib.ndiff(read_body_lines(self.broken), read_body_lines(self.fixed))
        return "\n".join(line.rstrip() for line in lines if not line.startswith("?"))

    def has_failed_as_expected(self, broken_turn: Turn) -> bool:
        """Return whether `broken_turn` ended with this case's exception, or any from its code."""
        failure = broken_turn.failure
        return failure is not None and (
            failure.code == ErrorCode.PROGRAM_EXCEPTION or failure.error_type == self.expected_error
        )

    def validate_arguments(self, arguments: Mapping[str, str | int]) -> None:
        """Raise `WorkshopError` if a value in `arguments` exceeds its parameter's maximum."""
        for parameter in self.parameters:
            label, value = f'"{parameter.label}"', arguments[parameter.name]
            if isinstance(value, str):
                limits.validate_length(label, value, parameter.maximum)
            else:
                limits.validate_range(label, value, parameter.maximum)


def load_case_texts() -> dict[str, CaseText]:
    """Return the text of each case by its ID, in the order of the page."""
    return read_toml_cached(Path(__file__).with_name("cases.toml"), dict[str, CaseText])


@functools.cache
def load_cases() -> dict[str, FailureCase]:
    """Import the module of each case in cases.toml, and return the cases by ID."""
    cases = {}
    for case_id in load_case_texts():
        module = importlib.import_module(f"{__package__}.cases.{case_id.replace('-', '_')}")
        cases[case_id] = module.CASE
    return cases


def build_polls() -> list[Poll]:
    """Return one poll for each case's prediction. This does not import the cases or LangChain."""
    return [
        Poll(case_id, f"{text.title}: what will happen?", text.guesses, text.right_guess)
        for case_id, text in load_case_texts().items()
    ]


def read_body_lines(function: Callable[..., object]) -> list[str]:
    """Return the dedented source lines of `function`, without its signature."""
    return textwrap.dedent(inspect.getsource(function).partition(":\n")[2]).splitlines()
