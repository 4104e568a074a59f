"""Build: a learner's code as tools, the checks of its tasks, and their own loop."""

import re

import pytest

from components.catalog.table import Row
from components.classroom.budget import BUDGET
from components.common.settings import Quota
from components.lessons.tools.tasks import get_tasks
from components.runtime.runs.steps import ToolResult
from tests.support.model_server import build_tool_response

TASKS = get_tasks()
CHECKED_TASKS = [task for task in TASKS if task != "own-agent"]
FEE_HEADER = "def delivery_fee(kg: float):\n    'Get the delivery fee.'\n    "
LOOP = TASKS["own-loop"].solution
LOOP_WITH_MEMORY = "messages = []\n" + LOOP.replace(
    'messages = [{"role": "user", "content": question}]',
    'messages.append({"role": "user", "content": question})',
).replace('    return reply["content"]', '    messages.append(reply)\n    return reply["content"]')
TWO_ROUND_QUESTION = TASKS["own-loop"].examples[0]


def open_and_check(tab, task, code=None, passcode=None):
    page = tab("tools", passcode).select_step(task)
    return (page.fill("tool_code", code) if code is not None else page).click_key("check")


def get_last_turn(page):
    return page.get_turns("tools")[-1]


def get_tool_names(request):
    return [tool["function"]["name"] for tool in request.body["tools"]]


@pytest.mark.parametrize("task", CHECKED_TASKS)
def test_starting_code_fails_and_solution_passes(tab, task):
    page = open_and_check(tab, task)
    assert "Not yet." in page.text
    assert page.completed_steps == set()
    page.fill("tool_code", TASKS[task].solution)
    assert "Not yet." not in page.text
    assert page.click_key("check").completed_steps == {task}
    assert "**Done.**" in page.text
    assert not get_last_turn(page.ask(TASKS[task].examples[0])).failure
    assert get_last_turn(page).calls


@pytest.mark.parametrize(
    ("task", "old", "new", "expected"),
    [
        ("mend-crash", "if item.lower() not", "if item.lower not", "Add () to call it."),
        ("docstring", "Get the loyalty points for spending an amount.", "Stuff.", "no tool call"),
    ],
    ids=["direct call", "agent run"],
)
def test_page_shows_reason_for_wrong_solution(tab, task, old, new, expected):
    page = open_and_check(tab, task, TASKS[task].solution.replace(old, new))
    assert expected in page.text
    assert page.completed_steps == set()


def test_task_code_persists_across_navigation_and_reload(tab):
    page = tab("tools").fill("tool_code", "# one").click("Next").fill("tool_code", "")
    page = page.fill("task", "own-loop").switch_page("shop").switch_page("tools").reload()
    assert page.select_step("delivery-fee").get_widget("tool_code").value == "# one"
    assert page.select_step("docstring").get_widget("tool_code").value == ""
    assert page.click("Replace my code").get_widget("tool_code").value == TASKS["docstring"].start


def test_own_agent_starts_with_completed_tools_and_completes_with_new_tool(tab):
    page = open_and_check(tab, "delivery-fee", TASKS["delivery-fee"].solution).select_step(
        "own-agent"
    )
    assert "85" in get_last_turn(page.ask("What is the delivery fee for 5 kg?")).answer
    assert page.completed_steps == {"delivery-fee"}
    page.fill("tool_code", TASKS["own-agent"].solution).ask("Split a bill of 90 between 4 people")
    assert "22.50" in get_last_turn(page).answer
    assert "own-agent" in page.completed_steps


def test_agent_has_enabled_tools_system_prompt_and_memory(tab, host_provider):
    page = tab("tools", "learn").fill("tools_prompt", "Be {a} pirate.")
    page.fill("tool_on.get_price", True).fill("tool_on.calculate", True).ask("My name is Ada.")
    page.fill("own_tool_on.delivery_fee", False)
    assert "Ada" in get_last_turn(page.ask("What is my name?")).answer
    first, second = map(get_tool_names, host_provider.chat_requests)
    assert first == ["delivery_fee", "get_price", "calculate"]
    assert second == first[1:]
    assert host_provider.chat_requests[1].body["messages"][0]["content"] == "Be {a} pirate."


def test_agent_without_tools_answers_in_step_mode(tab):
    page = tab("tools").fill("tool_code", "").fill("tools_step_mode", True)
    assert get_last_turn(page.ask("Hi")).answer == "Hello!"


