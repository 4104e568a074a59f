"""Checking that a pack's project can be taught: its start fails, and its solutions pass."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from components.admin.harness_process import HarnessProcess
from components.common.cancellation import raise_if_cancelled
from components.harness.cases.records import CaseResult
from components.harness.cases.schema import Case, Stage
from components.packs.loader import Pack, load_pack
from components.packs.project import SOLUTION_FILE_NAME, Project, get_project_files, load_project


class PackFinding(NamedTuple):
    """The outcome of one check. All of its text is plain."""

    title: str
    summary: str
    problems: Sequence[str] = ()  # empty if the check passed


class PackReport(NamedTuple):
    """The findings, and the input and output tokens of each case in one run of the solution."""

    findings: Sequence[PackFinding] = ()
    tokens_by_case: Sequence[tuple[int, int]] = ()


def check_project(pack: Pack) -> PackReport:
    """Run the project of `pack` on the scripted model, once for each version of its files."""
    return _check_project(pack.project_pack, load_project(pack))


@functools.lru_cache(maxsize=2)
def _check_project(pack: Pack, project: Project) -> PackReport:
    with HarnessProcess(get_project_files(pack)) as process:
        results = _run_cases(process, project.starting_code, project.cases)
        findings = [_check_starting_code(project, results)]
        if (solution := _read_solution(project)) is None:
            summary = "there is none, so the cases are not proved, and learners cannot catch up"
            findings.append(PackFinding("project/solution.py", summary))
        else:
            results = _run_cases(process, solution, project.cases)
            problems = list(_describe_solution_failures(project, results))
            for stage in project.stages[:-1]:
                problems = problems or list(_check_partial_solution(process, stage))
            findings.append(PackFinding("project/solution.py", _format_score(results), problems))
    return PackReport(findings, [(each.input_tokens, each.output_tokens) for each in results])


def _read_solution(project: Project) -> str | None:
    """Return the solution with its markers, so that errors have the line numbers of the file."""
    path = project.directory / SOLUTION_FILE_NAME
    return path.read_text(encoding="utf-8-sig") if path.exists() else project.solution


def _run_cases(process: HarnessProcess, source: str, cases: Sequence[Case]) -> list[CaseResult]:
    results = []
    for case in cases:
        raise_if_cancelled()
        results.append(process.run_case(source, case))
    return results


def _check_starting_code(project: Project, results: Sequence[CaseResult]) -> PackFinding:
    """Require the starting file to compile, and each stage to have a case that it fails."""
    passed_ids = {result.case_id for result in results if result.is_passed}
    problems = [
        f'The stage "{stage.id}" already passes, so learners have nothing to do in it. '
        "Remove its feature from agent.py, or add a case to stages.toml that needs more."
        for stage in project.stages
        if all(case.id in passed_ids for case in stage.cases)
    ]
    if (error := results[0].error) and error["line"]:
        problems.append(
            f"Line {error['line']}: {error['type']}: {error['message']}. "
            "Fix it, so that learners start with a file that runs."
        )
    summary = _format_score(results) + ("" if problems else ", so every stage has work to do")
    return PackFinding("project/agent.py", summary, problems)


def _describe_solution_failures(project: Project, results: Sequence[CaseResult]) -> Iterator[str]:
    default_cases = load_project(load_pack("")).cases
    reused_ids = {case.id for case in project.cases if case in default_cases}
    for description, result in _group_failures(results):
        if result.case_id in reused_ids and not result.error:
            fix = (
                "This is a default case, which `use` adds. For your own tools and data, "
                "add [[stages.cases]] tables to that stage in stages.toml."
            )
        else:
            fix = "Fix solution.py." if result.error else "Fix solution.py, or stages.toml."
        yield f"It {description}\n{fix}"


def _check_partial_solution(process: HarnessProcess, stage: Stage) -> Iterator[str]:
    """Describe each failure of the code that the markers select for the end of `stage`."""
    if not stage.solution:
        return
    lines = dict(enumerate(stage.solution.splitlines(), 1))
    for description, result in _group_failures(_run_cases(process, stage.solution, stage.cases)):
        if result.error and (line := lines.get(result.error["line"] or 0)):
            description += f"\nWithout the later stages' code, that line is: {line.strip()}"
        yield (
            f'Up to the stage "{stage.id}", it {description}\n'
            "Correct the `# stage: ID` markers in solution.py."
        )


def _group_failures(results: Sequence[CaseResult]) -> Iterator[tuple[str, CaseResult]]:
    """Yield each distinct first failure once, as a verb phrase, with its first result."""
    results_by_text = defaultdict(list)
    for result in results:
        for check in result.failures[:1]:
            text = f"{check.label}\nExpected: {check.expected}\nActual: {check.actual}"
            results_by_text[text].append(result)
    for text, (result, *others) in results_by_text.items():
        suffix = f" and {len(others)} more" if others else ""
        yield f'fails the case "{result.case_id}"{suffix}: {text}', result


def _format_score(results: Sequence[CaseResult]) -> str:
    return f"{sum(result.is_passed for result in results)} of {len(results)} cases pass"
