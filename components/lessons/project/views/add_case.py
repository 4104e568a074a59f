"""The dialog that turns a chat turn into a case."""

import streamlit as st

from components.lessons.project import own_cases, work
from components.runtime.runs.steps import Turn
from components.ui.errors import handle_errors
from components.ui.markdown import format_excerpt
from components.ui.session import get_session

MESSAGE_EXCERPT_CHARS = 300


def render_add_case_button(turn: Turn) -> None:
    st.button(
        "Add as a case",
        key=f"add_case_{turn.id}",
        icon=":material/add_task:",
        type="tertiary",
        size="small",
        on_click=_open_add_case_dialog,
        args=(turn,),
    )


@st.dialog("Add a case", width="medium")
def _open_add_case_dialog(turn: Turn) -> None:
    session = get_session()
    earlier_turns = own_cases.list_earlier_turns(session.state, turn)
    st.markdown(
        f"The case sends **{format_excerpt(turn.question, MESSAGE_EXCERPT_CHARS)}** and checks "
        "what happens. If the agent was wrong, write what it should have done."
    )
    with st.form(f"case_form_{turn.id}", border=False, enter_to_submit=False):
        title = st.text_input("Title", turn.question[: own_cases.MAX_TITLE_CHARS], key="case_title")
        calls = st.text_area(
            "The agent must make these tool calls, one on each line. Empty means no tool.",
            "\n".join(own_cases.format_calls(turn)),
            key="case_calls",
            placeholder='get_price("hat")',
            help="Write `...` for an argument that the model words itself: `search_documents(...)`",
        )
        facts = st.text_area(
            "The answer must contain these texts, one on each line",
            key="case_facts",
            help="A scripted model repeats the tools' results, so use a fact that a tool returns.",
        )
        has_history = bool(earlier_turns) and st.checkbox(
            f"First send this customer's earlier messages ({len(earlier_turns)})",
            value=True,
            key="case_history",
        )
        is_submitted = st.form_submit_button("Add the case", key="save_case", type="primary")
    if is_submitted:
        with handle_errors():
            turns = [*earlier_turns, turn] if has_history else [turn]
            title, calls, facts = map(session.redact_keys, (title, calls, facts))
            own_cases.add_case(
                session.state, turns, title, _split_lines(calls), _split_lines(facts)
            )
            work.select_stage(session.state, work.OWN_STAGE_ID)
            st.rerun()


def _split_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]
