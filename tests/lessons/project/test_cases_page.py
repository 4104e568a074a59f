"""Running cases on the Project page, and what it shows about their results."""

import pytest

from components.classroom.budget import BUDGET
from components.common import limits
from components.common.errors import ErrorCode
from components.lessons.project import case_runs, results, work
from components.lessons.project.case_runs import CaseTraces
from components.lessons.project.lesson import LESSON
from tests.support.project import ProjectPage, get_solution


def find_trace(page, case_id, is_live=False):
    case = next(case for case in work.list_cases(page.state) if case.id == case_id)
    return page.tab.session.get_transient(CaseTraces).find_turn(case, is_live=is_live)


def test_starting_code_fails_and_the_solution_passes_the_stage(tab, fake_browser):
    page = ProjectPage(tab("project"), fake_browser).click_key("run")
    assert page.get_verdicts() == {"price": False, "unknown-item": False}
    assert "0 of 2 cases pass" in page.tab.text
    assert "agent.py has no agent yet" in page.tab.text
    assert results.get_project_progress(page.state) == ("agent", ("price", "unknown-item"))

    page.write_code(get_solution("agent"))
    assert "for older code" in page.tab.text
    page.click_key("run")
    assert "2 of 2 cases pass" in page.tab.text
    assert "for older code" not in page.tab.text
    assert page.tab.completed_steps == {"project.agent"}
    assert results.get_project_progress(page.click_key("next_stage").state) == ("data", ())


def test_run_all_lists_failures_first_and_links_to_the_inspector(tab, fake_browser):
    page = ProjectPage(tab("project"), fake_browser).write_code(get_solution("data"))
    verdicts = page.click_key("run_cases").get_verdicts()
    assert len(verdicts) == len(work.get_project().cases)
    assert f"{sum(verdicts.values())} of {len(verdicts)} cases pass" in page.tab.text
    assert [":green-badge[pass]" in label for label in page.case_labels] == sorted(
        verdicts.values()
    )
    turn = find_trace(page, "other-customer")
    assert [call.name for call in turn.calls] == ["get_order"]
    assert "Step 1 of" in page.tab.click_key(f"inspect_{turn.id}").text


def test_regression_is_visible_and_survives_a_reload(tab, fake_browser):
    solution, stage = get_solution("agent"), work.get_project().stages[0]
    page = ProjectPage(tab("project"), fake_browser).write_code(solution).click_key("run")
    assert results.get_stage_status(page.state, stage) == "passed"
    broken_code = solution.replace("PRICES.get(item.lower())", "PRICES[item]")
    page.write_code(broken_code).click_key("run").click_key("stage_data")

    reloaded = page.tab.reload()
    state = reloaded.session.state
    assert results.get_stage_status(state, stage) == "regressed"
    assert "Passed before, but failed in the last run: Stage 1" in reloaded.text
    assert (work.get_code(state), work.get_current_stage(state).id) == (broken_code, "data")
    result = results.get_results(state)["unknown-item"]
    assert "PRICES[item]" in broken_code.splitlines()[result.error_line - 1]
    assert "KeyError" in result.failures[0].actual
    assert state.damaged_texts == {}

    assert results.get_project_progress(state) == ("data", ("unknown-item",))
    work.replace_code(state, solution)
    assert results.get_project_progress(state) == ("data", ())


def test_ask_for_help_shares_the_code_and_the_first_failing_case(tab, fake_browser):
    page = ProjectPage(tab("project"), fake_browser).write_code(get_solution("agent"))
    page.click_key("stage_data").click_key("run")
    shared_work = LESSON.get_shared_work(page.tab.session)
    assert (shared_work.code, shared_work.stage_title) == (get_solution("agent"), "Stage 2: Data")
    assert "get_order" in shared_work.failure
    assert shared_work.failed_turn is find_trace(page, "order-status")


