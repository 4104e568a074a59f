"""A terminal chat with your agent that remembers across restarts: python chat.py"""

import argparse
import json
import sqlite3
from contextlib import closing, suppress

from langgraph.checkpoint.sqlite import SqliteSaver

from harness.agent_driver import build_message_input, build_resume_command, read_reply
from loader import add_customer_option, build_context, create_serializer, load_agent


def ask_for_decision(call) -> dict:
    """Ask the person at the terminal about one paused tool call."""
    print(f"Approval needed: {call.name} {json.dumps(call.arguments, ensure_ascii=False)}")
    choice = ""
    while choice not in call.allowed_decisions:
        choice = input(f"Type one of {', '.join(call.allowed_decisions)}: ").strip().lower()
    if choice == "respond":  # the tool does not run, and the model gets this text as its result
        return {"type": "respond", "message": input("The tool's result: ")}
    if choice == "edit":
        return {"type": "edit", "edited_action": {"name": call.name, "args": edit_arguments(call)}}
    return {"type": choice}


def edit_arguments(call) -> dict:
    """Ask for a new value for each argument of `call`."""
    arguments = dict(call.arguments)
    for name, value in call.arguments.items():
        if text := input(f"{name} (Enter keeps {value!r}): ").strip():
            arguments[name] = text
            if not isinstance(value, str):
                with suppress(ValueError):  # the tool reports a value of the wrong type
                    arguments[name] = json.loads(text)
    return arguments


def finish_turn(agent, config: dict, context: dict | None) -> None:
    """Resume the agent until no call waits for a decision. Then print its answer."""
    while (state := agent.get_state(config)).interrupts:
        calls = read_reply(state.values, state.interrupts).pending_calls
        decisions = [ask_for_decision(call) for call in calls]
        agent.invoke(build_resume_command(state.interrupts, decisions), config, context=context)
    print("Agent:", read_reply(state.values, ()).answer)


def run_chat(agent, customer: str) -> None:
    # 2. The thread id selects the conversation. The context tells the tools who is asking.
    config = {"configurable": {"thread_id": customer or "chat"}}
    context = build_context(customer)
    print(f"You are {customer or 'the customer'}. Type new to start again, or quit to exit.")

    # 3. A pause is saved too, so an approval can wait until the program runs again.
    if agent.get_state(config).interrupts:
        finish_turn(agent, config, context)

    while (text := input("You: ").strip()) != "quit":
        if text == "new":
            agent.checkpointer.delete_thread(config["configurable"]["thread_id"])
        elif text:
            # 4. Send only the new message. The checkpointer adds the earlier ones.
            agent.invoke(build_message_input(agent, config, text), config, context=context)
            finish_turn(agent, config, context)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_customer_option(parser)
    customer = parser.parse_args().customer
    agent = load_agent()

    # 1. InMemorySaver forgets when the program ends. SqliteSaver saves every step in a file.
    with closing(sqlite3.connect("conversations.db", check_same_thread=False)) as connection:
        agent.checkpointer = SqliteSaver(connection, serde=create_serializer())
        with suppress(EOFError, KeyboardInterrupt):
            run_chat(agent, customer)
