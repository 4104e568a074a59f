"""Stage 4: plan the tool calls for a list of intents, and retry those that failed."""

import re
from typing import NamedTuple

from components.llm.stand_in.json_schema import is_valid_value
from components.llm.stand_in.messages import PlannedCall, ToolOutput
from components.llm.stand_in.tool_use.clause_resolver import Intent
from components.llm.stand_in.tool_use.number_arguments import extract_labeled_number
from components.llm.stand_in.tool_use.schemas import (
    SUBJECT_KINDS,
    ParsedParameter,
    select_valid_arguments,
)

# LangChain's tool messages for invalid arguments and for an unknown tool.
INVALID_CALL_ERROR = re.compile(r"Error invoking tool|Error: \S+ is not a valid tool")


class IncompleteCall(NamedTuple):
    """A call that cannot be made until its `missing` parameters have values."""

    call: PlannedCall
    missing: list[ParsedParameter]


class CallPlan(NamedTuple):
    """The calls that one question needs."""

    ready: list[PlannedCall]
    incomplete: list[IncompleteCall]


def plan_calls(intents: list[Intent]) -> CallPlan:
    """Plan one call for each tool of each intent, unless an earlier call includes it."""
    plan = CallPlan([], [])
    calls: list[PlannedCall] = []
    for intent in intents:
        for tool in intent.tools:
            arguments = select_valid_arguments(tool.parameters, intent.arguments)
            call = PlannedCall(tool.name, arguments)
            if any(_includes_call(earlier, call) for earlier in calls):
                continue
            calls.append(call)
            if missing := tool.find_missing_parameters(arguments):
                plan.incomplete.append(IncompleteCall(call, missing))
            else:
                plan.ready.append(call)
    return plan


def plan_retries(
    plan: CallPlan, outputs: list[ToolOutput], question: str
) -> tuple[list[PlannedCall], list[ToolOutput]]:
    """Return the calls that correct failed ones, and the `outputs` that no other call replaces.

    No call is made twice, so the agent cannot loop.
    """
    made_calls = [output.call for output in outputs]
    retries: list[PlannedCall] = []
    final_outputs = []
    for output in outputs:
        is_invalid = INVALID_CALL_ERROR.match(output.text)
        replacements = plan.ready if is_invalid else _correct_name(output, question)
        retries += [call for call in replacements if call not in made_calls + retries]
        if not replacements or output.call in replacements:
            final_outputs.append(output)
    return retries, final_outputs or outputs


def find_dependent_call(plan: CallPlan, outputs: list[ToolOutput]) -> IncompleteCall | None:
    """Return the first incomplete call that has its subject, and whose tool has not run yet."""
    called_names = {output.call.name for output in outputs}
    for incomplete in plan.incomplete:
        has_subject = incomplete.missing[0].kind not in SUBJECT_KINDS
        if has_subject and incomplete.call.name not in called_names:
            return incomplete
    return None


def complete_call(incomplete: IncompleteCall, outputs: list[ToolOutput]) -> PlannedCall | None:
    """Fill the missing arguments from labeled numbers in `outputs`, such as "3 kg" for `kg`."""
    text = " ".join(output.text for output in outputs).casefold()
    arguments = dict(incomplete.call.arguments)
    for parameter in incomplete.missing:
        value = extract_labeled_number(parameter, text) if parameter.kind == "number" else None
        if value is None or not is_valid_value(value, parameter.schema):
            return None
        arguments[parameter.name] = value
    return PlannedCall(incomplete.call.name, arguments)


def _includes_call(call: PlannedCall, other: PlannedCall) -> bool:
    """Return whether `call` has the tool and all the arguments of `other`."""
    return call.name == other.name and call.arguments | other.arguments == call.arguments


def _correct_name(output: ToolOutput, question: str) -> list[PlannedCall]:
    """Return replacement calls if `output` suggests that a name had too few or too many words.

    A suggestion counts only if `question` contains it, so a typo never turns into another item.
    """
    suggestions = "".join(re.findall(r"Did you mean (.+)\?$", output.text)).split(" or ")
    suggestions = [name for name in suggestions if name and name.casefold() in question.casefold()]
    tool_name, arguments = output.call
    for parameter_name, value in arguments.items():
        if isinstance(value, str) and (names := _find_intended_names(value, suggestions)):
            return [PlannedCall(tool_name, arguments | {parameter_name: name}) for name in names]
    return []


def _find_intended_names(value: str, suggestions: list[str]) -> list[str]:
    """Extend `value` to a suggestion ("mac" to "mac and cheese"), or split it ("hat and bag")."""
    value = value.casefold()
    longer = [name for name in suggestions if value in name.casefold() and len(name) > len(value)]
    if longer:
        return [max(longer, key=len)]
    parts = re.split(" and | [+&] ", re.sub(" (?:for|with) .*", "", value))
    if parts != [value] and any(name.casefold() in parts for name in suggestions):
        return parts
    return []
