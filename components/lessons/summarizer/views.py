"""The sections of the Summarizer page: the source, the chain, the summary and each step's value."""

import math
from dataclasses import replace
from typing import get_args

import streamlit as st
from streamlit.typing import UploadedFile

from components.common import limits
from components.common.langchain_loader import load_langchain
from components.common.replies import Reply
from components.curriculum.turns import start_turn
from components.lessons.summarizer.lesson import LESSON
from components.lessons.summarizer.options import PartKilobytes, SummarizerOptions
from components.lessons.summarizer.sources import MAX_NAME_CHARS, SummarizerState, describe_source
from components.llm.connection import Connection
from components.runtime.runs.steps import ChainStage, TextSplit, Turn
from components.ui.chat.progress import render_wait_status
from components.ui.chat.settings import render_temperature_slider
from components.ui.chat.turns import render_answer, render_turn_footer
from components.ui.errors import handle_errors
from components.ui.markdown import format_excerpt
from components.ui.session import get_session
from components.ui.widgets.fields import (
    bind_option,
    bind_option_item,
    render_field,
    render_reset_button,
)
from components.ui.widgets.uploader import render_uploader
lazy from components.extraction import upload
lazy from components.lessons.summarizer import splitting

SOURCE_LABELS = {"address": "URL", "pasted": "Pasted text", "file": "File", "sample": "Sample page"}
PART_SIZE_LABELS = {
    size: f"{size} kB" if size else "The model's maximum" for size in get_args(PartKilobytes)
}
ALWAYS_FITS_BYTES = 1_000  # for a text this short, the page need not load LangChain to count calls
MAX_UNSCROLLED_CHARS = 400


def render_source_inputs(options: SummarizerOptions) -> bool:
    """Render the source selector and its input. Return whether Summarize was clicked."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        render_field(
            st.segmented_control,
            "Source",
            bind_option(SummarizerOptions, "source"),
            "source",
            options=SOURCE_LABELS,
            format_func=SOURCE_LABELS.__getitem__,
            required=True,
            label_visibility="collapsed",
        )
        if options.source == "address":
            render_field(
                st.text_input,
                "URL",
                bind_option(SummarizerOptions, "url"),
                "url",
                placeholder="example.com",
                label_visibility="collapsed",
            )
        is_clicked = st.button("Summarize", key="summarize", type="primary")
    if options.source == "pasted":
        render_field(
            st.text_area,
            "Text",
            bind_option(SummarizerOptions, "pasted"),
            "pasted",
            placeholder="Paste any text",
            label_visibility="collapsed",
        )
    if options.source == "file":
        with st.container(gap="xsmall"), handle_errors():
            _render_file_input()
    return is_clicked


def _render_file_input() -> None:
    label = "A PDF, Word, text, Markdown or HTML file. It is kept until you reload the page."
    render_uploader(label, "document", limits.DOCUMENT_MB, _store_upload)
    if document := get_session().get_transient(SummarizerState).document:
        name = f"**{format_excerpt(document.name, MAX_NAME_CHARS)}**"
        name_element = st.markdown(name)
        with render_wait_status("Reading the file"):
            document.load()
        name_element.markdown(f"{name}: {document.char_count:,} characters")


def _store_upload(file: UploadedFile) -> None:
    get_session().get_transient(SummarizerState).document = upload.UploadedDocument(file.name, file)


def render_example_buttons(options: SummarizerOptions) -> SummarizerOptions | None:
    """Render the examples. Return the options to run with if one was clicked."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Try", width="content")
        is_sample = st.button("The sample page", "sample", on_click=_select_sample, size="small")
        is_tone = st.button("A {tone} variable", "tone_example", on_click=_add_tone, size="small")
        is_in_parts = st.button(
            "The sample in small parts", "sample_in_parts", on_click=_select_sample, size="small"
        )
    if is_in_parts:
        # The part size is not saved, because it would make every later text a long job.
        return replace(options, part_kilobytes=1)
    return options if is_sample or is_tone else None


def _select_sample() -> None:
    get_session().state.update_options(SummarizerOptions, source="sample")


def _add_tone() -> None:
    """Select the sample page, and add a `{tone}` variable with a value to the template."""
    state = get_session().state
    options = state.get_options(SummarizerOptions)
    template = options.template
    if "{tone}" not in template:
        template = f"Sound {{tone}}. {template}"
    variables = {"tone": "like a pirate", **options.variables}
    state.update_options(SummarizerOptions, source="sample", template=template, variables=variables)


