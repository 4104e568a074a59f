from dataclasses import dataclass

from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langgraph.store.memory import InMemoryStore


@dataclass
class Context:
    user_id: str


@tool
def save_city(city: str, runtime: ToolRuntime[Context]) -> str:
    """Save the user's home city."""
    runtime.store.put(("users",), runtime.context.user_id, {"city": city})
    return f"Saved after {len(runtime.state['messages'])} messages."


store = InMemoryStore()
agent = create_agent("gpt-4o-mini", [save_city], context_schema=Context, store=store)
result = agent.invoke({"messages": [("user", "I live in Paris.")]}, context=Context("user-7"))
print(result["messages"][-1].content, store.get(("users",), "user-7").value)
