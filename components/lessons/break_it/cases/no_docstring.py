"""A function without a docstring cannot become a tool."""

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool

from components.lessons.break_it.case import FailureCase


def broken(model: BaseChatModel) -> str:
    @tool
    def double(number: int) -> int:
        return number * 2

    agent = create_agent(model, [double])
    result = agent.invoke({"messages": [HumanMessage("Double 21")]})
    return result["messages"][-1].text


def fixed(model: BaseChatModel) -> str:
    @tool
    def double(number: int) -> int:
        """Double a number."""
        return number * 2

    agent = create_agent(model, [double])
    result = agent.invoke({"messages": [HumanMessage("Double 21")]})
    return result["messages"][-1].text


CASE = FailureCase(
    id="no-docstring",
    broken=broken,
    expected_error="ValueError",
    fixed=fixed,
)
