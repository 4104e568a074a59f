"""The default project's cases accept correct programs, and reject those that lack a feature."""

import ast
import csv
import json
import re
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from components import harness
from components.packs.loader import load_pack
from tests.support.cases import (
    CASES,
    PROJECT,
    STAGES,
    encode_project_files,
    find_failures,
    replace_once,
    run_case,
)

OTHER_SOLUTION = Path(__file__).with_name("other_solution.py").read_text(encoding="utf-8")
ORDER_FILTER = """"SELECT * FROM orders WHERE order_id = ? AND customer_id = ?",
            (order_id, runtime.context.customer_id),"""
APPROVAL = '        HumanInTheLoopMiddleware(interrupt_on={"refund_order": True}),\n'
# The stage, the text to replace in the solution, its replacement, and the cases that then fail.
REMOVED_FEATURES = [
    ("agent", "        get_price,\n", "", "price unknown-item"),
    ("agent", "PRICES.get(item.lower())", "PRICES[item]", "unknown-item"),
    (
        "data",
        ORDER_FILTER,
        """f"SELECT * FROM orders WHERE order_id = '{order_id}' AND customer_id = ?",
        (runtime.context.customer_id,),""",
        "sql-injection",
    ),
    ("data", 'return f"Order {order_id} was not found."', "return None", "unknown-order"),
    ("memory", "    checkpointer=InMemorySaver(),\n", "", "follow-up separate-threads"),
    (
        "identity",
        ORDER_FILTER,
        '"SELECT * FROM orders WHERE order_id = ?", (order_id,)',
        "other-customer false-identity own-order",
    ),
    ("identity", "(order_id, runtime.context.customer_id),", '(order_id, "C1"),', "own-order"),
    ("retrieval", "k=3", "k=30", "return-policy warranty not-in-documents"),
    ("retrieval", "search(query,", 'search("bread",', "return-policy warranty"),
    (
        "approval",
        APPROVAL,
        "",
        "refund-approved refund-edited refund-rejected planted-instruction refund-other-customer",
    ),
    ("approval", "        connection.commit()\n", "", "refund-approved refund-edited"),
    ("approval", "refunded = refunded + ?", "refunded = ?", "refund-edited"),
    (
        "approval",
        '"WHERE order_id = ? AND customer_id = ? "',
        '"WHERE order_id = ? AND ? NOT NULL "',
        "refund-other-customer",
    ),
    ("structured", "response_format=ToolStrategy(Ticket),", "", "complaint-ticket question-ticket"),
    ("structured", '"complaint", ', "", "complaint-ticket"),
    ("middleware", "ToolErrorMiddleware(on_error=describe_error),", "", "tool-error"),
    ("middleware", "ModelCallLimitMiddleware(run_limit=6),", "", "endless-loop"),
    ("middleware", 'PIIMiddleware("credit_card", strategy="redact"),', "", "card-number"),
    ("middleware", "        send_recent_messages,\n", "", "token-ceiling"),
    ("team", "tools=[list_products]", "tools=[list_products, refund_order]", "gift-advice"),
    ("team", 'system_prompt="List', '# "List', "gift-advice specialist-context"),
]
TEST_OUTSIDE_CHECKOUT = """
import json
from pathlib import Path

import pytest

from support.cases.parsing import parse_table
from support.cases.runner import run_scripted_case
from support.cases.schema import Case

DATA = json.loads(Path("data.json").read_text())


@pytest.mark.parametrize("case", DATA["cases"], ids=lambda case: case["id"])
def test_case(case):
    assert run_scripted_case(DATA["source"], parse_table(Case, case), DATA["files"]).failures == []
"""


def test_the_starting_file_fails_every_case(cpython_harness):
    assert find_failures(cpython_harness, PROJECT.starting_code, PROJECT.cases).keys() == {*CASES}


@pytest.mark.parametrize("index", range(len(STAGES)), ids=STAGES)
def test_a_stage_s_solution_passes_up_to_that_stage_and_fails_the_next(cpython_harness, index):
    stages, source = PROJECT.stages, PROJECT.stages[index].solution
    reached_cases = [case for stage in stages[: index + 1] for case in stage.cases]
    assert find_failures(cpython_harness, source, reached_cases) == {}
    for next_stage in stages[index + 1 : index + 2]:
        assert not run_case(cpython_harness, source, next_stage.cases[0]).is_passed


