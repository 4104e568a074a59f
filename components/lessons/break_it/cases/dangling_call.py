"""The history has a tool call with no result, so the provider rejects the next request."""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

from components.lessons.break_it.case import FailureCase


def broken(model: BaseChatModel) -> str:
    call = {"id": "call_1", "name": "calculate", "args": {"expression": "47 *"}}
    messages = [
        HumanMessage("Calculate 47 *"),
        AIMessage("", tool_calls=[call]),
        HumanMessage("Hello?"),
    ]
    return model.invoke(messages).text


def fixed(model: BaseChatModel) -> str:
    call = {"id": "call_1", "name": "calculate", "args": {"expression": "47 *"}}
    messages = [
        HumanMessage("Calculate 47 *"),
        AIMessage("", tool_calls=[call]),
        ToolMessage("The tool crashed.", tool_call_id="call_1"),
        HumanMessage("Hello?"),
    ]
    return model.invoke(messages).text


CASE = FailureCase(
    id="dangling-call",
    broken=broken,
    expected_error="OpenAIInvalidRequestError",
    fixed=fixed,
)
