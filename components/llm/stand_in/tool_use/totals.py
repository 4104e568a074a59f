"""Plan the call that adds several prices. The stand-in does no arithmetic itself."""

import re
from typing import NamedTuple

from components.llm.stand_in.messages import PlannedCall, ToolOutput
from components.llm.stand_in.tool_use.clause_resolver import Intent
from components.llm.stand_in.tool_use.dialogue import ASKS_FOR_TOTAL
from components.llm.stand_in.tool_use.schemas import ParsedTool

TRAILING_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)\.?$")
ASKS_FOR_COMPARISON = r"(?i)\b(?:difference|than|or|which|compare)\b"


class OutputAmounts(NamedTuple):
    """The numbers that the tool outputs of one question end with."""

    values: list[str]
    quantities: list[str]  # that the user asked for; empty unless all outputs are prices
    needs_total: bool


def find_amounts(
    question: str, intents: list[Intent], outputs: list[ToolOutput], tools: list[ParsedTool]
) -> OutputAmounts:
    """Collect the amounts in `outputs`, and decide whether `question` needs their total."""
    values = [match[1] for output in outputs if (match := TRAILING_AMOUNT.search(output.text))]
    called_names = {output.call.name for output in outputs}
    if not called_names <= {tool.name for tool in tools if "price" in tool.concepts}:
        return OutputAmounts(values, quantities=[], needs_total=False)
    quantities = [str(intent.arguments.get("quantity", 1)) for intent in intents]
    has_several_prices = len(values) == len(outputs) > 1 and len(called_names) == 1
    is_shopping_list = any(quantity != "1" for quantity in quantities)
    asks_for_total = is_shopping_list or bool(re.search(ASKS_FOR_TOTAL, question))
    return OutputAmounts(values, quantities, needs_total=has_several_prices and asks_for_total)


def plan_total_call(
    question: str, amounts: OutputAmounts, outputs: list[ToolOutput], tools: list[ParsedTool]
) -> PlannedCall | None:
    """Return a call to a calculator or to the shop's total tool, if one is needed and available."""
    if not amounts.needs_total:
        return None
    calculator, total_tool = find_arithmetic_tools(tools)
    if calculator:
        if "difference" in question.casefold():
            expression = f"{max(amounts.values, key=float)} - {min(amounts.values, key=float)}"
        else:
            expression = " + ".join(amounts.values)
        return PlannedCall(calculator.name, {calculator.parameters[0].name: expression})
    if not total_tool or re.search(ASKS_FOR_COMPARISON, question):
        return None
    price_arguments = [output.call.arguments for output in outputs]
    if not all(arguments.keys() <= {"item", "quantity"} for arguments in price_arguments):
        return None  # the total tool would ignore a discount
    items = [arguments.get("item") for arguments in price_arguments]
    quantities = [arguments.get("quantity", 1) for arguments in price_arguments]
    return PlannedCall(total_tool.name, {"items": items, "quantities": quantities})


def find_arithmetic_tools(tools: list[ParsedTool]) -> tuple[ParsedTool | None, ParsedTool | None]:
    """Return the first of `tools` that takes an expression, and the first that totals items."""
    calculator = next((tool for tool in tools if tool.has_parameter("expression")), None)
    total_tool = next((tool for tool in tools if tool.is_total_calculator), None)
    return calculator, total_tool
