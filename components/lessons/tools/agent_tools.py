"""Collect the tools of a learner's agent: their own, the shop's, and those in the tool list."""

from collections.abc import Iterable
from typing import Any

from langchain_core.tools import BaseTool

from components.catalog.inventory import Inventory
from components.common.errors import WorkshopError
from components.lessons.documents.options import SEARCH_TOOL_NAME
from components.lessons.shop.options import TOOL_NAMES, ShopOptions
from components.lessons.shop.run import build_shop
from components.lessons.tools import tool_list
from components.lessons.tools.options import ToolsOptions
from components.lessons.tools.tasks import LESSON_ID, LOOP_FUNCTION, OWN_LOOP_TASK, get_task_code
from components.lessons.tools.tool_selection import get_selected_tool_names
from components.llm.connection import STAND_IN, Connection
from components.packs.tool_loader import load_pack_tools
from components.runtime.session import Session
from components.sandbox.errors import CodeError
from components.sandbox.tools import LearnerCode
lazy from components.lessons.documents.run import get_search_tool

# A downloaded program defines these names in the same file as the learner's code.
RESERVED_NAMES = (
    "agent",
    "ask_model",
    "model",
    "model_calls",
    "other_tools",
    "own_tools",
    "replace_empty_result",
    "tool",
    "QUESTION",
    "SYSTEM_PROMPT",
    "UNFINISHED",
)


def build_products(inventory: Inventory) -> list[dict[str, Any]]:
    """Return `inventory` as the value of PRODUCTS. An unknown stock becomes 0."""
    with inventory.lock:
        stock = inventory.stock
        return [
            {"item": item, "price": price, "stock": stock.get(item, 0)}
            for item, price in inventory.prices.items()
        ]


def parse_code(text: str, task: str, products: list[dict[str, Any]]) -> LearnerCode:
    """Parse `text` as the code of `task`. Raise `CodeError` if it defines a reserved name."""
    code = LearnerCode(text, products, [LOOP_FUNCTION] if task == OWN_LOOP_TASK else [])
    for name in RESERVED_NAMES:
        if line := code.source.find_definition_line(name):
            cause = f"The agent's program needs the name {name}."
            error = CodeError(cause, "Choose another name.", line)
            raise code.source.find_unsupported_code() or error  # as for a whole LangChain program
    return code


def get_learner_code(session: Session, task: str) -> LearnerCode:
    """Return the code of `task`, or raise if it cannot be parsed.

    Its variables are reset when the code or the table changes, and when the chat is cleared.
    """
    text = get_task_code(session.state, task)
    inventory = session.state.inventory
    inputs = (text, task, inventory.rows, session.state.chats[LESSON_ID].clear_count)
    return session.get_or_build(
        "own code", inputs, lambda: parse_code(text, task, build_products(inventory))
    )


def get_shop_tool_names() -> list[str]:
    """Return the names of the shop's tools, except those that a pack's tool replaces."""
    pack_names = {tool.name for tool in load_pack_tools()}
    return [name for name in TOOL_NAMES if name not in pack_names]


def get_enabled_own_tools(code: LearnerCode, options: ToolsOptions) -> dict[str, BaseTool]:
    """Return the tools in `code` that `options` enables, by function name."""
    return {
        name: tool for name, tool in code.tools.items() if options.enabled_own_tools.get(name, True)
    }


def get_enabled_other_tools(
    session: Session, task: str, options: ToolsOptions, own_tools: Iterable[BaseTool]
) -> tuple[list[BaseTool], list[BaseTool]]:
    """Return the enabled shop tools, and the enabled tools of the tool list without their edits.

    A tool is omitted if one of `own_tools` has the same name.
    """
    own_names = {tool.name for tool in own_tools}
    selected_names = get_selected_tool_names(session, task, options)
    shop_tools = [
        _get_shop_tool(session, name)
        for name in get_shop_tool_names()
        if name in selected_names and name not in own_names
    ]
    listed_tools = [
        tool
        for tool in tool_list.get_available_tools(session.access)
        if tool.name in selected_names
        and tool_list.get_name_and_docstring(tool, options)[0] not in own_names
    ]
    return shop_tools, listed_tools


def is_search_enabled(
    session: Session, task: str, options: ToolsOptions, own_tools: Iterable[BaseTool]
) -> bool:
    """Return whether the document search tool is enabled, and none of `own_tools` replaces it."""
    is_enabled = SEARCH_TOOL_NAME in get_selected_tool_names(session, task, options)
    return is_enabled and all(tool.name != SEARCH_TOOL_NAME for tool in own_tools)


def collect_agent_tools(
    session: Session, task: str, options: ToolsOptions, connection: Connection
) -> list[BaseTool]:
    """Return every enabled tool for the agent of `task`. Raise if two have the same name."""
    own_tools = get_enabled_own_tools(get_learner_code(session, task), options).values()
    shop_tools, listed_tools = get_enabled_other_tools(session, task, options, own_tools)
    tools = [*own_tools, *shop_tools]
    tools += [tool_list.apply_edits(tool, options) for tool in listed_tools]
    if is_search_enabled(session, task, options, own_tools):
        tools.append(get_search_tool(session, connection))
    if len({tool.name for tool in tools}) < len(tools):
        raise WorkshopError("Two tools have the same name.", "Rename one, or disable it.")
    return tools


def _get_shop_tool(session: Session, name: str) -> BaseTool:
    """Return the shop's tool `name`, which works on the inventory of `session`."""
    options = ShopOptions(currency=session.state.get_options(ShopOptions).currency)
    namespace = session.get_or_build(
        "shop's tools", options, lambda: build_shop(STAND_IN, options, session.state.inventory)
    )
    tool: BaseTool = namespace[name]
    return tool
