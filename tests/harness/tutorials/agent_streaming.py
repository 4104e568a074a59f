from langchain.agents import create_agent
from langgraph.config import get_stream_writer


def find_flights(city: str) -> str:
    """Find flights to a city."""
    get_stream_writer()(f"Searching for flights to {city}")
    return "Two flights today."


agent = create_agent("openai:gpt-4o-mini", [find_flights])
question = {"messages": [("user", "Find me a flight.")]}
for mode, data in agent.stream(question, stream_mode=["updates", "custom"]):
    print(mode, data if mode == "custom" else list(data))
for token, metadata in agent.stream(question, stream_mode="messages"):
    if token.text:
        print(metadata["langgraph_node"], repr(token.text))
