"""Evaluating the learner's agent, with the harness in a `FakeBrowser`."""

import csv
import io

import pytest

from components.classroom.budget import BUDGET
from components.common import limits
from components.common.errors import ErrorCode
from components.harness.cases.schema import Case, CaseTurn
from components.lessons.evaluate.views.results import LatestEvaluation, export_scores
from components.lessons.project import results, work
from components.lessons.project.options import ProjectWork
from components.ui import browser_python
from tests.support import human_model
from tests.support.model_server import build_text_response, build_tool_response
from tests.support.project import ENDLESS_CODE, get_solution
from tests.support.waiting import wait_until

OWN_CASE = Case("own-1", "A greeting", (CaseTurn("Hi", answer_contains=("welcome",)),))


@pytest.fixture
def open_page(tab, fake_browser):
    """Return a function that opens "Your agent", with `source` as agent.py."""

    def open_with_source(source, passcode=None):
        page = tab("evaluate", passcode)
        page.session.state.update_options(ProjectWork, code=source)
        fake_browser.attach(page.session)
        return page.fill("evaluated_agent", "project")

    return open_with_source


def get_evaluation(page):
    return page.session.get_transient(LatestEvaluation).evaluation


def run_evaluation(page):
    """Click Run, wait until the batch has finished, and return the evaluation."""
    evaluation = get_evaluation(page.click_key("run_cases"))
    wait_until(evaluation.batch.idle.is_set, timeout=300)
    page.run()
    return evaluation


def select_own_case(page):
    page.session.state.update_options(ProjectWork, own_cases={OWN_CASE.id: OWN_CASE})
    return page.run().fill("evaluated_stages", [work.OWN_STAGE_ID])


def test_only_the_learners_agent_mounts_the_bridge(tab, fake_browser, monkeypatch):
    mounted_jobs = []
    monkeypatch.setattr(browser_python, "_render_bridge", lambda *args: mounted_jobs.append(args))
    page = tab("evaluate")
    page.session.state.update_options(ProjectWork, code=get_solution("agent"))
    page.run()
    assert not mounted_jobs
    page.fill("evaluated_agent", "project")
    assert mounted_jobs


def test_learner_with_no_agent_gets_a_link_to_the_project(open_page):
    page = open_page(None)
    assert [link.proto.label for link in page.at.main.get("page_link")] == ["Open the Project"]
    assert "run_cases" not in [button.key for button in page.at.button]


def test_learner_compares_prompts_on_the_hosts_model(open_page, host_provider):
    source = get_solution("agent")
    page = select_own_case(open_page(source, "learn").fill("set_ups", 2))
    page.fill("project_prompt_B", "Be rude.")
    assert "about **2 model calls**" in page.text
    assert "calls per minute" in page.text
    assert host_provider.chat_requests == []

    host_provider.enqueue(build_text_response("Welcome!"), build_text_response("Go away."))
    evaluation = run_evaluation(page)
    own_prompt, other_prompt = (
        request.body["messages"][0]["content"] for request in host_provider.chat_requests
    )
    assert (own_prompt in source, other_prompt) == (True, "Be rude.")
    assert list(page.at.dataframe[0].value["Cases passed"]) == ["1/1", "0/1"]
    assert ':red[Actual:] "Go away."' in page.text
    state = page.session.state
    assert (work.get_code(state), results.get_results(state, is_live=True)) == (source, {})
    rows = csv.DictReader(io.StringIO(export_scores(evaluation).decode("utf-8-sig")))
    assert [(row["system prompt"], row["actual"]) for row in rows] == [
        ("", ""),
        ("Be rude.", '"Go away."'),
    ]
    assert "Step 1 of" in page.click_key(f"inspect_{evaluation.batch.turns[1].id}").text

    state.update_options(ProjectWork, code=f"{source}\n# edited")
    assert "from before you changed agent.py" in page.run().text


def test_options_survive_a_reload(open_page):
    page = open_page(get_solution("agent")).fill("project_prompt_A", "Be brief.")
    assert "cannot compare them" in page.text
    reloaded = page.fill("evaluated_stages", ["memory", "data"]).reload()
    assert reloaded.get_widget("project_prompt_A").value == "Be brief."
    assert reloaded.get_widget("evaluated_stages").value == ["memory", "data"]
    assert reloaded.fill("evaluated_stages", []).at.button(key="run_cases").disabled


def test_paused_room_leaves_the_runs_unscored(open_page, host_provider):
    page = open_page(get_solution("data"), "learn").fill("evaluated_stages", ["agent", "data"])
    BUDGET.set_paused(True)
    evaluation = run_evaluation(page)
    assert {turn.failure.code for turn in evaluation.batch.turns} == {ErrorCode.PAUSED}
    assert (evaluation.score_turns(), host_provider.chat_requests) == ([], [])
    assert "Not scored: 5 of 5 runs" in page.text


def test_scores_outlive_discarded_traces(open_page, host_provider, monkeypatch):
    monkeypatch.setattr(limits, "CASE_TRACES_MB", 0)
    page = open_page(get_solution("agent"), "teach")
    host_provider.enqueue(build_tool_response("get_price", item="bag"), build_text_response("No."))
    first, _ = run_evaluation(page).score_turns()
    assert first.turn.steps == []
    assert first.failures
    assert first.usage.input_tokens > 0
    assert "This run has no trace" in page.text


def test_be_the_model_answers_a_case(open_page):
    page = select_own_case(open_page(get_solution("agent"))).fill("provider_A", "human")
    batch = get_evaluation(page.click_key("run_cases")).batch
    wait_until(lambda: batch.runs[0].pending_call, timeout=300)
    human_model.send_text(page.run(), "Welcome!")
    wait_until(batch.idle.is_set, timeout=300)
    assert list(page.run().at.dataframe[0].value["Cases passed"]) == ["1/1"]


@pytest.mark.parametrize("is_stop_clicked", [True, False])
def test_stopped_run_ends_the_evaluation(open_page, is_stop_clicked):
    page = open_page(ENDLESS_CODE)
    batch = get_evaluation(page.click_key("run_cases")).batch
    wait_until(lambda: batch.turns[0].steps, timeout=300)
    assert page.run().get_widget("evaluated_agent").disabled
    if is_stop_clicked:
        page.click_key("stop")
    else:
        batch.runs[0].stop()  # as a command from another page does
    wait_until(batch.idle.is_set, timeout=300)
    assert "Not scored: 2 of 2 runs" in page.run().text
    assert not page.at.button(key="run_cases").disabled
