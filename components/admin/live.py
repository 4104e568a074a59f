"""Room's Live tab: votes, usage, and the number of learners on each step. It shows no names."""

from contextlib import suppress
from functools import partial

import streamlit as st

from components.admin.counts_export import export_counts
from components.admin.project_counts import render_project_counts
from components.classroom.activity import ACTIVITY, ACTIVITY_WINDOW_SECONDS
from components.classroom.budget import BUDGET
from components.classroom.help_requests import HELP_QUEUE
from components.common.errors import WorkshopError
from components.curriculum.lesson import Course
from components.lessons.project.lesson import LESSON as PROJECT
from components.ui.authentication import rerun_if_settings_changed
from components.ui.current_step import ENDING_STEP_ID
from components.ui.markdown import sanitize_markdown
from components.ui.session import get_session
from components.ui.widgets.download_button import render_download_button
from components.ui.widgets.fields import Binding, render_field

WINDOW_MINUTES = ACTIVITY_WINDOW_SECONDS // 60
REFRESH_SECONDS = 3
CORRECT_BADGE = " :green-badge[:material/check: Right]"


@st.fragment(run_every=REFRESH_SECONDS)
def render_live_counts(course: Course) -> None:
    rerun_if_settings_changed()
    if _select_part(course) == PROJECT.title:
        render_project_counts()
        _render_usage()
    else:
        _render_votes(course)  # first, so that every bar is visible on a zoomed projector
        _render_usage()
        _render_step_counts(course)


def render_day_controls(course: Course) -> None:
    """Render the buttons that download the counts, and that clear them for the next group."""
    build_csv = partial(export_counts, course, get_session().access)
    with st.container(horizontal=True):
        render_download_button("Download the counts", build_csv, "counts.csv", key="counts")
        with st.popover("Clear the room", key="is_clear_room_open", on_change="rerun"):
            st.markdown(
                "This deletes the counts, votes and help requests. Learners keep their work, and "
                "are counted again if they continue. The day's spent tokens stay."
            )
            st.button("Yes, clear the room", key="clear_room", type="primary", on_click=_clear_room)


def _clear_room() -> None:
    with suppress(WorkshopError):  # the rerun raises it again, and the page shows it
        get_session().access.require_host()
        ACTIVITY.clear()
        HELP_QUEUE.clear()
        st.session_state.is_clear_room_open = False
        st.toast("The room is cleared.")


def _select_part(course: Course) -> str | None:
    """Render the choice between the course and the Project, beside the number of help requests."""
    with st.container(horizontal=True, vertical_alignment="center"):
        parts = ["Course", PROJECT.title] if PROJECT in course.lessons else ["Course"]
        part = st.segmented_control(
            "Part of the day",
            parts,
            default=parts[0],
            required=True,
            key="part",
            bind="query-params",
            label_visibility="collapsed",
        )
        if request_count := HELP_QUEUE.count_requests():
            st.markdown(f":orange-badge[:material/front_hand: {request_count} asking for help]")
    return part


def _render_votes(course: Course) -> None:
    polls_by_label = {
        f"{lesson.title}: {poll.question.replace('`', '')}": (lesson, poll)
        for lesson in course.lessons
        for poll in lesson.list_polls()
    }
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            label = st.selectbox("Votes", list(polls_by_label), key="poll", persist_state="session")
            lesson, poll = polls_by_label[label]
            key = f"reveal_{lesson.id}_{poll.id}"
            is_revealed = st.toggle(
                "Show the right answer",
                key=key,
                on_change=lambda: _lock_votes_if_revealed(key, lesson.id, poll.id),
            )
        votes = ACTIVITY.count_votes(lesson.id, poll.id, locked_only=is_revealed)
        vote_count = sum(votes[option] for option in poll.options)
        for option in poll.options:
            badge = CORRECT_BADGE if is_revealed and option == poll.correct_option else ""
            text = f"**{votes[option]}** · {sanitize_markdown(option)}{badge}"
            st.progress(votes[option] / (vote_count or 1), text)


def _lock_votes_if_revealed(toggle_key: str, lesson_id: str, poll_id: str) -> None:
    if st.session_state[toggle_key] and get_session().access.role == "host":
        ACTIVITY.lock_votes(lesson_id, poll_id)


def _render_usage() -> None:
    """Render the active learners, the remaining budget, the pause toggle and recent errors."""
    quota = get_session().access.settings.quota
    with st.container(horizontal=True, vertical_alignment="center"):
        st.metric(f"Active in the last {WINDOW_MINUTES} minutes", ACTIVITY.count_active_learners())
        remaining_tokens = BUDGET.get_remaining_tokens(quota)
        st.metric(f"Tokens left today, of {quota.daily_tokens:,}", f"{remaining_tokens:,}")
        binding = Binding(BUDGET.is_paused, _set_paused)
        render_field(st.toggle, "Pause learners' use of my model", binding, "paused")
    errors = [f"{code.label} ({count})" for code, count in ACTIVITY.get_most_common_errors()]
    st.markdown(f"**Errors in the last {WINDOW_MINUTES} minutes:** {', '.join(errors) or 'none'}")


def _set_paused(is_paused: bool) -> None:
    with suppress(WorkshopError):  # the rerun below raises it again, and the page shows it
        get_session().access.require_host()
        BUDGET.set_paused(is_paused)
    st.rerun()  # the whole page, whose header shows a warning if the budget file was not saved


def _render_step_counts(course: Course) -> None:
    learner_counts = ACTIVITY.count_learners_by_step()
    st.caption("How many learners have completed each step, and how many are on it now.")
    grid = st.grid(5, min_column_width=190)
    for lesson in course.lessons:
        if lesson is course.home or not lesson.guide.steps:
            continue
        lines = {
            step.id: f"**{ACTIVITY.count_completions(step.id)}** {step.title}"
            for step in lesson.guide.steps
        }
        lines[ENDING_STEP_ID] = "The quiz"
        for step_id in lines:
            if learner_count := learner_counts[lesson.id, step_id]:
                lines[step_id] += f" :blue-badge[{learner_count} here]"
        grid.card(lesson.title, icon=lesson.icon).markdown("  \n".join(lines.values()))
