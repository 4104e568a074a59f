"""`Lesson` declares one page of the workshop, and `Course` is the ordered list of lessons."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import msgspec

from components.common.toml_files import read_toml_cached
from components.curriculum import pack_exercises
from components.curriculum.guide import Guide, GuideOptions, GuideStep
from components.curriculum.options import LessonOptions
from components.curriculum.placeholders import fill_questions
from components.curriculum.program import Program
from components.curriculum.shared_work import SharedWork, find_last_failure
from components.llm.choice import ModelChoice
from components.packs.active import get_pack
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Turn
from components.runtime.session import Session
from components.runtime.storage import sections
from components.runtime.storage.sections import (
    ChatSection,
    LegacyTextsSection,
    OptionsSection,
    Section,
)
from components.runtime.storage.state import LearnerState

GUIDE_SECTION = OptionsSection("guide", GuideOptions)
ALWAYS_SHOWN_GROUPS = ("start", "host")


class Attempt(NamedTuple):
    """A turn that has just finished, with the context that a step's check may need."""

    turn: Turn
    earlier_turns: Sequence[Turn]
    session: Session


StepCheck = Callable[[Attempt], object]  # returns a true value if the attempt completes the step


class StageProgress(NamedTuple):
    """Where a learner is in the Project, for the Room page. It contains nothing that they typed."""

    stage_id: str
    failing_case_ids: tuple[str, ...]  # scripted, in the stages up to and including `stage_id`


class Poll(NamedTuple):
    """A multiple-choice question whose votes the host can see on the Room page."""

    id: str
    question: str
    options: Sequence[str]
    correct_option: str


def lock_vote(state: LearnerState, poll_id: str, answer: str) -> None:
    """Record `answer` as the final vote in `poll_id`, unless one is already recorded.

    Call this before showing the correct option, so that a later answer cannot change the vote.
    """
    state.progress.setdefault(f"vote.{poll_id}", answer)


