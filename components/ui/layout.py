"""The layout that every page shares: styles, sidebar, heading and browser storage."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from datetime import timedelta

import streamlit as st

from components.browser_python.assets.preparation import ASSET_PREPARER
from components.classroom.activity import ACTIVITY
from components.classroom.budget import BUDGET
from components.common.errors import WorkshopError
from components.curriculum.lesson import GUIDE_SECTION, Course, Lesson
from components.curriculum.pack_validation import validate_pack
from components.llm.connection import Connection
from components.packs.active import ACTIVE_PACK, get_pack
from components.runtime.storage.sections import PROGRESS_SECTION
from components.ui import admission, authentication, preloading, scripts, storage
from components.ui.ask_for_help import render_help_button
from components.ui.assets import get_python_manifest_url
from components.ui.current_step import ENDING_STEP_ID, get_current_step
from components.ui.errors import handle_errors, render_error
from components.ui.host_settings import read_settings
from components.ui.markdown import escape_markdown
from components.ui.session import get_session
from components.ui.widgets import model_picker

SIDEBAR_PIXELS = 260  # style.css widens it for the shop's table
PYTHON_LESSON_IDS = ("playground", "project")  # these run Python in the browser
SPACER_PIXELS = 3_000  # taller than any screen; style.css removes the spacers
THEME_COLORS = ("primaryColor", "backgroundColor", "secondaryBackgroundColor", "borderColor")
# With an emoji or a Material icon as the favicon, the browser would contact an external site.
FAVICON = scripts.read_static_file("icon.svg")
HIDE_UNTIL_RESTORED = scripts.read_static_file("restoring.html")


@contextlib.contextmanager
def render_page(lesson: Lesson, course: Course) -> Iterator[None]:
    """Render the shared layout of `lesson` around the body of the `with` block.

    If the settings, the pack or the saved work cannot be loaded, show the error and stop the
    script before the body runs.
    """
    load_error = None
    try:
        _load_pack(course)
        authentication.authenticate()
        admission.check_input_admission()
    except WorkshopError as error:
        load_error = error
    _configure_page(lesson, hide_until_restored=not load_error)
    if load_error:
        render_error(load_error)
        st.stop()
    if lesson not in course.lessons:
        st.switch_page(course.home.script_path)

    storage.begin_page()
    _record_activity(lesson, course.lessons)
    with st.sidebar, handle_errors():
        _render_navigation(lesson, course)
        render_help_button(lesson)
        model_picker.render_model_picker()
        authentication.render_sign_out_button()
    _render_heading(lesson, course)
    with handle_errors():
        yield
    storage.end_page(course.sections)
    page_data = {"pythonManifestUrl": _request_python_preload(course)}
    scripts.mount_script("page", key="page", data=page_data, on_stuck_change=lambda: None)
    _enable_rerun_on_reconnect()
    _record_activity(lesson, [lesson])

    connection = get_session().connection_or_error
    on_ollama = isinstance(connection, Connection) and connection.provider == "ollama"
    preloading.preload_lesson(lesson, on_ollama)


def end_fragment(lesson: Lesson) -> None:
    """Save the state of `lesson` and record activity, as `render_page` does after a full run."""
    storage.sync_sections("lesson", [*lesson.sections, PROGRESS_SECTION, GUIDE_SECTION])
    authentication.rerun_if_settings_changed()
    _record_activity(lesson, [lesson])


def _load_pack(course: Course) -> None:
    """Load the configured pack. Reset the session if it was started with another pack."""
    pack = ACTIVE_PACK.refresh(read_settings().pack, validate=lambda: validate_pack(course))
    if st.session_state.get("pack", pack).storage_prefix != pack.storage_prefix:
        st.session_state.clear()  # the browser keeps the other pack's work under its own prefix
    st.session_state.pack = pack


def _request_python_preload(course: Course) -> str | None:
    """Return the manifest's URL if the browser should load Python in the background.

    If the server does not have the assets yet, it starts to prepare them.
    """
    is_needed = any(lesson.id in PYTHON_LESSON_IDS for lesson in course.lessons)
    if not (is_needed and read_settings().preloads_python):
        return None
    is_ready = ASSET_PREPARER.request_assets("editor", "python", "worker").state == "ready"
    return get_python_manifest_url() if is_ready else None


def _configure_page(lesson: Lesson, *, hide_until_restored: bool) -> None:
    """Set the page's title and icon, and send the stylesheet and the script library."""
    title = f"{lesson.title} · {get_pack().title}"
    st.set_page_config(title, FAVICON, layout="wide", initial_sidebar_state=SIDEBAR_PIXELS)
    html = _build_stylesheet() + (HIDE_UNTIL_RESTORED if hide_until_restored else "")
    st.html(html, unsafe_allow_javascript=True)
    # Streamlit loads `st.html` late. Until then, the spacers keep the unrestored page out of view.
    st.container(key="spacer_main", height=SPACER_PIXELS, border=False)
    st.sidebar.container(key="spacer_sidebar", height=SPACER_PIXELS, border=False)
    scripts.mount_library()


