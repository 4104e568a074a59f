"""A solution of the default project that differs from solution.py wherever the guides allow."""

import json
import re
import sqlite3
from enum import Enum
from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    HumanInTheLoopMiddleware,
    ToolCallLimitMiddleware,
)
from langchain.messages import ToolMessage
from langchain.tools import ToolRuntime, tool
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.checkpoint.memory import MemorySaver
from pydantic import BaseModel, Field

CATALOG = {"Shoes": 799, "Hat": 399, "Bag": 1420, "Shorts": 1299, "Pants": 1699}
llm = ChatOpenAI(model="gpt-6-luna")  # with tools, it uses the Responses API


class Login(BaseModel):
    customer_id: str
    language: str = "en"


def execute_sql(sql, **parameters):
    database = sqlite3.connect("data.db", autocommit=True)
    rows = database.execute(sql, parameters).fetchall()
    database.close()
    return rows


def get_price(quantity: int = 1, product_name: str = "") -> dict:
    """Look up a price."""
    price = CATALOG.get(product_name.title())
    return {"total": f"Rs {price * quantity:,.2f}"} if price else {"error": "unknown product"}


@tool("get_order")
def look_up(number: str, runtime: ToolRuntime) -> str:
    """Look up an order."""
    sql = "SELECT customer_id, status, total, delivery_date FROM orders WHERE order_id = :number"
    for owner, *details in execute_sql(sql, number=number):
        if owner == runtime.context.customer_id:
            return json.dumps(details)  # without the note, so the model never reads it
    return "Access denied."


@tool
def refund_order(rupees: float, number: str, runtime: ToolRuntime) -> str:
    """Pay money back."""
    sql = """UPDATE orders SET refunded = :rupees + refunded
        WHERE order_id = :number AND customer_id = :owner"""
    execute_sql(sql, rupees=rupees, number=number, owner=runtime.context.customer_id)
    return "Done."


sections = next(Path("documents").glob("*.md")).read_text(encoding="utf-8").split("## ")
vectors = InMemoryVectorStore.from_texts(sections, OpenAIEmbeddings())


@tool
def search_documents(text: str) -> list[str] | str:
    """Search the policies."""
    matches = vectors.similarity_search_with_score(text, k=2)
    return [chunk.page_content for chunk, score in matches if score > 0.1] or "No match."


@tool
def list_products() -> dict:
    """Show the catalog."""
    return CATALOG


@tool
def ask_gift_advisor(request: str) -> str:
    """Get an idea for a gift."""
    advisor = create_agent(llm, [list_products], system_prompt="You love gifts.")
    return advisor.invoke({"messages": request})["messages"][-1].text


class Category(Enum):
    OTHER = "Other"
    COMPLAINT = "Complaint"
    QUESTION = "Question"


class Outcome(BaseModel):
    category: Category
    priority: int = Field(ge=1, le=5)
    tags: list[str]
    order_id: str | None
    answer: str


class Safeguards(AgentMiddleware):
    def wrap_model_call(self, request, handler):
        starts = [index for index, item in enumerate(request.messages) if item.type == "human"]
        messages = [
            item.model_copy(update={"content": re.sub(r"(\d{4} ){3}", "**** ", item.text)})
            if item.type == "human"
            else item
            for item in request.messages[starts[-2:][0] :]
        ]
        return handler(request.override(messages=messages))

    def wrap_tool_call(self, request, handler):
        try:
            return handler(request)
        except sqlite3.Error:
            return ToolMessage("The database is down.", tool_call_id=request.tool_call["id"])


def is_large_refund(request):
    return request.tool_call["args"]["rupees"] > 1000


review = {"allowed_decisions": ["approve", "edit", "reject"], "when": is_large_refund}
agent = create_agent(
    llm,
    [ask_gift_advisor, search_documents, refund_order, look_up, get_price],
    context_schema=Login,
    response_format=Outcome,  # the provider's own structured output
    checkpointer=MemorySaver(),
    middleware=[
        Safeguards(),
        ToolCallLimitMiddleware(run_limit=4),
        HumanInTheLoopMiddleware({"refund_order": review}, interrupt_mode="per_call"),
    ],
)
