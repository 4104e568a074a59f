"""Loads agent.py, the models and the customers, for chat.py, server.py and mcp_tools.py."""

import argparse
import importlib
import os
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from harness.agent_driver import AgentContractError, get_agent

DIRECTORY = Path(__file__).resolve().parent
CUSTOMER_SETTINGS = tomllib.loads((DIRECTORY / "customers.toml").read_text(encoding="utf-8"))
CUSTOMERS = CUSTOMER_SETTINGS["customers"]  # names by id
DEFAULT_CUSTOMER = next(iter(CUSTOMERS), "")
CONTEXT_FIELD = CUSTOMER_SETTINGS["context_field"]

# The functions and classes with which agent.py may create a model.
CHAT_MODEL_FACTORIES = [
    "langchain.agents.factory.init_chat_model",  # for create_agent("openai:...")
    "langchain.chat_models.init_chat_model",
    "langchain_ollama.ChatOllama",
    "langchain_openai.ChatOpenAI",
]
EMBEDDINGS_FACTORIES = [
    "langchain.embeddings.init_embeddings",
    "langchain_ollama.OllamaEmbeddings",
    "langchain_openai.OpenAIEmbeddings",
]


def load_models():
    """Import models.py. Exit with instructions if that fails, as it does with no API key."""
    try:
        return importlib.import_module("models")
    except Exception as error:
        sys.exit(
            f"models.py cannot create its models: {error}\n\n"
            "Copy .env.example to .env, and add your API key.\n"
            "With no key, use the stand-in, as in: python stand_in.py chat.py"
        )


def load_agent():
    """Import agent.py, and return its `agent`, which uses the models in models.py."""
    os.chdir(DIRECTORY)  # agent.py opens data.db and documents/ by relative path
    models = load_models()
    with ExitStack() as patches:
        for name in CHAT_MODEL_FACTORIES:
            patches.enter_context(patch(name, return_value=models.model))
        for name in EMBEDDINGS_FACTORIES:
            patches.enter_context(patch(name, return_value=models.embeddings))
        module = importlib.import_module("agent")
    try:
        agent = get_agent(module)
    except AgentContractError as error:
        sys.exit(str(error))
    return getattr(agent, "bound", agent)  # the graph inside `with_retry` and such


def create_serializer():
    """Return a serializer that may restore agent.py's classes, such as its response format."""
    classes = [value for value in vars(sys.modules["agent"]).values() if isinstance(value, type)]
    return JsonPlusSerializer(allowed_msgpack_modules=classes)


def build_context(customer: str) -> dict | None:
    """Return what the tools read as `runtime.context`. A project may have no customers."""
    return {CONTEXT_FIELD: customer} if customer else None


def add_customer_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--customer", choices=CUSTOMERS, default=DEFAULT_CUSTOMER, help="an id in customers.toml"
    )
