"""The day's counts as a CSV file. It contains nothing about an individual."""

from collections.abc import Iterator

from components.catalog.export import build_csv
from components.classroom.access import Access
from components.classroom.activity import ACTIVITY
from components.classroom.budget import BUDGET
from components.classroom.help_requests import HELP_QUEUE
from components.curriculum.lesson import Course, Lesson
from components.lessons.project import results, work
from components.lessons.project.lesson import LESSON as PROJECT

HEADER = ("page", "item", "measure", "count")

type CountRow = tuple[str, str, str, int]


def export_counts(course: Course, access: Access) -> bytes:
    """Return one row for each count. Raise unless `access` is the host's."""
    access.require_host()
    rows = [
        ("Room", "Learners", "seen", ACTIVITY.count_all_learners()),
        ("Room", "Learners", "active", ACTIVITY.count_active_learners()),
        ("Room", "Help requests", "waiting", HELP_QUEUE.count_requests()),
        ("Room", "Help requests", "done", HELP_QUEUE.done_count),
        ("Room", "Tokens", "left today", BUDGET.get_remaining_tokens(access.settings.quota)),
    ]
    for lesson in course.lessons:
        rows += _iter_project_rows() if lesson is PROJECT else _iter_lesson_rows(lesson)
    return build_csv(HEADER, rows)


def _iter_lesson_rows(lesson: Lesson) -> Iterator[CountRow]:
    learner_counts = ACTIVITY.count_learners_by_step()
    for step in lesson.guide.steps:
        yield lesson.title, step.title, "completed", ACTIVITY.count_completions(step.id)
        yield lesson.title, step.title, "on it now", learner_counts[lesson.id, step.id]
    for poll in lesson.list_polls():
        votes = ACTIVITY.count_votes(lesson.id, poll.id)
        for option in poll.options:
            yield lesson.title, poll.question, f"voted: {option}", votes[option]


def _iter_project_rows() -> Iterator[CountRow]:
    """Yield the last stage and failures of each learner, including those who have left."""
    learner_counts = ACTIVITY.count_learners_by_stage(present_only=False)
    failure_counts = ACTIVITY.count_failing_cases(present_only=False)
    for stage in work.get_project().stages:
        title = work.format_stage_title(stage)
        completed_count = ACTIVITY.count_completions(results.get_progress_key(stage))
        yield PROJECT.title, title, "completed", completed_count
        yield PROJECT.title, title, "last on it", learner_counts[stage.id]
        for case in stage.cases:
            yield PROJECT.title, f"{title}: {case.title}", "failing", failure_counts[case.id]
