"""Run a program with no API key and no network: python stand_in.py shop_agent.py

The program's model is replaced by the Agent Workshop's stand-in, a rule-based mock model.
You do not need to read the rules. The code that replaces the model is at the end of this file.
"""

import io
import runpy
import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import httpx2
import langchain.chat_models
import langchain.embeddings
import openai
from langchain_openai import ChatOpenAI, OpenAIEmbeddings

from components.llm.stand_in.messages import create_tool_call, get_message_text
from components.llm.stand_in.responder import create_reply
from components.llm.stand_in.server import MODEL_NAME, handle_request


def create_reply_or_loop(request: dict[str, Any]) -> dict[str, Any]:
    """Return the stand-in's reply, or the next call of the infinite loop in break_it.py.

    That loop is scripted here, because the rules never loop.
    """
    messages = request["messages"]
    asks_for_loop = get_message_text(messages[0]).endswith("calculator. Never stop.")
    if not (request.get("tools") and asks_for_loop):
        return create_reply(request)
    call = create_tool_call("calculate", {"expression": f"{len(messages) // 2} + 1"})
    return {"role": "assistant", "content": None, "tool_calls": [call]}


TRANSPORT = httpx2.MockTransport(partial(handle_request, responder=create_reply_or_loop))


def build_client_options() -> dict[str, Any]:
    """Return the arguments that make an OpenAI client call the stand-in, without a network."""
    http_client = httpx2.Client(transport=TRANSPORT, trust_env=False)
    return {"base_url": "http://stand-in/v1", "api_key": "no-key", "http_client": http_client}


def chat_model(*args: object, **kwargs: object) -> ChatOpenAI:
    """Return the stand-in as a chat model. It accepts and ignores `init_chat_model`'s arguments."""
    async_client = httpx2.AsyncClient(transport=TRANSPORT, trust_env=False)
    return ChatOpenAI(model=MODEL_NAME, http_async_client=async_client, **build_client_options())


def embedding_model(*args: object, **kwargs: object) -> OpenAIEmbeddings:
    """Return the stand-in as an embedding model. It ignores `init_embeddings`'s arguments."""
    return OpenAIEmbeddings(
        model=MODEL_NAME, check_embedding_ctx_length=False, **build_client_options()
    )


def install() -> None:
    """Patch LangChain and OpenAI, so that each model that a program creates is the stand-in."""
    real_client = openai.OpenAI
    vars(langchain.chat_models)["init_chat_model"] = chat_model
    vars(langchain.embeddings)["init_embeddings"] = embedding_model
    vars(openai)["OpenAI"] = lambda **kwargs: real_client(**build_client_options())
    print("Model: the stand-in, a rule-based mock model.")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("Name a program too, as in: python stand_in.py shop_agent.py")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot encode ₹ by default
        sys.stdout.reconfigure(encoding="utf-8")
    with redirect_stdout(sys.stderr):  # an MCP server's stdout is only for its protocol
        install()
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
