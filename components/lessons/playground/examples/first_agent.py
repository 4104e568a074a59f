from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain.tools import tool


# 1. A tool is a function with type hints and a docstring.
@tool
def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return f"It is sunny in {city}."


# 2. An agent is a model, tools and a loop.
model = init_chat_model("openai:gpt-6-luna", temperature=0)
agent = create_agent(model, tools=[get_weather])

# 3. Ask a question, and print every message.
question = "What is the weather in Paris?"
result = agent.invoke({"messages": [("user", question)]})
for message in result["messages"]:
    print(f"{message.type}: {message.text or message.tool_calls}")
