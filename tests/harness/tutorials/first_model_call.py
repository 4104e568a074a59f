import getpass
import os

from dotenv import load_dotenv
from langchain.chat_models import init_chat_model

load_dotenv()
if not os.environ.get("OPENAI_API_KEY"):
    os.environ["OPENAI_API_KEY"] = getpass.getpass("Enter your API key: ")

model = init_chat_model("gpt-4o-mini", model_provider="openai", temperature=0)
response = model.invoke("Why do boats float?")
print(response.content)
print(response.usage_metadata["total_tokens"], response.response_metadata["finish_reason"])
