from datetime import date
from enum import Enum

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel


class Status(Enum):
    DRAFT = "draft"
    SENT = "sent"


class Letter(BaseModel):
    text: str = ""
    status: Status = Status.DRAFT
    due_date: date = date(2030, 1, 31)
    tags: set[str] = set()


def write_draft(letter: Letter):
    return {"text": ChatOpenAI().invoke("Draft a reminder.").text, "tags": {"reminder"}}


def review_draft(letter: Letter):
    return {"text": letter.text + interrupt("Add a closing line."), "status": Status.SENT}


builder = StateGraph(Letter).add_sequence([write_draft, review_draft])
graph = builder.add_edge(START, "write_draft").compile(checkpointer=MemorySaver())
config = {"configurable": {"thread_id": "1"}}
graph.invoke(Letter(due_date=date(2030, 2, 1)), config)
print(graph.get_state(config).next)
graph.invoke(Command(resume=" Thank you."), config)
print(graph.get_state(config).values)
