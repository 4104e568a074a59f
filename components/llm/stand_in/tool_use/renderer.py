"""Stage 5: format tool outputs as an answer, with no fact or number that is not in them."""

import re

from components.llm.stand_in.messages import ToolOutput
from components.llm.stand_in.tool_use.clause_resolver import ASKS_FOR_ARITHMETIC
from components.llm.stand_in.tool_use.list_queries import answer_from_list, parse_list_query
from components.llm.stand_in.tool_use.planner import IncompleteCall
from components.llm.stand_in.tool_use.schemas import ParsedParameter, ParsedTool
from components.llm.stand_in.tool_use.totals import OutputAmounts, find_arithmetic_tools
from components.llm.stand_in.words import NUMBER, join_with_and, parse_number, split_identifier

TOOL_ERROR = re.compile(r"(?i)\W*(?:tool )?error\b|.{0,80}?(?:\w(?:Error|Exception)\b|\bfailed\b)")
# The tool messages that `HumanInTheLoopMiddleware` writes.
REJECTION_NOTICE = re.compile(r"(?s)User rejected the tool call for `(.*?)`(?: with reason: (.*))?")
EDIT_NOTICE = re.compile(r"(?s)Note: a human reviewer replaced .*?(?:Tool response:\s*|\Z)")
# The last one is what Build's programs send in place of an empty result.
EMPTY_OUTPUTS = ("", "null", "None", "(The tool returned no output.)")

# The first pattern that matches a whole output selects the template for the answer.
ANSWER_TEMPLATES = {
    r"The price of (\d+ x .+) is (.+)\.": r"For \1, you would pay \2.",
    r"The price of (?:the )?(.+) is (.+)\.": r"For the \1, you would pay \2.",
    r"With (.+) off, (.+) would be (.+)\.": r"For the \2, you would pay \3 after \1 off.",
    r"The stock of (.+) is 0\.": r"Sorry, we have run out of the \1.",
    r"The stock of (.+) is (\d+)\.": r"We have \2 of the \1 in stock.",
    r'(".+") is not sold here\.(.*)': r"I looked for an item called \1, and we have none.\2",
    r"Order placed: (.+) for (.+)\.": r"I have ordered \1, which comes to \2.",
    r"The total is (.+)\.": r"That comes to \1 in total.",
    r"No item matches\.": "I found no such item.",
    r"The (\w+) (?:of|in|for) ([^.]+?) is (.+)\.": r"For \2, the \1 is \3.",
}
NO_ARITHMETIC = "I do no sums myself. In Build, an agent can have a calculator for the rest."


def format_outputs(outputs: list[ToolOutput], question: str) -> str:
    """Return one sentence for each distinct output."""
    sentences = [
        _format_output(output.call.name, output.text, question, is_only_output=len(outputs) == 1)
        for output in outputs
    ]
    return " ".join(dict.fromkeys(sentences))


def format_argument_request(incomplete: IncompleteCall) -> str:
    """Ask the user for the missing arguments of a call."""
    missing = join_with_and([_describe_parameter(parameter) for parameter in incomplete.missing])
    return (
        f"To call `{incomplete.call.name}` I need {missing}, which I did not find. Can you tell me?"
    )


def list_caveats(
    question: str, amounts: OutputAmounts, outputs: list[ToolOutput], tools: list[ParsedTool]
) -> list[str]:
    """Return warnings about numbers that no tool received, and about a sum that none computed.

    Without them, the price of one hat could be read as the price of four.
    """
    if not amounts.values:
        return []
    caveats = []
    used = {1, *_find_numbers(str(outputs))}  # in the arguments or in the results
    requested = _find_numbers(f"{question} {amounts.quantities}")
    if unused := [str(number) for number in requested if number not in used]:
        caveats.append(f"That takes no account of the {join_with_and(unused)} that you gave.")
    arithmetic_names = {tool.name for tool in find_arithmetic_tools(tools) if tool}
    is_computed = any(output.call.name in arithmetic_names for output in outputs)
    if not is_computed and (amounts.needs_total or re.search(ASKS_FOR_ARITHMETIC, question)):
        caveats.append(NO_ARITHMETIC)
    return caveats


def _format_output(tool_name: str, text: str, question: str, is_only_output: bool) -> str:
    if text.startswith("- ") and is_only_output:
        return answer_from_list(text, parse_list_query(question))
    if rejection := REJECTION_NOTICE.match(text):
        reason = f' The reason given: "{rejection[2]}"' if rejection[2] else ""
        return f"A person rejected my call to `{tool_name}`, so it did not run.{reason}"
    if notice := EDIT_NOTICE.match(text):
        outcome = _format_output(tool_name, text[notice.end() :], question, is_only_output)
        return f"A person changed my call before it ran. {outcome}"
    if text in EMPTY_OUTPUTS:
        return f"`{tool_name}` ran and returned nothing."
    if TOOL_ERROR.match(text):
        error = " ".join(text.split())
        return f'`{tool_name}` reported an error: "{error}"'
    for pattern, template in ANSWER_TEMPLATES.items():
        if match := re.fullmatch(pattern, text):
            return match.expand(template)
    if " " not in text:
        subject = "The result" if is_only_output else f"The result of `{tool_name}`"
        return f"{subject} is {text.removesuffix('.')}."
    quotation = f"\n\n{text}" if "\n" in text else f' "{text}"'
    return f"I asked `{tool_name}`, and it told me:{quotation}"


def _describe_parameter(parameter: ParsedParameter) -> str:
    """Return a phrase such as "the size (small or large)"."""
    name = " ".join(split_identifier(parameter.name))
    choices = ("yes", "no") if parameter.kind == "boolean" else parameter.choices
    hint = " or ".join(map(str, choices))
    if {"minimum", "maximum"} <= parameter.schema.keys():
        hint = f"{parameter.schema['minimum']} to {parameter.schema['maximum']}"
    elif parameter.kind == "number" and parameter.schema["type"] == "integer":
        hint = "a whole number"
    elif parameter.kind == "date":
        hint = "YYYY-MM-DD"
    return f"the {name} ({hint})" if hint else f"the {name}"


def _find_numbers(text: str) -> list[float]:
    """Return the distinct numbers in `text`, in order."""
    return list(dict.fromkeys(map(parse_number, re.findall(NUMBER, text))))
