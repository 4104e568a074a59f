"""Serve your agent's tools over the Model Context Protocol (MCP), and use them from a new agent.

python mcp_tools.py "A question"    starts the server, and asks an agent that uses its tools
python mcp_tools.py --serve         only the server, on stdin and stdout, for any MCP client
"""

import argparse
import asyncio
import json
import os
import sys
import uuid
from contextlib import redirect_stdout
from typing import Any

from fastmcp import FastMCP
from fastmcp.client.transports import StdioTransport
from fastmcp.server.dependencies import get_context
from fastmcp.tools import InputRequiredToolResult, Tool, ToolResult
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain.messages import AIMessage, ToolCall
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

from harness.agent_driver import build_resume_command, read_reply
from loader import add_customer_option, build_context, load_agent, load_models

# The server


class ServedTool(Tool):
    """One of the agent's tools. Calling its function directly would skip approval and context.

    So the call enters the agent's graph as if the model had made it, and the graph stops before
    the next model call. The tool gets its `ToolRuntime`, and the middleware around it still runs.
    """

    agent: Any
    context: dict | None  # fixed when the server starts, so no tool call can choose a customer

    async def run(self, arguments: dict) -> ToolResult:
        request = get_context()
        responses = request.input_responses or {}
        return await asyncio.to_thread(self.run_graph, arguments, request.request_state, responses)

    def run_graph(self, arguments: dict, paused_thread_id: str | None, responses: dict):
        thread_id = paused_thread_id or uuid.uuid4().hex
        config = {"configurable": {"thread_id": thread_id}}

        def run_until_model(graph_input):
            self.agent.invoke(graph_input, config, context=self.context, interrupt_before=["model"])
            return self.agent.get_state(config)

        if paused_thread_id:  # the client has come back with a person's decisions
            interrupts = self.agent.get_state(config).interrupts
            decisions = [
                {"type": "approve" if responses[str(index)].action == "accept" else "reject"}
                for index in range(len(responses))
            ]
            state = run_until_model(build_resume_command(interrupts, decisions))
        else:
            state = run_until_model({"messages": [("user", f"Call {self.name}.")]})
            if state.next == ("model",):  # otherwise, middleware has refused the request
                call = AIMessage("", tool_calls=[ToolCall(name=self.name, args=arguments, id="1")])
                self.agent.update_state(config, {"messages": [call]}, as_node="model")
                state = run_until_model(None)

        if calls := read_reply(state.values, state.interrupts).pending_calls:
            return request_approval(calls, thread_id)
        self.agent.checkpointer.delete_thread(thread_id)
        messages = state.values["messages"]
        if result := next((message for message in messages if message.type == "tool"), None):
            return ToolResult(result.text, is_error=result.status == "error")
        return ToolResult(messages[-1].text, is_error=True)


def request_approval(calls, thread_id: str) -> ToolResult:
    """Have the client ask a person about each of `calls`. MCP calls this elicitation."""
    requests = {}
    for index, call in enumerate(calls):
        question = f"Approve {call.name} {json.dumps(call.arguments, ensure_ascii=False)}?"
        no_fields = {"type": "object", "properties": {}}
        form = ElicitRequestFormParams(message=question, requested_schema=no_fields)
        requests[str(index)] = ElicitRequest(params=form)
    result = InputRequiredResult(input_requests=requests, request_state=thread_id)
    return InputRequiredToolResult(result)


def serve_tools(customer: str) -> None:
    with redirect_stdout(sys.stderr):  # stdout is for the protocol, and agent.py may print
        agent = load_agent()
    if not {"model", "tools"} <= agent.nodes.keys():
        sys.exit("There is nothing to serve. Write `agent = create_agent(model, tools=[...])`.")
    agent.checkpointer = InMemorySaver()
    server = FastMCP("My agent's tools")
    for tool in agent.nodes["tools"].bound.tools_by_name.values():
        schema = convert_to_openai_tool(tool)["function"]  # name, description and parameters
        server.add_tool(ServedTool(**schema, agent=agent, context=build_context(customer)))
    server.run(show_banner=False, log_level="WARNING")


# The client


async def ask_agent(question: str) -> None:
    model = load_models().model
    # The server is a child process: the command that started this one, with --serve added.
    transport = StdioTransport(sys.executable, [*sys.orig_argv[1:], "--serve"], dict(os.environ))
    async with MCPAdapter(transport) as adapter:
        tools = await adapter.list_tools()
        print("Tools from the server:", ", ".join(tool.name for tool in tools))

        # This agent knows nothing about agent.py. MCP tools are async, so it needs `ainvoke`.
        agent = create_agent(model, tools, checkpointer=InMemorySaver())
        config = {"configurable": {"thread_id": "mcp"}}
        result = await agent.ainvoke({"messages": [("user", question)]}, config)
        while interrupts := result.get("__interrupt__"):  # an elicitation pauses the agent
            answers = {item.id: ask_for_approval(item.value["requests"]) for item in interrupts}
            result = await agent.ainvoke(Command(resume=answers), config)
        print("Agent:", result["messages"][-1].text)


def ask_for_approval(requests: list[dict]) -> dict:
    responses = {}
    for request in requests:
        is_approved = input(f"{request['message']} [y/N] ").strip().lower() in ("y", "yes")
        response = {"action": "accept", "content": {}} if is_approved else {"action": "decline"}
        responses[request["key"]] = response
    return {"responses": responses}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Your agent's tools, over MCP.")
    parser.add_argument("question", nargs="?", help="for an agent that uses the server's tools")
    parser.add_argument("--serve", action="store_true", help="run only the server")
    add_customer_option(parser)
    options = parser.parse_args()
    if options.serve:
        serve_tools(options.customer)
    else:
        asyncio.run(ask_agent(options.question or input("You: ")))
