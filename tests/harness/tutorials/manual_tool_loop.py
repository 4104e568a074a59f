from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@tool
def multiply(a: int, b: int) -> int:
    """Multiply two numbers."""
    return a * b


tools = {"add": add, "multiply": multiply}
llm = ChatOpenAI(model="gpt-4o-mini").bind_tools(list(tools.values()))
messages = [HumanMessage("What are 3 + 3 and 3 * 3?")]
while (reply := llm.invoke(messages)).tool_calls:
    print(reply.tool_calls)
    messages += [reply, *(tools[call["name"]].invoke(call) for call in reply.tool_calls)]
print(reply.content, multiply.args, multiply.invoke({"a": 4, "b": 5}))
