"""Tool selection and arguments for tools that the stand-in knows only by their schemas."""

import json

import pytest

from components.common.limitations import LIMITATION_FIELD, Limitation
from components.llm.stand_in import create_reply
from components.llm.stand_in.fixed_replies import OWN_LIMIT
from components.llm.stand_in.json_schema import UnsupportedSchemaError

STRING, NUMBER, INTEGER = {"type": "string"}, {"type": "number"}, {"type": "integer"}
DATE = {"type": "string", "format": "date"}


def define_tool(name, description, /, **properties):
    required = [key for key, schema in properties.items() if "default" not in schema]
    parameters = {"type": "object", "properties": properties, "required": required}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def define_list(item_schema):
    return {"type": "array", "items": item_schema}


GET_PRICE = define_tool(
    "get_price",
    "Get the price of an item, such as shoes.",
    item=STRING,
    quantity=INTEGER | {"default": 1},
)
LOOKUP_ORDER = define_tool("lookup_order", "Look up an order by its id.", order_id=STRING)
REFUND = define_tool("refund", "Refund an amount to the customer.", order_id=STRING, amount=NUMBER)
SEARCH_POLICY = define_tool("search_policy", "Search the shop's policies.", query=STRING)
SPECIALIST = define_tool("ask_specialist", "Ask the repairs specialist.", question=STRING)
CANCEL_ORDER = define_tool("cancel_order", "Cancel an order.", order_id=STRING)
ARCHIVE = define_tool("archive_invoice", "Move an invoice to storage.", invoice_id=INTEGER)
SUPPORT_TOOLS = [GET_PRICE, CANCEL_ORDER, REFUND, LOOKUP_ORDER, SEARCH_POLICY, SPECIALIST]

TIP = define_tool(
    "calculate_tip", "Calculate the tip for a bill.", bill=NUMBER, percent=NUMBER | {"default": 15}
)
GENERAL_TOOLS = [
    TIP,
    define_tool("calculate", "Calculate an arithmetic expression.", expression=STRING),
    define_tool("average", "Get the average of some numbers.", numbers=define_list(NUMBER)),
    define_tool("bmi", "Calculate the body mass index.", weight_kg=NUMBER, height_m=NUMBER),
    define_tool("days_between", "Count the days between two dates.", start=DATE, end=DATE),
    define_tool("find_flights", "Find flights.", origin=STRING, destination=STRING, date=STRING),
    define_tool("alphabetize", "Alphabetize some words.", words=define_list(STRING)),
    define_tool("rate_film", "Save a star rating.", stars=INTEGER | {"minimum": 1, "maximum": 5}),
    define_tool("set_alarm", "Set an alarm.", time=STRING),
    define_tool("subscribe", "Subscribe to the newsletter.", email=STRING),
    define_tool("get_invoice", "Get an invoice.", invoice_id=INTEGER),
    define_tool(
        "convert_currency",
        "Convert money to another currency.",
        amount=NUMBER,
        from_currency=STRING,
        to_currency=STRING,
    ),
    define_tool(
        "get_area",
        "Get the area of a rectangle.",
        size={"properties": {"width": NUMBER, "height": NUMBER}, "required": ["width", "height"]},
    ),
]


def run_turns(tools, turns, tool_result="It is done."):
    """Ask each of `turns`, separated by " >> ". Return the last turn's calls and final reply."""
    messages = []
    for question in turns.split(" >> "):
        calls = []
        messages.append({"role": "user", "content": question})
        while "tool_calls" in (reply := create_reply({"messages": messages, "tools": tools})):
            messages.append(reply)
            for call in reply["tool_calls"]:
                function = call["function"]
                calls.append((function["name"], *json.loads(function["arguments"]).values()))
                messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": tool_result}
                )
        messages.append(reply)
    return calls, reply


@pytest.mark.parametrize(
    ("turns", "expected_call"),
    [
        ("Refund 59.90 on order A1001", ("refund", "A1001", 59.9)),
        ("Please refund $20 for A1001.", ("refund", "A1001", 20)),
        ("Refund order A1001 >> 59.90", ("refund", "A1001", 59.9)),
        ("Where is order A1002? >> Refund 20 on it", ("refund", "A1002", 20)),
        ("Where is order A1002?", ("lookup_order", "A1002")),
        ("Hi, I'm Asha. Where is my order A1002?", ("lookup_order", "A1002")),
        ("Where is A1002?", ("lookup_order", "A1002")),
        ("Has order #1002 shipped?", ("lookup_order", "1002")),
        ("Status of order number ORD-2027-17, please", ("lookup_order", "ORD-2027-17")),
        ("Where is order A1002? >> And A1003?", ("lookup_order", "A1003")),
        ("Where is order A1002? >> And when will it arrive?", ("lookup_order", "A1002")),
        ("Where is my order? >> A1002", ("lookup_order", "A1002")),
        ("Where is my order? >> It is A1002", ("lookup_order", "A1002")),
        ("Where is order A10'02?", ("lookup_order", "A10'02")),
        ("Cancel order A1002", ("cancel_order", "A1002")),
        ("Where is order A1002? >> What is the policy? >> Refund 5 on it", ("refund", "A1002", 5)),
        ("How much are the shoes?", ("get_price", "shoes")),
        ("How much is the PS5?", ("get_price", "PS5")),
        ("What is the return policy?", ("search_policy", "What is the return policy?")),
        ("Can I get a refund on socks?", ("search_policy", "Can I get a refund on socks?")),
        ("Can you repair a zip?", ("ask_specialist", "Can you repair a zip?")),
    ],
)
def test_support_question_produces_the_expected_call(turns, expected_call):
    assert run_turns(SUPPORT_TOOLS, turns)[0] == [expected_call]


