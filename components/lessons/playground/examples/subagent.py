from langchain.agents import create_agent
from langchain.agents.middleware import before_model
from langchain.chat_models import init_chat_model
from langchain.tools import tool

model = init_chat_model("openai:gpt-6-luna", temperature=0)


@tool
def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return f"It is sunny in {city}."


# 1. A subagent is an agent that a tool invokes.
forecaster = create_agent(model, tools=[get_weather])


@tool
def ask_forecaster(question: str) -> str:
    """Ask the forecaster a question about the weather."""
    result = forecaster.invoke({"messages": [("user", question)]})
    return result["messages"][-1].text


# 2. Middleware runs your code between the steps of the loop.
@before_model
def count_messages(state, runtime):
    print(f"Messages for the model: {len(state['messages'])}")


# 3. Run it, then step through it under Inspect > Graph.
agent = create_agent(model, [ask_forecaster], middleware=[count_messages])
question = "What is the weather in Paris?"
result = agent.invoke({"messages": [("user", question)]})
print(result["messages"][-1].text)
