"""Replacing the main agent's system prompt, however agent.py builds the agent."""

import pytest

from components.harness.cases.chat_format import create_tool_call_message
from components.harness.cases.command import build_run_case_command
from components.harness.cases.schema import Case, CaseTurn

CASE = Case("greeting", "A greeting", (CaseTurn("Hi", repeat=2),))
PREAMBLE = """
from langchain.agents import create_agent
from langchain.agents.middleware import before_model, dynamic_prompt
from langchain.chat_models import init_chat_model
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

model = init_chat_model("openai:gpt-6-luna", use_responses_api=False)

class Response(BaseModel):
    answer: str

def create_node(prompt):
    return lambda state: {"messages": [model.invoke([("system", prompt), *state["messages"]])]}

def create_graph(**nodes):
    graph = StateGraph(MessagesState).add_sequence(list(nodes.items()))
    return graph.add_edge(START, next(iter(nodes))).compile()
"""
# The code, and the system prompt of each request in one turn. "new" is the configuration's.
AGENTS = {
    "argument": ("agent = create_agent(model, system_prompt='own')", ["new"]),
    "no prompt": ("agent = create_agent(model)", ["new"]),
    "structured": ("agent = create_agent(model, response_format=Response)", ["new"]),
    "responses api": (
        "model = init_chat_model('openai:gpt-6-luna', use_responses_api=True)\n"
        "agent = create_agent(model, system_prompt='own')",
        ["new"],
    ),
    "dynamic prompt": (
        "agent = create_agent(model, middleware=[dynamic_prompt(lambda request: 'own')])",
        ["new"],
    ),
    "subagent in a tool": (
        "def ask_expert():\n"
        "    'Ask an expert.'\n"
        "    create_agent(model, system_prompt='expert').invoke({'messages': ['Help']})\n"
        "    return 'Done'\n"
        "agent = create_agent(model, [ask_expert], system_prompt='own')",
        ["new", "expert", "new"],
    ),
    "middleware hook": (
        "@before_model\n"
        "def check_input(state, runtime):\n"
        "    create_node('guardrail')(state)\n"
        "agent = create_agent(model, system_prompt='own', middleware=[check_input])",
        ["guardrail", "new"],
    ),
    "graph nodes": (
        "agent = create_graph(main=create_node('own'), expert=create_node('expert'))",
        ["new", "expert"],
    ),
    "router and subgraphs": (
        "def route(state):\n"
        "    model.with_structured_output(Response).invoke([('system', 'router'), 'Hi'])\n"
        "main, expert = (create_agent(model, system_prompt=p) for p in ('own', 'expert'))\n"
        "agent = create_graph(route=route, main=main, expert=expert)",
        ["router", "new", "expert"],
    ),
}


def respond(request):
    """Call `ask_expert` if it is offered and has not answered. Otherwise answer with JSON."""
    body, message = request["body"], {"role": "assistant", "content": '{"answer": "Hello"}'}
    if "ask_expert" in str(body.get("tools")) and body["messages"][-1]["role"] == "user":
        message = create_tool_call_message("call_1", "ask_expert", {})
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    completion = {"id": "1", "object": "chat.completion", "created": 0, "model": "fake"}
    return {"type": "api", "status": 200, "body": completion | {"choices": [choice]}}


def list_system_prompts(harness, source, system_prompt):
    command = build_run_case_command(PREAMBLE + source, CASE, is_live=True)
    record = harness.execute(command | {"system_prompt": system_prompt}, respond)
    assert [
        check for check in record.result["case_result"]["checks"] if not check["is_passed"]
    ] == []
    return [
        message["content"]
        for request in record.requests
        for message in request["body"]["messages"]
        if message["role"] in ("system", "developer")
    ]


@pytest.mark.parametrize(("source", "expected_prompts"), AGENTS.values(), ids=AGENTS)
def test_only_the_main_agent_gets_the_prompt(harness, source, expected_prompts):
    assert list_system_prompts(harness, source, "new") == expected_prompts * 2


def test_empty_prompt_keeps_the_agents_own(cpython_harness):
    assert list_system_prompts(cpython_harness, AGENTS["argument"][0], "") == ["own", "own"]
