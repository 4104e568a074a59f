"""The summary above the cases: the scores, stages that fail again, and what to do next."""

from collections.abc import Sequence

import streamlit as st

from components.harness.cases.schema import Case, Stage
from components.lessons.project import results, work
from components.ui.markdown import escape_markdown
from components.ui.session import get_session


def render_summary(cases: Sequence[Case], current_stage: Stage, code_digest: str) -> None:
    """Render the scores of `cases`. A result without `code_digest` is for older code."""
    state = get_session().state
    score = results.calculate_score(cases, results.get_results(state), code_digest)
    if score.run_count:
        _render_score(score, "scripted", "The model's replies are scripted. Is my code right?")
    else:
        st.caption("Run the cases first, to see what fails before you change the code.")
    live_results = results.get_results(state, is_live=True)
    live_score = results.calculate_score(cases, live_results, code_digest)
    if live_score.run_count:
        models = {live_results[case.id].model for case in cases if case.id in live_results}
        model_names = escape_markdown(" and ".join(sorted(models)))
        _render_score(live_score, "live", f"With {model_names}. Does the model use my code well?")
    _render_regressions()
    _render_next_step(current_stage, code_digest)


def _render_score(score: results.CaseScore, badge: str, explanation: str) -> None:
    text = f"**{score.passed_count} of {score.case_count} cases pass** :gray-badge[{badge}]"
    notes = [f":gray[{explanation}]"]
    if score.run_count < score.case_count:
        notes.append(f":gray[Not run yet: {score.case_count - score.run_count}.]")
    if score.outdated_count:
        subject = "These" if score.outdated_count == score.run_count else "Some"
        notes.append(f":orange[{subject} results are for older code. Run again.]")
    st.markdown("  \n".join([text, *(f":small[{note}]" for note in notes)]))


def _render_regressions() -> None:
    state = get_session().state
    titles = [
        escape_markdown(work.format_stage_title(stage))
        for stage in work.get_project().stages
        if results.get_stage_status(state, stage) == "regressed"
    ]
    if titles:
        text = f"Passed before, but failed in the last run: {'; '.join(titles)}."
        st.warning(text, icon=":material/warning:")


def _render_next_step(current_stage: Stage, code_digest: str) -> None:
    """Once the current code passes `current_stage`, offer the next stage that it does not pass."""
    state, stages = get_session().state, work.get_project().stages
    open_stages = [
        stage
        for stage in stages
        if not results.calculate_score(stage.cases, results.get_results(state), code_digest).is_full
    ]
    if not open_stages:
        st.success("Your agent passes every stage. Download it, or run the cases live.")
    elif current_stage in stages and current_stage not in open_stages:
        later_stages = stages[stages.index(current_stage) :]
        if next_stage := next((stage for stage in later_stages if stage in open_stages), None):
            st.button(
                f"Go to {escape_markdown(work.format_stage_title(next_stage))}",
                key="next_stage",
                type="primary",
                icon=":material/arrow_forward:",
                size="small",
                on_click=work.select_stage,
                args=(state, next_stage.id),
            )
        else:
            st.info("No later stage is left. Use **Run all** to check the earlier ones again.")
