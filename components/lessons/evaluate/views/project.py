"""The evaluation of the learner's agent: the stages, the Run button and the progress."""

import math

import streamlit as st

from components.harness.cases.schema import Case, Stage
from components.lessons.evaluate import project_evaluation
from components.lessons.evaluate.options import EvaluateOptions
from components.lessons.evaluate.project_evaluation import ProjectEvaluation
from components.lessons.evaluate.run import Configuration
from components.lessons.evaluate.views.configurations import (
    format_model_labels,
    render_configuration_inputs,
    render_run_button,
)
from components.lessons.evaluate.views.results import (
    find_evaluation,
    render_results,
    track_evaluation,
)
from components.lessons.project import results, work
from components.lessons.project.lesson import LESSON as PROJECT
from components.runtime.runs.background import Batch
from components.ui.browser_python import render_browser_python
from components.ui.chat.blocks import render_blocks
from components.ui.chat.progress import build_status_block
from components.ui.errors import handle_errors
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.fields import Binding, bind_option_item, render_field

PROMPT_PLACEHOLDER = "Leave it empty to use the prompt in agent.py"
PROMPT_HELP = (
    "It replaces your main agent's system prompt during this evaluation. "
    "Your file and your subagents' prompts do not change."
)
STAND_IN_NOTICE = (
    "The stand-in follows fixed rules and ignores prompts, so it cannot compare them, and it can "
    "fail a case even with correct code. The Project's scripted run checks your code, but gives "
    "one result for every model and prompt. **To compare, choose a real model.**"
)


def render_project_evaluation(configuration_count: int, *, was_running: bool) -> None:
    """Render the inputs, Run and the results. It must not block while the browser runs code.

    `was_running` is whether the page has already rendered an evaluation as running.
    """
    session = get_session()
    if not (was_running or _has_started_project()):
        st.info("You have no agent yet. Build one in the Project's first stage, then come back.")
        st.page_link(PROJECT.script_path, label="Open the Project", icon=PROJECT.icon)
        return
    configurations = render_configuration_inputs(
        configuration_count,
        session.provider,
        _render_prompt_input,
        project_evaluation.validate_project_configuration,
    )
    stages = _render_stage_selector()
    with st.container(gap="xsmall"), handle_errors():
        _render_run_controls(stages, configurations, was_running=was_running)
    render_browser_python(find_running_batch, _render_progress, was_running=was_running)
    inputs = project_evaluation.build_project_inputs(session.state, stages)
    render_results(ProjectEvaluation, configurations, inputs)


def find_running_batch() -> Batch | None:
    """Return the batch of the learner's agent, unless it has finished."""
    evaluation = find_evaluation(ProjectEvaluation)
    return evaluation.batch if evaluation and evaluation.batch.current_run else None


def _has_started_project() -> bool:
    """Return whether the learner has edited agent.py, or a pack's starting file passes a case."""
    state = get_session().state
    is_edited = work.get_code(state).strip() not in ("", work.get_project().starting_code.strip())
    return is_edited or any(result.is_passed for result in results.get_results(state).values())


def _render_prompt_input(name: str) -> str:
    prompt: str = render_field(
        st.text_area,
        "System prompt",
        bind_option_item(EvaluateOptions, "project_prompts", name, ""),
        f"project_prompt_{name}",
        placeholder=PROMPT_PLACEHOLDER,
        help=PROMPT_HELP,
        height=68,
    )
    return prompt


def _render_stage_selector() -> list[Stage]:
    """Render the stages, including the learner's own cases, and return the selected ones."""
    state = get_session().state
    stages = {stage.id: stage for stage in work.list_stages(state)}
    stage_ids = state.get_options(EvaluateOptions).stage_ids
    if stage_ids is None:
        stage_ids = _list_default_stage_ids(list(stages.values()))

    def save_stage_ids(selected_ids: list[str]) -> None:
        state.update_options(EvaluateOptions, stage_ids=list(selected_ids))

    labels = {
        stage.id: escape_markdown(work.format_stage_title(stage).removeprefix("Stage "))
        for stage in stages.values()
    }
    selected_ids = render_field(
        st.pills,
        "Stages whose cases run",
        Binding([stage_id for stage_id in stage_ids if stage_id in stages], save_stage_ids),
        "evaluated_stages",
        options=list(stages),
        format_func=labels.__getitem__,
        selection_mode="multi",
    )
    return [stage for stage in stages.values() if stage.id in selected_ids]


def _list_default_stage_ids(stages: list[Stage]) -> list[str]:
    """Return the ids of the passed `stages` (with none, the current one), and of the own cases."""
    state = get_session().state
    passed_ids = [stage.id for stage in stages if results.get_stage_status(state, stage) != "open"]
    stage_ids = [*(passed_ids or [work.get_current_stage(state).id]), work.OWN_STAGE_ID]
    return list(dict.fromkeys(stage_ids))


def _render_run_controls(
    stages: list[Stage], configurations: list[Configuration], *, was_running: bool
) -> None:
    """Render Run with the estimated model calls, and start an evaluation on a click."""
    cases = [case for stage in stages for case in stage.cases]
    is_ready = bool(cases and configurations)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_clicked = render_run_button("run_cases", disabled=not is_ready or was_running)
        if is_ready:
            st.markdown(_describe_size(cases, configurations), width="stretch")
        elif not cases:
            st.markdown("Select at least one stage.")
    if any(configuration.connection.is_offline for configuration in configurations):
        st.caption(STAND_IN_NOTICE)
    scripted = results.get_results(get_session().state)
    if failed_count := sum(
        not scripted[case.id].is_passed for case in cases if case.id in scripted
    ):
        st.caption(
            f":orange[Your code failed {failed_count} of these cases in the Project's scripted "
            "run. Fix the code there first.]"
        )
    if is_clicked:
        track_evaluation(ProjectEvaluation(get_session(), stages, configurations))
        st.rerun()  # disables Run and the choice of the agent


def _describe_size(cases: list[Case], configurations: list[Configuration]) -> str:
    """Return the estimated model calls, and what they mean for the learner's quota."""
    call_count = sum(case.estimated_model_calls for case in cases)
    text = (
        f"{len(cases)} {'case' if len(cases) == 1 else 'cases'} on "
        f"{format_model_labels(configurations)}: "
        f"about **{call_count * len(configurations)} model calls**."
    )
    if metered_count := sum(each.connection.is_metered for each in configurations):
        calls_per_minute = get_session().access.settings.quota.calls_per_minute
        minutes = math.ceil(call_count * metered_count / calls_per_minute)
        duration = f", so allow about {minutes} minutes" if minutes > 1 else ""
        text += (
            f" You have {calls_per_minute} calls per minute{duration}. "
            "The tokens count against the room's budget."
        )
    return text


def _render_progress() -> None:
    """Render the case that is running, and Stop."""
    evaluation = find_evaluation(ProjectEvaluation)
    if not (evaluation and (run := evaluation.batch.current_run)):
        return
    index, run_count = evaluation.batch.runs.index(run), len(evaluation.batch.runs)
    case, configuration = evaluation.combinations[index]
    text = (
        f"Run {index + 1} of {run_count}, configuration {configuration.name}: "
        f"{escape_markdown(case.title)}"
    )
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        st.progress(index / run_count, text)
        st.button("Stop", key="stop", size="small", on_click=evaluation.batch.stop)
    if not run.pending_call:
        render_blocks([build_status_block(run, "Running your agent")])
