"""The schema of a pack's workshop.toml. docs/packs.md explains each key."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import msgspec

from components.common import limits
from components.common.toml_files import TomlModel

MAX_TITLE_CHARS = 100
MAX_EXERCISE_TESTS = 20

Text = Annotated[str, msgspec.Meta(min_length=1, max_length=limits.PROMPT_CHARS)]
Question = Annotated[str, msgspec.Meta(min_length=1, max_length=limits.QUESTION_CHARS)]
SourceCode = Annotated[str, msgspec.Meta(max_length=limits.CODE_CHARS)]
Id = Annotated[str, msgspec.Meta(pattern=r"^[\w-]{1,60}$")]


class QuizQuestion(TomlModel, frozen=True):
    """A multiple-choice question, with its correct and incorrect answers."""

    id: Id
    text: str
    right: str
    wrong: Sequence[str]
    why: str  # the explanation, shown after the learner answers

    @property
    def options(self) -> list[str]:
        """All answers, sorted so that the position does not reveal the correct one."""
        return sorted([self.right, *self.wrong])


class Prediction(TomlModel, frozen=True):
    """A question for the shop's game "Tool or no tool?"."""

    question: Question
    tool: bool  # True if a good model calls a tool to answer it


class ExerciseTest(TomlModel, frozen=True):
    """One call of a coding exercise's function. Without `expected`, the solution decides."""

    arguments: Mapping[str, Any] = {}
    expected: Any = msgspec.UNSET

    @property
    def has_expected(self) -> bool:
        return self.expected is not msgspec.UNSET


class Exercise(TomlModel, frozen=True):
    """An extra guide step. Its conditions are `tool`, `arguments` and `answer_holds`.

    A coding exercise has `tests` instead, which call the learner's function `tool` in Build.
    """

    id: Id
    title: Text
    task: Text
    idea: str = ""
    hint: str = ""
    happened: str = ""
    position: Annotated[int, msgspec.Meta(ge=0)] = 0  # its step number; 0 puts it last
    example: str = ""  # a question that completes it; the preflight asks this
    tool: str = ""
    arguments: Mapping[str, str | float | bool] = {}
    answer_holds: str = ""
    start: SourceCode = ""
    solution: SourceCode = ""
    tests: Annotated[Sequence[ExerciseTest], msgspec.Meta(max_length=MAX_EXERCISE_TESTS)] = ()

    def __post_init__(self) -> None:
        if self.start or self.solution or self.tests:
            self._validate_coding_keys()
        elif not (self.tool or self.answer_holds) or (self.arguments and not self.tool):
            raise ValueError("An exercise needs a `tool`, or `answer_holds` without `arguments`")

    @property
    def examples(self) -> list[str]:
        return [self.example] if self.example else []

    def _validate_coding_keys(self) -> None:
        for key in ("tool", "solution", "tests"):
            if not getattr(self, key):
                raise ValueError(
                    f"A coding exercise needs `tool`, `solution` and `tests`: add `{key}`"
                )
        for key in ("arguments", "answer_holds"):
            if getattr(self, key):
                raise ValueError(f"Only its `tests` complete a coding exercise: remove `{key}`")


class LessonContent(TomlModel, frozen=True):
    """The pack's content for one lesson."""

    examples: Sequence[Question] | None = None  # None keeps the default pack's examples
    quiz: Sequence[QuizQuestion] = ()  # appended to the lesson's quiz
    exercises: Sequence[Exercise] = ()  # added to the lesson's steps


class CatalogColumns(TomlModel, frozen=True):
    """Headers of the catalog file. A column that is not named here is detected."""

    item: Text | None = None
    price: Text | None = None
    stock: str | None = None  # "" if the file has no stock column
    variants: Sequence[Text] | None = None


class ToolPolicy(TomlModel, frozen=True):
    """Names of tools in tools.py. A tool in neither list runs in a chat, and not in Evaluate."""

    needs_approval: Sequence[str] = ()
    read_only: Sequence[str] = ()


class WorkshopConfig(TomlModel, frozen=True):
    """The whole file. A field is None if the file omits its key."""

    title: Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_TITLE_CHARS)] | None = None
    welcome: Text | None = None
    currency: Annotated[str, msgspec.Meta(max_length=limits.CURRENCY_CHARS)] | None = None
    show: Sequence[str] | None = None
    predictions: Annotated[Sequence[Prediction], msgspec.Meta(min_length=1)] | None = None
    evaluation: Text | None = None
    catalog: CatalogColumns = CatalogColumns()
    tools: ToolPolicy = ToolPolicy()
    prompts: Mapping[str, str] = {}  # by lesson id
    lessons: Mapping[str, LessonContent] = {}  # by lesson id