@pytest.mark.parametrize(
    ("question", "expected_call"),
    [
        ("What is the average of 3, 4 and 8?", ("average", [3, 4, 8])),
        ("Calculate the average of 3, 4 and 8", ("average", [3, 4, 8])),
        ("What is the BMI for 70 kg and 1.75 m?", ("bmi", 70, 1.75)),
        ("I am 175cm tall and weigh 70kg. What is my BMI?", ("bmi", 70, 1.75)),
        (
            "How many days between 1 March 2027 and March 15, 2027?",
            ("days_between", "2027-03-01", "2027-03-15"),
        ),
        (
            "Flights to Mumbai from New Delhi on 25/03/2027",
            ("find_flights", "New Delhi", "Mumbai", "2027-03-25"),
        ),
        ("Alphabetize pear, fig and green apple", ("alphabetize", ["pear", "fig", "green apple"])),
        ("Tip on 80 for dinner on 2027-03-15", ("calculate_tip", 80)),
        ("What is a 20% tip on $45.50?", ("calculate_tip", 45.5, 20)),
        ("Set an alarm for 7:30 pm", ("set_alarm", "19:30")),
        ("Subscribe ada99@example.com.", ("subscribe", "ada99@example.com")),
        ("Show invoice 42", ("get_invoice", 42)),
        ("Convert 100 USD to EUR", ("convert_currency", 100, "USD", "EUR")),
        ("Area for height 3 and width 4", ("get_area", {"width": 4, "height": 3})),
    ],
)
def test_arguments_follow_the_schema(question, expected_call):
    assert run_turns(GENERAL_TOOLS, question)[0] == [expected_call]


def test_tool_with_an_unknown_verb_is_called_when_the_message_names_it():
    assert run_turns([ARCHIVE], "Please archive invoice 42")[0] == [("archive_invoice", 42)]


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("track_order", "Track an order."),
        ("order_status", "The status of an order."),
        ("customer_order", "Returns one order."),
    ],
)
def test_record_name_alone_selects_a_tool_that_reads(name, description):
    tool = define_tool(name, description, order_id=STRING)
    assert run_turns([tool], "Where is order A1002?")[0] == [(name, "A1002")]


def test_label_is_not_part_of_an_identifier_for_a_plain_parameter():
    tool = define_tool("refund", "Refund an amount on an order.", order=STRING, amount=NUMBER)
    assert run_turns([tool], "Refund 59.90 on order A1001")[0] == [("refund", "A1001", 59.9)]


@pytest.mark.parametrize(
    ("tools", "turns"),
    [
        ([GET_PRICE], "What costs more than 20?"),
        ([GET_PRICE], "Price of the hat? >> What costs more than 20?"),
        ([GET_PRICE], "Where is order A1002?"),
        ([TIP], "Calculate the days until 2027-03-15"),
        ([TIP], "Tip on 80 >> And 15 March 2027?"),
        ([TIP], "What is the tip on 2027-03-15?"),
        ([TIP], "Calculate the area of a circle of radius 3"),
        ([CANCEL_ORDER], "Where is order A1002?"),
        ([CANCEL_ORDER], "Don't cancel order A1002"),
        ([ARCHIVE], "Who sent invoice 42?"),
        ([ARCHIVE], "Who archived invoice 42?"),
        ([ARCHIVE], "I have a question about invoice 42"),
        ([ARCHIVE], "Don't archive invoice 42"),
        ([REFUND], "Did you refund 20 on order A1001?"),
        ([REFUND], "Refund 20 on order A1001 >> And A1003?"),
        ([LOOKUP_ORDER], "Order 200 hats"),
        (GENERAL_TOOLS, "What day is 2027-03-15?"),
        (GENERAL_TOOLS, "Save a rating of 9 stars"),
        (GENERAL_TOOLS, "Save a rating of 3.5 stars"),
        (GENERAL_TOOLS, "Flights from Delhi to Mumbai on 03/04/2027"),
        (GENERAL_TOOLS, "What is the BMI for 70 kg and 80 kg?"),
    ],
)
def test_doubtful_question_calls_nothing_and_blames_the_stand_in(tools, turns):
    calls, reply = run_turns(tools, turns)
    assert calls == []
    assert reply[LIMITATION_FIELD] == [Limitation.DECLINED]
    assert OWN_LIMIT in reply["content"]


def test_refusal_in_the_shop_does_not_mention_the_learners_code():
    tools = [GET_PRICE, define_tool("check_stock", "Check the stock of an item.", item=STRING)]
    reply = run_turns(tools, "Who wrote Hamlet?")[1]
    assert reply[LIMITATION_FIELD] == [Limitation.DECLINED]
    assert OWN_LIMIT not in reply["content"]


@pytest.mark.parametrize("question", ["Hello!", "What is my name?", "What is a token?"])
def test_correct_answer_has_no_limitation(question):
    assert LIMITATION_FIELD not in run_turns([], question)[1]


def test_only_the_start_of_a_long_earlier_message_is_parsed():
    turns = f"Where is order A1002? >> {'blah ' * 200} order A1003 >> And when will it arrive?"
    assert run_turns([LOOKUP_ORDER], turns)[0] == [("lookup_order", "A1002")]


def test_malformed_tool_is_an_error_that_names_the_field():
    with pytest.raises(UnsupportedSchemaError, match="`tools`"):
        run_turns([{"type": "function", "name": "get_price"}], "Hello")


def test_passage_without_a_source_is_quoted():
    passages = "Delivery takes 3 days.\n\nReturn policy\n\nYou can return an item within 30 days."
    reply = run_turns([SEARCH_POLICY], "What is the return policy?", passages)[1]
    assert reply["content"] == '"Return policy: You can return an item within 30 days."'
