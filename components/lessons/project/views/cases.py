"""The list of cases, each with its messages and its failed checks."""

import streamlit as st

from components.harness.cases.schema import Case, Stage
from components.lessons.project import own_cases, results, work
from components.lessons.project.case_runs import CaseTraces
from components.lessons.project.options import ProjectWork, SavedResult
from components.lessons.project.views.scores import render_summary
from components.runtime.runs.steps import ProgramOutput
from components.ui.inspector.dialog import render_inspect_button
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.case_checks import format_check, format_conversation

OUTPUT_CHARS = 2_000  # the last ones are shown


def render_case_results(current_stage: Stage, code_digest: str, *, shows_all: bool) -> int | None:
    """Render the cases of `current_stage`, or of all stages, with failures first.

    Return the line of the first case's exception, if the code with `code_digest` raised one.
    """
    stages = work.list_stages(get_session().state) if shows_all else [current_stage]
    rows = [(case, stage) for stage in stages for case in stage.cases]
    render_summary([case for case, _ in rows], current_stage, code_digest)
    rows.sort(key=lambda row: _get_sort_key(row[0]))
    for index, (case, stage) in enumerate(rows):
        _render_case(case, stage if shows_all else None, code_digest, is_expanded=index == 0)
    first_results = _get_case_results(rows[0][0]).values()
    lines = (result.error_line for result in first_results if result.code_digest == code_digest)
    return next(filter(None, lines), None)


def _get_case_results(case: Case) -> dict[bool, SavedResult]:
    """Return the results that `case` has, by whether they are live. The scripted one is first."""
    state = get_session().state
    found = {mode: results.get_results(state, is_live=mode).get(case.id) for mode in (False, True)}
    return {is_live: result for is_live, result in found.items() if result}


def _get_sort_key(case: Case) -> int:
    """Order by scripted failure, live failure, not run, and passed."""
    case_results = _get_case_results(case)
    failed_modes = [is_live for is_live, result in case_results.items() if not result.is_passed]
    if failed_modes:
        return int(failed_modes[0])
    return 3 if case_results else 2


def _render_case(case: Case, stage: Stage | None, code_digest: str, *, is_expanded: bool) -> None:
    """Render `case` as an expander. Its label names `stage`, if that is given."""
    case_results = _get_case_results(case)
    is_failed = any(not result.is_passed for result in case_results.values())
    badges = [_format_badge(result, is_live) for is_live, result in case_results.items()]
    if any(result.code_digest != code_digest for result in case_results.values()):
        badges.append(":orange-badge[older code]")
    label = f"{' '.join(badges) or ':gray-badge[not run]'} {escape_markdown(case.title)}"
    if stage:
        stage_name = work.format_stage_title(stage).partition(":")[0]
        label += f" :gray[({escape_markdown(stage_name).replace(' ', '&nbsp;')})]"
    is_open = is_expanded and (is_failed or not case_results)
    with st.expander(label, expanded=is_open), st.container(gap="xsmall"):
        st.markdown(format_conversation(case, work.get_project().customers))
        for is_live, result in case_results.items():
            _render_result(case, result, is_live=is_live, has_label=len(case_results) > 1)
        state = get_session().state
        if case.id in state.get_options(ProjectWork).own_cases:
            st.button(
                "Delete this case",
                key=f"delete_{case.id}",
                icon=":material/delete:",
                type="tertiary",
                size="small",
                on_click=own_cases.delete_case,
                args=(state, case.id),
            )


def _format_badge(result: SavedResult, is_live: bool) -> str:
    prefix = "live: " if is_live else ""
    return f":green-badge[{prefix}pass]" if result.is_passed else f":red-badge[{prefix}fail]"


def _render_result(case: Case, result: SavedResult, *, is_live: bool, has_label: bool) -> None:
    """Render the failed checks of `result`, and the button that inspects its run."""
    mode = "live" if is_live else "scripted"
    for check in result.failures:
        badge = f":gray-badge[{mode}] " if has_label else ""
        st.markdown(badge + format_check(check, len(case.expanded_turns)))
    if turn := get_session().get_transient(CaseTraces).find_turn(case, is_live=is_live):
        if output := "".join(step.text for step in turn.get_steps(ProgramOutput)):
            st.caption("Printed by your code")
            st.code(output[-OUTPUT_CHARS:], language=None, wrap_lines=True)
        render_inspect_button(turn, label=f"Inspect the {mode} run")
    else:
        st.caption(f"To inspect the {mode} run, run this case again.")