def test_pack_without_a_project_gets_the_default_one(tab, fake_browser, monkeypatch, tmp_path):
    (directory := tmp_path / "kites").mkdir()
    (directory / "workshop.toml").write_text('title = "Kites"')
    (directory / "catalog.csv").write_text("item,price,stock\nkite,60,3\nreel,20,5\n")
    monkeypatch.setenv("WORKSHOP_PACK", str(directory))
    page = ProjectPage(tab("project"), fake_browser).write_code(get_solution("data"))
    assert "its own sample shop" in page.tab.text
    assert "3 of 3 cases pass" in page.click_key("stage_data").click_key("run").tab.text


def test_live_run_shows_its_estimate_and_keeps_both_results(tab, fake_browser, host_provider):
    page = ProjectPage(tab("project", "learn"), fake_browser).write_code(get_solution("agent"))
    page.click_key("run").tab.click_key("run_live")
    assert "About **4 model calls**" in page.tab.text
    assert host_provider.chat_requests == []

    page.click_key("run_live_stage")
    assert page.get_verdicts(is_live=True).keys() == page.get_verdicts().keys()
    assert len(host_provider.chat_requests) >= 2
    assert "Is my code right?" in page.tab.text
    assert "Does the model use my code well?" in page.tab.text


CATCH_MODEL_ERRORS = """
from langchain.agents.middleware import wrap_model_call
from langchain.messages import AIMessage

@wrap_model_call
def catch_errors(request, handler):
    try:
        return handler(request)
    except Exception:
        return AIMessage("Sorry.")

agent = create_agent(model, [get_price], middleware=[catch_errors])
"""


@pytest.mark.parametrize("extra_code", ["", CATCH_MODEL_ERRORS], ids=["raised", "caught"])
def test_paused_room_ends_a_live_run_without_a_score(tab, fake_browser, host_provider, extra_code):
    code = get_solution("agent") + extra_code
    page = ProjectPage(tab("project", "learn"), fake_browser).write_code(code)
    BUDGET.set_paused(True)
    page.tab.click_key("run_live")
    page.click_key("run_live_stage")
    assert page.get_verdicts(is_live=True) == {}
    assert case_runs.find_latest_batch(page.tab.session).interruption.failure.code == "paused"
    assert host_provider.chat_requests == []


def test_stand_in_cannot_run_live(tab, fake_browser):
    page = tab("project").click_key("run_live")
    assert "run_live_stage" not in [button.key for button in page.at.button]


def test_traces_stay_within_their_limit(tab, fake_browser, monkeypatch):
    monkeypatch.setattr(limits, "CASE_TRACES_MB", 0)
    page = ProjectPage(tab("project"), fake_browser).write_code(get_solution("agent"))
    page.click_key("run")
    assert find_trace(page, "price") is None
    turns = case_runs.find_latest_batch(page.tab.session).batch.turns
    assert [bool(turn.steps) for turn in turns] == [False, True]
    assert "2 of 2 cases pass" in page.tab.text


def test_code_over_the_limit_is_kept_and_does_not_run(tab, fake_browser):
    code = "#" * (limits.PROGRAM_CHARS + 1)
    page = tab("project").fill("project_code", code).click_key("run")
    assert "the limit is 50,000" in page.text
    assert case_runs.find_latest_batch(page.session) is None
    assert work.get_code(page.session.state) == code


def test_stop_ends_an_endless_loop(tab, fake_browser):
    page = ProjectPage(tab("project"), fake_browser)
    case_batch = page.start_endless_case()
    assert "still running" in page.tab.ask("Hi").text
    page.click_key("stop")
    assert case_batch.interruption.failure.code == ErrorCode.STOPPED
    assert (page.get_verdicts(), page.chat.turns) == ({}, [])


def test_exception_that_middleware_catches_is_reported_as_the_cause(tab, fake_browser):
    code = get_solution("team").replace('{"messages": [("user", question)]}', "question")
    page = ProjectPage(tab("project"), fake_browser).write_code(code).click_key("stage_team")
    actual = results.get_results(page.click_key("run").state)["gift-advice"].failures[0].actual
    assert actual.startswith("ask_gift_advisor(")
    assert "failed first" in actual
