"""A pharmacy's counter assistant. Its data is sample data, and no medical advice."""

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain.tools import tool

SYSTEM_PROMPT = (
    "You are a pharmacy's counter assistant. Quote only what your tools return. "
    "Give no medical advice: refer such questions to the pharmacist."
)
PRICES = {"sun cream": 8.50, "plasters": 2.20, "hand gel": 1.95}  # in pounds

# In the app, the model selected in the sidebar answers, whatever is named here.
model = init_chat_model(
    "openai:gpt-6-luna", reasoning_effort="none", use_responses_api=False
)


# Write the tool get_price here. Then create the agent, and name it `agent`.
