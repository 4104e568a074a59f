from langchain.agents import create_agent
from langchain.tools import tool


def get_population(city: str) -> int:
    """Return the population of a city."""
    return 2_100_000


researcher = create_agent("gpt-4o-mini", [get_population], name="researcher")
writer = create_agent("gpt-4o-mini", system_prompt="Write one sentence.", name="writer")


@tool("research", description="Research a topic.")
def call_researcher(topic: str) -> str:
    return researcher.invoke({"messages": [("user", topic)]})["messages"][-1].text


@tool("write", description="Write about a topic.")
def call_writer(topic: str) -> str:
    return writer.invoke({"messages": [("user", topic)]})["messages"][-1].text


supervisor = create_agent("gpt-4o", [call_researcher, call_writer])
for message in supervisor.invoke({"messages": [("user", "Describe Paris.")]})["messages"]:
    print(message.type, message.text)
