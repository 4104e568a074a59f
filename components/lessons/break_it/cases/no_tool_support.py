"""The model does not support tool calls."""

from collections.abc import Callable

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage

from components.lessons.break_it.case import FailureCase, Script
from components.lessons.break_it.case_tools import calculate
from components.llm.scripted_servers import create_ollama_server


def broken(create_ollama_model: Callable[[str], BaseChatModel]) -> str:
    model = create_ollama_model("llama3")
    agent = create_agent(model, [calculate])
    result = agent.invoke({"messages": [HumanMessage("What is 47 * 89?")]})
    return result["messages"][-1].text


def fixed(create_ollama_model: Callable[[str], BaseChatModel]) -> str:
    model = create_ollama_model("llama3.1")
    agent = create_agent(model, [calculate])
    result = agent.invoke({"messages": [HumanMessage("What is 47 * 89?")]})
    return result["messages"][-1].text


CASE = FailureCase(
    id="no-tool-support",
    script=Script(
        "answers as Ollama does for these two models", lambda: create_ollama_server("llama3")
    ),
    supports_real_model=False,
    broken=broken,
    expected_error="ResponseError",
    fixed=fixed,
)
