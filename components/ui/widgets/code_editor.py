"""The Python editor of Build, the Playground and the Project. static/editor.js is its other side.

The editor is an `st.text_area`, which the browser covers with CodeMirror when that has loaded.
"""

import uuid
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import streamlit as st

from components.browser_python.assets.preparation import ASSET_PREPARER
from components.packs.active import get_pack
from components.sandbox.pasted_code import Repair, find_repair
from components.ui import scripts
from components.ui.assets import get_asset_url
from components.ui.markdown import escape_markdown
from components.ui.widgets.fields import Binding, render_field

KEYBOARD_HELP = "Ctrl+Enter applies the code, and Esc leaves the editor."


class EditorResult(NamedTuple):
    """The editor's code, and whether the learner pressed Ctrl+Enter to cause this rerun."""

    code: str
    is_applied: bool


class _ReceivedEdit(NamedTuple):
    """A text from the browser. It tells the browser whether the server has all of its typing."""

    document_id: str
    text: str
    repair: Repair | None


@dataclass
class _EditorState:
    """What one session keeps about one editor."""

    run_count: int = 0
    is_applied: bool = False
    last_edit: _ReceivedEdit | None = None  # only one, because its text can be very long
    edit_ids: dict[str, str] = field(default_factory=dict)  # the latest, by document id


def render_code_editor(
    label: str,
    binding: Binding,
    key: str,
    *,
    document_id: str = "",
    height: int | Literal["content"] = "content",
) -> EditorResult:
    """Render an editor for the code in `binding`. Save each edit, with pasted code repaired.

    `label` is the accessible name. `document_id` identifies the code, if the editor `key` shows
    different programs at different times. `height` is in pixels, and the CSS variable
    --editor-height overrides it.
    """
    state: _EditorState = st.session_state.setdefault(f"{key}_state", _EditorState())
    state.run_count += 1

    def save_edit(text: str) -> None:
        repair = find_repair(text)
        state.last_edit = _ReceivedEdit(document_id, text, repair)
        state.edit_ids[document_id] = uuid.uuid4().hex
        binding.save(repair.code if repair and repair.is_valid else text)

    with st.container(key=f"editor_frame_{key}", gap="xsmall"):
        code: str = render_field(
            st.text_area,
            f"{label.removesuffix('.')}. {KEYBOARD_HELP}",
            binding._replace(save=save_edit),
            key,
            height="content",
            label_visibility="collapsed",
        )
        edit = state.last_edit
        if edit and edit.document_id != document_id:
            edit = None
        data = {
            "key": key,
            "documentId": f"{get_pack().storage_prefix}{key}/{document_id}",
            "runCount": state.run_count,
            "code": code,
            "editId": state.edit_ids.get(document_id),
            "editText": edit.text if edit and edit.text != code else None,
            "height": height,
            "modulesUrl": _get_modules_url(),
        }
        scripts.mount_script(
            "editor",
            key=f"{key}_script",
            data=data,
            on_apply_change=lambda: setattr(state, "is_applied", True),
        )
        if edit and edit.repair and code in (edit.text, edit.repair.code):
            _render_repair(edit.repair, binding, key)
    is_applied, state.is_applied = state.is_applied, False
    return EditorResult(code, is_applied)


def mark_error_line(key: str, line: int | None) -> None:
    """Highlight `line` in the editor `key`, or no line if it is None. Call it once in a run."""
    scripts.mount_script("editor", key=f"{key}_error_line", data={"key": key, "errorLine": line})


def _get_modules_url() -> str | None:
    """Return the URL of CodeMirror's modules, or None if the server does not have them yet."""
    is_ready = ASSET_PREPARER.request_assets("editor").state == "ready"
    return f"{get_asset_url('editor')}modules.json.gz" if is_ready else None


def _render_repair(repair: Repair, binding: Binding, key: str) -> None:
    """Say what `repair` has changed, or offer it.

    A repair that leaves a syntax error is not automatic. With a missing quotation mark, for
    example, it could mistake the content of a string for code.
    """
    problems = escape_markdown(", ".join(repair.problems))
    if binding.value == repair.code:
        st.caption(f":material/auto_fix_high: Repaired in the pasted code: {problems}.")
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(f"Python does not accept these in the code: {problems}.", width="content")
        st.button(
            "Repair", key=f"{key}_repair", on_click=binding.save, args=(repair.code,), size="small"
        )
