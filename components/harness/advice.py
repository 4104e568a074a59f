"""Advice for errors from this environment, from older tutorials, and from common first mistakes."""

import re
import sys

from .network import NetworkUnavailableError

AVAILABLE_PACKAGES = (
    "langchain, langgraph, langchain_openai, langchain_ollama, langchain_text_splitters, openai, "
    "ollama, pydantic, dotenv, numpy and the standard library"
)
_INSTALL_COMMAND = re.compile(r"\s*[!%]?\s*(python3? -m |uv )?(pip3?|conda|uv) (install|add)\b")
_NOTEBOOK_COMMAND = re.compile(r"\s*[!%]+\w")

_USE_CREATE_AGENT = "Use `from langchain.agents import create_agent`."
_USE_VECTOR_STORE = "Use `InMemoryVectorStore` from `langchain_core.vectorstores`."
_USE_CHAT_MODEL = "Use `init_chat_model` from `langchain.chat_models`, with any provider's name."
_USE_MERMAID_TEXT = "Use `print(graph.get_graph().draw_mermaid())` instead."
_USE_PRINT = "Use `print` instead of `display`."

# What replaces a package that is not installed.
_ALTERNATIVES = {
    "anthropic": _USE_CHAT_MODEL,
    "chromadb": _USE_VECTOR_STORE,
    "faiss": _USE_VECTOR_STORE,
    "groq": _USE_CHAT_MODEL,
    "IPython": _USE_PRINT,
    "nest_asyncio": "Delete the lines that use it: `asyncio.run` works without it.",
    "langchain_chroma": _USE_VECTOR_STORE,
    "pandas": "For tables, use `csv` or `sqlite3`.",
}

# What replaces a module or a name that LangChain 1.0 removed.
_REPLACEMENTS = {
    "langchain.agents.AgentExecutor": _USE_CREATE_AGENT,
    "langchain.agents.create_openai_functions_agent": _USE_CREATE_AGENT,
    "langchain.agents.create_react_agent": _USE_CREATE_AGENT,
    "langchain.agents.create_tool_calling_agent": _USE_CREATE_AGENT,
    "langchain.agents.initialize_agent": _USE_CREATE_AGENT,
    "langchain.chains": "Join the steps with `|`, as in `prompt | model | parser`.",
    "langchain.chat_models.ChatOpenAI": "Import it from `langchain_openai`.",
    "langchain.llms": _USE_CHAT_MODEL,
    "langchain.memory": "Pass `checkpointer=InMemorySaver()` to `create_agent`.",
    "langchain.output_parsers": "Use `langchain_core.output_parsers`.",
    "langchain.prompts": "Use `langchain_core.prompts`.",
    "langchain.schema": "Use `langchain_core.messages` and `langchain_core.documents`.",
    "langchain.text_splitter": "Use `langchain_text_splitters`.",
    "langchain.vectorstores": _USE_VECTOR_STORE,
    "langchain_core.pydantic_v1": "Import from `pydantic`.",
}

# The module of each name that the course uses, for a learner who forgot to import it.
_NAMES_BY_MODULE = {
    "contextlib": "closing",
    "dataclasses": "dataclass",
    "langchain.agents": "create_agent",
    "langchain.agents.middleware": (
        "HumanInTheLoopMiddleware ModelCallLimitMiddleware PIIMiddleware ToolErrorMiddleware "
        "before_model wrap_model_call wrap_tool_call"
    ),
    "langchain.agents.structured_output": "ToolStrategy",
    "langchain.chat_models": "init_chat_model",
    "langchain.embeddings": "init_embeddings",
    "langchain.messages": "trim_messages",
    "langchain.tools": "ToolRuntime tool",
    "langchain_core.vectorstores": "InMemoryVectorStore",
    "langchain_text_splitters": "RecursiveCharacterTextSplitter",
    "langgraph.checkpoint.memory": "InMemorySaver",
    "pathlib": "Path",
    "pydantic": "BaseModel Field",
    "typing": "Literal",
}

# By the exception's class name and a part of its message. These libraries have no error codes.
_ADVICE_BY_MESSAGE = {
    ("AttributeError", "tiktoken."): "Measure the text in characters instead of tokens.",
    ("AttributeError", "'NoneType' object has no attribute 'result'"): (
        "A `wrap_model_call` function must return the response: `return handler(request)`."
    ),
    ("ImportError", "grandalf"): _USE_MERMAID_TEXT,
    ("ModuleNotFoundError", "langgraph.checkpoint."): "Only `InMemorySaver` is available here.",
    ("NameError", "'display'"): _USE_PRINT,
    ("OpenAIError", "Missing credentials"): "No key is needed here. Delete the line that sets it.",
    ("ProgrammingError", "Incorrect number of bindings"): (
        "Pass one value for each `?`. A tuple with one value needs a comma: `(value,)`."
    ),
    ("ProgrammingError", "in that same thread"): (
        "LangChain runs tools in another thread. Call `sqlite3.connect` inside the tool."
    ),
    ("RuntimeError", "asyncio.run() cannot be called"): "Use `await` instead of `asyncio.run`.",
    ("TypeError", "'StructuredTool' object is not callable"): (
        "In `tools=[...]`, write the name with no parentheses. To run a tool, use its `invoke`."
    ),
    ("TypeError", "Received ABCMeta"): "Add the parentheses: `InMemorySaver()`.",
    ("ValueError", "mermaid.ink"): _USE_MERMAID_TEXT,
}


def get_advice(error: BaseException, message: str) -> str:
    """Return what the learner can do about `error`, or "" if its own `message` is enough."""
    for (class_name, text), advice in _ADVICE_BY_MESSAGE.items():
        if type(error).__name__ == class_name and text in message:
            return advice
    if isinstance(error, NameError):
        return _get_name_advice(error.name)
    if isinstance(error, SyntaxError):
        return _get_syntax_advice(error.text or "")
    if isinstance(error, ImportError) and error.name:
        return _get_import_advice(error, error.name)
    if NetworkUnavailableError in (type(error), type(error.__cause__)):
        return "Return sample data instead, or download the program and run it on your computer."
    return ""


def _get_name_advice(name: str | None) -> str:
    for module_name, names in _NAMES_BY_MODULE.items():
        if name in names.split():
            return f"Add `from {module_name} import {name}` at the top of the file."
    return f"Add `import {name}` at the top of the file." if name == "sqlite3" else ""


def _get_syntax_advice(line: str) -> str:
    if _INSTALL_COMMAND.match(line):
        return (
            "Delete this line: it is a shell command, and packages cannot be installed here. "
            f"You can import {AVAILABLE_PACKAGES}."
        )
    if _NOTEBOOK_COMMAND.match(line):
        return "Delete this line: it is a notebook command, not Python."
    return ""


def _get_import_advice(error: ImportError, module_name: str) -> str:
    imported_name = f"{module_name}.{error.name_from}" if error.name_from else module_name
    if replacement := _REPLACEMENTS.get(imported_name):
        return f"LangChain 1.0 removed `{imported_name}`. {replacement}"
    if not isinstance(error, ModuleNotFoundError) or "." in module_name:
        return ""
    if module_name in sys.stdlib_module_names:
        return f"The standard module `{module_name}` is not available here."
    sentences = [
        f"`{module_name}` is not installed, and packages cannot be installed here.",
        _ALTERNATIVES.get(module_name),
        f"You can import {AVAILABLE_PACKAGES}.",
    ]
    return " ".join(filter(None, sentences))
