"""The Project's chat, and the cases that a learner adds from it."""

import json

import pytest

from components.common import limits
from components.lessons.project.steps import AgentAnswer, AgentRestart
from components.runtime.runs.exchanges import list_exchanges
from components.runtime.runs.steps import NodeRun, Note, Scope, ToolResult
from tests.support import human_model
from tests.support.project import ProjectPage, get_solution

ORDER_QUESTION = "Where is order A1002?"


@pytest.fixture
def open_project(tab, fake_browser):
    """Opens the page with the solution of a stage, on the stand-in or with Be the model."""

    def open_page(stage_id, is_human=False):
        opened = human_model.open_as_model(tab, "project") if is_human else tab("project")
        return ProjectPage(opened, fake_browser).write_code(get_solution(stage_id))

    return open_page


def get_sent_messages(turn):
    return list_exchanges(turn)[0].body["messages"]


def get_sent_questions(turn):
    return [message["content"] for message in get_sent_messages(turn) if message["role"] == "user"]


def request_refund(page):
    """Play the model up to the approval form of a refund, and return the paused turn."""
    turn = page.ask("Refund 500 rupees for order A1004.")
    page.reply_with_call("refund_order", "A1004", "500")
    assert turn.state == "paused"
    return turn


def test_memory_is_the_checkpointer_with_one_thread_for_each_customer(open_project):
    page = open_project("data")
    assert "shipped" in page.ask(ORDER_QUESTION).get_steps(ToolResult)[0].text
    assert get_sent_questions(page.ask("Hello")) == ["Hello"]
    assert [turn.failure for turn in page.chat.turns] == [None, None]

    page.write_code(get_solution("identity"))
    assert page.ask("First").get_steps(AgentRestart) == [AgentRestart(is_code_changed=True)]
    assert "because your code changed" in page.tab.text
    page.tab.fill("customer", "C2")
    other_turn = page.ask(ORDER_QUESTION)
    assert get_sent_questions(other_turn) == [ORDER_QUESTION]
    assert "not found" in other_turn.get_steps(ToolResult)[0].text
    page.tab.fill("customer", "C1")
    page.click_key("run")  # cases use the same interpreter
    assert get_sent_questions(page.ask("Second")) == ["First", "Second"]

    turn = page.click("Clear the chat").ask("Third")
    assert (get_sent_questions(turn), turn.get_steps(AgentRestart)) == (["Third"], [])


def test_code_that_does_not_load_reports_its_line_and_keeps_the_memory(open_project):
    page = open_project("memory")
    page.ask("First")
    failure = page.write_code("x = 1\ny = z\n").ask("Lost").failure
    assert (failure.error_type, failure.line) == ("NameError", 2)
    page.write_code(get_solution("memory"))
    assert get_sent_questions(page.ask("Second")) == ["First", "Second"]


def test_missing_agent_is_explained(tab, fake_browser):
    failure = ProjectPage(tab("project"), fake_browser).ask("Hi").failure
    assert failure.cause.startswith("agent.py has no agent yet")


def test_tool_exception_leaves_a_valid_history(open_project):
    page = open_project("memory")
    page.write_code(get_solution("memory").replace("FROM orders", "FROM missing"))
    assert page.ask(ORDER_QUESTION).failure.error_type == "OperationalError"
    roles = [message["role"] for message in get_sent_messages(page.ask("Hello"))]
    assert roles == ["system", "user", "assistant", "tool", "user"]


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_approve_edit_and_reject(open_project, mode):
    page = open_project("approval", is_human=True)
    page.write_code(get_solution("approval").replace("True})", f"True}}, interrupt_mode={mode!r})"))
    for label, amount in [("Approve", "500"), ("Approve", "20"), ("Reject", "500")]:
        request_refund(page)
        page.tab.find_by_label("text_input", "amount").set_value(amount)
        page.click(label).reply_with_text("Done.")
    assert [turn.outcomes[0].choice for turn in page.chat.turns] == ["approve", "edit", "reject"]

    request_refund(page)  # the next message abandons this one
    turn = page.ask("How much was refunded?")
    page.reply_with_call("get_order", "A1004").reply_with_text("Done.")
    assert "'refunded': 520" in turn.get_steps(ToolResult)[0].text
    assert [message["role"] for message in get_sent_messages(turn)[-2:]] == ["tool", "user"]


