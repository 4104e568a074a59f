"""Room's Preflight tab."""

import streamlit as st

from components.admin import preflight
from components.admin.lesson import RoomOptions
from components.admin.project_check import PackFinding, PackReport
from components.browser_python.assets.preparation import ASSET_PREPARER
from components.classroom.budget import BUDGET
from components.common import limits
from components.curriculum.lesson import Course
from components.lessons.documents.search import Search
from components.llm.prices import format_dollars
from components.runtime.runs.steps import Turn
from components.ui.chat.progress import wait_for_batch
from components.ui.inspector.dialog import render_inspect_button
from components.ui.markdown import escape_markdown, format_inline_code
from components.ui.session import get_session
from components.ui.widgets.fields import bind_option, render_field

MAX_LEARNERS = 1_000
REFRESH_SECONDS = 5
PASS_BADGE, FAIL_BADGE = ":green-badge[Pass]", ":red-badge[Fail]"


def render_preflight(course: Course) -> None:
    """Render the button that starts the preflight, then its results and the cost estimate."""
    session = get_session()
    connection = preflight.get_learner_connection(session.access)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        binding = bind_option(RoomOptions, "learners")
        learner_count = render_field(
            st.number_input, "Expected learners", binding, "learners", width=170
        )
        label = f"Run each demonstration on {escape_markdown(connection.label)}"
        is_clicked = st.button(label, key="run_preflight", type="primary")
    st.caption("This is the model that learners get. Your own choice of model does not affect it.")
    _render_access_status(session.access.settings.passcode, is_stand_in=connection.is_offline)
    limits.validate_range("The number of learners", learner_count, MAX_LEARNERS)
    if is_clicked:
        session.track_batch("preflight", preflight.start_preflight(session.access))
        session.track_batch("pack_check", preflight.start_pack_check(session, course))
    if not (batch := session.batches.get("preflight")):
        return
    wait_for_batch(batch, "Checking")
    for demonstration, turn in zip(preflight.build_demonstrations(), batch.turns, strict=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(_format_result(demonstration, turn), width="stretch")
            render_inspect_button(turn)
    report = _render_pack_report()
    _render_asset_status()
    _render_estimate(batch.turns, report, learner_count)


def _render_access_status(passcode: str, *, is_stand_in: bool) -> None:
    if passcode:
        st.markdown(f"The current passcode is {format_inline_code(passcode)}.")
    elif not is_stand_in:
        st.warning("WORKSHOP_PASSCODE is not set, so learners cannot use this model yet.")
    if not is_stand_in and BUDGET.is_paused:
        st.warning("Learners' use of this model is paused. Resume it on the Live tab.")


def _format_result(demonstration: preflight.Demonstration, turn: Turn) -> str:
    """Return one line of Markdown that says whether `turn` passed `demonstration`."""
    if not preflight.has_passed(demonstration, turn):
        reason = escape_markdown(preflight.describe_failure(demonstration, turn))
        return f"{FAIL_BADGE} **{demonstration.title}**: {reason}"
    details = f"{turn.seconds:.1f} s"
    if searches := turn.get_steps(Search):
        details += f", embeddings by {escape_markdown(searches[0].embedder)}"
    return f"{PASS_BADGE} **{demonstration.title}** ({details})"


def _render_pack_report() -> PackReport:
    """Wait for the check of the pack, render its findings, and return them."""
    session = get_session()
    batch = session.batches["pack_check"]
    wait_for_batch(batch, "Running the project's cases")
    report = session.get_transient(PackReport)
    if failure := batch.turns[0].failure:
        report = PackReport([PackFinding("The pack", failure.cause, [failure.next_step])])
    for finding in report.findings:
        badge = FAIL_BADGE if finding.problems else PASS_BADGE
        text = "\n".join([finding.summary, *finding.problems])
        st.markdown(f"{badge} **{escape_markdown(finding.title)}**: {escape_markdown(text)}")
    return report


@st.fragment(run_every=REFRESH_SECONDS)
def _render_asset_status() -> None:
    status = ASSET_PREPARER.request_assets("editor", "python", "worker")
    descriptions = {
        "ready": (PASS_BADGE, "the server has all files, and needs no internet for them"),
        "preparing": (":orange-badge[Wait]", "the server is downloading it"),
        "failed": (FAIL_BADGE, f"{status.cause} Connect the server to the internet once."),
    }
    badge, text = descriptions[status.state]
    st.markdown(f"{badge} **Python for browsers**: {escape_markdown(text)}")


def _render_estimate(turns: list[Turn], report: PackReport, learner_count: int) -> None:
    if any(turn.failure for turn in turns):
        st.caption("The cost can be estimated only if every demonstration gets an answer.")
        return
    if turns[0].provider == "offline":
        st.info("The stand-in is free, and does not count against the budget.")
        return
    usages = {"The 90-minute course": preflight.estimate_usage(turns, [], learner_count)}
    assumption = f"each learner uses {preflight.REPEATS_PER_LEARNER} times as much as this check"
    if report.tokens_by_case:
        day_usage = preflight.estimate_usage(turns, report.tokens_by_case, learner_count)
        usages["A full day, with the Project"] = day_usage
        assumption += f", and in the Project as much as {preflight.PROJECT_RUNS} runs of all cases"
    daily_tokens = get_session().access.settings.quota.daily_tokens
    lines = [f"Estimate for {learner_count} learners on {escape_markdown(turns[0].model)}:\n"]
    for title, (token_count, cost) in usages.items():
        price = "no known price" if cost is None else f"\\{format_dollars(cost)} at list price"
        lines.append(f"- {title}: **{token_count:,} tokens, {price}**")
    lines.append(f"\nThis assumes that {assumption}. The daily budget is {daily_tokens:,} tokens.")
    st.info("\n".join(lines))
    if titles := [title for title, (tokens, _) in usages.items() if tokens > daily_tokens]:
        st.warning(
            f"{titles[0]}: the estimate is over the daily budget. Increase WORKSHOP_DAILY_TOKENS."
        )
