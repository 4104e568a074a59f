"""Ask for help, Room's Help tab, and Live's view of the Project."""

import csv
import io

import pytest

from components.admin.counts_export import export_counts
from components.classroom import activity
from components.classroom.activity import ACTIVITY
from components.classroom.help_requests import HELP_QUEUE, HelpRequest
from components.common import limits
from components.common.errors import ErrorCode, WorkshopError
from components.course import COURSE
from components.harness.cases.records import CaseCheck
from components.lessons.project import results, work
from components.lessons.project.options import SavedResult
from components.runtime.runs.steps import Failure, Turn

pytestmark = pytest.mark.usefixtures("host_provider")
KEY = "sk-" + "a1" * 20


def send_request(page, name):
    """Submit the dialog. AppTest runs the whole page, so the button must open it again."""
    page.click_key("ask_for_help")
    page.at.text_input(key="help_name").set_value(name)
    page.at.button(key="send_help").click()
    return page.click_key("ask_for_help")


def open_project_at_failure(tab, stage_index):
    """Open the Project as a learner who fails the first case of the stage `stage_index`."""
    page, stage = tab("project", "learn"), work.get_project().stages[stage_index]
    check = CaseCheck("answer", "The answer", False, "a price", "no answer")
    work.select_stage(page.session.state, stage.id)
    result = SavedResult("digest", failures=(check,))
    results.save_result(page.session.state, stage.cases[0], result, is_live=False)
    return page.run()


def list_requests(room):
    return HELP_QUEUE.list_requests(room.session.access)


def test_nothing_is_shared_until_the_learner_sends_it(tab):
    learner = tab("tools", "learn").fill("tool_code", f'key = "{KEY}"\ndef broken(:')
    preview = learner.click_key("check").click_key("ask_for_help").text
    assert "Only the host" in preview
    assert HELP_QUEUE.count_requests() == 0

    send_request(learner, " Row *2* ")
    room = tab("room", "teach", show="Help")
    (request,) = list_requests(room)
    assert request.name == "Row *2*"
    assert request.code == 'key = "[key hidden]"\ndef broken(:'
    assert request.failure in preview
    assert "Row \\*2\\*" in "".join(element.value for element in room.at.markdown)


def test_host_opens_a_request_with_its_trace_hides_the_name_and_marks_it_done(tab):
    learner = tab("shop", "learn")
    failure = Failure("The tool raised.", "", ErrorCode.PROGRAM_EXCEPTION)
    options = learner.get_options(COURSE.core_lessons[2].options)
    learner.get_turns("shop").append(Turn("Hat?", options=options, steps=[failure], state="done"))
    send_request(learner, "Seat 7")
    send_request(tab("home"), "Seat 9")

    room = tab("room", "teach", show="Help")
    assert [request.name for request in list_requests(room)] == ["Seat 7", "Seat 9"]
    text = room.click("Open", position=0).text
    assert all(part in text for part in ("Seat 7", "The tool raised."))
    assert "Hat?" in room.fill(f"trace.{list_requests(room)[0].id}", True).text
    assert "Seat" not in room.fill("hide_names", True).text
    assert "Seat" not in room.click("Done").text
    assert "Seat" not in room.reload().text
    assert [request.name for request in list_requests(room)] == ["Seat 9"]
    assert "Marked as done" in learner.run().text
    assert "Marked as done" not in learner.click_key("withdraw_help").text


def test_a_request_survives_a_reload_and_can_be_withdrawn(tab):
    learner = send_request(tab("home"), "Seat 1").reload()
    assert "Waiting: number 1" in learner.text
    learner.click_key("withdraw_help")
    assert HELP_QUEUE.count_requests() == 0


def test_only_the_host_reads_or_closes_requests(tab):
    learner = send_request(tab("home", "learn"), "Seat 1")
    assert "Seat 1" not in tab("room", "learn", show="Help").text
    with pytest.raises(WorkshopError, match="host only"):
        list_requests(learner)
    with pytest.raises(WorkshopError, match="host only"):
        HELP_QUEUE.mark_done(learner.session.access, "")
    with pytest.raises(WorkshopError, match="host only"):
        export_counts(COURSE, learner.session.access)


def test_requests_are_bounded_and_an_update_keeps_its_position():
    for index in range(limits.HELP_REQUESTS):
        HELP_QUEUE.submit(str(index), HelpRequest("A", "Home"))
    HELP_QUEUE.submit("0", HelpRequest("B", "Home"))
    assert HELP_QUEUE.get_position("0") == 1
    for learner_id, request, message in [
        ("new", HelpRequest("A", "Home"), "already waiting"),
        ("0", HelpRequest("", "Home"), "name is empty"),
        ("0", HelpRequest("A" * 61, "Home"), "name has 61"),
        ("0", HelpRequest("A", "Home", code="x" * (limits.HELP_TEXT_CHARS + 1)), "The code has"),
    ]:
        with pytest.raises(WorkshopError, match=message):
            HELP_QUEUE.submit(learner_id, request)


def test_a_learner_stays_on_their_stage_while_idle_or_on_another_page(monkeypatch):
    position = ("data", ["order-status"])
    ACTIVITY.record_activity("connected", [], project_position=position)
    ACTIVITY.record_activity("connected", [], ("documents", "search"))
    ACTIVITY.record_activity(
        "disconnected", [], get_disconnected_seconds=lambda: 600, project_position=position
    )
    monkeypatch.setattr(activity, "ACTIVITY_WINDOW_SECONDS", 0)
    assert ACTIVITY.count_learners_by_stage() == {"data": 1}
    assert ACTIVITY.count_failing_cases() == {"order-status": 1}
    assert ACTIVITY.count_learners_by_stage(present_only=False) == {"data": 2}


def test_live_shows_the_stages_and_the_case_that_blocks_the_most(tab):
    learners = [open_project_at_failure(tab, index) for index in (0, 1, 1)]
    stage = work.get_project().stages[1]
    send_request(learners[1], "Seat 2")

    room = tab("room", "teach", show="Live", part="Project")
    assert ACTIVITY.count_learners_by_stage()[stage.id] == 2
    assert room.at.header[0].value.replace("\\", "") == stage.cases[0].title
    assert "2 blocked" in room.text
    assert "1 asking for help" in room.text
    (request,) = list_requests(room)
    assert request.location == f"Project: Stage 2: {stage.title}"
    assert request.code == work.get_project().starting_code
    assert "Actual: no answer" in request.failure

    text = export_counts(COURSE, room.session.access).decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text)))
    assert ["Project", f"Stage 2: {stage.title}", "last on it", "2"] in rows
    assert ["Project", f"Stage 2: {stage.title}: {stage.cases[0].title}", "failing", "2"] in rows
    assert "Seat 2" not in text

    room.click_key("clear_room")
    assert (ACTIVITY.count_all_learners(), HELP_QUEUE.count_requests()) == (0, 0)
