from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

agent = create_agent("gpt-4o-mini", checkpointer=InMemorySaver())
for thread_id, text in [("1", "I keep bees."), ("1", "What do I keep?"), ("2", "What do I keep?")]:
    config = {"configurable": {"thread_id": thread_id}}
    print(agent.invoke({"messages": [("user", text)]}, config)["messages"][-1].content)
    print(len(agent.get_state(config).values["messages"]), "messages")
print(len(list(agent.get_state_history({"configurable": {"thread_id": "1"}}))), "checkpoints")
