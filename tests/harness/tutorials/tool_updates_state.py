from langchain.agents import AgentState, create_agent
from langchain.messages import ToolMessage
from langchain.tools import ToolRuntime, tool
from langgraph.types import Command


class CartState(AgentState):
    item_count: int


@tool
def add_to_cart(quantity: int, runtime: ToolRuntime) -> Command:
    """Add items to the cart."""
    message = ToolMessage("Added.", tool_call_id=runtime.tool_call_id)
    item_count = runtime.state["item_count"] + quantity
    return Command(update={"item_count": item_count, "messages": [message]})


agent = create_agent("gpt-4o-mini", [add_to_cart], state_schema=CartState)
result = agent.invoke({"messages": [("user", "Add three.")], "item_count": 2})
print(result["item_count"], result["messages"][-1].content)
