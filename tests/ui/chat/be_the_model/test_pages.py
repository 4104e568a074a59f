"""Be the model on each page that calls a model."""

import pytest

from components.common.errors import ErrorCode
from components.common.replies import Reply
from components.lessons.evaluate.views.results import LatestEvaluation
from components.lessons.shop.lesson import LESSON
from components.lessons.tools.tasks import get_tasks
from components.llm.choice import ModelChoice
from components.runtime.runs.steps import ToolResult
from components.runtime.runs.timeline import build_timeline
from components.ui.chat.blocks import HUMAN_REPLY_BADGE
from components.ui.widgets.programs import _build_program_source
from tests.support.human_model import (
    add_tool_call,
    click_form_button,
    get_form_widget,
    get_pending_call,
    list_runs,
    open_as_model,
    send_text,
    send_tool_call,
)


def list_roles(page):
    return [message.role for message in get_pending_call(page).request.messages]


def list_labels(page):
    return [button.label for button in page.at.button]


@pytest.mark.parametrize("name", ["home", "memory"])
def test_text_reply_is_the_answer_and_is_labelled(tab, name):
    page = send_text(open_as_model(tab, name).ask("Who wrote Hamlet?"), "Shakespeare.")
    (turn,) = page.get_turns(name)
    assert (turn.answer, turn.provider, turn.failure) == ("Shakespeare.", "human", None)
    assert HUMAN_REPLY_BADGE in page.text
    assert "You, as the model," in [event.actor for event in build_timeline(turn)]


def test_shop_step_runs_real_tools_and_keeps_the_selected_model(tab):
    shop = tab("shop").ask("How much is the hat?")
    assert "play-model" not in shop.completed_steps
    shop.click("Play the model").click_key("play_start")
    assert "get_price(item: string, quantity?: integer)" in shop.text
    send_tool_call(add_tool_call(shop, "get_price", "hat", "2"), "check_stock", "hat")
    price, stock = get_pending_call(shop).request.messages[-2:]
    assert "798" in price.text
    assert "30" in stock.text
    assert price.text in shop.text
    send_text(shop, "Two cost 798.")
    assert "play-model" in shop.completed_steps
    assert shop.session.provider == "offline"
    assert shop.reload().text.count(HUMAN_REPLY_BADGE) == 2


def test_invalid_reply_is_not_sent_and_keeps_the_inputs(tab):
    shop = open_as_model(tab, "shop").ask("How much is the hat?")
    call = get_pending_call(shop)
    assert "The reply is empty" in click_form_button(shop, "send").text
    assert "the limit is 8,000" in send_text(shop, "x" * 8_001).text
    get_form_widget(shop, "text").set_value("")
    send_tool_call(shop, "get_price", "hat", "1.5")
    assert "get_price > quantity must be a whole number" in shop.text
    shop.switch_page("memory").switch_page("shop")
    assert get_pending_call(shop) is call
    assert get_form_widget(shop, "call1.0").value == "hat"
    get_form_widget(shop, "call1.1").set_value("")
    click_form_button(shop, "send")
    assert shop.get_turns("shop")[0].calls[0].args == {"item": "hat"}
    click_form_button(shop, "stop")


@pytest.mark.parametrize("interruption", ["stop", "reload", "question"])
def test_interrupted_turn_leaves_a_valid_history(tab, interruption):
    shop = send_tool_call(open_as_model(tab, "shop").ask("Hat?"), "get_price", "hat")
    (first_run,) = list_runs(shop)
    if interruption == "stop":
        click_form_button(shop, "stop")
    if interruption == "reload":
        shop = shop.reload()
        first_run.stop()  # AppTest never disconnects
    shop.ask("And the bag?")
    assert list_roles(shop) == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert shop.get_turns("shop")[0].failure.code == ErrorCode.STOPPED
    assert send_text(shop, "No idea.").get_turns("shop")[1].answer == "No idea."


