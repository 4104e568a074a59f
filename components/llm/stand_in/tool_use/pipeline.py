"""Run the tool-use stages for one request: before any tool has run, and after."""

from components.llm.stand_in.messages import Action, Message, Refusal, ToolOutput
from components.llm.stand_in.tool_use.clause_resolver import Intent
from components.llm.stand_in.tool_use.dialogue import resolve_intents
from components.llm.stand_in.tool_use.planner import (
    complete_call,
    find_dependent_call,
    plan_calls,
    plan_retries,
)
from components.llm.stand_in.tool_use.renderer import (
    format_argument_request,
    format_outputs,
    list_caveats,
)
from components.llm.stand_in.tool_use.schemas import ParsedTool
from components.llm.stand_in.tool_use.totals import find_amounts, plan_total_call


def start_tool_use(question: str, history: list[Message], tools: list[ParsedTool]) -> Action:
    """Return the calls that are ready, or else ask for missing arguments.

    The result is an empty list if none of `tools` matches `question`.
    """
    plan = plan_calls(_find_intents(question, history, tools))
    if plan.incomplete and not plan.ready:
        return format_argument_request(plan.incomplete[0])
    return plan.ready


def continue_tool_use(
    question: str, history: list[Message], outputs: list[ToolOutput], tools: list[ParsedTool]
) -> Action:
    """Retry a failed call, pass `outputs` on to another tool, or else answer from them."""
    intents = _find_intents(question, history, tools)
    plan = plan_calls(intents)
    retries, final_outputs = plan_retries(plan, outputs, question)
    if retries and tools:
        return retries

    answer = format_outputs(final_outputs, question)
    if dependent := find_dependent_call(plan, outputs):
        call = complete_call(dependent, final_outputs)
        return [call] if call else f"{answer} {format_argument_request(dependent)}"

    amounts = find_amounts(question, intents, final_outputs, tools)
    if call := plan_total_call(question, amounts, final_outputs, tools):
        return [call]
    caveats = list_caveats(question, amounts, final_outputs, tools)
    answer = " ".join([answer, *caveats])
    return Refusal(answer) if caveats else answer


def _find_intents(question: str, history: list[Message], tools: list[ParsedTool]) -> list[Intent]:
    # A document search and a total have their own rules, and are not matched by keyword.
    tools = [tool for tool in tools if not (tool.is_document_search or tool.is_total_calculator)]
    return resolve_intents(question, history, tools) if tools else []
