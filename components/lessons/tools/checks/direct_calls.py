"""Call a learner's tool through its schema, with no model, and verify the result."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import ValidationError

from components.common.replies import ToolCall
from components.harness.cases.grounding import extract_numbers
from components.lessons.tools import tool_list
from components.lessons.tools.checks.scripted_loop import ExpectedCall
from components.sandbox.errors import CodeError
from components.sandbox.interpreter import FunctionOutput
from components.sandbox.tools import LearnerCode

MAX_NUMBERS_IN_RESULT = 6  # so that a result cannot pass by listing many numbers
TOLERANCE = 0.006  # accepts a result that is rounded to two decimal places


@dataclass(frozen=True)
class ToolUnderTest:
    """The tool that `code` makes from its function `function_name`."""

    code: LearnerCode
    function_name: str

    @property
    def tool(self) -> BaseTool:
        return self.code.tools[self.function_name]

    def create_call(self, *arguments: object) -> ToolCall:
        """Name `arguments` by the schema. A string parameter gets a string, as from a model."""
        parameters = _get_parameter_schema(self.tool)["properties"].items()
        named_arguments = {
            name: str(value) if schema.get("type") == "string" else value
            for (name, schema), value in zip(parameters, arguments, strict=False)
        }
        return ToolCall("", self.function_name, named_arguments)

    def invoke(self, call: ToolCall, prefix: str) -> FunctionOutput:
        """Run `call` through the schema. The cause of any `CodeError` starts with `prefix`."""
        try:
            return self.code.call_tool(call.name, call.args)
        except ValidationError as error:
            detail = error.errors()[0]
            raise CodeError(
                f"{prefix}, but the tool's schema rejects the call: {detail['msg']}.",
                f"Change the type hint of {detail['loc'][0]}.",
                self.code.source.find_definition_line(call.name),
            ) from None
        except CodeError as error:
            wrapped = type(error)(f"{prefix}, and got an error.\n{error.cause}", error.next_step)
            wrapped.line = error.line
            raise wrapped from None

    def create_expected_call(self, argument: object) -> ExpectedCall:
        """Return a model's call of the tool with `argument`, and the tool's result for it."""
        call = self.create_call(argument)
        result = self.invoke(call, f"For {call} expected a result")
        model_call = ToolCall(f"call_{uuid.uuid4().hex[:8]}", self.tool.name, call.args)
        return ExpectedCall(model_call, result.text)

    def expect_number(self, expected: float, *arguments: object, context: str = "") -> str:
        """Call the tool twice, require `expected` in both results, and return the second."""
        call = self.create_call(*arguments)
        prefix = f"For {call}{context} expected {expected:.10g}"
        for is_repeat in (False, True):
            result = self.invoke(call, prefix)
            if contains_number(mask_strings(result.text, arguments), expected):
                continue
            if not is_repeat:
                line = self.code.source.find_definition_line("PRODUCTS")
                advice = f"Line {line} assigns PRODUCTS, which replaces the table." if line else ""
                raise CodeError(f"{prefix}, and {result.describe()}", advice)
            raise CodeError(
                f"{prefix}. The first call was correct, but on a second call {result.describe()}",
                "A variable outside the function keeps its value between calls. "
                "Change only variables that are created inside the function.",
            )
        return result.text


def find_tool(
    code: LearnerCode, name: str, parameter_count: int, exclude: str = ""
) -> ToolUnderTest:
    """Return the tool `name`, or else the first one that accepts `parameter_count` arguments."""
    expected = "one parameter" if parameter_count else "no parameters"
    if name in code.source.function_names:
        required = code.source.get_required_parameters(name)
        if len(required) > parameter_count:
            raise CodeError(
                f"Expected {name} to have {expected}, and it has {', '.join(required)}.",
                "PRODUCTS is a global variable: read it inside the function, with no parameter."
                if "PRODUCTS" in map(str.upper, required)
                else "",
                code.source.find_definition_line(name),
            )
    if code.errors:
        raise code.errors[0]
    for candidate in (other for other in code.tools if other != exclude):
        schema = _get_parameter_schema(code.tools[candidate])
        is_callable = (
            len(schema.get("required", [])) <= parameter_count <= len(schema["properties"])
        )
        if is_callable and (candidate == name or name not in code.tools):
            return ToolUnderTest(code, candidate)
    raise CodeError(f"Expected a function such as {name}, with {expected}, and found none.")


def _get_parameter_schema(tool: BaseTool) -> dict[str, Any]:
    schema: dict[str, Any] = tool_list.build_schema(tool)["parameters"]
    return schema


def mask_strings(text: str, arguments: Sequence[object]) -> str:
    """Replace each string in `arguments` with "_", as a result may repeat an item's name."""
    for argument in arguments:
        if isinstance(argument, str):
            text = re.sub(rf"(?i)(?<!\w){re.escape(argument)}(?:e?s)?(?!\w)", "_", text)
    return text


def has_letters(text: str) -> bool:
    """Return whether `text` has a letter of any alphabet."""
    return any(map(str.isalpha, text))


def contains_number(text: str, expected: float) -> bool:
    """Return whether `text` has the number `expected`, alone or in a sentence."""
    numbers = extract_numbers(text)
    return (
        len(numbers) <= (MAX_NUMBERS_IN_RESULT if has_letters(text) else 1)
        and not re.search(r"(?<!\w)-\d", text)
        and any(abs(float(number) - expected) < TOLERANCE for number in numbers)
    )
