"""The checks of a pack that need no model. The preflight and `agent-workshop check` share them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from components.admin.project_check import PackFinding, PackReport, check_project
from components.curriculum.lesson import Course
from components.lessons.project.lesson import LESSON as PROJECT
from components.lessons.tools.checks.exercise_tests import find_exercise_problems
from components.packs.active import get_pack
from components.packs.database import build_database
from components.packs.loader import Pack


def check_active_pack(course: Course) -> PackReport:
    """Check the tables, the coding exercises and, if `course` shows it, the project."""
    pack = get_pack()
    findings = list(_describe_tables(pack))
    for exercise_id, error in find_exercise_problems().items():
        summary = "it is invalid" if error else "the solution passes, and the start fails"
        problems = [str(error)] if error else []
        findings.append(PackFinding(f"Build exercise {exercise_id}", summary, problems))
    if PROJECT not in course.lessons:
        return PackReport(findings)
    report = check_project(pack)
    return report._replace(findings=[*findings, *report.findings])


def _describe_tables(pack: Pack) -> Iterator[PackFinding]:
    """Yield each table's row count and columns, so that the host sees how they were read."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(build_database(pack))
        for (name,) in connection.execute("SELECT name FROM sqlite_master").fetchall():
            (row_count,) = connection.execute(f'SELECT count(*) FROM "{name}"').fetchone()
            columns = connection.execute("SELECT name, type FROM pragma_table_info(?)", [name])
            rows = "1 row" if row_count == 1 else f"{row_count:,} rows"
            yield PackFinding(f"Table {name}", f"{rows} ({', '.join(map(' '.join, columns))})")
