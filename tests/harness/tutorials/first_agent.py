from langchain.agents import create_agent


def get_weather(city: str) -> str:
    """Get the weather for a city."""
    return f"It is 18 °C in {city}."


agent = create_agent("openai:gpt-4o-mini", tools=[get_weather], system_prompt="Be brief.")
result = agent.invoke({"messages": [{"role": "user", "content": "Is it warm in Paris?"}]})
for message in result["messages"]:
    message.pretty_print()
