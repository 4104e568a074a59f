"""Scoring plain records, with nothing running."""

import pytest

from components.harness.cases.calls import format_call, parse_call
from components.harness.cases.facts import has_fact
from components.harness.cases.records import ModelCallRecord, ToolCallRecord, TurnRecord
from components.harness.cases.schema import CaseTurn, ExpectedApproval, ExpectedRows
from components.harness.cases.scoring import is_matching_call, score_turn


def create_call(name="get_price", result="₹399", **arguments):
    return ToolCallRecord(name, arguments, result, is_executed=True)


def list_failed_kinds(turn, record, **options):
    return [check.kind for check in score_turn(turn, record, **options) if not check.is_passed]


@pytest.mark.parametrize(
    ("text", "fact", "is_found"),
    [
        ("It is ₹1,699.00.", "1699", True),
        ("It is ₹3990.", "399", False),
        ("Agent 7", "007", False),
        ("Two HATS", "hat", True),
        ("What is that?", "hat", False),
        ("Order A10021", "A1002", False),
        ("On Jan. 18th, 2027", "2027-01-18", True),
        ("On the 18th of January", "2027-01-18", True),
        ("On January 8", "2027-01-18", False),
        ("2027-99-99", "2027-99-99", True),
        ("A one-year warranty", ("one year", "one-year"), True),
        ("Two years", ("one year", "one-year"), False),
    ],
)
def test_a_fact_matches_other_spellings_but_not_other_values(text, fact, is_found):
    assert has_fact(text, fact) == is_found


@pytest.mark.parametrize(
    ("pattern", "arguments", "is_matching"),
    [
        ('get_price("hat", 2)', {"count": 2.0, "name": "Hats"}, True),
        ('get_price("hat")', {"item": "hat", "quantity": 1}, True),
        ('get_price("hat", "hat")', {"item": "hat"}, False),
        ('get_price(item="hat")', {"name": "hat"}, False),
        ('get_price(..., tags=["a"])', {"item": "any", "tags": ["A"]}, True),
        ("get_price(...)", {}, False),
        ('check_stock("hat")', {"item": "hat"}, False),
    ],
)
def test_a_call_matches_by_value(pattern, arguments, is_matching):
    call = ToolCallRecord("get_price", arguments)
    assert is_matching_call(parse_call(pattern), call) == is_matching


@pytest.mark.parametrize("text", ["get_price", "f(hat)", "a.b()", "f({1})", "f(**{})", "f(", ""])
def test_only_a_call_with_json_values_is_parsed(text):
    with pytest.raises(ValueError, match="is not a tool call"):
        parse_call(text)


def test_a_formatted_call_is_parsed_to_the_same_values():
    arguments = {"text": "a'\"\\\n😀", "items": [1.5, None, {"b": True}], "any": ...}
    assert parse_call(format_call("f", arguments)).keywords == arguments


@pytest.mark.parametrize(
    ("calls", "answer", "failed_kinds"),
    [
        ([create_call(item="hat")], "It is ₹399.", []),
        ([], "I do not know.", ["tool", "arguments"]),
        ([create_call(item="bag")], "It is ₹399.", ["arguments"]),
        ([create_call(item="hat"), create_call("list_items")], "₹399", ["needless_tool"]),
        ([create_call(item="hat")], "It is ₹400.", ["grounding"]),
        ([create_call(item="hat", result="null")], "Sorry.", ["result"]),
        ([create_call(item="hat")], "", ["run"]),
    ],
)
def test_each_metric_of_an_evaluation_is_a_kind_of_check(calls, answer, failed_kinds):
    turn = CaseTurn("A hat?", calls=('get_price("hat")',), no_other_calls=True, grounded=True)
    assert list_failed_kinds(turn, TurnRecord(answer, tuple(calls))) == failed_kinds


def test_a_caller_can_define_when_calls_are_equivalent():
    turn = CaseTurn("A cap?", calls=('get_price("hat")',))
    record = TurnRecord("₹399", (create_call(item="cap"),))
    assert list_failed_kinds(turn, record, is_same_call=lambda expected, actual: True) == []


@pytest.mark.parametrize(
    ("expectation", "kind"),
    [
        ({"answer_excludes": ("sorry",)}, "answer"),
        ({"sent": ("goodbye",)}, "sent"),
        ({"not_sent": ("hello",)}, "sent"),
        ({"approval": ExpectedApproval("get_price")}, "approval"),
        ({"database": (ExpectedRows("SELECT 1", "2"),)}, "database"),
        ({"structured": {"id": "A2"}}, "structured"),
        ({"max_model_calls": 1}, "cost"),
        ({"max_tokens": 31}, "cost"),
        ({"max_request_tokens": 19}, "cost"),
        ({"max_result_chars": 3}, "cost"),
    ],
)
def test_an_unmet_expectation_fails_only_its_own_check(expectation, kind):
    messages = (("user", "Hello"),)
    record = TurnRecord(
        "Sorry.",
        (create_call(),),
        tuple(ModelCallRecord(messages, input_tokens=count, output_tokens=1) for count in (10, 20)),
        structured_response={"ticket": {"id": "A1"}},
        rows_by_query={"SELECT 1": [[1]]},
    )
    met_expectations = {
        "answer_excludes": ("thanks",),
        "sent": ("hello",),
        "not_sent": ("goodbye",),
        "approval": ExpectedApproval("refund_order"),
        "database": (ExpectedRows("SELECT 1", "1"),),
        "structured": {"id": "A1"},
        "max_model_calls": 2,
        "max_tokens": 32,
        "max_request_tokens": 20,
        "max_result_chars": 4,
    }
    assert list_failed_kinds(CaseTurn("Hello", **met_expectations | expectation), record) == [kind]
