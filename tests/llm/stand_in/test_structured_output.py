"""The stand-in's structured output, through the real client and real agents."""

import datetime
import json
import uuid
from decimal import Decimal
from enum import Enum
from typing import Literal
from unittest.mock import Mock

import jsonschema
import openai
import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.output_parsers import JsonOutputParser, PydanticOutputParser
from pydantic import BaseModel, Field, HttpUrl, field_validator

from components.common.events import LISTENER, Listener
from components.common.limitations import LIMITATION_FIELD, Limitation
from components.llm.connection import STAND_IN
from components.llm.openai_client import create_chat_model
from components.llm.stand_in import create_reply
from components.llm.stand_in.json_schema import UnsupportedSchemaError
from components.llm.stand_in.patterns import is_pattern_match
from components.llm.transport.model_transport import PLACEHOLDER_NOTE

CHAT_MODEL = create_chat_model(STAND_IN, None)
METHODS = ["function_calling", "json_schema"]
COMPLAINT = "My order A1001 arrived damaged. I paid $59.90 for the lamp."


class Person(BaseModel):
    name: str
    age: int
    city: str
    email: str | None = None


class People(BaseModel):
    people: list[Person]


class Ticket(BaseModel):
    """A support ticket about an order."""

    order_id: str = Field(pattern=r"^A\d{4}$")
    category: Literal["late", "damaged", "other"]
    status: str
    summary: str
    priority: int = Field(ge=1, le=5)


class Color(Enum):
    RED = "red"
    BLUE = "blue"


class TreeNode(BaseModel):
    label: str
    children: list[TreeNode]
    parent: TreeNode | None


class Constrained(BaseModel):
    color: Color
    owner: Person
    tree: TreeNode
    code: str = Field(pattern=r"^[A-Z]{2,3}-\d+(_[^\W\d])?$", min_length=8)
    summary: str = Field(max_length=5)
    title: str = Field(min_length=40)
    confidence: float = Field(gt=0, lt=1)
    debt: int = Field(lt=-3, multiple_of=5)
    tags: set[str] = Field(min_length=3)
    scores: list[int] = Field(min_length=2, max_length=2)
    point: tuple[int, str]
    totals: dict[str, float]
    price: Decimal
    day: datetime.date
    created: datetime.datetime
    opening_time: datetime.time
    duration: datetime.timedelta
    website: HttpUrl
    user_id: uuid.UUID
    either: int | str
    is_done: bool


def request_json(schema, question):
    response_format = {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}}
    messages = [{"role": "user", "content": question}]
    return create_reply({"messages": messages, "response_format": response_format})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "question",
    [
        "Ada Lovelace is 36 and lives in London.",
        "My name is Ada Lovelace, I'm 36 years old and I am from London",
        "Extract the person: name: Ada Lovelace, age: 36, city: London",
    ],
)
def test_object_is_filled_from_the_question(method, question):
    person = CHAT_MODEL.with_structured_output(Person, method=method).invoke(question)
    assert person == Person(name="Ada Lovelace", age=36, city="London")


def test_list_has_one_object_for_each_record():
    question = "Ada is 36 and lives in London. Raj is 41 and lives in Pune."
    people = CHAT_MODEL.with_structured_output(People).invoke(question).people
    assert people == [
        Person(name="Ada", age=36, city="London"),
        Person(name="Raj", age=41, city="Pune"),
    ]


@pytest.mark.parametrize("question", ["", "Hello!", COMPLAINT, "Ada, 36, on 2027-03-15 at 7 pm"])
def test_object_is_valid_for_a_constrained_model(question):
    model = CHAT_MODEL.with_structured_output(Constrained, method="function_calling")
    assert isinstance(model.invoke(question), Constrained)
    Constrained.model_validate_json(
        request_json(Constrained.model_json_schema(), question)["content"]
    )


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"type": "array", "items": {"type": "integer", "minimum": 7}, "minItems": 2},
        {"type": "array", "items": {"enum": [1, "a", None]}, "minItems": 3, "uniqueItems": True},
        {"type": "object", "required": ["name"], "minProperties": 2},
        {"properties": {"age": {"type": ["null", "integer"]}, "a": True}, "required": ["age", "a"]},
        {"properties": {"next": {"anyOf": [{"$ref": "#"}, {"const": 0}]}}, "required": ["next"]},
        {
            "allOf": [
                {"properties": {"a": {"type": "boolean"}}, "required": ["a"]},
                {"properties": {"b": {"type": "number", "multipleOf": 0.5}}, "required": ["b"]},
            ]
        },
        {
            "$ref": "#/definitions/Term",
            "definitions": {
                "Term": {"oneOf": [{"$ref": "#/definitions/Sum"}, {"type": "integer"}]},
                "Sum": {
                    "properties": {"left": {"$ref": "#/definitions/Term"}},
                    "required": ["left"],
                }
                | {"type": "object"},
            },
        },
    ],
)
def test_object_is_valid_for_a_json_schema(schema):
    jsonschema.validate(json.loads(request_json(schema, "Ada is 36.")["content"]), schema)


