"""Assemble the learner's code, system prompt and enabled tools into standalone programs."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

from langchain_core.tools import BaseTool

from components.common.errors import WorkshopError
from components.curriculum.program import Program
from components.export.literals import Code, format_literal
from components.export.model_setup import ModelSetup
from components.export.pack_tools import (
    get_pack_imports,
    get_pack_programs,
    get_pack_tool_expression,
)
from components.export.source import read_helper_source, render_program
from components.lessons.documents.lesson import LESSON as DOCUMENTS
from components.lessons.documents.options import SEARCH_TOOL_IMPORT, SEARCH_TOOL_NAME
from components.lessons.shop import options as shop
from components.lessons.tools import agent_tools, tool_list
from components.lessons.tools.options import (
    AGENT_PROGRAM,
    BUILT_IN_TOOLS_PROGRAM,
    LOOP_PROGRAMS,
    OWN_LOOP_PROGRAM,
    SavedCode,
    ToolsOptions,
)
from components.lessons.tools.tasks import (
    OWN_AGENT_TASK,
    OWN_LOOP_TASK,
    get_active_task,
    get_step_ids,
    get_task_code,
    get_tasks,
)
from components.packs.tool_loader import get_variable_name, load_pack_tools
from components.runtime.session import Session
from components.sandbox.source import ParsedCode

IMPORT_PATTERN = re.compile(r"(?m)^from (\S+) import (\w+)$")
NUMBERED_COMMENT_PATTERN = re.compile(r"\n# \d\. .*")
TOOL_DEFINITION_PATTERN = re.compile(r"@tool\ndef (\w+)")


def build_programs(session: Session) -> list[Program]:
    """Return a program for each task that has the learner's code, the active task's first.

    tool_agent.py holds the learner's own agent. If they have not edited that task, it holds the
    active task instead.
    """
    active_task = get_active_task(session)
    options = session.state.get_options(ToolsOptions)
    edited_tasks = session.state.get_options(SavedCode).by_task.keys()
    agent_task = (
        OWN_AGENT_TASK
        if OWN_AGENT_TASK in edited_tasks or active_task == OWN_LOOP_TASK
        else active_task
    )
    included_tasks = {*edited_tasks, active_task, agent_task}
    # The app does not send an empty system message, which some servers reject.
    system_prompt = options.system_prompt if options.system_prompt.strip() else None
    task_programs = []
    needs_documents = False
    for task in sorted(get_tasks(), key=lambda task: task != active_task):
        if task == OWN_LOOP_TASK:
            program, _ = _add_learner_code(OWN_LOOP_PROGRAM, session, task, ToolsOptions())
            task_programs.append(program.with_values(QUESTION=get_tasks()[task].examples[0]))
        elif task in included_tasks:
            program, own_tools = _add_learner_code(AGENT_PROGRAM, session, task, options)
            program = _add_other_tools(program, session, task, own_tools)
            if task != agent_task:
                program = replace(program, file_name=_get_file_name(task))
            task_programs.append(program.with_values(SYSTEM_PROMPT=system_prompt))
            needs_documents |= agent_tools.is_search_enabled(session, task, options, own_tools)
    return [
        *task_programs,
        *LOOP_PROGRAMS.values(),
        *get_pack_programs(),
        *(DOCUMENTS.build_programs(session) if needs_documents else []),
    ]


def _get_file_name(task: str) -> str:
    return f"build_step_{get_step_ids().index(task) + 1}.py"


def _add_learner_code(
    program: Program, session: Session, task: str, options: ToolsOptions
) -> tuple[Program, list[BaseTool]]:
    """Return `program` with the code of `task` in it, and that code's enabled tools.

    Code that cannot be parsed is included unchanged, so that the learner can fix it in the file.
    """
    text = get_task_code(session.state, task)
    try:
        code = agent_tools.parse_code(text, task, [])
    except WorkshopError:
        tools, expressions = {}, []
    else:
        source = code.source
        tools = agent_tools.get_enabled_own_tools(code, options)
        # @tool replaces a function with an object that the rest of the code cannot call.
        undecorated_names = list(filter(source.is_referenced, source.function_names))
        text = source.strip_tool_decorators(undecorated_names)
        expressions = [_format_tool_expression(source, name, undecorated_names) for name in tools]
    products = agent_tools.build_products(session.state.inventory)
    program = program.with_values(PRODUCTS=products, own_tools=expressions)
    return replace(program, preludes={"own_tools": f"{text.strip()}\n\n\n"}), list(tools.values())


def _format_tool_expression(
    source: ParsedCode, name: str, undecorated_names: Sequence[str]
) -> Code:
    """Return `name` if that function keeps its `@tool`, or else a call such as `tool(name)`."""
    decorator = source.get_tool_decorator(name)
    if decorator and name not in undecorated_names:
        return Code(name)
    return Code(f"{decorator or 'tool'}({name})")


def _add_other_tools(
    program: Program, session: Session, task: str, own_tools: Sequence[BaseTool]
) -> Program:
    """Return `program` with every enabled tool that is not one of `own_tools`."""
    options = session.state.get_options(ToolsOptions)
    shop_tools, listed_tools = agent_tools.get_enabled_other_tools(
        session, task, options, own_tools
    )
    built_in_tools = [tool for tool in listed_tools if tool in tool_list.get_built_in_tools()]
    pack_tools = [tool for tool in listed_tools if tool in load_pack_tools()]
    host_tools = [tool for tool in listed_tools if tool not in built_in_tools + pack_tools]

    factories, imports, expressions = [], [], []
    if shop_tools:
        factories.append(_format_shop_factory(session, shop_tools))
        expressions.append("*shop_tools()")
    if built_in_tools:
        factories.append(_format_built_in_factory(built_in_tools, options))
        expressions.append("*built_in_tools()")
    if pack_tools:
        imports.append(get_pack_imports())
        expressions += [get_pack_tool_expression(tool) for tool in pack_tools]
    if host_tools:
        imports.append("import my_tools\n")
        expressions += [f"my_tools.{get_variable_name(tool)}" for tool in host_tools]
    if agent_tools.is_search_enabled(session, task, options, own_tools):
        imports.append(SEARCH_TOOL_IMPORT)
        expressions.append(SEARCH_TOOL_NAME)

    prelude = "\n\n".join(["", *factories, ""]) if factories else ""
    program = program.with_values(other_tools=list(map(Code, expressions)))
    return replace(
        program, preludes={**program.preludes, "other_tools": prelude + "".join(imports)}
    )


def _format_shop_factory(session: Session, tools: Sequence[BaseTool]) -> str:
    """Return the source of `shop_tools()`, made from the data and tools in the shop's program."""
    program = shop.build_program(
        session.state.get_options(shop.ShopOptions), session.state.inventory
    )
    text = render_program(program, ModelSetup())
    definitions = text[text.index("\nCURRENCY = ") : text.rindex("\n\n\n# 3. ")]
    imports = "".join(
        f"from {module} import {name}\n"
        for module, name in IMPORT_PATTERN.findall(text)
        if module in sys.stdlib_module_names and name in definitions
    )
    helpers = "".join(f"{read_helper_source(path)}\n\n" for path in program.helpers)
    body = imports + helpers + NUMBERED_COMMENT_PATTERN.sub("", definitions)
    return _format_factory("shop_tools", body, tools, {})


