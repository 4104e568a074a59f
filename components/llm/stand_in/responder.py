"""Create the reply to a chat request, by trying the rules in priority order."""

import re
from typing import Any

from components.common.limitations import LIMITATION_FIELD, Limitation
from components.llm.stand_in.fixed_replies import (
    OWN_LIMIT,
    answer_small_talk,
    describe_model,
    explain_source,
    find_definitions,
    has_learner_tools,
    quote_system_prompt,
    refuse_order,
    refuse_question,
)
from components.llm.stand_in.json_schema import UnsupportedSchemaError
from components.llm.stand_in.messages import (
    SYSTEM_ROLES,
    Action,
    Message,
    Refusal,
    ToolOutput,
    create_tool_call,
    find_tool_outputs,
    get_message_text,
    split_at_question,
)
from components.llm.stand_in.recall import (
    NOT_IN_HISTORY,
    acknowledge_statements,
    quote_statement,
    recall_answer,
)
from components.llm.stand_in.retrieval import answer_from_passages, plan_search
from components.llm.stand_in.sentences import QUESTION_OR_REQUEST
from components.llm.stand_in.structured.fields import Evidence
from components.llm.stand_in.structured.objects import create_structured_reply
from components.llm.stand_in.structured.output_formats import (
    OutputFormat,
    find_output_formats,
    list_ordinary_tools,
    remove_format_instructions,
)
from components.llm.stand_in.summary import summarize_prompt
from components.llm.stand_in.tool_use.dialogue import MAX_HISTORY_TURNS
from components.llm.stand_in.tool_use.entities import NON_ITEM_TOPIC
from components.llm.stand_in.tool_use.pipeline import continue_tool_use, start_tool_use
from components.llm.stand_in.tool_use.schemas import ParsedTool, parse_tool_schema
from components.llm.stand_in.words import correct_spelling


def create_reply(request: dict[str, Any]) -> Message:
    """Return the assistant message for `request`, the body of a Chat Completions request."""
    output_formats, tools = _parse_schemas(request)
    history, raw_question, later_messages = split_at_question(request["messages"])
    if output_formats:
        raw_question = remove_format_instructions(raw_question)
    # Text in quotation marks or after a colon may be a tool's argument, so it must not change.
    has_literal_text = re.search('["“:]', raw_question)
    question = raw_question if has_literal_text else correct_spelling(raw_question)

    outputs = find_tool_outputs(later_messages)
    if outputs:
        action = _respond_to_outputs(question, history, outputs, tools)
    else:
        action = _respond_to_question(question, raw_question, history, tools)

    if output_formats and isinstance(action, str):  # the tools are done
        earlier = [get_message_text(message) for message in history if message["role"] == "user"]
        evidence = Evidence(raw_question, outputs, earlier[::-1][:MAX_HISTORY_TURNS], action)
        return create_structured_reply(output_formats, evidence)
    if isinstance(action, Refusal):
        limitations = [Limitation.DECLINED]
        return {"role": "assistant", "content": str(action), LIMITATION_FIELD: limitations}
    if isinstance(action, str):
        return {"role": "assistant", "content": action}
    calls = [create_tool_call(call.name, call.arguments) for call in action]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def _parse_schemas(request: dict[str, Any]) -> tuple[list[OutputFormat], list[ParsedTool]]:
    """Return the output formats and the ordinary tools of `request`."""
    try:
        formats = find_output_formats(request)
        return formats, list(map(parse_tool_schema, list_ordinary_tools(request, formats)))
    except (AttributeError, LookupError, TypeError) as error:  # a learner wrote the JSON
        message = f"`tools` or `response_format` is malformed: {error!r}"
        raise UnsupportedSchemaError(message) from error


def _respond_to_question(
    question: str, raw_question: str, history: list[Message], tools: list[ParsedTool]
) -> Action:
    """Return the result of the first rule that matches a new `question`."""
    system_prompt = " ".join(
        get_message_text(message) for message in history if message["role"] in SYSTEM_ROLES
    )
    small_talk = answer_small_talk(question)
    # After the assistant has asked for an argument, "yes" or "no" may be its value.
    if small_talk and not (tools and _ends_with_question(history)):
        return small_talk
    if not tools and (summary := summarize_prompt(raw_question, system_prompt)):
        return summary
    if quote := quote_system_prompt(question, system_prompt):
        return quote
    recalled = recall_answer(question, history)
    if recalled and not recalled.startswith(NOT_IN_HISTORY):
        return recalled

    tool_action = start_tool_use(question, history, tools)
    search_calls = plan_search(question, tools)
    can_call_tool = search_calls or (tool_action and not isinstance(tool_action, str))
    if not can_call_tool and (explanation := explain_source(question, history)):
        return explanation
    is_missing_documents = "document" in system_prompt and not tools
    if isinstance(tool_action, str):  # it asks for an argument
        # "Can I get a refund?" is about the policy, and is not a call to `refund`.
        is_question = QUESTION_OR_REQUEST.match(question)
        if search_calls and is_question and re.search(NON_ITEM_TOPIC, question):
            return search_calls
        return _add_own_limit(tool_action, tools)
    return (
        tool_action
        or small_talk
        or summarize_prompt(raw_question)
        or describe_model(question, tools)
        or search_calls
        or refuse_order(question, tools)
        or quote_statement(question, history)
        or _add_own_limit(
            _acknowledge_and_define(question, history)
            or (NOT_IN_HISTORY if is_missing_documents else recalled)
            or refuse_question(question, tools),
            tools,
        )
    )


def _add_own_limit(answer: str, tools: list[ParsedTool]) -> str:
    """If a learner wrote one of `tools`, add to `answer` that their code may be right."""
    return Refusal(f"{answer}\n\n{OWN_LIMIT}") if has_learner_tools(tools) else answer


def _respond_to_outputs(
    question: str, history: list[Message], outputs: list[ToolOutput], tools: list[ParsedTool]
) -> Action:
    """Return more calls, or the answer, after tools have returned `outputs` for `question`."""
    search_tool_names = {tool.name for tool in tools if tool.is_document_search}
    has_error = any(output.text.startswith("Error") for output in outputs)
    if not has_error and all(output.call.name in search_tool_names for output in outputs):
        return answer_from_passages("\n\n".join(output.text for output in outputs), question)
    action = continue_tool_use(question, history, outputs, tools)
    # "I want to buy a hat" gets a price, which must not look like a confirmed order.
    refusal = refuse_order(question, tools)
    if refusal and isinstance(action, str) and not re.search(r"(?i)\b(?:how|wh)", question):
        return f"{refusal} {action}"
    return action


def _ends_with_question(history: list[Message]) -> bool:
    """Return whether the first line of the last message in `history` is a question."""
    return bool(history) and get_message_text(history[-1]).partition("\n")[0].endswith("?")


def _acknowledge_and_define(question: str, history: list[Message]) -> str:
    """Confirm the statements in `question`. If it also asks something, define its known terms."""
    acknowledgement = acknowledge_statements(question, history)
    if acknowledgement and "?" not in question:
        return acknowledgement
    return " ".join(filter(None, [acknowledgement, *find_definitions(question)]))