class RunModule(Protocol):
    """The interface of a lesson's run.py."""

    def answer(self, run: Run, session: Session, /) -> None:
        """Answer the question of `run` with the lesson's program. Called in the run's thread."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """Everything that the shared code needs to know about one page."""

    id: str  # the URL path, and the lesson's name in browser storage
    title: str
    icon: str
    group: Literal["start", "core", "further", "host"]
    directory: Path  # contains guide.toml
    options: type[LessonOptions]
    # A function, so that run.py and LangChain are imported only on first use.
    load_run_module: Callable[[], RunModule] | None = None
    build_programs: Callable[[Session], list[Program]] = lambda session: []
    # Other files for the zip on Home, by path: what the learner has written on the page.
    build_work_files: Callable[[Session], Mapping[str, bytes]] = lambda session: {}
    step_checks: Mapping[str, StepCheck] = field(default_factory=dict)  # by step id
    # The lesson's prediction polls, and a learner's answers by poll id. Neither has the quiz.
    build_polls: Callable[[], list[Poll]] = lambda: []
    get_predictions: Callable[[LearnerState], dict[str, str]] = lambda state: {}
    tool_names: Sequence[str] | None = ()  # of its agent; None if learners define the tools
    validate_pack: Callable[[], None] = lambda: None  # raises if the lesson cannot use the pack
    # What Ask for help shares, if that is more than the last failure in the lesson's chat.
    build_shared_work: Callable[[Session], SharedWork] | None = None
    get_stage_progress: Callable[[LearnerState], StageProgress] | None = None  # if it has stages
    stores_chat: bool = False
    extra_sections: Sequence[Section] = ()

    @property
    def guide(self) -> Guide:
        """The lesson's guide.toml, with the pack's exercises and quiz questions added."""
        guide = read_toml_cached(self.directory / "guide.toml", Guide)
        pack_content = get_pack().get_lesson_content(self.id)
        steps = pack_exercises.add_exercise_steps(guide.steps, pack_content.exercises)
        return msgspec.structs.replace(guide, steps=steps, quiz=[*guide.quiz, *pack_content.quiz])

    @property
    def script_path(self) -> str:
        return "app.py" if self.group == "start" else f"pages/{self.id}.py"

    @property
    def required_steps(self) -> list[GuideStep]:
        return [step for step in self.guide.steps if not step.stretch]

    @cached_property
    def sections(self) -> list[Section]:
        """The sections of browser storage that belong to this lesson."""
        chat_sections = [ChatSection(self.id, self.options)] if self.stores_chat else []
        return [OptionsSection(self.id, self.options), *chat_sections, *self.extra_sections]

    def get_examples(self, session: Session) -> list[str]:
        """Return the pack's example questions, filled with items from the learner's table."""
        return fill_questions(get_pack().examples.get(self.id, ()), session.state.inventory)

    def get_shared_work(self, session: Session) -> SharedWork:
        if self.build_shared_work:
            return self.build_shared_work(session)
        return find_last_failure(session.state.chats[self.id].turns)

    def complete_steps(self, session: Session, turn: Turn) -> None:
        """Mark as complete each step and each pack exercise whose check `turn` passes."""
        state = session.state
        earlier_turns = [other for other in state.chats[self.id].turns if other is not turn]
        attempt = Attempt(turn, earlier_turns, session)
        for step_id, check in self.step_checks.items():
            if step_id not in state.progress and check(attempt):
                state.progress[step_id] = "done"
        for exercise in get_pack().get_lesson_content(self.id).exercises:
            if pack_exercises.is_completed_by(exercise, turn, state.inventory):
                state.progress[exercise.id] = "done"

    def list_polls(self) -> list[Poll]:
        """Return the lesson's predictions, and then its quiz questions."""
        quiz_polls = [
            Poll(f"quiz.{question.id}", question.text, question.options, question.right)
            for question in self.guide.quiz
        ]
        return [*self.build_polls(), *quiz_polls]

    def get_votes(self, state: LearnerState) -> dict[str, str]:
        """Return the learner's votes by poll id: the locked vote, or else the current answer."""
        progress = state.progress
        quiz_ids = [f"quiz.{question.id}" for question in self.guide.quiz]
        answers = {poll_id: progress[poll_id] for poll_id in quiz_ids if poll_id in progress}
        answers |= self.get_predictions(state)
        return {
            poll_id: progress.get(f"vote.{poll_id}", answer) for poll_id, answer in answers.items()
        }


class Course:
    """All lessons in navigation order, starting with Home, and all sections of browser storage."""

    def __init__(self, *lessons: Lesson) -> None:
        self.all_lessons = lessons
        self.home = lessons[0]
        lesson_sections = [section for lesson in lessons for section in lesson.sections]
        self.sections = [
            sections.TABLE_SECTION,
            sections.PROGRESS_SECTION,
            sections.IDENTITY_SECTION,
            GUIDE_SECTION,
            OptionsSection("model", ModelChoice),
            *lesson_sections,
            LegacyTextsSection(lesson_sections),
            # Written last, so that it can use the storage quota that a damaged section has freed.
            sections.DAMAGED_SECTION,
        ]

    @property
    def lessons(self) -> list[Lesson]:
        """The lessons that the pack shows. Home and Room are always included."""
        shown_ids = get_pack().config.show
        return [
            lesson
            for lesson in self.all_lessons
            if shown_ids is None or lesson.id in shown_ids or lesson.group in ALWAYS_SHOWN_GROUPS
        ]

    @property
    def core_lessons(self) -> list[Lesson]:
        return [lesson for lesson in self.lessons if lesson.group == "core"]

    def get_next_lesson(self, lesson: Lesson) -> Lesson:
        """Return the core lesson after `lesson`. If there is none, return Home, for the wrap-up."""
        sequence = [self.home, *self.core_lessons, self.home]
        return sequence[sequence.index(lesson) + 1] if lesson in sequence else self.home
