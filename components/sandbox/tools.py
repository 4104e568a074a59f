"""Convert a learner's functions to LangChain tools, whose bodies run in the sandbox."""

import re
from collections.abc import Callable, Collection
from typing import Any

from langchain_core.tools import BaseTool, tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from components.common import limits
from components.common.events import LISTENER
from components.sandbox.errors import MAX_MESSAGE_CHARS, CodeError
from components.sandbox.interpreter import AskModel, FunctionOutput, Interpreter
from components.sandbox.signatures import ToolSpec
from components.sandbox.source import ParsedCode

TOOL_NAME_PATTERN = re.compile(r"[A-Za-z0-9_-]{1,64}")  # the names that OpenAI accepts
MAX_NOTE_CHARS = 1_000


class LearnerCode:
    """A learner's code, with a tool for each public function that is not in `excluded_names`.

    The constructor raises `WorkshopError` if `text` cannot be parsed or has too many tools. A
    function that cannot be a tool is skipped, and the reason is added to `errors`. Code that
    the sandbox cannot run has only that error, because it also explains the others.
    """

    def __init__(
        self, text: str, products: list[dict[str, Any]], excluded_names: Collection[str] = ()
    ) -> None:
        self.source = source = ParsedCode(text)
        self.interpreter = Interpreter(
            source.strip_tool_decorators(source.function_names), products
        )
        self.tools: dict[str, BaseTool] = {}  # by function name
        self.errors: list[CodeError] = []
        names = [
            name
            for name in source.function_names
            if not name.startswith("_") and name not in excluded_names
        ]
        if len(names) > limits.CODE_TOOLS:
            cause = f"Your code has {len(names)} tools, and the limit is {limits.CODE_TOOLS}."
            line = source.find_definition_line(names[limits.CODE_TOOLS])
            raise CodeError(cause, "Start the name of each helper function with _.", line)
        for name in names:
            try:
                self.tools[name] = self._create_tool(source.parse_tool(name))
            except CodeError as error:
                self.errors.append(error.with_traceback(None))
        if unsupported_error := source.find_unsupported_code():
            self.errors = [unsupported_error]

    def call_tool(self, name: str, arguments: dict[str, Any]) -> FunctionOutput:
        """Validate `arguments` against the schema, as an agent does, and call the tool `name`."""
        schema: Any = self.tools[name].args_schema
        validated = schema.model_validate(arguments)
        return self.interpreter.call(name, {key: getattr(validated, key) for key in arguments})

    def run_loop(self, name: str, question: str, ask_model: AskModel) -> FunctionOutput:
        """Call the function `name` with `question`, and let it call `ask_model`."""
        if name not in self.source.function_names:
            advice = f"Name your loop's function {name}."
            raise CodeError(f"Your code has no function {name}(question).", advice)
        parameter = next(iter(self.source.get_required_parameters(name)), "question")
        return self.interpreter.call(name, {parameter: question}, ask_model)

    def _create_tool(self, spec: ToolSpec) -> BaseTool:
        """Apply LangChain's `tool` to a proxy for `spec`, so that LangChain builds the schema."""
        try:
            decorator: Any = tool(*spec.decorator_args, **spec.decorator_kwargs)
            new_tool: BaseTool = decorator(_create_proxy(spec, self.interpreter))
            properties = convert_to_openai_tool(new_tool)["function"]["parameters"]["properties"]
        except Exception as error:
            cause = f"LangChain cannot convert {spec.name} to a tool."
            raise CodeError(cause, str(error)[:MAX_MESSAGE_CHARS], spec.line) from None
        if reserved := [name for name in spec.signature.parameters if name not in properties]:
            cause = f"LangChain reserves the parameter name {reserved[0]}."
            raise CodeError(cause, "Choose another name.", spec.line)
        is_duplicate = any(other.name == new_tool.name for other in self.tools.values())
        if is_duplicate or not TOOL_NAME_PATTERN.fullmatch(new_tool.name):
            cause = f"A tool cannot have the name {new_tool.name[:80]}."
            advice = "Use a unique name of up to 64 characters: the letters a to z, digits and _."
            raise CodeError(cause, advice, spec.line)
        return new_tool


def _create_proxy(spec: ToolSpec, interpreter: Interpreter) -> Callable[..., str]:
    """Return a function with the name, docstring and signature in `spec` that calls the sandbox."""

    def proxy(**arguments: object) -> str:
        result = interpreter.call(spec.name, arguments)
        report_printed_output(spec.name, result.printed)
        return result.text

    proxy.__name__ = spec.name
    proxy.__doc__ = spec.docstring
    proxy.__annotations__ = {
        name: parameter.annotation for name, parameter in spec.signature.parameters.items()
    }
    vars(proxy)["__signature__"] = spec.signature
    return proxy


def report_printed_output(function_name: str, printed: str) -> None:
    """Add a note to the current run with what `function_name` printed, if anything."""
    if printed:
        ellipsis = "…" if len(printed) > MAX_NOTE_CHARS else ""
        LISTENER.get().on_note(f"{function_name} printed:\n{printed[:MAX_NOTE_CHARS]}{ellipsis}")
