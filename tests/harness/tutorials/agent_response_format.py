from dataclasses import dataclass

from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel


@dataclass
class Forecast:
    """A weather forecast."""

    city: str
    degrees: float


class Contact(BaseModel):
    name: str
    tags: list[str]


def get_temperature(city: str) -> float:
    """Return the temperature in a city."""
    return 21.5


for response_format in (ToolStrategy(Forecast), ProviderStrategy(Contact)):
    agent = create_agent(
        "gpt-4o", [get_temperature], response_format=response_format, checkpointer=InMemorySaver()
    )
    config = {"configurable": {"thread_id": "1"}}
    print(repr(agent.invoke({"messages": [("user", "Report.")]}, config)["structured_response"]))
