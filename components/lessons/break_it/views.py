"""Views of the Break it page: the case selector, the inputs, and the broken and fixed results."""

import inspect

import streamlit as st

from components.common.errors import ErrorCode
from components.curriculum.lesson import lock_vote
from components.lessons.break_it.case import FailureCase, load_cases, read_body_lines
from components.lessons.break_it.lesson import LESSON
from components.lessons.break_it.options import BreakItOptions, VariantOptions
from components.lessons.break_it.run import run_case
from components.lessons.break_it.shared_results import render_shared_result
from components.llm.connection import HUMAN, STAND_IN, Connection
from components.runtime.runs.steps import Turn
from components.ui.chat.blocks import Block, build_blocks, render_blocks
from components.ui.chat.progress import wait_for_batch
from components.ui.current_step import get_current_step
from components.ui.errors import format_error
from components.ui.inspector.dialog import render_inspect_button
from components.ui.markdown import escape_markdown, format_inline_code
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, bind_option_item, render_field

MAX_VISIBLE_STEPS = 3
MAX_SINGLE_LINE_CHARS = 200  # a parameter that allows longer text gets a text area


class SubmittedGuesses(dict[str, str | None]):
    """The prediction that was selected when each case was last run, by case ID."""


def get_selected_case() -> FailureCase:
    """Return the case in the URL, or else the case of the guide's step, or else the first one."""
    cases, step = load_cases(), get_current_step(LESSON)
    case_id = st.query_params.get("case") or (step and step.opens.get("case"))
    if case_id and case_id not in cases:
        st.warning("The case in this URL does not exist. The first case is shown instead.")
    return cases.get(case_id or "") or next(iter(cases.values()))


def get_visible_source(case: FailureCase) -> dict[str, str]:
    """Return the source for the Code dialog. The fix reveals the prediction, so it needs a run."""
    variants = case.variants if case.id in get_session().batches else [case.broken]
    return {case.id: "\n\n".join(map(inspect.getsource, variants))}


def render_case_buttons(selected_case: FailureCase) -> None:
    """Render a button for each core case and for `selected_case`, and the others under More."""

    def render_button(case: FailureCase) -> None:
        st.button(
            case.text.title,
            type="primary" if case is selected_case else "secondary",
            size="small",
            on_click=st.query_params.update,
            kwargs={"case": case.id},
        )

    cases = load_cases().values()
    main_cases = [case for case in cases if case.text.core or case is selected_case]
    with st.container(horizontal=True, gap="xsmall"):
        for case in main_cases:
            render_button(case)
        with st.popover("More", key=f"more_{selected_case.id}", size="small"):
            for case in cases:
                if case not in main_cases:
                    render_button(case)


def render_prediction_input(case: FailureCase) -> str | None:
    """Render the predictions for `case`, and return the selected one."""
    guesses = case.text.guesses
    binding = bind_option_item(BreakItOptions, "guesses", case.id, None)
    if binding.value not in guesses:
        binding = binding._replace(value=None)
    label, key = "What will happen? (optional)", f"guess_{case.id}"
    guess: str | None = render_field(
        st.radio, label, binding, key, options=guesses, horizontal=True
    )
    return guess


def render_parameter_inputs(case: FailureCase) -> dict[str, str | int]:
    """Render an input for each parameter of `case`, and return the values by name."""
    state, arguments = get_session().state, {}
    for declared in case.parameters:
        parameter = declared.resolve_default(state.inventory)
        key = f"{case.id}_{parameter.name}"
        value = state.get_options(BreakItOptions).get_argument(case.id, parameter)
        arguments[parameter.name] = value
        binding = bind_option_item(BreakItOptions, "arguments", key, parameter.default)
        binding = binding._replace(value=value)
        if isinstance(parameter.default, int):
            render_field(st.number_input, parameter.label, binding, key, width=150)
        elif parameter.maximum <= MAX_SINGLE_LINE_CHARS:
            render_field(st.text_input, parameter.label, binding, key, width=260)
        else:
            render_field(st.text_area, parameter.label, binding, key, width=320, height=110)
    return arguments


def _render_real_model_toggle(case: FailureCase) -> bool:
    """Render the toggle if `case` can run on the selected real model. Return whether it is on."""
    selected = get_session().connection_or_error
    if not case.supports_real_model or selected in (STAND_IN, HUMAN):
        return False
    model_name = (
        escape_markdown(selected.label) if isinstance(selected, Connection) else "your model"
    )
    binding = bind_option(BreakItOptions, "on_real_model")
    return bool(render_field(st.toggle, f"On {model_name}", binding, "on_real_model"))


