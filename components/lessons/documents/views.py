"""The sections of the Documents page: the document list, the chunks and the search results."""

import math

import streamlit as st
from streamlit.typing import UploadedFile

from components.common import limits
from components.common.errors import ErrorCode
from components.extraction.fetch import fetch_text
from components.extraction.result import ExtractedText
from components.extraction.upload import UploadedDocument
from components.lessons.documents.library import MAX_NAME_CHARS, Library
from components.lessons.documents.options import MIN_SCORE, DocumentsOptions
from components.lessons.documents.run import ADD_DOCUMENT_BATCH, start_adding_document
from components.lessons.documents.search import Search
from components.llm.choice import SHARED_PROVIDER, ModelChoice
from components.llm.connection import MOCK_PROVIDERS
from components.packs.active import get_pack
from components.runtime.runs.background import Batch
from components.runtime.runs.steps import Turn
from components.ui.chat.progress import render_wait_status, wait_for_batch
from components.ui.chat.sent_messages import render_sent_messages
from components.ui.errors import format_error
from components.ui.markdown import escape_markdown, format_excerpt
from components.ui.scripts import keep_in_view
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, bind_option_item, render_field
from components.ui.widgets.uploader import render_uploader

CHUNKS_PER_PAGE = 6
MAX_MESSAGE_CHARS = 25_000  # more than the largest search result, so none is truncated
SEARCH_INPUTS = (  # option name, label, step
    ("chunk_size", "Chunk size", 10),
    ("overlap", "Overlap", 10),
    ("results", "Results", 1),
)


def find_running_add_batch() -> Batch | None:
    """Return the background job that is adding a document, if there is one."""
    batch = get_session().batches.get(ADD_DOCUMENT_BATCH)
    return batch if batch and not batch.idle.is_set() else None


def render_document_list(is_adding: bool) -> None:
    """Render the documents, and the inputs that add one. `is_adding` disables those inputs."""
    st.markdown("**Documents to search**")
    for path in get_pack().documents:
        binding = bind_option_item(DocumentsOptions, "searched", path.name, True)
        render_field(st.checkbox, escape_markdown(path.name), binding, f"searched.{path.name}")
    library = get_session().get_transient(Library)
    for name in list(library.user_documents):  # a copy, because a background job can add one
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            st.markdown(format_excerpt(name, 40), width="stretch")
            st.button(
                "Remove",
                key=f"remove.{name}",
                on_click=library.remove_document,
                args=(name,),
                size="small",
            )
    label = "Add a file. It is private, and a reload removes it."
    render_uploader(label, "documents", limits.DOCUMENT_MB, _add_file, disabled=is_adding)
    # In a form, Enter also submits a URL that has not changed, so the learner can retry it.
    with st.form("address", border=False), st.container(horizontal=True, wrap=False, gap="xsmall"):
        label = "Or a URL"
        st.text_input(
            label, key="document_address", placeholder=label, label_visibility="collapsed"
        )
        st.form_submit_button("Add", key="add_url", on_click=_add_url, disabled=is_adding)


def _add_file(file: UploadedFile) -> None:
    start_adding_document(get_session(), UploadedDocument(file.name, file).extract_text)


def _add_url() -> None:
    session = get_session()
    url = session.redact_keys(st.session_state.document_address.strip())
    public_only = session.access.role != "host"

    def fetch_document() -> ExtractedText:
        # The URL is the name, because all pages of one site can have the same title.
        name = url.rpartition("://")[2][-MAX_NAME_CHARS:]
        return fetch_text(url, public_only=public_only)._replace(title=name)

    if url:
        start_adding_document(session, fetch_document)


def render_add_progress(batch: Batch | None) -> None:
    """Show the progress of `batch` and a Stop button, and block until it ends."""
    with keep_in_view(batch.turns[0].id if batch else None, name="adding"):
        if batch:
            st.button("Stop", key="stop", on_click=batch.stop, size="small")
            wait_for_batch(batch, "Reading the document")
            st.rerun()  # to update the document list in the sidebar


