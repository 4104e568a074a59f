"""A pack's content on the app's pages."""

import pytest

from components.catalog.table import Row
from components.course import COURSE
from components.lessons.tools.tasks import get_tasks
from components.packs.loader import load_image
from tests.support.packs import PACK_NAME, write_pack

EXERCISE = '[[lessons.shop.exercises]]\nid = "mine"\ntitle = "T"\ntask = "Do it."\n'
LESSONS_BY_ID = {lesson.id: lesson for lesson in COURSE.all_lessons}
# What the stand-in says when none of its rules can answer.
REFUSAL_PHRASES = (
    "I have no tool",
    "takes a real model",
    "Nothing in the messages",
    "To call `",
    "do not say",
)
# This prediction question shows what happens when no tool fits.
EXPECTED_REFUSAL = ("shop", "What's your return policy?")


@pytest.fixture
def use_pack(monkeypatch):
    """A function that writes a pack from its files, and selects it with WORKSHOP_PACK."""
    monkeypatch.setenv("WORKSHOP_PACK", PACK_NAME)
    return write_pack


def get_last_answer(page):
    return page.get_turns(page.page)[-1].answer


def is_refusal(answer):
    return any(phrase in answer for phrase in REFUSAL_PHRASES)


def test_example_pack_applies_to_every_page(tab, monkeypatch):
    monkeypatch.setenv("WORKSHOP_PACK", "pharmacy")
    page = tab("home")
    assert page.at.title[0].value == "Agents at the pharmacy counter"
    assert "pharmacist" in get_last_answer(page.switch_page("summarizer").click("The sample page"))
    assert "£8.50" in get_last_answer(page.switch_page("shop").click("How much is the sun cream?"))
    assert "station-closing" not in page.ask("When does the Harbour branch close?").completed_steps
    assert "station-closing" in page.ask("When does the Station branch close?").completed_steps
    page.switch_page("tools").fill("tool_on.closing_time", True)
    assert "22:00" in get_last_answer(page.ask("When does Station close?"))
    assert "pants" not in page.switch_page("evaluate").get_widget("questions").value


def test_example_pack_passes_the_preflight(tab, monkeypatch):
    monkeypatch.setenv("WORKSHOP_PACK", "pharmacy")
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "teach")
    text = tab("room", "teach", show="Preflight").click_key("run_preflight").text
    assert "[Pass] **Shop: A custom tool" in text
    assert "[Pass] **Build exercise boxes" in text
    assert "Fail" not in text


@pytest.mark.parametrize("pack_name", ["", "pharmacy"])
@pytest.mark.parametrize("lesson_id", ["home", "memory", "shop", "tools", "documents"])
def test_stand_in_answers_every_example(tab, monkeypatch, pack_name, lesson_id):
    monkeypatch.setenv("WORKSHOP_PACK", pack_name)
    page, lesson = tab(lesson_id), LESSONS_BY_ID[lesson_id]
    questions = lesson.get_examples(page.session)
    if lesson_id == "tools":
        page.fill("view", "Tool list")  # which shows the lesson's examples
    if lesson_id == "shop":
        order_example = page.fill("orders", True).at.menu_button[0].options[0]
        questions += [poll.question.partition("? ")[2] for poll in lesson.build_polls()]
        questions.append(order_example)
    for question in dict.fromkeys(questions):
        turn = page.ask(question).get_turns(lesson_id)[-1]
        assert not turn.failure
        assert is_refusal(turn.answer) == ((lesson_id, question) == EXPECTED_REFUSAL), turn.answer
        assert ("we have none" in turn.answer) == ("jetpack" in question), turn.answer


@pytest.mark.parametrize("pack_name", ["", "pharmacy"])
def test_stand_in_answers_every_example_of_a_solved_task(tab, monkeypatch, pack_name):
    monkeypatch.setenv("WORKSHOP_PACK", pack_name)
    page = tab("tools")
    for task_id, task in get_tasks().items():
        page.select_step(task_id).fill("tool_code", task.solution)
        for question in page.at.menu_button[0].options:
            answer = get_last_answer(page.ask(question))
            assert answer, question
            assert not is_refusal(answer), question


def test_examples_use_the_learners_table(tab):
    shop = tab("shop")
    shop.session.state.inventory.replace_rows([Row("Milk 2%", 3.0, 1), Row("Dr. Pepper", 2.0, 4)])
    questions = shop.run().at.menu_button[0].options
    assert questions[0] == "How much is the Milk 2%?"
    for question in questions[:-1]:  # the last one asks for an unknown item
        assert "not sold" not in get_last_answer(shop.ask(question))


@pytest.mark.parametrize(
    ("conditions", "failing_question", "passing_question"),
    [
        ('tool = "check_stock"', "price of hat", "is the hat in stock"),
        (
            'tool = "get_price"\narguments = { item = "HATS", quantity = 2 }',
            "price of 3 hats",
            "price of 2 hats",
        ),
        (
            'tool = "get_price"\narguments = { item = "hat", quantity = 3 }',
            "How much for 3 bags?",
            "How much for 3 hats?",
        ),
        ('answer_holds = "99"', "price of hat", "price of hat with 75.1880% off"),
    ],
)
def test_exercise_completes_only_if_its_conditions_are_met(
    tab, use_pack, conditions, failing_question, passing_question
):
    use_pack({"workshop.toml": EXERCISE + conditions})
    shop = tab("shop")
    assert "mine" not in shop.ask(failing_question).completed_steps
    assert "mine" in shop.ask(passing_question).completed_steps


def test_hidden_lesson_redirects_to_home(tab, use_pack):
    use_pack({"workshop.toml": 'show = ["shop"]'})
    assert tab("memory").at.title[0].value == "Agent Workshop"
    assert [lesson.id for lesson in COURSE.lessons] == ["home", "shop", "room"]


def test_course_without_core_lessons_does_not_start_as_finished(tab, use_pack):
    use_pack({"workshop.toml": 'show = ["documents"]'})
    assert "You have finished" not in tab("home").text


@pytest.mark.parametrize(
    ("config", "expected_message"),
    [("title = Mine", "mine/workshop.toml cannot be read"), ('show = ["x"]', 'show has "x"')],
    ids=["loading", "validation"],
)
def test_invalid_pack_shows_only_the_error_until_it_is_fixed(
    tab, use_pack, config, expected_message
):
    use_pack({"workshop.toml": config})
    page = tab("shop")
    assert expected_message in page.text
    assert not page.at.chat_input
    use_pack({"workshop.toml": ""})
    assert page.run().at.chat_input


def test_custom_documents_remove_the_default_examples(tab, use_pack):
    use_pack({"documents/a.md": "Kites fly."})
    assert [button.label for button in tab("documents").at.button if "?" in button.label] == []


def test_logo_is_shown_on_home(tab, use_pack):
    use_pack({"logo.svg": '<!DOCTYPE svg><svg><circle r="5"/></svg>'})
    assert tab("home").at.image[0].value[0].startswith("data:image/svg+xml")


@pytest.mark.parametrize("prolog", ["", "\ufeff", "<!-- generated -->", "<!DOCTYPE svg>"])
def test_svg_with_any_prolog_becomes_a_data_url(prolog):
    svg = f'{prolog}<svg xmlns="http://www.w3.org/2000/svg"><circle r="5"/></svg>'
    assert load_image("logo.svg", svg.encode()).startswith("data:image/svg+xml")