def render_run_controls(case: FailureCase) -> str | None:
    """Render the buttons that run `case`. After a click, return the provider to run it on."""
    provider = get_session().provider
    is_run_clicked = st.button("Run", key="run", type="primary", icon=":material/play_arrow:")
    is_human_selected = case.supports_real_model and provider == "human"
    can_play_once = case.supports_real_model and not is_human_selected
    is_play_clicked = can_play_once and st.button(
        "Be the model", key="run_as_model", icon=":material/person:"
    )
    uses_selected_model = _render_real_model_toggle(case) or is_human_selected
    if is_run_clicked:
        return provider if uses_selected_model else "offline"
    return "human" if is_play_clicked else None


def start_case(
    case: FailureCase, arguments: dict[str, str | int], guess: str | None, provider: str
) -> None:
    """Start running `case` on `provider`, and record `guess` as the learner's vote."""
    session = get_session()
    connection = session.connect(provider)
    session.track_batch(case.id, run_case(case, arguments, connection, session.state.inventory))
    session.get_transient(SubmittedGuesses)[case.id] = guess
    lock_vote(session.state, case.id, guess or "")


def render_results(case: FailureCase) -> None:
    """Wait for the latest run of `case`. Render its variants, its explanation and its diff."""
    session = get_session()
    batch = session.batches[case.id]
    if not wait_for_batch(batch, "Running", [*case.text.labels, "A second fix"]):
        return
    broken_turn, fixed_turn, *second_fix_turns = batch.turns
    LESSON.complete_steps(session, broken_turn)
    st.caption(_describe_run(case, broken_turn))
    grid = st.grid(2, min_column_width=280, border=True)
    for label, turn in zip(case.text.labels, (broken_turn, fixed_turn), strict=True):
        with grid.cell():
            _render_variant(case, label, turn)
    guess = session.get_transient(SubmittedGuesses).get(case.id)
    feedback = _describe_guess(case, broken_turn, guess)
    st.info(feedback + case.text.lesson, icon=":material/lightbulb:")
    if case.shared_result:
        render_shared_result(case.shared_result)
    st.code(case.diff, "diff", wrap_lines=True)
    if case.second_fix:
        with st.expander("A second fix: middleware that covers every tool"):
            st.code("\n".join(read_body_lines(case.second_fix)), wrap_lines=True)
            _render_variant(case, "Fixed", second_fix_turns[0])


def _describe_run(case: FailureCase, turn: Turn) -> str:
    """Return the caption that names the arguments, the model and the script of `turn`."""
    arguments = turn.get_options(VariantOptions).arguments
    assignments = " and ".join(
        format_inline_code(f"{name}={value!r}") for name, value in arguments.items()
    )
    caption = f"Run with {assignments}" if assignments else "Run"
    if case.build_shop_arguments:
        caption += ", on a copy of your table"
    if turn.provider == "human":
        return f"{caption}, with you as the model."
    if turn.provider != "offline":
        return f"{caption} on {escape_markdown(turn.model)}, with no script."
    if get_session().provider != "offline":  # otherwise the sidebar already names the stand-in
        caption += " on the stand-in"
    if case.script:
        behavior = case.script.description
        return f"{caption}. The model is scripted so that it {behavior}. The rest is real."
    return f"{caption}."


def _describe_guess(case: FailureCase, broken_turn: Turn, guess: str | None) -> str:
    if not guess:
        return ""
    if not case.has_failed_as_expected(broken_turn):
        return "This run did not fail in that way, so it did not test your prediction. "
    return "You predicted it. " if guess == case.text.right_guess else "Not as you predicted. "


def _render_variant(case: FailureCase, label: str, turn: Turn) -> None:
    """Render the steps of `turn`, and then its return value or its exception."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{label}**", width="stretch")
        render_inspect_button(turn)
    blocks = build_blocks(turn, include_failure=False)
    if (hidden_count := len(blocks) - MAX_VISIBLE_STEPS) > 1:
        blocks[1 : 1 + hidden_count] = [Block("caption", f"… {hidden_count} more steps …")]
    render_blocks(blocks)
    failure = turn.failure
    if not failure:
        if (returned := turn.find_stage_text("returned")) != turn.answer:
            st.markdown(f"The user is told: {escape_markdown(returned or '')}")
        st.success(_describe_success(case, turn))
    elif not failure.error_type:  # one of the app's own limits, which is not part of the lesson
        st.warning(format_error(failure.cause, failure.next_step))
    else:
        st.error(f"**{failure.error_type}**: {escape_markdown(failure.error_message)}")
        if turn.provider != "offline" and failure.code != ErrorCode.PROGRAM_EXCEPTION:
            st.caption(format_error(failure.cause, failure.next_step))
        st.expander("Traceback", type="compact").code(failure.traceback, None, wrap_lines=True)


def _describe_success(case: FailureCase, turn: Turn) -> str:
    if case.describe_success:
        return case.describe_success(turn)
    if not turn.get_options(VariantOptions).is_broken:
        return "No exception."
    if turn.provider == "offline":
        return "Nothing failed with these settings."
    if turn.provider == "human":
        return "Your replies caused no failure. The stand-in shows what can happen."
    return "This model did not fail this time. The stand-in shows what can happen."