def test_products_follows_table_edits(tab):
    page = tab("tools").select_step("stock-value").fill("tool_code", TASKS["stock-value"].solution)
    question = TASKS["stock-value"].examples[0]
    assert "42250" in get_last_turn(page.ask(question)).answer
    page.session.state.inventory.replace_rows([Row("kite", 2.5, 3), Row("drum", 9.0, None)])
    assert "7.5" in get_last_turn(page.ask(question)).answer


def test_uncaught_exception_ends_run_and_shows_line_and_advice(tab):
    page = tab("tools").select_step("mend-crash").ask(TASKS["mend-crash"].examples[0])
    assert get_last_turn(page).answer == ""
    assert "Line 6: KeyError: jetpacks" in page.text
    assert "stock does not have that key." in page.text
    assert "`" not in page.at.error[0].value
    assert "30" in get_last_turn(page.ask("Is the hat left in stock?")).answer


def test_retried_question_omits_failed_turn_from_history(tab):
    task = TASKS["mend-crash"]
    page = tab("tools").select_step("mend-crash").ask(task.examples[0])
    page.fill("tool_code", task.solution)
    assert get_last_turn(page.ask(task.examples[0])).history_length == 0
    assert get_last_turn(page.ask(task.examples[0])).history_length == 4


def test_step_mode_pauses_before_learner_tool(tab):
    page = tab("tools").fill("tool_code", TASKS["delivery-fee"].solution)
    page.fill("tools_step_mode", True)
    page.ask("What is the delivery fee for 5 kg?").find_by_label("text_input", "kg").set_value("4")
    assert "70" in get_last_turn(page.click("Continue")).answer


def test_direct_call_shows_error_result_and_printed_output(tab):
    page = tab("tools").fill("tool_code", FEE_HEADER + "print('![x](y)', kg)\n    return 1 / kg")
    assert "Line 4: ZeroDivisionError" in page.click("Call, with no model").text
    page.find_by_label("text_input", "kg").set_value("4")
    assert page.click("Call, with no model").at.success[0].value == "0.25"
    assert page.at.code[-1].value == "![x](y) 4.0"


def test_invalid_code_is_reported_without_model_call(tab, host_provider):
    page = tab("tools", "learn").fill("tool_code", "def f(:\n").ask("Hi")
    assert "Line 1: SyntaxError" in get_last_turn(page).failure.cause
    assert host_provider.chat_requests == []
    assert "needs the name model" in page.fill("tool_code", "model = 1").text


def test_own_loop_is_recorded_and_metered(tab, host_provider):
    page = (
        tab("tools", "learn")
        .select_step("own-loop")
        .fill("tool_code", LOOP)
        .ask(TWO_ROUND_QUESTION)
    )
    turn = get_last_turn(page)
    assert [str(outcome.result.call) for outcome in turn.outcomes] == [
        "weight_of(item='bag')",
        "delivery_fee(kg=3)",
    ]
    assert len(host_provider.chat_requests) == 3
    assert "55" in turn.answer
    assert Quota.daily_tokens - BUDGET.get_remaining_tokens(Quota()) == sum(turn.tokens) > 0


def test_loop_with_global_messages_has_memory_until_chat_is_cleared(tab):
    page = tab("tools").select_step("own-loop").fill("tool_code", LOOP_WITH_MEMORY)
    page.ask("My name is Ada.").ask(TWO_ROUND_QUESTION)
    assert "55" in get_last_turn(page).answer
    assert len(get_last_turn(page).outcomes) == 2
    turn = get_last_turn(page.ask("What is my name?"))
    assert "Ada" in turn.answer
    assert turn.get_steps(ToolResult) == []
    assert "Ada" not in get_last_turn(page.click("Clear the chat").ask("What is my name?")).answer


def test_infinite_loop_that_catches_errors_stops_at_call_limit(tab, host_provider):
    code = (
        "def run_agent(question):\n"
        "    while True:\n"
        "        try:\n"
        "            ask_model([{'role': 'user', 'content': 'Hi'}])\n"
        "        except BaseException:\n"
        "            pass"
    )
    page = tab("tools", "learn").select_step("own-loop").fill("tool_code", code).ask("Go")
    assert len(host_provider.chat_requests) == 12
    assert "12" in get_last_turn(page).failure.cause


def test_loop_can_send_only_text_messages(tab, host_provider):
    page = tab("tools", "learn").select_step("own-loop")
    code = "def run_agent(question):\n    ask_model([{{'role': 'user', {}}}])"
    page.fill("tool_code", code.format("'content': [{'type': 'image_url'}]")).ask("Go")
    assert host_provider.chat_requests == []
    page.fill("tool_code", code.format("'content': 'Hi', 'audio': 1")).ask("Go")
    assert host_provider.chat_requests[0].body["messages"] == [{"role": "user", "content": "Hi"}]


