import asyncio

from langchain.agents import create_agent
from langchain.tools import tool


@tool
async def fetch_price(item: str) -> float:
    """Fetch the price of an item."""
    await asyncio.sleep(0.01)
    return 9.5


@tool
def count_stock(item: str) -> int:
    """Count the items in stock."""
    return 12


async def main():
    agent = create_agent("gpt-4o-mini", [fetch_price, count_stock])
    outputs = []
    async for event in agent.astream_events({"messages": [("user", "Can I buy it?")]}):
        if event["event"] == "on_chat_model_stream":
            print(event["data"]["chunk"].text, end="")
        elif event["event"] == "on_tool_end":
            outputs.append((event["name"], event["data"]["output"].content))
    print(sorted(outputs))


asyncio.run(main())