def render_add_problems(is_adding: bool) -> None:
    """Show each document's warning, and why the last one was not added.

    The finished batch is removed, so its error disappears on the learner's next action.
    """
    session = get_session()
    batch = None if is_adding else session.batches.pop(ADD_DOCUMENT_BATCH, None)
    failure = batch.turns[0].failure if batch else None
    with keep_in_view(batch.turns[0].id if batch and failure else None, name="not_added"):
        if failure and failure.code == ErrorCode.STOPPED:
            st.info(
                "Stopped. If the document is in the list, your next question finishes embedding it."
            )
        elif failure:
            st.error(format_error(failure.cause, failure.next_step))
        for document in list(session.get_transient(Library).user_documents.values()):
            if document.warning:
                st.warning(escape_markdown(f"{document.name}: {document.warning}"))


def render_search_settings() -> None:
    """Render the inputs for the chunk size, the overlap and the number of results."""
    with st.container(horizontal=True, gap="xsmall"):
        for name, label, step in SEARCH_INPUTS:
            binding = bind_option(DocumentsOptions, name)
            render_field(st.number_input, label, binding, name, step=step, width=140)
    options = get_session().state.get_options(DocumentsOptions)
    if options.effective_overlap < options.overlap:
        st.caption(f"The overlap is at most half a chunk, so {options.effective_overlap} is used.")


def render_embedding_model_input() -> None:
    """Let a user who has chosen their own provider name its embedding model."""
    provider = get_session().provider
    if provider not in (*MOCK_PROVIDERS, SHARED_PROVIDER):
        binding = bind_option_item(ModelChoice, "embedding_models", provider, "")
        render_field(st.text_input, "Embedding model", binding, f"embedding_model_{provider}")
        st.caption(
            "If this is empty, OpenAI and Gemini use a default model, and Ollama uses an "
            "installed embedding model. Otherwise the search matches words."
        )


def render_chunks() -> None:
    """Render an expander with the chunks of all selected documents, one page at a time."""
    session = get_session()
    options = session.state.get_options(DocumentsOptions)
    with render_wait_status("Splitting the documents"):
        all_chunks = session.get_transient(Library).split_documents(options)
    # The texts are on disk, so only those on the current page are read.
    entries = [(chunks, index) for chunks in all_chunks for index in range(len(chunks.texts))]
    label = f"The {len(entries):,} chunks"
    expander = st.expander(label, key="chunks", type="compact", on_change="rerun")
    if not expander.open or not entries:
        return
    with expander:
        page_count = math.ceil(len(entries) / CHUNKS_PER_PAGE)
        start = (st.pagination(page_count, key=f"chunk_page_{page_count}") - 1) * CHUNKS_PER_PAGE
        visible_entries = entries[start : start + CHUNKS_PER_PAGE]
        grid = st.grid(2, min_column_width=260, border=True)
        for number, (chunks, index) in enumerate(visible_entries, start + 1):
            with grid.cell():
                st.caption(f"{number}\\. {escape_markdown(chunks.labels[index])}")
                st.text(chunks.texts[index])


def render_search_results(turn: Turn) -> None:
    """Render the passages of each search in `turn`, and then the messages that the model got."""
    for search in turn.get_steps(Search):
        with st.container(border=True, gap="xsmall"):
            st.markdown(f"**Chunks nearest to** “{format_excerpt(search.query, 200)}”")
            for passage in search.passages:
                label = f"**{passage.score:.2f}** · {escape_markdown(passage.source)}"
                if not passage.is_sent:
                    label += f" :gray-badge[score below {MIN_SCORE}: not sent]"
                st.progress(min(max(passage.score, 0), 1), label)
                st.text(passage.text)
            st.caption(f"Embeddings by {escape_markdown(search.embedder)}.")
    if turn.answer:
        with st.container(border=True, gap="xsmall"):
            render_sent_messages(turn, MAX_MESSAGE_CHARS)
