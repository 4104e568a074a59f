from langchain.agents import create_agent
from langchain.tools import tool
from langchain_openai import ChatOpenAI


@tool
def get_fare(zones: int) -> int:
    """Return the ferry fare for a number of zones."""
    return 4 * zones


agent = create_agent(ChatOpenAI(model="gpt-6-luna"), [get_fare], system_prompt="Sell tickets.")
question = {"messages": [("user", "How much is a ticket for three zones?")]}
print(agent.invoke(question)["messages"][-1].text)
for token, _ in agent.stream(question, stream_mode="messages"):
    print(token.text, end="")
