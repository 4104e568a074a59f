"""A pack's coding exercise: its position, its code and its tests."""

import pytest

from components.common.errors import WorkshopError
from components.lessons.tools.checks.exercise_tests import find_exercise_problems
from components.lessons.tools.checks.task_checks import check_code
from components.lessons.tools.lesson import LESSON
from components.lessons.tools.tasks import get_tasks
from tests.support.packs import activate_pack, write_pack

HEADER = "def double(n: int):\n    'Double a number.'\n    "
KEYS = {
    "id": '"double"',
    "title": '"Double it"',
    "task": '"Write it."',
    "tool": '"double"',
    "start": f'"""{HEADER}return 0"""',
    "solution": f'"""{HEADER}return 2 * n"""',
    "tests": "[{ arguments = { n = 2 }, expected = 4 }, { arguments = { n = -7 } }]",
}


def activate_exercise(lesson_id="tools", **changes):
    lines = [f"{key} = {value}" for key, value in (KEYS | changes).items() if value]
    write_pack({"workshop.toml": "\n".join([f"[[lessons.{lesson_id}.exercises]]", *lines])})
    activate_pack()


@pytest.mark.parametrize(("position", "index"), [(None, 6), (1, 0), (3, 2), (7, 6)])
def test_position_orders_guide_and_tasks(position, index):
    activate_exercise(position=position)
    assert [step.id for step in LESSON.guide.steps] == list(get_tasks())
    assert list(get_tasks()).index("double") == index


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"{HEADER}return 'x'", "For double(n=2) expected 4, and got x"),
        (f"{HEADER}return 4", "For double(n=-7) expected -14, and got 4"),
        (f"{HEADER}print(2 * n)", "got None"),
        (f"t = []\n{HEADER}t.append(n)\n    return 2 * sum(t)", "a second call"),
        (f"{HEADER.replace('n:', 'm:')}return 2 * m", "parameters are (m)"),
        (f"{HEADER.replace('double', 'twice')}return 2 * n", "a function named double"),
    ],
)
def test_wrong_solution_fails_with_reason(code, expected):
    activate_exercise()
    with pytest.raises(WorkshopError) as raised:
        check_code("double", code)
    assert expected in raised.value.cause


@pytest.mark.parametrize(
    ("expected", "correct", "wrong"),
    [
        ("4", "'That is 4.00.'", "'That is 40.'"),
        ("1", "1.0", "True"),
        ("true", "True", "1"),
        ('"in stock"', "'It is In Stock.'", "'It is not in stock.'"),
        ("[1, { a = 2 }]", "(1, {'a': 2})", "[1]"),
    ],
)
def test_expected_value_is_compared_by_its_type(expected, correct, wrong):
    activate_exercise(
        start=f'"""{HEADER}return {wrong}"""',
        solution=f'"""{HEADER}return {correct}"""',
        tests=f"[{{ arguments = {{ n = 2 }}, expected = {expected} }}]",
    )
    assert find_exercise_problems() == {"double": None}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"solution": None}, "add `solution`"),
        ({"tests": None}, "add `tests`"),
        ({"answer_holds": '"4"'}, "remove `answer_holds`"),
        ({"tests": "[{ n = 2 }]"}, "exercises[0].tests[0]"),
        ({"position": 8}, "choose from 1 to 7"),
        ({"solution": '"def f(:"'}, "line of the key solution"),
        ({"tool": '"twice"'}, "set tool to the name"),
        ({"lesson_id": "shop"}, "[[lessons.tools.exercises]]"),
    ],
)
def test_invalid_exercise_names_file_key_and_fix(changes, expected):
    with pytest.raises(WorkshopError, match=r"mine/workshop\.toml") as raised:
        activate_exercise(**changes)
    assert expected in str(raised.value)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"solution": KEYS["start"]}, "the key solution"),
        ({"tests": "[{ arguments = { m = 2 } }]"}, "double(m=2)"),
        ({"start": KEYS["solution"]}, "the key start"),
    ],
)
def test_solution_must_pass_and_starting_code_must_fail(changes, expected):
    activate_exercise(**changes)
    message = str(find_exercise_problems()["double"])
    assert 'mine/workshop.toml, the exercise "double"' in message
    assert expected in message


def test_only_check_completes_pharmacy_exercise(tab, monkeypatch):
    monkeypatch.setenv("WORKSHOP_PACK", "pharmacy")
    page = tab("tools").select_step("boxes-needed")
    task = get_tasks()["boxes-needed"]
    assert find_exercise_problems() == {"boxes-needed": None}
    assert page.get_widget("tool_code").value == task.start
    assert page.ask(task.examples[0]).get_turns("tools")[-1].calls[0].args == {"tablets": 45}
    assert page.click_key("check").completed_steps == set()
    assert page.fill("tool_code", task.solution).click_key("check").completed_steps == {
        "boxes-needed"
    }
    assert "def boxes_needed" in page.select_step("own-agent").get_widget("tool_code").value