def test_decision_that_the_middleware_forbids_is_asked_again(open_project):
    page = open_project("approval", is_human=True)
    allowed = '{"allowed_decisions": ["approve"]}})'
    turn = request_refund(page.write_code(get_solution("approval").replace("True})", allowed)))
    page.click("Reject")
    assert (turn.state, turn.outcomes[0].choice) == ("paused", None)
    assert "only these decisions" in turn.get_steps(Note)[-1].text
    page.click("Approve").reply_with_text("Done.")
    assert "Refunded" in turn.outcomes[0].result.text


def test_structured_response_subagent_and_middleware_are_recorded(open_project):
    page = open_project("team", is_human=True)
    turn = page.ask("A gift, please.")
    page.reply_with_call("ask_gift_advisor", "A gift").reply_with_call("list_products")
    page.reply_with_text("The hat.").reply_with_call("Ticket", "Buy the hat.", "question")
    (answer,) = turn.get_steps(AgentAnswer)
    assert json.loads(answer.structured_json)["category"] == "question"
    assert "ask_gift_advisor" in [scope.name for scope in turn.get_steps(Scope)]
    assert any("PIIMiddleware" in node.name for node in turn.get_steps(NodeRun))
    reloaded = page.tab.reload()
    assert answer.structured_json in reloaded.text

    page.tab.click_key(f"add_case_{turn.id}")
    assert page.tab.get_widget("case_calls").value == 'ask_gift_advisor(question="A gift")'


def test_own_case_is_saved_run_and_deleted(open_project):
    page = open_project("memory")
    page.ask("How much is the hat?")
    page.add_case(page.ask(ORDER_QUESTION), case_facts="shipped")
    (case,) = page.work.own_cases.values()
    assert [turn.message for turn in case.turns] == ["How much is the hat?", ORDER_QUESTION]
    assert page.click_key("run").get_verdicts() == {case.id: True}
    assert page.write_code(get_solution("agent")).click_key("run").get_verdicts() == {
        case.id: False
    }
    assert page.tab.reload().get_options(type(page.work)).own_cases == {case.id: case}
    assert page.click_key(f"delete_{case.id}").work.own_cases == {}


def test_own_case_repeats_the_reviewers_edit(open_project):
    page = open_project("approval", is_human=True)
    turn = request_refund(page)
    page.tab.find_by_label("text_input", "amount").set_value("20")
    page.click("Approve").reply_with_text("Done.").add_case(turn, case_facts="₹20")
    page.tab.fill("project_view", "chat")
    page.add_case(turn, case_calls='refund_order("A1004", 500)', case_facts="₹20")
    assert list(page.click_key("run").get_verdicts().values()) == [True, True]


def test_own_case_can_expect_other_calls_and_rejects_invalid_input(open_project, monkeypatch):
    page = open_project("agent")
    turn = page.ask("How much is the hat?")
    assert page.add_case(turn, case_calls="not a call").work.own_cases == {}
    page.add_case(turn, case_calls='check_stock("hat")')
    assert list(page.click_key("run").get_verdicts().values()) == [False]

    monkeypatch.setattr(limits, "PROJECT_OWN_CASES", 1)
    page.tab.fill("project_view", "chat")
    assert len(page.add_case(turn).work.own_cases) == 1


def test_stop_restarts_the_agent_and_loses_a_paused_turn(open_project):
    page = open_project("approval", is_human=True)
    turn = request_refund(page)
    page.start_endless_case()
    page.click_key("stop").tab.fill("project_view", "chat")
    page.click("Approve")
    assert "restarted while it waited" in turn.failure.cause

    turn = page.write_code(get_solution("memory")).ask("Hello")
    page.reply_with_text("Hi.")
    assert turn.get_steps(AgentRestart) == [AgentRestart(is_code_changed=False)]
