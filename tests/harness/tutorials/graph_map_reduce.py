import operator
from typing import Annotated, TypedDict

from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

llm = ChatOpenAI(model="gpt-4o-mini")


class State(TypedDict):
    topics: list[str]
    sections: Annotated[list[str], operator.add]
    report: str


def assign_writers(state: State):
    return [Send("write_section", {"topic": topic}) for topic in state["topics"]]


def write_section(task: dict):
    return {"sections": [llm.invoke(f"Write about {task['topic']}.").content]}


def join_sections(state: State):
    return {"report": "\n".join(state["sections"])}


builder = StateGraph(State).add_sequence([write_section, join_sections])
builder.add_conditional_edges(START, assign_writers, ["write_section"])
builder.add_edge("join_sections", END)
print(builder.compile().invoke({"topics": ["wind", "sun", "tides"]})["report"])