@functools.cache
def _build_stylesheet() -> str:
    """Return style.css as HTML, with `THEME_COLORS` as CSS variables, which Streamlit lacks."""
    variables = "".join(
        f"--{name}: light-dark({st.get_option(f'theme.light.{name}')}, "
        f"{st.get_option(f'theme.dark.{name}')});"
        for name in THEME_COLORS
    )
    rules = scripts.read_static_file("style.css")
    # Without the <span>, Streamlit moves the style to the container for dialogs, where a dialog
    # can replace it.
    return f"<span id='style'></span><style>:root {{{variables}}}{rules}</style>"


def _render_navigation(current_lesson: Lesson, course: Course) -> None:
    """Render links to the 90-minute course, and to the other pages in an expander.

    The expander is closed in a core lesson, whose sidebar may need the space for a table.
    """
    groups = ("further", "host") if get_session().access.role == "host" else ("further",)
    extra_lessons = [lesson for lesson in course.lessons if lesson.group in groups]
    with st.container(gap="xxsmall"):
        if len(course.core_lessons) == sum(each.group == "core" for each in course.all_lessons):
            st.caption("The 90-minute course")
        st.page_link(course.home.script_path, label=course.home.title, icon=course.home.icon)
        for number, lesson in enumerate(course.core_lessons, 1):
            st.page_link(lesson.script_path, label=f"{number}\\. {lesson.title}", icon=lesson.icon)
        if not extra_lessons:
            return
        with (
            st.expander("Going further", expanded=current_lesson.group != "core", type="compact"),
            st.container(gap="xxsmall"),
        ):
            for lesson in extra_lessons:
                st.page_link(lesson.script_path, label=lesson.title, icon=lesson.icon)


def _render_heading(lesson: Lesson, course: Course) -> None:
    """Render the title, the introduction and any notices. Home uses the pack's title and text."""
    session, pack = get_session(), get_pack()
    is_home = lesson is course.home
    with st.container(gap=None):
        storage.render_notices()
        if is_home and pack.logo_image:
            st.image(pack.logo_image, width=72, alt="The workshop's logo")
        st.title(escape_markdown(pack.title) if is_home else lesson.title, anchor=False)
        st.markdown(pack.welcome if is_home else lesson.guide.lead)
        if session.provider == "offline":
            # style.css shows this only while the sidebar, which has the same note, is collapsed.
            st.container(key="without_sidebar").caption(model_picker.STAND_IN_NOTE)
        if BUDGET.file_error and session.access.role == "host":
            st.warning(escape_markdown(BUDGET.file_error))


@st.fragment(run_every=timedelta(days=1))  # a string such as "1d" would import pandas
def _enable_rerun_on_reconnect() -> None:
    """Make the browser rerun the page when it reconnects, as it does if any fragment has a timer.

    After a restart or a long sleep, the server has a new session with no saved work and no
    widgets. Without a rerun, it would ignore the first click.
    """


def _record_activity(current_lesson: Lesson, vote_lessons: Iterable[Lesson]) -> None:
    """Report the learner's step, progress and votes in `vote_lessons` for the Room page."""
    session = get_session()
    state = session.state
    if state.browser_id != session.tab_id:  # `tab_id` is used until the stored id is restored
        ACTIVITY.remove_learner(session.tab_id)
    if session.access.role == "host":
        ACTIVITY.remove_learner(state.browser_id)
        return
    step, get_stage_progress = get_current_step(current_lesson), current_lesson.get_stage_progress
    votes = {lesson.id: lesson.get_votes(state) for lesson in vote_lessons}
    ACTIVITY.record_activity(
        state.browser_id,
        list(state.progress),
        (current_lesson.id, step.id if step else ENDING_STEP_ID),
        votes,
        session.get_disconnected_seconds,
        get_stage_progress(state) if get_stage_progress else None,
    )
