"""A support agent for the shop."""

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain.tools import tool

SYSTEM_PROMPT = """You are a shop's support agent. Prices are in rupees (₹).
Use your tools, and state only what they return. Keep your answers short."""
PRICES = {"shoes": 799, "hat": 399, "bag": 1420, "shorts": 1299, "pants": 1699}

# In the app, the model that you chose in the sidebar answers, whatever is named here.
model = init_chat_model(
    "openai:gpt-6-luna", reasoning_effort="none", use_responses_api=False
)


# Write the tool get_price here. Then create the agent, and name it `agent`.
