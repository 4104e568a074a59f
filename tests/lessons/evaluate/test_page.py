"""The Evaluate page."""

import csv
import io

from components.admin import preflight
from components.common.errors import ErrorCode
from components.lessons.evaluate.options import EvaluateOptions
from components.lessons.evaluate.views.results import LatestEvaluation, export_scores
from tests.support.model_server import build_text_response


def test_page_estimates_model_calls_and_scores_each_configuration(tab, host_provider):
    page = tab("evaluate", "teach").fill("set_ups", 2).fill("provider_B", "offline")
    assert "about **72 model calls**" in page.text
    page.fill("questions", "How much is the hat? -> get_price('hat')\nHi -> no tool")
    host_provider.enqueue(build_text_response("It is 12."))
    scores = page.click("Run").at.dataframe[0].value
    assert list(scores["Right tool"]) == ["0/1", "1/1"]
    assert "Failures: 1" in page.text
    assert "asked a question" in page.click("Inspect").text


def test_run_is_disabled_for_a_learner_on_the_shared_key(tab, host_provider):
    page = tab("evaluate", "learn")
    assert "on Stand-in" in page.text
    assert "Only the host" in page.fill("provider_A", "shared").text
    assert page.at.button(key="run").disabled
    assert host_provider.chat_requests == []


def test_start_over_stops_running_batches(tab, host_provider):
    home = tab("home", "teach")
    host_provider.enqueue(host_provider.build_paused_response("Hel", "lo"))
    home.session.track_batch("preflight", batch := preflight.start_preflight(home.session.access))
    home.click("Yes, clear it all")
    assert {turn.failure.code for turn in batch.turns} == {ErrorCode.STOPPED}


def test_scores_keep_their_prompt_and_warn_when_it_changes(tab):
    page = tab("evaluate").fill("set_up_prompt_A", "Be exact.").click("Run")
    assert "from before you changed" not in page.text
    page.fill("set_up_prompt_A", "Be vague.")
    assert "from before you changed the configurations" in page.text
    assert "A ran with the prompt: Be exact." in page.text
    evaluation = page.session.get_transient(LatestEvaluation).evaluation
    rows = csv.DictReader(io.StringIO(export_scores(evaluation).decode()))
    assert {row["system prompt"] for row in rows} == {"Be exact."}


def test_two_stand_in_configurations_show_a_notice(tab):
    page = tab("evaluate")
    assert "get the same scores" not in page.text
    assert "get the same scores" in page.fill("set_ups", 2).text


def test_unavailable_saved_provider_falls_back_to_the_default(tab, host_provider):
    page = tab("evaluate", "teach")
    for provider_name in ("unheard-of", "shared"):
        page.session.state.update_options(EvaluateOptions, providers={"A": provider_name})
        assert "20 questions on gpt-6-luna" in page.run().text


def test_failure_has_expected_and_actual_and_precedes_the_chart(tab):
    page = tab("evaluate").fill("questions", "How much is the hat? -> get_price('bag')")
    page.click_key("run")
    assert ':green[Expected:] get_price(item="bag")' in page.text
    assert ':red[Actual:] get_price(item="hat"' in page.text
    element_types = [element.type for element in page.at.main]
    assert element_types.index("header") < element_types.index("echarts_chart")


def test_csv_keeps_its_columns(tab):
    page = tab("evaluate").fill("questions", "How much is the hat? -> get_price('hat')")
    evaluation = page.click_key("run").session.get_transient(LatestEvaluation).evaluation
    (row,) = csv.DictReader(io.StringIO(export_scores(evaluation).decode("utf-8-sig")))
    assert list(row) == [
        *["configuration", "model", "system prompt", "question", "expected", "calls", "answer"],
        *["Right tool", "Right arguments", "No needless tool", "Grounded answer"],
        *["seconds", "tokens in", "tokens out", "cost in USD"],
    ]
    assert (row["expected"], row["Grounded answer"]) == ("get_price(item='hat')", "pass")
