"""A pharmacy's counter assistant. Its data is sample data, and no medical advice."""

# stage: prescriptions
import sqlite3
from contextlib import closing
from dataclasses import dataclass  # stage: privacy

# end
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware  # stage: transfer
from langchain.chat_models import init_chat_model
# stage: privacy
from langchain.tools import ToolRuntime, tool
# before:
# from langchain.tools import tool
# end
from langgraph.checkpoint.memory import InMemorySaver  # stage: memory

SYSTEM_PROMPT = (
    "You are a pharmacy's counter assistant. Quote only what your tools return. "
    "Give no medical advice: refer such questions to the pharmacist."
)
PRICES = {"sun cream": 8.50, "plasters": 2.20, "hand gel": 1.95}  # in pounds

# In the app, the model selected in the sidebar answers, whatever is named here.
model = init_chat_model(
    "openai:gpt-6-luna", reasoning_effort="none", use_responses_api=False
)


# stage: privacy
@dataclass
class Context:
    customer_id: str


# end
@tool
def get_price(item: str) -> str:
    """Get the price of an item."""
    if price := PRICES.get(item.lower()):
        return f"The price of {item} is £{price:.2f}."
    return f"We do not sell {item}. We sell {', '.join(PRICES)}."


# stage: prescriptions
@tool
# stage: privacy
def get_prescription(number: str, runtime: ToolRuntime[Context]) -> str:
# before:
# def get_prescription(number: str) -> str:
# end
    """Get the status, branch and last collection date of a prescription."""
    with closing(sqlite3.connect("data.db")) as connection:
        row = connection.execute(
            "SELECT status, branch, collect_by FROM prescriptions "
            # stage: privacy
            "WHERE prescription_no = ? AND customer_id = ?",
            (number, runtime.context.customer_id),
            # before:
            # "WHERE prescription_no = ?",
            # (number,),
            # end
        ).fetchone()
    if row is None:
        return f"Prescription {number} was not found."
    status, branch, collect_by = row
    return f"Prescription {number} is {status}, at {branch} until {collect_by}."


# end
# stage: transfer
@tool
def transfer_prescription(
    number: str, branch: str, runtime: ToolRuntime[Context]
) -> str:
    """Transfer a prescription to another branch: Harbour, Station or Hillside."""
    with closing(sqlite3.connect("data.db")) as connection:
        branches = [row[0] for row in connection.execute("SELECT branch FROM branches")]
        if branch not in branches:
            return f"There is no such branch. The branches are {', '.join(branches)}."
        cursor = connection.execute(
            "UPDATE prescriptions SET branch = ? "
            "WHERE prescription_no = ? AND customer_id = ?",
            (branch, number, runtime.context.customer_id),
        )
        connection.commit()
    if cursor.rowcount == 0:
        return f"Prescription {number} was not found."
    return f"Prescription {number} was transferred to {branch}."


# end
agent = create_agent(
    model,
    tools=[
        get_price,
        get_prescription,  # stage: prescriptions
        transfer_prescription,  # stage: transfer
    ],
    system_prompt=SYSTEM_PROMPT,
    checkpointer=InMemorySaver(),  # stage: memory
    context_schema=Context,  # stage: privacy
    # stage: transfer
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"transfer_prescription": True})],
    # end
)
