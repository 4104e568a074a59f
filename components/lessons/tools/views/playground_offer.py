"""The offer to open code in the Playground, when it needs more than Build's sandbox has."""

from components.common.errors import WorkshopError
from components.curriculum.saved_programs import SavedProgram
from components.export.literals import format_literal
from components.lessons.tools import agent_tools
from components.lessons.tools.tasks import get_task_code
from components.sandbox.source import ParsedCode
from components.ui.session import get_session
from components.ui.widgets.programs import render_playground_button

PROGRAM_NAME = "build.py"
TOOL_IMPORT = "from langchain.tools import tool\n"
ASK_MODEL_SOURCE = '''
from langchain.chat_models import init_chat_model


def ask_model(messages):
    """Call the model once, as ask_model does in Build."""
    model = init_chat_model("openai:any-model").bind_tools(list(TOOLS.values()))
    reply = model.invoke(messages)
    return {"role": "assistant", "content": reply.text, "tool_calls": reply.tool_calls}

'''
CALL_HINT = "\n\n\n# To try a function, call it here and print the result.\n"


def render_playground_offer(task: str, key: str) -> None:
    """Render a button that copies the code of `task` to the Playground, if the pack shows it."""
    render_playground_button(
        "Open in the Playground",
        key,
        lambda: SavedProgram(PROGRAM_NAME, _build_source(task)),
        help="The Playground runs real Python and LangChain. Your code also stays here.",
    )


def _build_source(task: str) -> str:
    """Return the code of `task`, after a definition of each name that only Build provides."""
    state = get_session().state
    text = get_task_code(state, task)
    try:
        source = ParsedCode(text)
    except WorkshopError:  # the code has changed since the error
        return text
    products = agent_tools.build_products(state.inventory)
    rows = "".join(f"    {format_literal(row)},\n" for row in products)
    definitions = {
        "tool": TOOL_IMPORT,
        "PRODUCTS": f"PRODUCTS = [\n{rows}]\n",
        "ask_model": ASK_MODEL_SOURCE,
    }
    prelude = "".join(code for name, code in definitions.items() if source.is_undefined(name))
    return f"{prelude}\n{text}".strip() + CALL_HINT
