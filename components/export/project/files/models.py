"""The models that answer in chat.py, server.py, mcp_tools.py and `pytest --live`.

As in the app, they replace whichever models agent.py names. To use another model, edit this file.
"""

from dotenv import load_dotenv
from langchain.chat_models import init_chat_model
from langchain.embeddings import init_embeddings

load_dotenv()  # reads your API key from .env

model = init_chat_model("openai:gpt-6-luna")
embeddings = init_embeddings("openai:text-embedding-3-small")
