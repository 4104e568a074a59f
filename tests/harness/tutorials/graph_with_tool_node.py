from langchain.chat_models import init_chat_model
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def convert_miles(miles: float) -> float:
    """Convert miles to kilometers."""
    return round(miles * 1.609, 2)


llm = init_chat_model("openai:gpt-4o-mini").bind_tools([convert_miles])


def call_model(state: MessagesState):
    return {"messages": [llm.invoke(state["messages"])]}


builder = StateGraph(MessagesState)
builder.add_node("chatbot", call_model)
builder.add_node("tools", ToolNode([convert_miles]))
builder.add_edge(START, "chatbot")
builder.add_conditional_edges("chatbot", tools_condition)
builder.add_edge("tools", "chatbot")
graph = builder.compile()
print(graph.get_graph().draw_mermaid())
print(graph.invoke({"messages": "How far is it?"})["messages"][-1].content)
