"""An HTTP API that streams your agent's reply as server-sent events: python server.py

It has no sign-in, so any caller can be any customer and can approve any call. That is why it
listens only on this computer by default.
"""

import argparse
import json
import logging
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing
from typing import Annotated

import uvicorn
from fastapi import Body, Depends, FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from langchain.agents.middleware.human_in_the_loop import Decision
from langchain.messages import AIMessageChunk
from langgraph.checkpoint.sqlite import SqliteSaver

from harness.agent_driver import ANSWER_FIELD, build_message_input, build_resume_command, read_reply
from loader import CUSTOMERS, DEFAULT_CUSTOMER, build_context, create_serializer, load_agent

agent = load_agent()
app = FastAPI(title="My agent")
locks = defaultdict(threading.Lock)  # by customer


def get_customer(customer: str = DEFAULT_CUSTOMER):
    """Identify the caller. A real service reads this from a login, and never from the URL."""
    if customer not in (CUSTOMERS or [""]):
        raise HTTPException(404, f"The customer {customer!r} is not in customers.toml.")
    # One request at a time for each conversation, or a double click could run a tool twice.
    if not locks[customer].acquire(timeout=5):
        raise HTTPException(409, "The agent is still answering this customer.")
    try:
        yield customer
    finally:
        locks[customer].release()


Customer = Annotated[str, Depends(get_customer)]


@app.post("/chat")
def send_message(message: Annotated[str, Body(embed=True, min_length=1)], customer: Customer):
    """Send a message. A call that still waits for a decision does not run."""
    graph_input = build_message_input(agent, build_config(customer), message)
    return StreamingResponse(stream_turn(graph_input, customer), media_type="text/event-stream")


@app.post("/resume")
def send_decisions(decisions: Annotated[list[Decision], Body(embed=True)], customer: Customer):
    """Continue after an `approval` event, with one decision for each of its calls."""
    state = agent.get_state(build_config(customer))
    calls = read_reply(state.values, state.interrupts).pending_calls
    if not calls or len(decisions) != len(calls):
        raise HTTPException(409, f"Send one decision for each paused call. Paused: {len(calls)}.")
    for call, decision in zip(calls, decisions, strict=True):
        if decision["type"] not in call.allowed_decisions:
            raise HTTPException(422, f"{call.name} allows only {call.allowed_decisions}.")
    command = build_resume_command(state.interrupts, decisions)
    return StreamingResponse(stream_turn(command, customer), media_type="text/event-stream")


def stream_turn(graph_input, customer: str):
    """Yield `token` events, and then one `answer`, `approval` or `error` event."""
    config = build_config(customer)
    try:
        # In the "messages" mode, `stream` yields each chunk as soon as the model writes it.
        stream = agent.stream(
            graph_input, config, context=build_context(customer), stream_mode="messages"
        )
        for text in extract_tokens(stream):
            yield format_event("token", text=text)
    except Exception as error:  # the status code is already sent, so the error is an event
        logging.exception("The agent failed")
        yield format_event("error", type=type(error).__name__)
        return
    state = agent.get_state(config)
    reply = read_reply(state.values, state.interrupts)
    if reply.pending_calls:
        yield format_event("approval", calls=[call._asdict() for call in reply.pending_calls])
    else:
        yield format_event("answer", text=reply.answer, structured=reply.structured_response)


def extract_tokens(stream):
    """Yield the new text in each chunk. A structured response has it in a tool call's arguments."""
    message, sent_text = None, ""
    for chunk, metadata in stream:
        if metadata["langgraph_node"] != "model" or not isinstance(chunk, AIMessageChunk):
            continue
        if message is None or message.id != chunk.id:
            message, sent_text = chunk, ""
        else:
            message += chunk
        answers = [str(call["args"].get(ANSWER_FIELD, "")) for call in message.tool_calls]
        text = message.text + "".join(answers)
        if len(text) > len(sent_text):
            yield text[len(sent_text) :]
            sent_text = text


def build_config(customer: str) -> dict:
    return {"configurable": {"thread_id": customer or "chat"}}


def format_event(name: str, **data) -> str:
    return f"event: {name}\ndata: {json.dumps(data, ensure_ascii=False)}\n\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args()
    with closing(sqlite3.connect("conversations.db", check_same_thread=False)) as connection:
        agent.checkpointer = SqliteSaver(connection, serde=create_serializer())
        uvicorn.run(app, host=options.host, port=options.port)
