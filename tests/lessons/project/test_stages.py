"""A stage's guide, hints and solution, and catching up. No code runs in these tests."""

import pytest

from components.common import limits
from components.common.errors import WorkshopError
from components.lessons.project import work
from components.lessons.project.options import ProjectWork
from components.lessons.project.views.stage import format_code_diff
from components.runtime.storage.state import LearnerState
from tests.support.project import get_solution

pytestmark = pytest.mark.usefixtures("fake_browser")


def list_saved_code(state):
    return [version.code for version in state.get_options(ProjectWork).versions.values()]


def test_hints_appear_one_at_a_time(tab):
    page, stage = tab("project").click_key("stage_data"), work.get_project().stages[1]
    assert stage.guide in page.text
    for hint in stage.hints:
        assert hint not in page.text
        assert hint in page.click_key("hint").text
    assert page.get_widget("hint").disabled
    assert stage.guide in page.click_key("hide_hint").text


def test_diff_names_the_line_in_the_learners_code():
    old_code = "".join(f"line {number}\n" for number in range(1, 11))
    assert format_code_diff(old_code, old_code.replace("line 9", "new")).splitlines() == [
        "@@ line 6 of your code @@",
        *(f" line {number}" for number in (6, 7, 8)),
        "-line 9",
        "+new",
        " line 10",
    ]
    assert format_code_diff(old_code, old_code + "\n") == ""


def test_solution_is_a_diff_against_the_learners_code(tab):
    page = tab("project").fill("project_code", get_solution("data")).click_key("stage_memory")
    lines = page.click_key("solution").at.code[0].value.splitlines()
    assert "+    checkpointer=InMemorySaver()," in lines
    assert not any("def get_order" in line for line in lines)


def test_catch_up_keeps_the_learners_version_across_a_reload(tab):
    page = tab("project").fill("project_code", "# mine\n").click_key("stage_identity")
    page.click_key("catch_up").click_key("use_starting_code")
    assert page.get_widget("project_code").value == get_solution("memory")
    page.click_key("solution").click_key("use_solution")
    assert list_saved_code(page.session.state) == ["# mine\n"]

    page = page.reload()
    assert page.get_widget("project_code").value == get_solution("identity")
    page.fill("project_code", "# second\n").click_key("catch_up").click("Restore")
    assert page.get_widget("project_code").value == "# mine\n"
    assert list_saved_code(page.session.state) == ["# second\n"]


def test_version_limit_loses_no_code(monkeypatch):
    monkeypatch.setattr(limits, "PROJECT_VERSIONS", 1)
    state = LearnerState()
    state.update_options(ProjectWork, code="# first")
    work.replace_code(state, "# second")
    with pytest.raises(WorkshopError, match="Delete one"):
        work.replace_code(state, get_solution("agent"))
    assert (work.get_code(state), list_saved_code(state)) == ("# second", ["# first"])
    work.replace_code(state, "# first")  # restoring needs no free slot
    assert list_saved_code(state) == ["# second"]


def test_unknown_saved_stage_falls_back_to_the_first():
    state = LearnerState()
    work.select_stage(state, "removed")
    assert work.get_current_stage(state).id == "agent"
