from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.messages import trim_messages
from langgraph.checkpoint.memory import InMemorySaver

summarizer = SummarizationMiddleware("gpt-4o-mini", trigger=("messages", 4), keep=("messages", 1))
agent = create_agent("gpt-4o-mini", middleware=[summarizer], checkpointer=InMemorySaver())
for text in ("I am planning a trip.", "It is in May.", "What should I pack?"):
    result = agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "trip"}})
    print(len(result["messages"]), result["messages"][-1].text)
print(len(trim_messages(result["messages"], max_tokens=30, token_counter="approximate")))
