from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command


def book_hotel(city: str, nights: int) -> str:
    """Book a hotel."""
    return f"Booked {nights} nights in {city}."


agent = create_agent(
    "gpt-4o-mini",
    [book_hotel],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"book_hotel": True})],
    checkpointer=InMemorySaver(),
)
for decision in ("approve", "reject"):
    config = {"configurable": {"thread_id": decision}}
    result = agent.invoke({"messages": [("user", "Book a hotel.")]}, config)
    print(result["__interrupt__"][0].value["action_requests"][0]["args"])
    result = agent.invoke(Command(resume={"decisions": [{"type": decision}]}), config)
    print(result["messages"][-1].content)
