"""The results of an evaluation: the scores, the failures, the chart and the CSV file."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

import streamlit as st

from components.catalog.export import build_csv
from components.lessons.evaluate.run import (
    Configuration,
    Evaluation,
    ScoredTurn,
    count_passes,
    group_by_configuration,
)
from components.llm.prices import format_dollars
from components.ui.inspector.dialog import render_inspect_button
from components.ui.markdown import escape_markdown, format_excerpt
from components.ui.scripts import keep_in_view
from components.ui.session import get_session
from components.ui.widgets.case_checks import format_check, format_conversation
from components.ui.widgets.charts import render_chart
from components.ui.widgets.download_button import render_download_button

PROMPT_EXCERPT_CHARS = 400  # the CSV has the whole prompt
TITLE_EXCERPT_CHARS = 200
SCORE_LABELS = {True: "pass", False: "fail", None: ""}


@dataclass
class LatestEvaluation:
    """The evaluation that the session started last, if there is one."""

    evaluation: Evaluation | None = None


def track_evaluation(evaluation: Evaluation) -> None:
    """Make `evaluation` the session's latest, and stop the previous one."""
    get_session().get_transient(LatestEvaluation).evaluation = evaluation
    get_session().track_batch("evaluate", evaluation.batch)


def find_evaluation[E: Evaluation](evaluation_class: type[E]) -> E | None:
    """Return the latest evaluation, if it is an `evaluation_class`."""
    evaluation = get_session().get_transient(LatestEvaluation).evaluation
    return evaluation if isinstance(evaluation, evaluation_class) else None


def render_results(
    evaluation_class: type[Evaluation],
    configurations: list[Configuration],
    inputs: Mapping[str, object],
) -> None:
    """Render the latest evaluation if it is a finished `evaluation_class`, and scroll to a new one.

    `configurations` and `inputs` are the current ones. A warning names those that have changed.
    """
    evaluation = find_evaluation(evaluation_class)
    if evaluation and evaluation.batch.current_run:
        evaluation = None
    result_id = evaluation.batch.turns[0].id if evaluation else None
    with keep_in_view(result_id, name=f"results_{evaluation_class.__name__}"):
        if evaluation:
            _render_scores(evaluation, evaluation.find_changed_inputs(configurations, inputs))


def _render_scores(evaluation: Evaluation, changed_inputs: list[str]) -> None:
    """Render the warnings, the summary table, the failures, the chart and the download."""
    if changed_inputs:
        names = " and ".join(changed_inputs)
        st.warning(f"These scores are from before you changed {names}. Run again.")
    scored_turns = evaluation.score_turns()
    for reason, count in evaluation.count_unscored_turns().most_common(3):
        st.warning(
            f"Not scored: {count} of {len(evaluation.batch.runs)} runs. {escape_markdown(reason)}"
        )
    if not scored_turns:
        return
    groups = group_by_configuration(scored_turns)
    rows = [_build_summary_row(evaluation, group) for group in groups.values()]
    st.dataframe(rows, hide_index=True, alt="Each configuration's scores")
    failed_turns = [scored for scored in scored_turns if scored.failures]
    with st.container(gap="xsmall"):
        st.header(f"Failures: {len(failed_turns)}", anchor=False)
        for index, scored in enumerate(failed_turns):
            _render_failure(evaluation, scored, is_expanded=index == 0)
    _render_pass_rates(evaluation, groups)
    render_download_button("Download CSV", lambda: export_scores(evaluation), "evaluation.csv")


def export_scores(evaluation: Evaluation) -> bytes:
    """Return a CSV file with one row for each scored turn. `evaluation` must have one."""
    rows: list[dict[str, object]] = [
        {
            "configuration": scored.configuration.name,
            "model": scored.turn.model,
            "system prompt": scored.configuration.system_prompt,
            **evaluation.build_csv_fields(scored),
            **{metric: SCORE_LABELS[scored.scores.get(metric)] for metric in evaluation.metrics},
            "seconds": round(scored.usage.seconds, 3),
            "tokens in": scored.usage.input_tokens,
            "tokens out": scored.usage.output_tokens,
            "cost in USD": scored.usage.cost,
        }
        for scored in evaluation.score_turns()
    ]
    return build_csv(list(rows[0]), [list(row.values()) for row in rows])


def _build_summary_row(evaluation: Evaluation, group: list[ScoredTurn]) -> dict[str, str]:
    """Return the totals of `group`, which holds the turns of one configuration."""
    first, usages = group[0], [scored.usage for scored in group]
    is_mock = first.configuration.connection.is_mock
    token_count = sum(usage.input_tokens + usage.output_tokens for usage in usages)
    if costs := [usage.cost for usage in usages if usage.cost is not None]:
        cost = format_dollars(sum(costs, Decimal()))
    else:
        cost = "free" if is_mock else "unknown"
    counts = count_passes(group, evaluation.metrics)
    return {
        "Configuration": f"{first.configuration.name}: {first.turn.model}",
        **{metric: f"{passed}/{total}" for metric, (passed, total) in counts.items()},
        "Time": f"{sum(usage.seconds for usage in usages):.1f} s",
        "Tokens": f"about {token_count:,}" if is_mock else f"{token_count:,}",
        "Cost (estimate)": cost,
    }


def _render_failure(evaluation: Evaluation, scored: ScoredTurn, *, is_expanded: bool) -> None:
    """Render an expander with the failed checks of `scored`, and the button that inspects it."""
    title = format_excerpt(scored.case.title, TITLE_EXCERPT_CHARS)
    badges = " ".join(
        f":red-badge[{escape_markdown(metric)}]"
        for metric in scored.failed_metrics
        if metric in evaluation.chart_metrics
    )
    label = f"**{scored.configuration.name}:** {title} {badges}"
    with st.expander(label, expanded=is_expanded), st.container(gap="xsmall"):
        if scored.case.title != scored.turn.question or len(scored.case.turns) > 1:
            st.markdown(format_conversation(scored.case, evaluation.customers))
        for check in scored.failures:
            st.markdown(format_check(check, len(scored.case.expanded_turns)))
        if scored.turn.steps:
            render_inspect_button(scored.turn)
        else:
            st.caption("This run has no trace. To keep more traces, run fewer cases at a time.")


def _render_pass_rates(
    evaluation: Evaluation, groups: dict[Configuration, list[ScoredTurn]]
) -> None:
    """Render the chart of pass rates, and the prompt of each configuration."""
    percentages = {
        configuration.name: [
            round(100 * passed / max(total, 1))
            for passed, total in count_passes(group, evaluation.chart_metrics).values()
        ]
        for configuration, group in groups.items()
    }
    render_chart("Percent passed", evaluation.chart_metrics, percentages, y_max=100, height=190)
    with st.container(gap="xxsmall"):
        for configuration in groups:
            prompt = format_excerpt(configuration.system_prompt, PROMPT_EXCERPT_CHARS)
            detail = f"the prompt: {prompt}" if prompt else f"{evaluation.empty_prompt_label}."
            st.caption(f"Configuration {configuration.name} ran with {detail}")
