"""A support agent for the shop."""

# stage: data
import sqlite3
from contextlib import closing
from dataclasses import dataclass  # stage: identity
from pathlib import Path  # stage: retrieval
from typing import Literal  # stage: structured

# end
from langchain.agents import create_agent
# stage: middleware
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    PIIMiddleware,
    ToolErrorMiddleware,
    wrap_model_call,
)
# before:
# from langchain.agents.middleware import HumanInTheLoopMiddleware  # stage: approval
# end
from langchain.agents.structured_output import ToolStrategy  # stage: structured
from langchain.chat_models import init_chat_model
from langchain.embeddings import init_embeddings  # stage: retrieval
from langchain.messages import trim_messages  # stage: middleware
# stage: identity
from langchain.tools import ToolRuntime, tool
# before:
# from langchain.tools import tool
# end
from langchain_core.vectorstores import InMemoryVectorStore  # stage: retrieval
from langchain_text_splitters import RecursiveCharacterTextSplitter  # stage: retrieval
from langgraph.checkpoint.memory import InMemorySaver  # stage: memory
from pydantic import BaseModel, Field  # stage: structured

SYSTEM_PROMPT = """You are a shop's support agent. Prices are in rupees (₹).
Use your tools, and state only what they return. Keep your answers short."""
PRICES = {"shoes": 799, "hat": 399, "bag": 1420, "shorts": 1299, "pants": 1699}

# In the app, the model that you chose in the sidebar answers, whatever is named here.
model = init_chat_model(
    "openai:gpt-6-luna", reasoning_effort="none", use_responses_api=False
)


# A tool is a function. The model reads its name, its parameters and its docstring.
@tool
def get_price(item: str) -> str:
    """Get the price of one item, such as shoes."""
    price = PRICES.get(item.lower())
    if price is None:
        return f"We do not sell {item}. We sell: {', '.join(PRICES)}."
    return f"The price of the {item} is ₹{price}."


# stage: identity
# The caller supplies the context. The model can neither read it nor change it.
@dataclass
class Context:
    customer_id: str


# end
# stage: data
# Each ? is a parameter: SQLite treats its value as data, and never as SQL.
@tool
# stage: identity
def get_order(order_id: str, runtime: ToolRuntime[Context]) -> str:
# before:
# def get_order(order_id: str) -> str:
# end
    """Get the status, delivery date and other details of an order, by its id."""
    with closing(sqlite3.connect("data.db")) as connection:
        connection.row_factory = sqlite3.Row
        row = connection.execute(
            # stage: identity
            "SELECT * FROM orders WHERE order_id = ? AND customer_id = ?",
            (order_id, runtime.context.customer_id),
            # before:
            # "SELECT * FROM orders WHERE order_id = ?",
            # (order_id,),
            # end
        ).fetchone()
    if row is None:
        return f"Order {order_id} was not found."
    return str(dict(row))


# end
# stage: retrieval
# Split the documents into chunks, embed each chunk, and store the vectors.
splitter = RecursiveCharacterTextSplitter(chunk_size=400, chunk_overlap=50)
store = InMemoryVectorStore(init_embeddings("openai:text-embedding-3-small"))
for path in sorted(Path("documents").iterdir()):
    store.add_texts(splitter.split_text(path.read_text(encoding="utf-8")))


@tool
def search_documents(query: str) -> str:
    """Search the shop's handbook: returns, delivery, warranty and other policies.

    If the passages do not answer the question, say that you do not know.
    """
    chunks = store.similarity_search(query, k=3)
    return "\n\n".join(chunk.page_content for chunk in chunks)


# end
# stage: approval
# This tool changes data, so the middleware below pauses the agent before it runs.
@tool
def refund_order(order_id: str, amount: int, runtime: ToolRuntime[Context]) -> str:
    """Refund an amount in rupees for an order. Use it only if the customer asks."""
    with closing(sqlite3.connect("data.db")) as connection:
        cursor = connection.execute(
            "UPDATE orders SET refunded = refunded + ? "
            "WHERE order_id = ? AND customer_id = ? "
            "AND ? BETWEEN 1 AND total - refunded",
            (amount, order_id, runtime.context.customer_id, amount),
        )
        connection.commit()
    if cursor.rowcount == 0:
        return "Not refunded: the order was not found, or the amount is not valid."
    return f"Refunded ₹{amount} for order {order_id}."


# end
# stage: structured
# The model fills in these fields, so other code can read every reply.
class Ticket(BaseModel):
    """Your final reply to the customer's message."""

    answer: str = Field(description="The text that the customer reads")
    category: Literal["question", "complaint", "refund"]
    order_id: str | None = Field(default=None, description="The order, if any")


# end
# stage: middleware
def describe_error(error, request):
    """Return the text that the model receives in place of a tool's exception."""
    return f"{request.tool_call['name']} failed. Ask the customer to try again later."


# This runs around every model call. The checkpointer still keeps all the messages.
@wrap_model_call
def send_recent_messages(request, handler):
    recent_messages = trim_messages(
        request.messages, max_tokens=800, token_counter="approximate", start_on="human"
    )
    # The list is empty if the current turn alone is longer than max_tokens.
    return handler(request.override(messages=recent_messages or request.messages))


# end
# stage: team
@tool
def list_products() -> str:
    """List every product with its price."""
    return "\n".join(f"{item}: ₹{price}" for item, price in PRICES.items())


# A subagent has its own prompt and tools. The main agent calls it like any tool.
gift_advisor = create_agent(
    model,
    tools=[list_products],
    system_prompt="List the products. Then suggest one gift, with its price.",
)


@tool
def ask_gift_advisor(question: str) -> str:
    """Ask a specialist to suggest a gift. Include the budget in the question."""
    result = gift_advisor.invoke({"messages": [("user", question)]})
    return result["messages"][-1].text


# end
agent = create_agent(
    model,
    tools=[
        get_price,
        get_order,  # stage: data
        search_documents,  # stage: retrieval
        refund_order,  # stage: approval
        ask_gift_advisor,  # stage: team
    ],
    system_prompt=SYSTEM_PROMPT,
    checkpointer=InMemorySaver(),  # stage: memory
    context_schema=Context,  # stage: identity
    response_format=ToolStrategy(Ticket),  # stage: structured
    # stage: approval
    middleware=[
        HumanInTheLoopMiddleware(interrupt_on={"refund_order": True}),
        # stage: middleware
        ToolErrorMiddleware(on_error=describe_error),
        ModelCallLimitMiddleware(run_limit=6),
        PIIMiddleware("credit_card", strategy="redact"),
        send_recent_messages,
        # end
    ],
    # end
)
