import os

from langchain.messages import AIMessage, HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI

llm = ChatOpenAI(model="gpt-4o", api_key=os.environ["OPENAI_API_KEY"], max_tokens=200, timeout=30)
messages = [
    SystemMessage("Translate into Japanese."),
    HumanMessage("Good morning"),
    AIMessage("おはよう ☀️"),
    HumanMessage("Où est la gare ?"),
]
for message in [*messages, llm.invoke(messages)]:
    message.pretty_print()