@pytest.mark.parametrize("is_correct", [True, False])
def test_stand_in_decides_check_after_real_model_fails(tab, host_provider, is_correct):
    host_provider.enqueue(build_tool_response("calculate", expression="1 + 1"))
    code = TASKS["docstring"].solution.replace("// 50", "// 50" if is_correct else "// 5")
    page = open_and_check(tab, "docstring", code, "learn")
    assert page.completed_steps == ({"docstring"} if is_correct else set())
    assert ("but not on gpt-6-luna" in page.run().text) == is_correct


def test_clearing_chat_resets_tool_variables(tab):
    code = "calls = []\n" + FEE_HEADER + "calls.append(kg)\n    return len(calls)"
    page = tab("tools").fill("tool_code", code)
    question = "What is the delivery fee for 5 kg?"
    assert get_last_turn(page.ask(question).ask(question)).get_steps(ToolResult)[0].text == "2"
    assert (
        get_last_turn(page.click("Clear the chat").ask(question)).get_steps(ToolResult)[0].text
        == "1"
    )


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (TASKS["own-loop"].start, "The loop is not finished"),
        (LOOP.replace("messages.append(reply)", "pass"), "Add messages.append(reply) before"),
        (LOOP.replace("messages.append(", "[].append("), "It sent the same messages again."),
    ],
    ids=["starting code", "reply not appended", "nothing appended"],
)
def test_chat_names_cause_of_broken_loop(tab, code, expected):
    page = tab("tools").select_step("own-loop").fill("tool_code", code).ask(TWO_ROUND_QUESTION)
    assert expected in page.text


def test_tool_list_on_loop_step_runs_enabled_tools(tab, host_provider):
    page = tab("tools", "learn").select_step("own-agent")
    page.fill("tool_code", TASKS["own-agent"].solution).select_step("own-loop")
    page.fill("view", "Tool list").fill("tool_on.get_weather", False).ask("What is 47 * 89?")
    selected = [checkbox.label.strip("`") for checkbox in page.at.checkbox if checkbox.value]
    sent = get_tool_names(host_provider.chat_requests[0])
    assert sent == selected == ["split_bill", "calculate", "calculate_premium", "outdoor_seating"]
    assert "4183" in get_last_turn(page).answer
    page.fill("view", "Write").ask(TWO_ROUND_QUESTION)
    assert get_last_turn(page).calls[0].name == "weight_of"


def test_pack_exercise_shows_its_own_title_and_example(tab, monkeypatch, tmp_path):
    (pack_directory := tmp_path / "pack").mkdir()
    (pack_directory / "workshop.toml").write_text(
        '[[lessons.tools.exercises]]\nid = "double"\ntitle = "Double it"\ntask = "Write it."\n'
        'tool = "double"\nexample = "Double 4"\n'
    )
    monkeypatch.setenv("WORKSHOP_PACK", str(pack_directory))
    page = tab("tools").fill("task", "double")
    assert page.get_widget("task").value == "double"
    assert page.at.menu_button[0].options == ["Double 4"]
    assert "split_bill" not in page.text
    page.fill("tool_code", "def double(n: int):\n    'Double a number.'\n    return 2 * n")
    assert "double" in page.ask("Double 4").completed_steps


def test_unknown_saved_step_shows_first_task_in_guide_and_editor(tab):
    page = tab("tools").select_step("removed-exercise")
    assert "A tool is just a function" in page.text
    assert page.get_widget("tool_code").value == TASKS["delivery-fee"].start


def test_every_step_uses_pack_items(tab, monkeypatch):
    monkeypatch.setenv("WORKSHOP_PACK", "pharmacy")
    page, step_texts = tab("tools"), {}
    for task in TASKS:
        page.select_step(task)
        if task in CHECKED_TASKS:
            page.click_key("check")
        examples = page.at.menu_button[0].options
        step_texts[task] = "\n".join([page.text, page.get_widget("tool_code").value, *examples])
    assert re.findall(r"\b(?:hats?|bags?|shoes|kite|drum)\b", "\n".join(step_texts.values())) == []
    assert '"item": "sun cream",\n "price": 8.5' in step_texts["stock-value"]
    assert "weight of the cough syrup" in step_texts["own-loop"]
    page.fill("tool_code", get_tasks()["own-loop"].solution).ask(examples[0])
    assert "55" in get_last_turn(page).answer