def _format_built_in_factory(tools: Sequence[BaseTool], options: ToolsOptions) -> str:
    """Return the source of `built_in_tools()`, with the names and docstrings in `options`."""
    decorators = {}
    for tool in tools:
        name, docstring = tool_list.get_name_and_docstring(tool, options)
        if (name, docstring) != (tool.name, tool.description):
            decorators[tool.name] = (
                f"@tool({format_literal(name)}, description={format_literal(docstring)})"
            )
    text = render_program(BUILT_IN_TOOLS_PROGRAM, ModelSetup())
    body = text[text.index("from simpleeval") :]
    return _format_factory("built_in_tools", body, tools, decorators)


def _format_factory(
    function_name: str, body: str, tools: Sequence[BaseTool], decorators: Mapping[str, str]
) -> str:
    """Return the source of a function that runs `body` and returns `tools`.

    The function's scope keeps the names in `body` apart from the learner's. Other tools in `body`
    are removed, and `decorators` replaces `@tool`, by tool name.
    """
    tool_names = [tool.name for tool in tools]
    blocks = []
    for block in body.strip().split("\n\n\n"):
        definition = TOOL_DEFINITION_PATTERN.match(block)
        if not definition:
            blocks.append(block)
        elif definition[1] in tool_names:
            blocks.append(decorators.get(definition[1], "@tool") + block.removeprefix("@tool"))
    blocks.append(f"return [{', '.join(tool_names)}]\n")
    # textwrap.indent would also split at characters such as U+2028, which an item name can contain.
    lines = [f"    {line}" if line else "" for line in "\n\n".join(blocks).split("\n")]
    return "\n".join([f"def {function_name}():", *lines])