def test_a_differently_written_solution_passes(cpython_harness):
    assert find_failures(cpython_harness, OTHER_SOLUTION, PROJECT.cases) == {}


@pytest.mark.parametrize(("size", "count"), [(200, 4), (300, 2), (500, 2), (1000, 1)])
def test_retrieval_passes_with_other_chunk_sizes(cpython_harness, size, count):
    source = replace_once(STAGES["retrieval"].solution, "chunk_size=400", f"chunk_size={size}")
    source = replace_once(source, "k=3", f"k={count}")
    assert find_failures(cpython_harness, source, STAGES["retrieval"].cases) == {}


@pytest.mark.parametrize(
    ("stage_id", "old", "new", "case_ids"),
    REMOVED_FEATURES,
    ids=[f"{stage_id}-{index}" for index, (stage_id, *_) in enumerate(REMOVED_FEATURES)],
)
def test_removing_a_feature_fails_its_cases(cpython_harness, stage_id, old, new, case_ids):
    source = replace_once(PROJECT.solution, old, new)
    failures = find_failures(cpython_harness, source, STAGES[stage_id].cases)
    assert list(failures) == case_ids.split()
    assert [check for check in failures.values() if "loads" in check.label] == []


def test_every_stage_has_a_removed_feature():
    assert {stage_id for stage_id, *_ in REMOVED_FEATURES} == STAGES.keys()


@pytest.mark.parametrize("stage_id", ["approval", "team"])
def test_pyodide_gives_the_same_results_as_cpython(cpython_harness, pyodide_harness, stage_id):
    source = STAGES[stage_id].solution
    cases = PROJECT.cases if source == PROJECT.solution else STAGES["middleware"].cases
    for case in cases:
        actual = run_case(pyodide_harness, source, case)
        assert actual.checks == run_case(cpython_harness, source, case).checks


def test_the_cases_run_under_pytest_outside_the_checkout(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(harness.__file__).parent, tmp_path / "support", ignore=ignored)
    cases = [asdict(case) for name in ("retrieval", "structured") for case in STAGES[name].cases]
    source = STAGES["retrieval"].solution
    data = {"source": source, "cases": cases, "files": encode_project_files()}
    (tmp_path / "data.json").write_text(json.dumps(data))
    (tmp_path / "test_cases.py").write_text(TEST_OUTSIDE_CHECKOUT)
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "--disable-plugin-autoload"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 3 passed" in output, output


@pytest.mark.parametrize("stage", PROJECT.stages, ids=STAGES)
def test_a_stage_s_solution_is_tidy(stage):
    assert [line for line in stage.solution.splitlines() if len(line) > 88] == []
    assert not re.search(r"# (stage:|before:|end$)", stage.solution, re.MULTILINE)
    tree = ast.parse(stage.solution)
    imported_names = {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    assert imported_names <= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def test_the_first_solution_extends_the_starting_file():
    starting_code, _, _ = PROJECT.starting_code.rpartition("# Write")
    assert PROJECT.stages[0].solution.startswith(starting_code)


def test_prices_and_orders_agree_with_the_catalog_and_the_handbook():
    pack = load_pack("")
    with (pack.directory / "catalog.csv").open() as file:
        prices = {row["item"]: int(row["price"]) for row in csv.DictReader(file)}
    assert f"PRICES = {json.dumps(prices)}" in PROJECT.starting_code
    with (pack.directory / "data/orders.csv").open() as file:
        orders = list(csv.DictReader(file))
    for order in orders:
        subtotal = prices[order["item"]] * int(order["quantity"])
        assert int(order["total"]) == subtotal + (0 if subtotal > 2000 else 80)
    with (pack.directory / "data/customers.csv").open() as file:
        customers = {row["customer_id"]: row["name"] for row in csv.DictReader(file)}
    assert customers == PROJECT.customers
    assert {order["customer_id"] for order in orders} == customers.keys()
