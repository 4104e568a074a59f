"""`agent-workshop check PACK`."""

import subprocess
import sys
from pathlib import Path

import pytest

from components.admin import harness_process
from components.check_command import main
from tests.support.packs import PACK_NAME, write_pack

ROOT = Path(__file__).parents[1]
STAGES = """
[[stages]]
id = "lookup"
title = "Look up a bike"
guide = "Write find_bike."

[[stages.cases]]
id = "known-frame"
title = "A known frame"
message = "Which bike has the frame 007?"
calls = ["find_bike(frame_id='007')"]
answer_contains = ["Trail 29"]
"""
SOLUTION = '''
import sqlite3
from langchain.agents import create_agent

def find_bike(frame_id: str) -> str:
    """Find a bike."""
    database = sqlite3.connect("data.db")
    return str(database.execute("SELECT * FROM bikes WHERE frame_id = ?", [frame_id]).fetchall())

agent = create_agent("openai:any", [find_bike])
'''
PACK = {
    "data/bikes.csv": "Frame ID;Model\n007;Trail 29\n",
    "project/stages.toml": STAGES,
    "project/agent.py": "# Write your agent here.\n",
    "project/solution.py": SOLUTION,
}


def test_the_command_passes_a_correct_pack_from_any_directory():
    write_pack(PACK)
    script = f"import runpy; runpy.run_path({str(ROOT / 'launch.py')!r})['main']()"
    command = [sys.executable, "-c", script, "check", PACK_NAME]
    assert subprocess.check_output(command, text=True).splitlines() == [
        "pass Table bikes: 1 row (frame_id TEXT, model TEXT)",
        "pass project/agent.py: 0 of 1 cases pass, so every stage has work to do",
        "pass project/solution.py: 1 of 1 cases pass",
    ]


def test_the_pharmacy_pack_passes(capsys):
    exit_status = main(["pharmacy"])
    output = capsys.readouterr().out
    assert exit_status == 0, output
    assert "prescription_no TEXT" in output
    assert "pass project/solution.py: 9 of 9 cases pass" in output


@pytest.mark.parametrize(
    ("files", "expected_texts"),
    [
        (
            {"project/agent.py": SOLUTION, "project/solution.py": SOLUTION.replace("bikes", "x")},
            ['The stage "lookup" already passes', 'case "known-frame"', "line 8: no such table"],
        ),
        (
            {"project/solution.py": "# stage: lookup\nimport json\n# end\ndef f(:\n"},
            ["SyntaxError on line 4"],
        ),
        (
            {"project/stages.toml": f'[[stages]]\nuse = "agent"\n{STAGES}'},
            ['case "price"', "This is a default case"],
        ),
        ({"project/agent.py": "def f(:\n"}, ["FAIL project/agent.py", "Line 1: SyntaxError"]),
        (
            {"project/stages.toml": STAGES.replace("answer_contains", "answer_contain")},
            ["mine/project/stages.toml", "answer_contain", "answer_contains"],
        ),
        ({"data/bikes.csv": "a,sold\nx,01/02/2027\n"}, ["mine/data/bikes.csv", "Line 2"]),
    ],
)
def test_a_mistake_is_named(files, expected_texts, capsys):
    write_pack(PACK | files)
    assert main([PACK_NAME]) == 1
    output = capsys.readouterr().out
    assert [text for text in expected_texts if text not in output] == [], output


def test_an_endless_loop_ends_the_check(monkeypatch, capsys):
    monkeypatch.setattr(harness_process, "CASE_TIMEOUT_SECONDS", 1)
    write_pack(PACK | {"project/agent.py": "while True:\n    pass\n"})
    assert main([PACK_NAME]) == 1
    assert 'The case "known-frame" crashed Python, or took over 1 s.' in capsys.readouterr().out
