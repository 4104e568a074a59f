"""Loading a pack's project/ directory."""

import re
from dataclasses import asdict
from pathlib import Path

import msgspec
import pytest

from components.common.errors import WorkshopError
from components.harness.cases.parsing import parse_table
from components.harness.cases.schema import Case
from components.packs.loader import load_pack
from components.packs.project import get_project_files, load_project
from tests.support.cases import PROJECT, STAGES
from tests.support.packs import PACK_NAME, write_pack

DOCS_PATH = Path(__file__).parents[2] / "docs/cases.md"
STAGE = '[[stages]]\nid = "one"\ntitle = "One"\nguide = "Do it."\n'
CASE = '[[stages.cases]]\nid = "hi"\ntitle = "Hi"\nmessage = "Hello"\n'
TWO_STAGES = STAGE + CASE + (STAGE + CASE).replace('"one"', '"two"').replace('"hi"', '"bye"')
MARKED_SOLUTION = """\
import a  # stage: two
def f():
    # stage: two
    return 2
    # before:
    # if a:
    #     return 1
    # end
"""


def load(stages, **files):
    files = {f"project/{name}.py": source for name, source in files.items()}
    write_pack({"project/stages.toml": stages, **files})
    return load_project(load_pack(PACK_NAME))


def test_a_pack_without_a_project_gets_the_default_one_with_its_files():
    write_pack({"documents/own.md": "Our own text."})
    pack = load_pack(PACK_NAME)
    assert load_project(pack) is PROJECT
    assert get_project_files(pack) == get_project_files(load_pack(""))


def test_a_pack_can_reuse_reword_and_leave_out_default_stages():
    project = load('[[stages]]\nuse = "agent"\n[[stages]]\nuse = "data"\ntitle = "Orders"')
    first, second = project.stages
    assert first == STAGES["agent"]
    assert (second.title, second.cases) == ("Orders", STAGES["data"].cases)
    assert project.solution == STAGES["data"].solution
    assert (project.starting_code, project.customers) == (PROJECT.starting_code, PROJECT.customers)


def test_reused_stages_keep_their_solutions_before_a_stage_of_the_pack_s_own():
    project = load('[[stages]]\nuse = "agent"\n' + STAGE + CASE)
    assert [stage.solution for stage in project.stages] == [STAGES["agent"].solution, None]


def test_the_default_solution_is_not_offered_for_another_starting_file():
    assert load('[[stages]]\nuse = "agent"', agent="x = 1").solution is None


def test_a_single_value_a_number_and_a_date_need_no_brackets_or_quotation_marks():
    project = load(STAGE + CASE + "calls = 'f()'\nanswer_contains = [7, 2027-01-18, ['a', 'b']]")
    (turn,) = project.cases[0].turns
    assert (turn.calls, turn.answer_contains) == (("f()",), ("7", "2027-01-18", ("a", "b")))


def test_every_default_case_survives_json():
    for case in PROJECT.cases:
        text = msgspec.json.encode(asdict(case))
        assert parse_table(Case, msgspec.json.decode(text)) == case
        assert msgspec.json.decode(text, type=Case) == case


def test_markers_give_each_stage_its_solution():
    assert [stage.solution for stage in load(TWO_STAGES, solution=MARKED_SOLUTION).stages] == [
        "def f():\n    if a:\n        return 1\n",
        "import a\ndef f():\n    return 2\n",
    ]


def test_a_solution_without_markers_belongs_to_the_last_stage():
    stages = load(TWO_STAGES, solution="x = 1\r\n").stages
    assert [stage.solution for stage in stages] == [None, "x = 1\n"]


@pytest.mark.parametrize(
    ("stages", "location", "fix"),
    [
        ("", ":", "Add it"),
        ("stages = []", "stages:", "Add a [[stages]] table"),
        (STAGE + "title = “One”", "line 5:", "straight quotation marks"),
        (STAGE + "hints = True", "`hints = True`", "lowercase"),
        (STAGE + 'id = "two"', '`id = "two"`', "double brackets"),
        (STAGE + r'hints = "C:\data"', "line 5:", "backslash twice"),
        (STAGE + '[customers]\ncontext_field = "user"', "`context_field`", "above [customers]"),
        (STAGE, 'stage "one":', "Add a [[stages.cases]] table"),
        (STAGE + "hint = 'x'", 'stage "one":', "Did you mean `hints`?"),
        ("[[stages]]\nuse = 'memroy'", 'stage "memroy", use:', "agent, data, memory"),
        (STAGE + CASE + "anwser_contains = 1", 'case "hi":', "Did you mean `answer_contains`?"),
        (STAGE + CASE + "calls = ['get_price(hat)']", '"hi": In `calls`', 'get_price("hat")'),
        (STAGE + CASE + "max_tokens = '5'", 'case "hi", max_tokens:', "a whole number"),
        (STAGE + CASE + "approval = 'f'", 'case "hi", approval:', "{ key = value }"),
        (STAGE + CASE + "structured = 1", 'case "hi", structured:', "{ key = value }"),
        (STAGE + CASE + "approval = {tool='f', decision='ok'}", "decision:", "approve or edit"),
        (STAGE + CASE + "script = [{}]", "script #1:", "either `call` or `say`"),
        (STAGE + CASE + "customer = 'C9'", 'case "hi", customer:', "under [customers]"),
        (STAGE + CASE + "[[stages.cases.turns]]\nmessage = 'x'", 'case "hi":', "into a [[stages"),
        (STAGE + CASE.replace('message = "Hello"', "turns = [{}]"), "turns #1:", "`message` is"),
        (STAGE + CASE + CASE, 'case "hi", id:', "Rename one"),
        (STAGE + CASE.replace('"hi"', '"a b"'), 'case "a b", id:', "a-z"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(stages, location, fix):
    with pytest.raises(WorkshopError) as error:
        load(stages)
    assert error.value.cause.startswith(f"{PACK_NAME}/project/stages.toml")
    assert location in error.value.cause
    assert fix in str(error.value)


@pytest.mark.parametrize(
    ("solution", "message"),
    [
        ("x = 1  # stage: three", "line 1: No stage has the id `three`. Use one of one, two."),
        ("\n# stage: two\nx = 1", "line 2: This marker's block never ends."),
        ("# stage: two\n# before:\nx = 1\n# end", "line 3: The code after `# before:`"),
        ("x = 'é'".encode("cp1252"), "is not saved as UTF-8"),
    ],
)
def test_a_mistake_in_the_solution_names_its_line(solution, message):
    with pytest.raises(WorkshopError, match=rf"project/solution\.py.*{re.escape(message)}"):
        load(TWO_STAGES, solution=solution)


@pytest.mark.parametrize(
    ("name", "message"), [("stages.toml.txt", "Rename it to stages.toml"), ("agent.py", "missing")]
)
def test_a_missing_or_misnamed_stages_file_is_an_error(name, message):
    write_pack({f"project/{name}": STAGE + CASE})
    with pytest.raises(WorkshopError, match=message):
        load_project(load_pack(PACK_NAME))


def test_the_docs_list_every_key_of_a_turn_and_every_default_stage():
    text = DOCS_PATH.read_text(encoding="utf-8")
    names = [*asdict(PROJECT.cases[0].turns[0]), *STAGES]
    assert [name for name in names if f"`{name}`" not in text] == []
