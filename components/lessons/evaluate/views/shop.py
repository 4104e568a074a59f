"""The evaluation of the shop agent: its questions, the Run button and the progress."""

import streamlit as st

from components.catalog.inventory import Inventory
from components.harness.cases.schema import Case
from components.lessons.evaluate import shop_evaluation
from components.lessons.evaluate.options import EvaluateOptions
from components.lessons.evaluate.questions import build_default_question_set, parse_questions
from components.lessons.evaluate.run import Configuration
from components.lessons.evaluate.shop_evaluation import MAX_CALLS_PER_QUESTION, ShopEvaluation
from components.lessons.evaluate.tool_stubs import get_recorded_tools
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
from components.lessons.shop.options import ShopOptions
from components.llm.choice import SHARED_PROVIDER
from components.packs.active import get_pack
from components.ui.chat.progress import wait_for_batch
from components.ui.markdown import format_inline_code
from components.ui.session import get_session
from components.ui.widgets.fields import (
    bind_option,
    bind_option_item,
    render_field,
    render_reset_button,
)


def render_shop_evaluation(configuration_count: int) -> None:
    """Render the inputs, Run and the results. It blocks while an evaluation is running."""
    provider = get_session().provider
    configurations = render_configuration_inputs(
        configuration_count,
        "offline" if provider == SHARED_PROVIDER else provider,
        _render_prompt_input,
        shop_evaluation.validate_shop_configuration,
    )
    if sum(configuration.connection.is_offline for configuration in configurations) > 1:
        st.info(
            "The stand-in ignores system prompts, so configurations that use it get the same "
            "scores. To compare prompts, choose a real model."
        )
    cases = _render_question_editor()
    _render_run_controls(cases, configurations)
    inputs = shop_evaluation.build_shop_inputs(cases, *_get_shop_data())
    render_results(ShopEvaluation, configurations, inputs)


def _render_prompt_input(name: str) -> str:
    default_prompt = get_session().state.get_options(ShopOptions).system_prompt
    binding = bind_option_item(EvaluateOptions, "prompts", name, default_prompt)
    return str(render_field(st.text_area, "System prompt", binding, f"set_up_prompt_{name}"))


def _render_question_editor() -> list[Case]:
    """Render the question set's text area, and return a case for each question."""
    inventory, currency = _get_shop_data()
    with st.expander("The questions"):
        label = "One on each line: the question, an arrow (->), and the expected tool calls"
        binding = bind_option(EvaluateOptions, "questions", build_default_question_set(inventory))
        text = render_field(st.text_area, label, binding, "questions", height=260)
        render_reset_button("questions", binding)
        preview = st.container()
    cases = parse_questions(text)
    if preview.toggle("Show the expected results"):
        columns = {
            "Question": [case.title for case in cases],
            "Expected result": shop_evaluation.run_expected_calls(cases, inventory, currency),
        }
        preview.dataframe(columns, hide_index=True, alt="Each question's expected result")
    return cases


def _render_run_controls(cases: list[Case], configurations: list[Configuration]) -> None:
    """Render Run and Stop, start an evaluation on a click, and wait for one that is running."""
    with st.container(horizontal=True, vertical_alignment="center"):
        is_clicked = render_run_button("run", disabled=not configurations)
        stop_placeholder = st.empty()
        if configurations:
            st.markdown(f"{_describe_size(cases, configurations)} {_describe_side_effects()}")
    if is_clicked:
        track_evaluation(ShopEvaluation(cases, configurations, *_get_shop_data()))
    evaluation = find_evaluation(ShopEvaluation)
    if evaluation and not evaluation.batch.idle.is_set():
        stop_placeholder.button("Stop", on_click=evaluation.batch.stop)
        wait_for_batch(evaluation.batch, "Asking")
        stop_placeholder.empty()


def _get_shop_data() -> tuple[Inventory, str]:
    """Return the session's inventory and currency."""
    state = get_session().state
    return state.inventory, state.get_options(ShopOptions).currency


def _describe_size(cases: list[Case], configurations: list[Configuration]) -> str:
    expected_calls = shop_evaluation.estimate_model_calls(cases) * len(configurations)
    max_calls = MAX_CALLS_PER_QUESTION * len(cases) * len(configurations)
    return (
        f"{len(cases)} questions on {format_model_labels(configurations)}: "
        f"about **{expected_calls} model calls**, and at most {max_calls}."
    )


def _describe_side_effects() -> str:
    recorded = ", ".join(format_inline_code(tool.name) for tool in get_recorded_tools())
    read_only = ", ".join(map(format_inline_code, get_pack().config.tools.read_only))
    sentences = ["The table does not change." if read_only else "No order is placed."]
    if read_only:
        sentences.append(f"These tools run, as the pack marks them read-only: {read_only}.")
    if recorded:
        sentences.append(f"Calls to these tools are recorded and not run: {recorded}.")
    return " ".join(sentences)
