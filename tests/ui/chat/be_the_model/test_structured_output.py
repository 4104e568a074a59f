"""The form for nested schemas, with LangChain's two structured output strategies."""

import datetime
from typing import Literal

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from pydantic import BaseModel, Field

from components.lessons.memory import run as memory_run
from components.llm.clients import create_chat_model
from components.ui.chat.be_the_model.schema_inputs import MAX_INPUTS
from tests.support.human_model import click_form_button, get_form_widget, open_as_model


class Line(BaseModel):
    item: str
    quantity: int = Field(ge=1)


class Address(BaseModel):
    city: str


class Order(BaseModel):
    priority: Literal["low", "high"]
    lines: list[Line]
    address: Address | None = None
    due: datetime.date | None = None
    is_gift: bool
    reference: int | str


@pytest.fixture
def ask_with_job(tab, monkeypatch):
    """Return a function that runs `job(model)` as a turn of the Memory page."""

    def ask(job):
        monkeypatch.setattr(
            memory_run, "answer", lambda run, session: job(create_chat_model(run.connection))
        )
        return open_as_model(tab, "memory").ask("Order hats")

    return ask


@pytest.mark.parametrize(("strategy", "key"), [(ToolStrategy, "call0"), (ProviderStrategy, "json")])
def test_form_builds_a_nested_object(ask_with_job, strategy, key):
    results = []

    def invoke_agent(model):
        agent = create_agent(model, response_format=strategy(Order))
        results.append(agent.invoke({"messages": "Order hats"})["structured_response"])

    def fill(values):
        for suffix, value in values.items():
            get_form_widget(page, f"{key}.{suffix}").set_value(value)

    page = ask_with_job(invoke_agent)
    fill({"1.0.0": "removed", "2": True, "5": 0})
    for button in ("1.add", "1.add", "1.0.remove"):
        click_form_button(page, f"{key}.{button}")
    fill({"1.1.0": "hat", "1.1.1": "2", "1.2.0": "bag", "1.2.1": "0", "2.0": "Oslo", "5.0": "7"})
    text = click_form_button(page, "send").text
    assert "Order > priority is required" in text
    assert "Order > lines > item 2 > quantity must be at least 1" in text
    fill({"0": 1, "1.2.1": "1", "4": 1})
    click_form_button(page, "send")
    lines = [Line(item="hat", quantity=2), Line(item="bag", quantity=1)]
    assert results == [
        Order(
            priority="high", lines=lines, address=Address(city="Oslo"), is_gift=False, reference=7
        )
    ]


def test_recursive_schema_has_a_bounded_form(ask_with_job):
    properties = {name: {"$ref": "#"} for name in "abcdefghij"}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    tools = [{"type": "function", "function": {"name": "grow", "parameters": schema}}]
    page = ask_with_job(lambda model: model.invoke("Grow", tools=tools, tool_choice="required"))
    assert 0 < len(page.at.main.text_input) < 2 * MAX_INPUTS
    click_form_button(page, "stop")