def render_chain(options: SummarizerOptions) -> bool:
    """Render the three steps with their controls. Return whether `options` are valid."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="flow"):
        with st.container(border=True, gap="xsmall", key="link_prompt"):
            is_valid = _render_prompt_step(options)
        with st.container(border=True, gap="xsmall", width=135, key="link_model"):
            _render_model_step()
        with st.container(border=True, gap="xsmall", width=135, key="link_parser"):
            st.markdown("**`parser`** returns its text" if options.parse else "**No parser**")
            binding = bind_option(SummarizerOptions, "parse")
            render_field(st.toggle, "End with the parser", binding, "parse")
    return is_valid


def _render_prompt_step(options: SummarizerOptions) -> bool:
    """Render the template, its variables and any error. Return whether `options` are valid."""
    template = bind_option(SummarizerOptions, "template")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**`prompt`** fills in the variables", width="stretch")
        render_reset_button("template", template)
    render_field(
        st.text_area,
        "Template",
        template,
        "template",
        height="content",
        label_visibility="collapsed",
    )
    is_valid = False
    with handle_errors():
        for name in options.variable_values:
            binding = bind_option_item(SummarizerOptions, "variables", name, "")
            render_field(st.text_input, f"`{{{name}}}`", binding, f"blank.{name}")
        options.validate()
        is_valid = True
    return is_valid


def _render_model_step() -> None:
    st.markdown("**`model`** writes a message")
    with st.popover("Settings", icon=":material/tune:", size="small"):
        render_temperature_slider(SummarizerOptions, "summarizer_temperature")
        render_field(
            st.selectbox,
            "Part size: the maximum text in one call (1 kB is about 170 words)",
            bind_option(SummarizerOptions, "part_kilobytes"),
            "part_size",
            options=PART_SIZE_LABELS,
            format_func=PART_SIZE_LABELS.get,
        )


def start_summary(options: SummarizerOptions) -> None:
    """Start a turn with `options`, and keep only the one before it, for Inspect to compare with."""
    session = get_session()
    start_turn(session, LESSON, _describe_current_source(options), options=options)
    del session.state.chats[LESSON.id].turns[:-2]


def render_call_estimate(options: SummarizerOptions, last_turn: Turn | None) -> None:
    """Say how many calls the text needs if it needs several, unless `last_turn` already does."""
    is_same_source = last_turn and last_turn.question == _describe_current_source(options)
    if last_turn and is_same_source and last_turn.get_steps(TextSplit):
        return
    if (count := _estimate_call_count(options)) > 1:
        st.caption(f"The text is too long for one call. It will take about **{count:,} calls**.")


def _describe_current_source(options: SummarizerOptions) -> str:
    return describe_source(options, get_session().get_transient(SummarizerState).document)


def _estimate_call_count(options: SummarizerOptions) -> int:
    """Estimate the calls for pasted text or a file. A URL's size is not known before the run."""
    session = get_session()
    document = session.get_transient(SummarizerState).document
    byte_count = 0
    if options.source == "pasted":
        byte_count = len(options.pasted.strip().encode(errors="replace"))
    elif options.source == "file" and document:
        byte_count = document.byte_count
    connection = session.connection_or_error
    if byte_count <= ALWAYS_FITS_BYTES or not isinstance(connection, Connection):
        return 1
    load_langchain()
    max_part_bytes = splitting.compute_max_part_bytes(options, connection)
    if max_part_bytes <= 0:
        return 1
    return splitting.estimate_call_count(math.ceil(byte_count / max_part_bytes), max_part_bytes)


def render_summary(turn: Turn, options: SummarizerOptions) -> None:
    """Stream the answer of `turn`, with a Stop button while it runs and a retry if it fails."""
    chat = get_session().state.chats[LESSON.id]
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Source: {format_excerpt(turn.question, MAX_NAME_CHARS)}")
            stop_placeholder = st.container(width="content").empty()
        if turn.state == "running":
            stop_placeholder.button("Stop", key="stop", on_click=chat.stop, size="small")
        render_answer(LESSON, turn)
        stop_placeholder.empty()
        if retry := render_turn_footer(LESSON, turn, can_rewind=False):
            start_turn(
                get_session(),
                LESSON,
                _describe_current_source(options),
                options=_get_retry_options(turn, options),
                connection=retry.connection,
            )
            st.rerun()


def _get_retry_options(turn: Turn, options: SummarizerOptions) -> SummarizerOptions:
    """Return `options`, with the unsaved part size of `turn` if both use the sample page."""
    previous = turn.get_options(SummarizerOptions)
    if previous.source == options.source == "sample" and not options.part_kilobytes:
        return replace(options, part_kilobytes=previous.part_kilobytes)
    return options


def render_step_values(turn: Turn) -> None:
    """Render the value that each step of the chain passed to the next."""
    values = {stage.name: _format_stage(stage) for stage in turn.get_steps(ChainStage)}
    if "prompt" not in values:
        return
    is_split = turn.get_steps(TextSplit)
    input_label = "The joined summaries of the parts" if is_split else "Python loaded the **text**"
    _render_value(input_label, values["page"], "description", is_open=False)
    prompt_label = "`prompt` inserted it into the template: a **filled prompt**"
    _render_value(prompt_label, values["prompt"], "edit_note")
    if turn.answer:
        for reply in turn.get_steps(Reply)[-1:]:
            message = _format_ai_message(reply)
            _render_value("`model` returned an **AIMessage**", message, "neurology", "python")
    if "parser" in values:
        _render_value("`parser` returned only the **string**", values["parser"], "format_quote")
    elif turn.answer:
        st.markdown("With no parser, the chain returns the `AIMessage` itself.")


def _render_value(
    label: str, value: str, icon: str, language: str | None = None, *, is_open: bool = True
) -> None:
    with st.expander(label, is_open, icon=f":material/{icon}:", type="step"):
        is_short = len(value) <= MAX_UNSCROLLED_CHARS
        st.code(value, language, wrap_lines=True, height="content" if is_short else 150)


def _format_stage(stage: ChainStage) -> str:
    if not stage.omitted_chars:
        return stage.text
    return f"{stage.text}\n\n[{stage.omitted_chars:,} more characters were sent: see Inspect]"


def _format_ai_message(reply: Reply) -> str:
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    return f"AIMessage(\n    content={reply.text!r},\n    usage_metadata={usage},\n)"
