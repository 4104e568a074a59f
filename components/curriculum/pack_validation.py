"""Validate the pack against the course: the lesson ids, step ids and tool names that it uses.

`packs/loader.py` has already validated the format of each file.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from components.common.errors import WorkshopError
from components.common.langchain_loader import load_langchain
from components.curriculum.lesson import ALWAYS_SHOWN_GROUPS, Course, Lesson
from components.packs.active import get_pack
from components.packs.loader import Pack, load_default_prompts
from components.packs.schema import Exercise, ToolPolicy, WorkshopConfig
from components.sandbox.source import ParsedCode
lazy from components.packs.database import build_database
lazy from components.packs.documents import read_pack_document
lazy from components.packs.project import load_project
lazy from components.packs.tool_loader import load_pack_tools


class ConfigProblem(NamedTuple):
    """An error in workshop.toml."""

    cause: str
    next_step: str


def validate_pack(course: Course) -> None:
    """Raise `WorkshopError` for the first problem in the pack's files."""
    pack = get_pack()
    for path in pack.custom_documents:
        read_pack_document(path)
    if not pack.is_default:  # the default pack is tested, so its first page need not wait
        build_database(pack)
        load_project(pack)
    if problem := next(_find_problems(course, pack), None):
        raise WorkshopError(f"In {pack.name}/workshop.toml, {problem.cause}", problem.next_step)


def _find_problems(course: Course, pack: Pack) -> Iterator[ConfigProblem]:
    pack_tool_names = []
    if pack.tools_file:
        load_langchain()
        pack_tool_names = [tool.name for tool in load_pack_tools()]
    yield from _find_unknown_lessons(course, pack.config)
    yield from _find_duplicate_ids(course)
    yield from _find_tool_policy_problems(pack.config.tools, pack_tool_names)
    for lesson in course.all_lessons:
        yield from _run_lesson_validators(lesson)
        exercises = pack.get_lesson_content(lesson.id).exercises
        yield from _find_position_problems(lesson, exercises)
        for exercise in exercises:
            yield from _find_code_problems(lesson, exercise)
        yield from _find_unknown_tools(lesson, pack, pack_tool_names)


def _find_unknown_lessons(course: Course, config: WorkshopConfig) -> Iterator[ConfigProblem]:
    lessons = course.all_lessons
    for name in set(config.show or ()) - {lesson.id for lesson in lessons}:
        choices = [lesson.id for lesson in lessons if lesson.group not in ALWAYS_SHOWN_GROUPS]
        yield ConfigProblem(f'show has "{name}", which is not a lesson.', _suggest(choices))
    # A pack's exercises are shown in a guide, which the Playground and the Project do not have.
    runnable_ids = [each.id for each in lessons if each.load_run_module and each.step_checks]
    for table_name, keys, valid_keys in (
        ("lessons", config.lessons.keys(), runnable_ids),
        ("prompts", config.prompts.keys(), list(load_default_prompts())),
    ):
        for key in keys - set(valid_keys):
            yield ConfigProblem(f"{table_name}.{key} is an unknown key.", _suggest(valid_keys))


def _find_duplicate_ids(course: Course) -> Iterator[ConfigProblem]:
    """Check ids across all lessons, because they share one mapping of saved progress."""
    guides = [lesson.guide for lesson in course.all_lessons]
    step_ids = ["ending", *(step.id for guide in guides for step in guide.steps)]
    quiz_ids = [question.id for guide in guides for question in guide.quiz]
    for ids in (step_ids, quiz_ids):
        for duplicate_id in (each for each, count in Counter(ids).items() if count > 1):
            cause = f'the id "{duplicate_id}" is already in use.'
            yield ConfigProblem(cause, "The host can choose another id.")


def _find_tool_policy_problems(
    policy: ToolPolicy, tool_names: list[str]
) -> Iterator[ConfigProblem]:
    """Check the names in `policy`. A misspelled one would let the tool run without approval."""
    next_step = _suggest(tool_names) if tool_names else "The host can add it to tools.py."
    for key, names in (("needs_approval", policy.needs_approval), ("read_only", policy.read_only)):
        for name in names:
            if name not in tool_names:
                cause = f'tools.{key} has "{name}", which is not a tool in tools.py.'
                yield ConfigProblem(cause, next_step)
    for name in policy.needs_approval:
        if name in policy.read_only:
            cause = f'"{name}" is in both tools.needs_approval and tools.read_only.'
            yield ConfigProblem(cause, "The host can remove it from one of them.")


def _run_lesson_validators(lesson: Lesson) -> Iterator[ConfigProblem]:
    try:
        lesson.options().validate()  # the default options hold the pack's prompt
    except WorkshopError as error:
        yield ConfigProblem(f"prompts.{lesson.id} is invalid. {error.cause}", error.next_step)
    try:
        lesson.validate_pack()
    except WorkshopError as error:
        yield ConfigProblem(error.cause, error.next_step)


def _find_unknown_tools(
    lesson: Lesson, pack: Pack, pack_tool_names: list[str]
) -> Iterator[ConfigProblem]:
    """Check that the agent of `lesson` has the tool that each of the pack's exercises needs."""
    if lesson.tool_names is None:
        return
    tool_names = [*lesson.tool_names, *pack_tool_names] if lesson.tool_names else []
    for exercise in pack.get_lesson_content(lesson.id).exercises:
        if exercise.tool and exercise.tool not in tool_names:
            yield ConfigProblem(
                f'the exercise "{exercise.id}" needs the tool {exercise.tool}, '
                f"which the lesson {lesson.id} does not have.",
                _suggest(tool_names) if tool_names else "The host can move it to another lesson.",
            )


def _find_position_problems(
    lesson: Lesson, exercises: Sequence[Exercise]
) -> Iterator[ConfigProblem]:
    step_count = len(lesson.guide.steps)
    used_positions = set()
    for exercise in (each for each in exercises if each.position):
        cause = f'the exercise "{exercise.id}" has position = {exercise.position}'
        if exercise.position > step_count:
            next_step = f"The host can choose from 1 to {step_count}."
            yield ConfigProblem(f"{cause}, and {lesson.id} has {step_count} steps.", next_step)
        if exercise.position in used_positions:
            next_step = "The host can give each exercise its own position."
            yield ConfigProblem(f"{cause}, as an earlier exercise does.", next_step)
        used_positions.add(exercise.position)


def _find_code_problems(lesson: Lesson, exercise: Exercise) -> Iterator[ConfigProblem]:
    """Check a coding exercise without running it. The preflight runs its tests."""
    if not exercise.tests:
        return
    subject = f'the exercise "{exercise.id}"'
    if lesson.tool_names is not None:
        cause = f"{subject} has tests, and the lesson {lesson.id} has no editor."
        yield ConfigProblem(cause, "The host can move it to [[lessons.tools.exercises]].")
    try:
        function_names = ParsedCode(exercise.solution).function_names
    except WorkshopError as error:
        cause = f"{subject} has a solution that is not valid Python. {error.cause}"
        yield ConfigProblem(cause, "The host can correct that line of the key solution.")
        return
    if exercise.tool not in function_names:
        cause = f'{subject} has tool = "{exercise.tool}", which its solution does not define.'
        yield ConfigProblem(cause, "The host can set tool to the name of the solution's function.")


def _suggest(choices: list[str]) -> str:
    return f"The host can choose from {', '.join(choices)}."
