"""Repairs of pasted code, which never change a valid program or the content of a string."""

import pytest

from components.sandbox.pasted_code import MAX_REPAIRED_CHARS, find_repair

CODE = '''\
import math

def count_crates(bottles: int) -> int:
    """Count the crates.

    A crate holds 12 bottles.
    """
    sizes = [
        12,
    ]
    return math.ceil(bottles / sizes[0])'''


def add_numbers(template, first_number=1):
    lines = enumerate(CODE.split("\n"), first_number)
    return "\n".join(template.format(number, line).rstrip() for number, line in lines)


@pytest.mark.parametrize(
    "template",
    ["{}{}", "{} {}", "{:>3}  {}", "{:<4}{}", "{}\t{}", "{}: {}", "{}. {}", "{:02} | {}"],
)
@pytest.mark.parametrize("first_number", [1, 95])
def test_line_numbers_are_removed(template, first_number):
    assert find_repair(add_numbers(template, first_number)) == (CODE, ["line numbers"], True)


@pytest.mark.parametrize(
    ("pasted", "expected", "problem"),
    [
        (f"```python\n{CODE}\n```\n", f"{CODE}\n", "Markdown fences"),
        ("a = 1\n~~~\nb = 2\n~~~", "a = 1\nb = 2", "Markdown fences"),
        (
            "Here's the code:\n```bash\npip install x\n```\n```py\na = 1\n```\nIt sets a.",
            "# Here's the code:\n# pip install x\na = 1\n# It sets a.",
            "Markdown fences",
        ),
        ('```\na = """\n```\n"""\n```', 'a = """\n```\n"""', "Markdown fences"),
        ("a = 1\n\n1 b = 2\n2 c = 3\n", "a = 1\n\nb = 2\nc = 3\n", "line numbers"),
        (">>> if 1:\n...     2\n...\n2\n>>> 3", "if 1:\n    2\n\n# 2\n3", ">>> prompts"),
        (
            "def f():\n    “””Don’t “quote”.”””",
            'def f():\n    """Don’t “quote”."""',
            "curly quotes",
        ),
        ("f(“a”, ‘it’s’, “a “b” c”)", 'f("a", \'it’s\', "a “b” c")', "curly quotes"),
        ("a = f“{row[‘item’]}”", "a = f\"{row['item']}\"", "curly quotes"),
        ('a = "b”', 'a = "b"', "curly quotes"),
        ('a = “#1” + "“x”"  # ‘y’', 'a = "#1" + "“x”"  # ‘y’', "curly quotes"),
        ("if 1:\n\xa0\xa0a = '1\xa0kg'", "if 1:\n  a = '1\xa0kg'", "non-breaking spaces"),
        ("\ufeffa\u200b = 1", "a = 1", "invisible characters"),
        ("a = 2 – len('1–2')", "a = 2 - len('1–2')", "typographic dashes"),
    ],
)
def test_problem_is_repaired_and_named(pasted, expected, problem):
    assert find_repair(pasted) == (expected, [problem], True)


def test_several_problems_are_repaired_together():
    repair = find_repair("```\n1 a\xa0= “1\xa0kg”\n2 b = a\n```")
    assert repair.code == 'a = "1\xa0kg"\nb = a'
    assert len(repair.problems) == 4


@pytest.mark.parametrize(
    "code",
    [
        CODE,
        "1\n2\n3",
        'a = f"{d["“"]}\xa0"',
        'a = """\n```\n>>> b\n1 c\n2 d\n“e”\xa0\n"""',
        'a = """\n```\n>>> b\n1 c\n2 d\n“e”\xa0\n"""\ndef f(:',
        "a = {\n    1: 'b',\n    2: 'c',\n",
        "a = “unfinished",
    ],
)
def test_valid_code_and_other_mistakes_have_no_repair(code):
    assert find_repair(code) is None


def test_repair_that_leaves_a_syntax_error_is_not_valid():
    assert find_repair("if “a”") == ('if "a"', ["curly quotes"], False)
    assert find_repair("```python\nfor a in b\n```") == ("for a in b", ["Markdown fences"], False)


@pytest.mark.parametrize("unit", ['"\\', "“", "“ ", "“““ ", "```\na b\n", "\xa0", ">>> (\n"])
def test_longest_repetitive_input_finishes_within_test_timeout(unit):
    repair = find_repair(unit * (MAX_REPAIRED_CHARS // len(unit)))
    assert repair is None or repair.problems
    assert find_repair(unit * (MAX_REPAIRED_CHARS + 1)) is None
