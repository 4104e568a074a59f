"""The model sends a tool argument of the wrong type."""

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool

from components.lessons.break_it.case import FailureCase, Script
from components.lessons.break_it.case_tools import calculate_premium
from components.lessons.break_it.options import CaseParameter
from components.llm.scripted_servers import (
    Message,
    build_text_message,
    build_tool_call_message,
    create_scripted_server,
)
from components.llm.transport.interfaces import HttpHandler


def broken(model: BaseChatModel) -> str:
    question = HumanMessage("I am forty and don't smoke. What is my premium?")
    premium_tool = tool(calculate_premium)
    reply = model.bind_tools([premium_tool]).invoke([question])
    if not reply.tool_calls:
        return reply.text
    messages = [question, reply]
    for call in reply.tool_calls:
        messages.append(premium_tool.invoke(call))
    return model.invoke(messages).text


def fixed(model: BaseChatModel) -> str:
    question = HumanMessage("I am forty and don't smoke. What is my premium?")
    premium_tool = tool(calculate_premium)
    agent = create_agent(model, [premium_tool])
    result = agent.invoke({"messages": [question]})
    return result["messages"][-1].text


def create_server(age: str) -> HttpHandler:
    """Return a server that sends `age` as the argument, and 40 after an error."""

    def create_reply(results: list[str]) -> Message:
        if not results:
            return build_tool_call_message(
                "calculate_premium", **({"age": age} if age else {}), smoker=False
            )
        if results[-1].startswith("Error"):
            return build_tool_call_message("calculate_premium", age=40, smoker=False)
        return build_text_message(results[-1])

    return create_scripted_server(create_reply)


CASE = FailureCase(
    id="bad-arguments",
    parameters=(CaseParameter("age", "The age that it sends (can be empty)", "forty", maximum=20),),
    script=Script("sends that age, and a number after an error", create_server),
    broken=broken,
    expected_error="ValidationError",
    fixed=fixed,
)
