"""The current stage: its selector, guide text, hints, solution, and catching up."""

import difflib

import streamlit as st

from components.harness.cases.schema import Stage
from components.lessons.project import results, work
from components.lessons.project.options import ProjectWork
from components.packs.active import get_pack
from components.ui.errors import handle_errors
from components.ui.markdown import escape_markdown
from components.ui.session import get_session

STATUS_ICONS = {"open": None, "passed": ":material/check:", "regressed": ":material/warning:"}
STATUS_NOTES = {"open": "", "passed": " (passed)", "regressed": " (passed, then failed)"}


def render_stage_selector(current_stage: Stage) -> None:
    """Render a button for each stage, with an icon for its status."""
    state = get_session().state
    with st.container(horizontal=True, gap="xxsmall", key="stage_selector"):
        for number, stage in enumerate(work.list_stages(state), 1):
            status = results.get_stage_status(state, stage)
            st.button(
                stage.title if stage.id == work.OWN_STAGE_ID else str(number),
                key=f"stage_{stage.id}",
                help=escape_markdown(work.format_stage_title(stage)) + STATUS_NOTES[status],
                icon=STATUS_ICONS[status],
                type="primary" if stage.id == current_stage.id else "secondary",
                size="small",
                on_click=work.select_stage,
                args=(state, stage.id),
            )


def render_stage_guide(stage: Stage) -> None:
    """Render the title and the help buttons of `stage`, its guide text and the revealed hints."""
    hint_count = get_session().state.get_options(ProjectWork).hint_counts.get(stage.id, 0)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"**{escape_markdown(work.format_stage_title(stage))}**", width="stretch")
        _render_hint_buttons(stage, hint_count)
        if solution := work.find_solution(stage):
            st.button(
                "Solution",
                key="solution",
                size="small",
                on_click=_open_solution_dialog,
                args=(stage, solution),
            )
        st.button(
            "Catch up", key="catch_up", size="small", on_click=_open_catch_up_dialog, args=(stage,)
        )
    with st.container(key="stage_guide", gap="xsmall"):
        if 0 < hint_count <= len(stage.hints):
            title = f"**Hint {hint_count} of {len(stage.hints)}**"
            st.markdown(f"{title}\n\n{stage.hints[hint_count - 1]}")
        else:
            st.markdown(stage.guide)
        if stage == work.get_project().stages[0] and get_pack().project_pack is not get_pack():
            st.caption("The Project has its own sample shop, and does not use the Shop's table.")


def _render_hint_buttons(stage: Stage, hint_count: int) -> None:
    """Render the buttons that show the next hint in place of the guide text, and go back."""
    if hint_count:
        st.button(
            "Back to the task",
            key="hide_hint",
            type="tertiary",
            size="small",
            on_click=_select_hint,
            args=(stage, 0),
        )
    if stage.hints:
        st.button(
            "Next hint" if hint_count else "Hint",
            key="hint",
            size="small",
            disabled=hint_count >= len(stage.hints),
            on_click=_select_hint,
            args=(stage, hint_count + 1),
        )


def _select_hint(stage: Stage, hint_count: int) -> None:
    state = get_session().state
    hint_counts = {**state.get_options(ProjectWork).hint_counts, stage.id: hint_count}
    state.update_options(ProjectWork, hint_counts=hint_counts)


@st.dialog("A solution", width="large")
def _open_solution_dialog(stage: Stage, solution: str) -> None:
    title = escape_markdown(work.format_stage_title(stage))
    with handle_errors():
        diff = format_code_diff(work.get_runnable_code(get_session().state), solution)
        if not diff:
            st.markdown(f"Your code is the same as this solution for **{title}**.")
            return
        st.markdown(
            f"One way to pass **{title}**. To get there from your code, add the lines with `+` "
            "and remove the lines with `-`. Other code can pass too."
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            _render_replace_button("Use this solution", "use_solution", solution)
            st.caption("Your own version is kept under Catch up.", width="content")
        st.code(diff, language="diff")


def format_code_diff(old_code: str, new_code: str) -> str:
    """Return a unified diff without its header, in which each hunk names its line in `old_code`."""
    old_lines, new_lines = old_code.rstrip().splitlines(), new_code.rstrip().splitlines()
    lines = []
    for hunk in difflib.SequenceMatcher(None, old_lines, new_lines).get_grouped_opcodes():
        lines.append(f"@@ line {hunk[0][1] + 1} of your code @@")
        for operation, old_start, old_end, new_start, new_end in hunk:
            marker = " " if operation == "equal" else "-"
            lines += [marker + line for line in old_lines[old_start:old_end]]
            if operation != "equal":
                lines += [f"+{line}" for line in new_lines[new_start:new_end]]
    return "\n".join(lines)


@st.dialog("Catch up", width="medium")
def _open_catch_up_dialog(stage: Stage) -> None:
    state = get_session().state
    title = escape_markdown(work.format_stage_title(stage))
    if (starting_code := work.find_starting_code(stage)) is not None:
        st.markdown(
            f"Begin **{title}** with code that passes all the earlier stages. "
            "Your own version is kept here, and you can restore it."
        )
        _render_replace_button("Use that code", "use_starting_code", starting_code)
    else:
        st.markdown(f"This project has no code for the start of **{title}**. See Solution.")
    titles = {other.id: work.format_stage_title(other) for other in work.list_stages(state)}
    versions = state.get_options(ProjectWork).versions
    if versions:
        st.markdown("**Your versions**, newest first")
    for digest, version in reversed(list(versions.items())):
        label = f"{titles.get(version.stage_id, 'Code')} · {len(version.code.splitlines())} lines"
        with st.container(horizontal=True, gap="xsmall"):
            st.expander(escape_markdown(label), type="compact").code(version.code, height=300)
            _render_replace_button("Restore", f"restore_{digest}", version.code)
            st.button(
                "Delete",
                key=f"delete_version_{digest}",
                type="tertiary",
                size="small",
                on_click=work.delete_version,
                args=(state, digest),
            )


def _render_replace_button(label: str, key: str, code: str) -> None:
    """Render a button that replaces the learner's code with `code`, and closes the dialog."""
    if st.button(label, key=key, type="primary", size="small"):
        with handle_errors():
            work.replace_code(get_session().state, code)
            st.rerun()
