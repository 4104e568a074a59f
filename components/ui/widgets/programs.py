"""Showing and exporting the lessons' programs: the Code dialog, the zip and the Playground."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from components.common.errors import WorkshopError
from components.common.langchain_loader import load_langchain
from components.curriculum.lesson import Course, Lesson
from components.curriculum.program import Program
from components.curriculum.saved_programs import PLAYGROUND_ID, PlaygroundOptions, SavedProgram
from components.export.model_setup import ModelSetup
from components.export.playground import convert_program
from components.export.source import render_download, render_programs
from components.llm.choice import ModelChoice, create_download_connection
from components.packs.active import get_pack
from components.runtime.session import Session
from components.ui.errors import render_error
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.download_button import render_download_button
lazy from components.export import archive, providers, stand_in_file
lazy from components.llm import embeddings

CodeProvider = Callable[[], Mapping[str, str]]  # returns source code, by tab name


def get_model_setup(session: Session) -> ModelSetup:
    """Return the code that creates the selected model. For the stand-in, it uses OpenAI."""
    if session.provider == "offline":
        return ModelSetup()
    choice = session.state.get_options(ModelChoice)
    connection = create_download_connection(choice, session.provider, session.access)
    load_langchain()
    return providers.build_model_setup(connection)


def build_course_zip(session: Session, course: Course) -> bytes:
    return archive.build_zip(session, course, get_download_setup(session))


def render_zip_button(course: Course) -> None:
    render_download_button(
        "Download all the programs, a notebook and homework",
        partial(build_course_zip, get_session(), course),
        "agent-workshop.zip",
        type="primary",
    )


def render_code_button(lesson: Lesson, get_code: CodeProvider | None = None) -> None:
    """Render a button that shows the programs of `lesson`, or the result of `get_code` if given."""
    st.button(
        "Code",
        key="code",
        icon=":material/code:",
        size="small",
        on_click=_open_code_dialog,
        args=(lesson, get_code),
    )


def build_saved_program(
    session: Session, programs: Sequence[Program], file_name: str
) -> SavedProgram:
    """Return the one of `programs` called `file_name`, as the Playground saves it."""
    return convert_program(programs, file_name, get_model_setup(session))


def render_playground_button(
    label: str, key: str, build_program: Callable[[], SavedProgram], **kwargs: Any
) -> None:
    """Render a button that opens the result of `build_program` as a new Playground program.

    It renders nothing if the pack hides the Playground. `kwargs` go to `st.button`.
    """

    def open_program() -> None:
        state = get_session().state
        try:
            state.set_options(state.get_options(PlaygroundOptions).with_program(build_program()))
        except WorkshopError as error:
            st.session_state[f"{key}_error"] = error.with_traceback(None)
        else:
            st.switch_page(f"pages/{PLAYGROUND_ID}.py")

    shown_ids = get_pack().config.show
    if shown_ids is None or PLAYGROUND_ID in shown_ids:
        st.button(label, key=key, icon=":material/terminal:", on_click=open_program, **kwargs)
    if error := st.session_state.pop(f"{key}_error", None):
        render_error(error)


@st.dialog("The code that runs", width="large")
def _open_code_dialog(lesson: Lesson, get_code: CodeProvider | None) -> None:
    """Show the download buttons, and a tab for each file with the guide's numbered comments."""
    session = get_session()
    programs = lesson.build_programs(session)
    setup = get_model_setup(session)
    file_names = [program.file_name for program in programs]
    if programs:
        _render_program_downloads(lesson, file_names)
    if programs and get_code:
        st.caption("The program has the lesson's first cases, which may not include this one.")
    sources = get_code() if get_code else render_programs(programs, setup, on_screen=True)
    for tab, (name, source) in zip(st.tabs(list(sources)), sources.items(), strict=True):
        if name in file_names[1:]:
            with tab:
                _render_edit_button(lesson, name, f"Edit and run {escape_markdown(name)}")
        comments = lesson.guide.comments.get(name, ())
        code_column, comment_column = tab.columns([3, 1]) if comments else (tab, tab)
        code_column.code(source, line_numbers=True, wrap_lines=True)
        comment_column.markdown(
            "\n".join(f"{number}. {comment}" for number, comment in enumerate(comments, 1))
        )


def _render_program_downloads(lesson: Lesson, file_names: list[str]) -> None:
    """Render Edit and run, a download for each of `file_names` and stand_in.py, and the usage."""
    main_file = file_names[0]
    usage = f"Run `uv run {main_file}` or, with no key, `uv run stand_in.py {main_file}`."
    if len(file_names) > 1:
        usage += " Run the other programs in the same way, from the same directory."
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _render_edit_button(lesson, main_file, "Edit and run")
        for index, file_name in enumerate(file_names):
            render_download_button(
                "Download program" if index == 0 else file_name,
                partial(_build_program_source, get_session(), lesson, index),
                file_name,
                type="primary" if index == 0 else "secondary",
            )
        # The lambda delays the lazy import until the click.
        render_download_button("stand_in.py", lambda: stand_in_file.build_source(), "stand_in.py")
        st.markdown(usage)


def _render_edit_button(lesson: Lesson, file_name: str, label: str) -> None:
    def build_program() -> SavedProgram:
        session = get_session()
        return build_saved_program(session, lesson.build_programs(session), file_name)

    render_playground_button(label, f"edit_{file_name}", build_program)


def _build_program_source(session: Session, lesson: Lesson, index: int) -> str:
    programs = lesson.build_programs(session)
    return render_download(programs, programs[index].file_name, get_download_setup(session))


def get_download_setup(session: Session) -> ModelSetup:
    """Like `get_model_setup`, but first ask Ollama which embedding model it has."""
    load_langchain()
    with suppress(WorkshopError):
        embeddings.create_embedder(session.connection)
    return get_model_setup(session)