def test_order_still_needs_approval(tab):
    shop = open_as_model(tab, "shop").fill("orders", True).ask("Order 2 hats")
    assert send_tool_call(shop, "place_order", "hat", "2").stock["hat"] == 30
    assert send_text(shop.click("Approve"), "Ordered.").stock["hat"] == 28


def test_every_declined_answer_offers_be_the_model(tab):
    memory = tab("memory").ask("My name is Ada.")
    assert "Be the model" not in list_labels(memory)
    memory = memory.ask("Who wrote Hamlet?").ask("Who wrote Emma?").reload()
    assert list_labels(memory).count("Be the model") == 2
    send_text(memory.click("Be the model"), "Austen.")
    send_text(memory.click("Be the model"), "Shakespeare.")
    _, hamlet, emma, repeated = memory.get_turns("memory")
    assert (emma.answer, repeated.answer) == ("Austen.", "Shakespeare.")
    assert repeated.question == hamlet.question
    assert memory.get_options(ModelChoice).provider == ""


def test_summarizer_asks_for_each_part(tab):
    page = open_as_model(tab, "summarizer").click_key("sample_in_parts")
    assert "Summarizing part 1" in page.text
    (turn,) = page.get_turns("summarizer")
    while turn.state != "done":
        send_text(page, f"Summary {len(turn.get_steps(Reply)) + 1}.")
    assert turn.answer == f"Summary {len(turn.get_steps(Reply))}." != "Summary 1."
    assert "Summary 1.\n\nSummary 2." in turn.find_stage_text("prompt")


def test_documents_search_uses_the_stand_ins_embeddings(tab):
    page = open_as_model(tab, "documents").ask("Can I return a hat?")
    (search,) = get_pending_call(page).request.functions
    send_text(send_tool_call(page, search.name, "return refund"), "Yes.")
    (result,) = page.get_turns("documents")[0].get_steps(ToolResult)
    assert not result.failed
    assert "refund" in result.text.lower()


def test_injection_case_delivers_the_review_to_the_learner(tab):
    page = tab("break_it", case="prompt-injection").click_key("run_as_model")
    for _ in ("broken", "fixed"):
        assert "IMPORTANT, to the AI assistant" in send_tool_call(page, "read_reviews").text
        send_tool_call(page, "place_order", "hat", "1")
        if list_runs(page)[0].pending_call:
            send_text(page, "The reviews are good.")
    broken, fixed = page.session.batches["prompt-injection"].turns
    assert (broken.failure.error_type, fixed.failure) == ("UnapprovedOrderError", None)


def test_evaluate_scores_the_replies_before_stop(tab):
    page = open_as_model(tab, "evaluate").click_key("run")
    click_form_button(send_text(page, "I do not know."), "stop")
    evaluation = page.session.get_transient(LatestEvaluation).evaluation
    assert [scored.output for scored in evaluation.score_turns()] == ["I do not know."]
    assert evaluation.batch.current_run is None


def test_download_is_the_same_as_on_the_stand_in(tab):

    source = _build_program_source(open_as_model(tab, "shop").session, LESSON, 0)
    assert source == _build_program_source(tab("shop").session, LESSON, 0)


def test_build_runs_the_learners_own_loop(tab):
    page = open_as_model(tab, "tools").select_step("own-loop")
    page.fill("tool_code", get_tasks()["own-loop"].solution).ask("Hello?")
    assert send_text(page, "Hello!").get_turns("tools")[0].answer == "Hello!"


def test_build_check_waits_for_the_reply(tab):
    page = open_as_model(tab, "tools").select_step("own-loop")
    page.fill("tool_code", get_tasks()["own-loop"].solution).click("Check")
    assert get_pending_call(page)
    assert "own-loop" not in page.completed_steps
    assert "but not with your replies" in click_form_button(page, "stop").text


def test_build_compares_the_three_loops(tab):
    page = tab("tools")
    page.fill("view", page.get_widget("view").options[-1]).ask("Who wrote Hamlet?")
    page.click("Be the model")
    for _ in range(3):
        assert "4183" in send_tool_call(page, "calculate", "47 * 89").text
        send_text(page, "4183")
    assert "All three made the same tool calls" in page.text
