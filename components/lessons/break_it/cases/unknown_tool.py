"""The model calls a tool that does not exist."""

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool

from components.lessons.break_it.case import FailureCase, Script
from components.lessons.break_it.case_tools import get_weather
from components.llm.scripted_servers import (
    Message,
    build_text_message,
    build_tool_call_message,
    create_scripted_server,
)


def broken(model: BaseChatModel) -> str:
    question = HumanMessage("Google the weather in Munich.")
    tools = {"get_weather": tool(get_weather)}
    reply = model.bind_tools([get_weather]).invoke([question])
    if not reply.tool_calls:
        return reply.text
    messages = [question, reply]
    for call in reply.tool_calls:
        requested_tool = tools[call["name"]]
        messages.append(requested_tool.invoke(call))
    return model.invoke(messages).text


def fixed(model: BaseChatModel) -> str:
    question = HumanMessage("Google the weather in Munich.")
    agent = create_agent(model, [get_weather])
    result = agent.invoke({"messages": [question]})
    return result["messages"][-1].text


def create_reply(results: list[str]) -> Message:
    """Call a tool that does not exist, then the real tool, and then answer with its result."""
    match results:
        case []:
            return build_tool_call_message("google_search", query="weather in Munich")
        case [_]:
            return build_tool_call_message("get_weather", city="Munich")
    return build_text_message(results[-1])


CASE = FailureCase(
    id="unknown-tool",
    script=Script(
        "invents a tool, then uses the real one", lambda: create_scripted_server(create_reply)
    ),
    broken=broken,
    expected_error="KeyError",
    fixed=fixed,
)