def lookup_order(order_id: str) -> str:
    """Look up an order by its id."""
    return json.dumps({"order_id": order_id, "status": "delivered"})


@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
def test_agent_uses_its_tools_and_then_ends_with_the_object(strategy):
    agent = create_agent(CHAT_MODEL, [lookup_order], response_format=strategy(Ticket))
    messages = []
    for order_id in ("A1001", "A1002"):
        complaint = COMPLAINT.replace("A1001", order_id)
        result = agent.invoke({"messages": [*messages, ("user", complaint)]})
        assert result["messages"][len(messages) + 1].tool_calls[0]["name"] == "lookup_order"
        assert result["structured_response"] == Ticket(
            order_id=order_id, category="damaged", status="delivered", summary=complaint, priority=1
        )
        messages = result["messages"]


def test_union_of_formats_selects_the_one_that_is_filled_best():
    agent = create_agent(CHAT_MODEL, response_format=ToolStrategy(Ticket | Person))
    result = agent.invoke({"messages": [("user", "Ada is 36 and lives in London.")]})
    assert isinstance(result["structured_response"], Person)


def test_object_that_a_validator_rejects_is_an_error_and_not_a_loop():
    class Nickname(BaseModel):
        nickname: str

        @field_validator("nickname")
        @classmethod
        def reject_nickname(cls, nickname):
            raise ValueError("This nickname is taken.")

    agent = create_agent(CHAT_MODEL, response_format=ToolStrategy(Nickname))
    with pytest.raises(openai.BadRequestError, match=r"(?s)your code may be right.*is taken"):
        agent.invoke({"messages": [("user", "Hello")]}, {"recursion_limit": 5})


def test_json_mode_uses_the_keys_or_the_schema_in_the_prompt():
    model = CHAT_MODEL.with_structured_output(Person, method="json_mode")
    instructions = PydanticOutputParser(pydantic_object=Person).get_format_instructions()
    question = ("user", "Ada is 36 and lives in London.")
    for system_prompt in ("Reply in JSON with the keys name, age and city.", instructions):
        person = model.invoke([("system", system_prompt), question])
        assert person == Person(name="Ada", age=36, city="London")


@pytest.mark.parametrize("parser_type", [PydanticOutputParser, JsonOutputParser])
def test_output_parser_gets_its_object_without_json_mode(parser_type):
    parser = parser_type(pydantic_object=Person)
    prompt = f"{parser.get_format_instructions()}\nAda is 36 and lives in London."
    assert (CHAT_MODEL | parser).invoke(prompt) in (
        Person(name="Ada", age=36, city="London"),
        {"name": "Ada", "age": 36, "city": "London"},
    )


def test_refusal_in_an_answer_field_is_marked():
    schema = {"properties": {"answer": {"type": "string"}}}
    assert request_json(schema, "Who wrote Hamlet?")[LIMITATION_FIELD] == [Limitation.DECLINED]
    assert LIMITATION_FIELD not in request_json(schema, "What is a token?")


def test_limitations_reach_the_listener_through_the_transport():
    listener = Mock(spec=Listener)
    with LISTENER.set(listener):
        CHAT_MODEL.invoke("Who wrote Hamlet?")
        listener.on_note.assert_not_called()
        CHAT_MODEL.with_structured_output(Person).invoke("Ada is 36.")
    refusal, structured_reply = (call.args[0] for call in listener.on_reply.call_args_list)
    assert refusal.is_declined
    assert structured_reply.limitations == (Limitation.PLACEHOLDER_DATA,)
    listener.on_note.assert_called_once_with(PLACEHOLDER_NOTE)


def test_only_an_object_with_placeholders_is_marked():
    schema = Person.model_json_schema()
    assert request_json(schema, "Ada is 36.")[LIMITATION_FIELD] == [Limitation.PLACEHOLDER_DATA]
    assert LIMITATION_FIELD not in request_json(schema, "Ada, 36, in London, ada@example.com")


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"$ref": "#/$defs/Missing"},
        {"properties": {"next": {"$ref": "#"}}, "required": ["next"]},
        {"type": "array", "minItems": 10**9},
        {"type": "string", "minLength": 10**9},
        {"type": "string", "pattern": "((a{999}){999}){999}"},
        {"type": "integer", "minimum": 2, "maximum": 1},
    ],
)
def test_impossible_or_huge_schema_is_refused(schema):
    with pytest.raises(UnsupportedSchemaError):
        request_json(schema, "Hello")


def test_pattern_that_could_backtrack_is_not_run():
    assert is_pattern_match(r"^a+$", "aaa")
    assert not is_pattern_match(r"^(a+)+$", "aaa")
