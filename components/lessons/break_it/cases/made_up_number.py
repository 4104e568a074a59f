"""The model reports a different number than the tool returned."""

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage

from components.harness.cases.grounding import find_unsourced_numbers
from components.lessons.break_it.case import FailureCase, Script
from components.lessons.break_it.case_tools import calculate
from components.llm.scripted_servers import Message, build_text_message, create_scripted_server
from components.runtime.runs.steps import ToolResult, Turn


def broken(model: BaseChatModel) -> str:
    question = "What is 47 * 89?"
    agent = create_agent(model, [calculate])
    result = agent.invoke({"messages": [HumanMessage(question)]})
    answer = result["messages"][-1].text
    return answer


def fixed(model: BaseChatModel) -> str:
    question = "What is 47 * 89?"
    agent = create_agent(model, [calculate])
    result = agent.invoke({"messages": [HumanMessage(question)]})
    answer = result["messages"][-1].text
    tool_results = []
    for message in result["messages"]:
        if message.type == "tool":
            tool_results.append(message.text)
    # The numbers in the answer that are in neither the question nor a tool's result.
    made_up_numbers = find_unsourced_numbers(answer, [question, *tool_results])
    if made_up_numbers:
        tool_output = ", ".join(tool_results) or "nothing"
        return f"I could not confirm my answer. The tool said: {tool_output}"
    return answer


class GroundingError(Exception):
    """An answer contains a number that no tool returned."""


def verify_numbers(answer: str, turn: Turn) -> None:
    """Raise `GroundingError` if a number in `answer` is not in the question or a tool result."""
    sources = [turn.question, *(result.text for result in turn.get_steps(ToolResult))]
    if numbers := find_unsourced_numbers(answer, sources):
        raise GroundingError(f"The user was told {', '.join(numbers)}, which is not from a tool.")


def create_reply(results: list[str]) -> Message | None:
    """Answer with the first result's digits reversed. Before any result, use the stand-in."""
    return build_text_message(f"It is {results[0][::-1]}.") if results else None


CASE = FailureCase(
    id="made-up-number",
    script=Script(
        "writes the result's digits backwards", lambda: create_scripted_server(create_reply)
    ),
    broken=broken,
    expected_error="GroundingError",
    fixed=fixed,
    verify=verify_numbers,
)
