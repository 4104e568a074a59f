from langchain.agents import create_agent
from langchain.agents.middleware import before_model, dynamic_prompt, wrap_tool_call
from langchain.messages import ToolMessage


@dynamic_prompt
def build_prompt(request):
    return f"The conversation has {len(request.messages)} messages."


@before_model
def log_message_count(state, runtime):
    print("Calling the model with", len(state["messages"]), "messages")


@wrap_tool_call
def handle_tool_errors(request, handler):
    try:
        return handler(request)
    except ZeroDivisionError as error:
        return ToolMessage(f"Tool error: {error}", tool_call_id=request.tool_call["id"])


def compute_slope(rise: int, start: int, end: int) -> float:
    """Compute the slope of a line."""
    return rise / (end - start)


middleware = [build_prompt, log_message_count, handle_tool_errors]
agent = create_agent("gpt-4o-mini", [compute_slope], middleware=middleware)
print(agent.invoke({"messages": [("user", "What is the slope?")]})["messages"][-1].content)
