"""The left side of the page: the program selector, its menus and the editor."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from components.common import limits
from components.common.errors import WorkshopError
from components.curriculum.saved_programs import FIRST_PROGRAM_NAME, PlaygroundOptions, SavedProgram
from components.lessons.playground import programs
from components.ui.errors import render_error
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets.code_editor import render_code_editor
from components.ui.widgets.download_button import render_download_button
from components.ui.widgets.fields import Binding, bind_option, bind_option_item, render_field

EDITOR_KEY = "playground_code"
EDITOR_PIXELS = 560  # style.css fits it to the window
EDITOR_LABEL = "Your Python program. Ctrl+Enter runs it, and Esc leaves the editor."
PREVIEW_CHARS = 2_000


class EditorView(NamedTuple):
    """Whether Ctrl+Enter was just pressed, and whether the editor shows the main file."""

    is_applied: bool
    is_main_file: bool


def render_editor() -> EditorView:
    """Render the toolbar, and the editor with the selected file of the selected program."""
    options = get_session().state.get_options(PlaygroundOptions)
    program = programs.get_selected_program(options)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        selection = bind_option(PlaygroundOptions, "selected")._replace(value=program.name)
        render_field(
            st.selectbox,
            "Program",
            selection,
            "program",
            options=options.names,
            label_visibility="collapsed",
        )
        st.menu_button(
            "New", list(programs.EXAMPLE_NAMES), key="new_program", on_click=_add_example
        )
        _render_program_menu(program)
    with st.container(gap="xsmall"):  # always present, so that the editor keeps its position
        if error := st.session_state.pop("program_error", None):
            render_error(error)
        file_name = _render_file_selector(program)
    if file_name != program.name and len(program.helpers[file_name]) > limits.PROGRAM_CHARS:
        st.caption("This file is too long to edit here. It starts with:")
        st.code(program.helpers[file_name][:PREVIEW_CHARS], wrap_lines=True, height=EDITOR_PIXELS)
        return EditorView(is_applied=False, is_main_file=False)
    result = render_code_editor(
        EDITOR_LABEL,
        _limit_total_size(_bind_file(program, file_name)),
        EDITOR_KEY,
        document_id=f"{program.name}/{file_name}",
        height=EDITOR_PIXELS,
    )
    return EditorView(result.is_applied, is_main_file=file_name == program.name)


def _render_file_selector(program: SavedProgram) -> str:
    """Render a selector if `program` has helper files. Return the name of the file to edit."""
    if not program.helpers:
        return program.name
    return st.segmented_control(
        "File",
        list(dict.fromkeys([program.name, *program.helpers])),
        default=program.name,
        required=True,
        format_func=escape_markdown,
        key=f"file_{program.name}",
        label_visibility="collapsed",
    )


def _bind_file(program: SavedProgram, file_name: str) -> Binding:
    if file_name != program.name:
        return bind_option_item(PlaygroundOptions, "helpers", f"{program.name}/{file_name}", None)
    is_first = program.name == FIRST_PROGRAM_NAME
    default = programs.load_example(FIRST_PROGRAM_NAME).source if is_first else None
    return bind_option_item(PlaygroundOptions, "programs", program.name, default)


def _limit_total_size(binding: Binding) -> Binding:
    """Return `binding`, but refuse an edit that grows the programs past the browser's quota."""

    def save(source: str) -> None:
        binding.save(source)
        try:
            if len(source) > len(binding.value):
                get_session().state.get_options(PlaygroundOptions).validate_total_size()
        except WorkshopError as error:
            binding.save(binding.value)
            st.session_state.program_error = error.with_traceback(None)

    return binding._replace(save=save)


def _render_program_menu(program: SavedProgram) -> None:
    """Render a popover that downloads, renames and deletes `program`."""
    with st.popover("Program", key=f"program_menu_{program.name}"):
        _render_download(program)
        with (
            st.form(f"rename_{program.name}", border=False),
            st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"),
        ):
            name_key = f"name_{program.name}"
            st.text_input("Name", program.name, key=name_key)
            st.form_submit_button(
                "Rename",
                key="rename_program",
                on_click=_change_programs,
                args=(lambda options: _rename_selected(options, st.session_state[name_key]),),
            )
        is_first = program.name == FIRST_PROGRAM_NAME
        st.button(
            "Restore the starting code" if is_first else "Delete this program",
            key="delete_program",
            icon=":material/restart_alt:" if is_first else ":material/delete:",
            on_click=_change_programs,
            args=(lambda options: options.without_program(program.name),),
        )
        st.caption("This cannot be undone. Download the program first if you want to keep it.")


def _render_download(program: SavedProgram) -> None:
    state = get_session().state
    is_archive = programs.needs_archive(program)

    def build_content() -> str | bytes:
        latest = programs.get_selected_program(state.get_options(PlaygroundOptions))
        return programs.build_archive(latest) if is_archive else latest.source

    file_name = f"{program.name.removesuffix('.py')}.zip" if is_archive else program.name
    render_download_button("Download program", build_content, file_name, key="download_program")


def _add_example() -> None:
    example = programs.load_example(programs.EXAMPLE_NAMES[st.session_state.new_program])
    _change_programs(lambda options: options.with_program(example))


def _rename_selected(options: PlaygroundOptions, name: str) -> PlaygroundOptions:
    return options.with_new_name(programs.get_selected_program(options), name)


def _change_programs(change: Callable[[PlaygroundOptions], PlaygroundOptions]) -> None:
    """Save the result of `change`. Keep its error, if any, for `render_editor` to show."""
    state = get_session().state
    try:
        state.set_options(change(state.get_options(PlaygroundOptions)))
    except WorkshopError as error:
        st.session_state.program_error = error.with_traceback(None)
