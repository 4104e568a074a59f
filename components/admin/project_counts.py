"""Live's view of the Project: the learners on each stage, and the case that blocks the most."""

import streamlit as st

from components.classroom.activity import ACTIVITY
from components.lessons.project import results, work
from components.ui.markdown import escape_markdown

LISTED_CASE_COUNT = 3


def render_project_counts() -> None:
    stage_column, case_column = st.columns([2, 1])
    with stage_column, st.container(gap=None, key="stage_counts"):
        _render_stage_counts()
    with case_column, st.container(border=True, gap="xsmall", key="blocking_cases"):
        _render_blocking_cases()


def _render_stage_counts() -> None:
    """Render one line for each stage, so that nine fit on a projector at 150% zoom."""
    counts = ACTIVITY.count_learners_by_stage()
    for stage in work.get_project().stages:
        passed_count = ACTIVITY.count_completions(results.get_progress_key(stage))
        with st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
            st.markdown(escape_markdown(work.format_stage_title(stage)), width="stretch")
            st.progress(counts[stage.id] / (counts.total() or 1))
            count_text = f"**{counts[stage.id]} here**" if counts[stage.id] else ":gray[0 here]"
            st.markdown(f"{count_text} :gray[· {passed_count} passed]", width="content")


def _render_blocking_cases() -> None:
    st.markdown("**Blocking the most learners**")
    titles = {
        case.id: (case.title, work.format_stage_title(stage))
        for stage in work.get_project().stages
        for case in stage.cases
    }
    counts = ACTIVITY.count_failing_cases()
    # The sort is stable, so a tie goes to the earlier case.
    case_ids = sorted(filter(counts.get, titles), key=lambda case_id: -counts[case_id])
    for index, case_id in enumerate(case_ids[:LISTED_CASE_COUNT]):
        case_title, stage_title = map(escape_markdown, titles[case_id])
        if index == 0:
            st.header(case_title, anchor=False)
            st.markdown(f":red-badge[{counts[case_id]} blocked] {stage_title}")
        else:
            st.markdown(f":gray-badge[{counts[case_id]} blocked] {case_title}")
    if not case_ids:
        st.markdown(":gray[No learner has a failing case.]")
