"""The figures that have a goal, and the table that compares them with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.harness.formatting import (
    format_duration,
    format_kilobytes,
    format_megabytes,
    print_table,
)
from benchmarks.harness.measurement import Figures, Scenario, measure_medians
from benchmarks.harness.server import App
from benchmarks.scenarios import agenda, break_it, browser_python, chat, files, sandbox, traffic
from tests.support.page_model import CheckFailedError

BASELINE_SCENARIOS = {
    chat.measure_startup,
    chat.measure_conversation,
    chat.measure_concurrent_questions,
}
REPEATS: dict[Scenario, int] = {  # any other scenario runs once
    **dict.fromkeys(BASELINE_SCENARIOS, 5),
    break_it.measure_core_cases: 3,
    break_it.measure_distinct_limits: 3,
    browser_python.measure_start_times: 3,
    files.measure_indexing: 3,
    sandbox.measure_concurrent_tools: 3,
}


@dataclass(frozen=True)
class Goal:
    """One row of the table. It has an absolute `maximum`, or a `ratio` to the baseline."""

    title: str
    scenario: Scenario
    maximum: float = 0
    format_value: Callable[[float], str] = format_duration
    ratio: float = 0


# Each key is also the name of the figure that the scenario returns.
GOALS = {
    "start": Goal("Process start to the finished shop page", chat.measure_startup, ratio=0.35),
    "first-answer": Goal("Process start to the first answer", chat.measure_startup, ratio=0.75),
    "turn": Goal("One turn, with an instant provider", chat.measure_conversation, ratio=0.125),
    "turn-50": Goal("The 50th turn of a conversation", chat.measure_conversation, ratio=0.125),
    "rerun": Goal("A full rerun at 50 turns", chat.measure_conversation, ratio=0.25),
    "crowd": Goal("50 learners ask together, p95", chat.measure_concurrent_questions, ratio=0.33),
    "memory": Goal("Memory after that", chat.measure_concurrent_questions, 350, format_megabytes),
    "break-it": Goal(
        "50 run each core Break it case together: the worst p95", break_it.measure_core_cases, 3
    ),
    "limits": Goal(
        "50 run recursion-limit, each with a different limit: the slowest",
        break_it.measure_distinct_limits,
        5,
    ),
    "bytes-50": Goal(
        "Sent to Chromium for turn 50", traffic.measure_chat_traffic, 20, format_kilobytes
    ),
    "bytes-200": Goal("The same for turn 200", traffic.measure_chat_traffic, 20, format_kilobytes),
    "bytes-edit": Goal(
        "The same for a cell edit at 5,000 rows",
        traffic.measure_table_traffic,
        20,
        format_kilobytes,
    ),
    "bytes-slow": Goal(
        "The same for a slow answer at 10,000 rows",
        traffic.measure_table_traffic,
        20,
        format_kilobytes,
    ),
    "agenda": Goal(
        "50 follow the agenda, then import a workbook, evaluate and download: peak memory",
        agenda.measure_agenda,
        500,
        format_megabytes,
    ),
    "bystander": Goal("Meanwhile, another learner's shop question, p95", agenda.measure_agenda, 3),
    "code": Goal(
        "50 run their own tools, of which 5 never end and 5 fill memory: p95 of the other 40",
        sandbox.measure_concurrent_tools,
        3,
    ),
    "code-memory": Goal(
        "Peak memory during that", sandbox.measure_concurrent_tools, 500, format_megabytes
    ),
    "call-5": Goal(
        "One call in the sandbox, with PRODUCTS of 5 rows", sandbox.measure_call_overhead, 0.01
    ),
    "call-5000": Goal(
        "The same with 5,000 rows, which it changes", sandbox.measure_call_overhead, 0.01
    ),
    "call-index": Goal(
        "The same, with the rows kept in a dict too", sandbox.measure_call_overhead, 0.01
    ),
    "python-start": Goal(
        "The Playground opens with Python ready, the first time",
        browser_python.measure_start_times,
        19,
    ),
    "python-reload": Goal("The same after a reload", browser_python.measure_start_times, 9.5),
    "python-run": Goal("A second run shows its output", browser_python.measure_start_times, 0.3),
    "python-stop": Goal("Python is ready again after Stop", browser_python.measure_start_times, 3),
    "python-bytes": Goal(
        "Downloaded for Python", browser_python.measure_start_times, 16, format_megabytes
    ),
    "python-background": Goal(
        "Python loads in the background during a lesson",
        browser_python.measure_background_start,
        300,
    ),
    "python-bystander": Goal(
        "Meanwhile, that learner's shop question in Chromium, p95",
        browser_python.measure_background_start,
        1,
    ),
    "python-memory": Goal(
        "50 download Python together, and each runs an agent 5 times: peak memory",
        browser_python.measure_room,
        500,
        format_megabytes,
    ),
    "hall": Goal(
        "200 learners, 10 turns each: peak memory", chat.measure_large_room, 690, format_megabytes
    ),
    "soak": Goal(
        "Memory after 4,000 turns, from learners who connect and disconnect",
        chat.measure_memory_growth,
        500,
        format_megabytes,
    ),
    "summaries": Goal(
        "50 summarize one 660 kB page: peak memory",
        files.measure_web_summaries,
        500,
        format_megabytes,
    ),
    "reports": Goal(
        "50 upload and summarize a 300-page PDF: peak memory",
        files.measure_pdf_summaries,
        500,
        format_megabytes,
    ),
    "indexing": Goal("A 300-page PDF is ready to search", files.measure_indexing, 10),
    "search": Goal("A whole turn with a search of it", files.measure_indexing, 0.1),
    "searches": Goal(
        "50 upload and search a 30-page PDF: peak memory",
        files.measure_concurrent_searches,
        500,
        format_megabytes,
    ),
    "imports": Goal(
        "Four 19 MB lists imported together, then one ten times: peak memory",
        files.measure_large_imports,
        500,
        format_megabytes,
    ),
}


async def print_goal_table(names: Sequence[str], apps: Sequence[App], repeats: int | None) -> bool:
    """Measure the goals in `names`. Return False if a check failed, but not for a missed goal."""
    results = {}
    for scenario in dict.fromkeys(GOALS[name].scenario for name in names):
        scenario_apps = [
            app for app in apps if app.name == "ours" or scenario in BASELINE_SCENARIOS
        ]
        repeat_count = repeats or REPEATS.get(scenario, 1)
        results[scenario] = await measure_medians(scenario, scenario_apps, repeat_count)
    print_table(
        ["Measure", "Baseline", "Ours", "Ratio", "Goal", "Result"],
        [_format_row(name, results[GOALS[name].scenario]) for name in names],
    )
    return not any(isinstance(result, CheckFailedError) for result in results.values())


def _format_row(name: str, result: dict[str, Figures] | CheckFailedError) -> list[str]:
    goal = GOALS[name]
    goal_text = f"{goal.format_value(goal.maximum) if goal.maximum else f'{goal.ratio}x'} or less"
    if isinstance(result, CheckFailedError):
        return [goal.title, "", "", "", goal_text, f"failed: {result}"]
    ours, baseline = result["ours"][name], result.get("baseline", {}).get(name)
    maximum = goal.maximum or (baseline and baseline * goal.ratio)
    return [
        goal.title,
        goal.format_value(baseline) if baseline else "",
        goal.format_value(ours),
        f"{ours / baseline:.2f}x" if baseline else "",
        goal_text,
        "" if not maximum else "met" if ours <= maximum else "missed",
    ]
