"""Creating and running an agent that can pause for a person's approval."""

from collections.abc import Sequence
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.pregel import Pregel
from langgraph.types import Command

from components.common.replies import Reply
from components.harness.cases.grounding import find_unsourced_numbers
from components.packs.tool_loader import NEEDS_APPROVAL
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Decision

Agent = Pregel[Any, Any, Any, Any]


def create_pausing_agent(
    model: BaseChatModel, tools: Sequence[BaseTool], *, step_mode: bool = False, **options: Any
) -> Agent:
    """Call `create_agent`, with a pause before each tool that needs approval.

    With `step_mode`, every tool needs it. All pauses share one `HumanInTheLoopMiddleware`, even
    one in `options`, because `create_agent` rejects two middleware of the same class.
    """
    interrupt_on: dict[str, Any] = {
        tool.name: True for tool in tools if step_mode or (tool.metadata or {}).get(NEEDS_APPROVAL)
    }
    if not interrupt_on:
        return create_agent(model, tools, **options)
    other_middleware = []
    for middleware in options.get("middleware", ()):
        if isinstance(middleware, HumanInTheLoopMiddleware):
            interrupt_on |= middleware.interrupt_on
        else:
            other_middleware.append(middleware)
    pause = HumanInTheLoopMiddleware[Any, Any, Any](interrupt_on)
    options |= {"middleware": [*other_middleware, pause], "checkpointer": InMemorySaver()}
    return create_agent(model, tools, **options)


def run_agent(run: Run, agent: Agent, messages: list[BaseMessage]) -> None:
    """Invoke `agent` on `messages`, and pause `run` at each interrupt.

    When the agent finishes, record the numbers in its answer that have no source in its input.
    """
    if agent.checkpointer:  # use a new one for each turn, so that it is freed with the turn
        agent = agent.copy({"checkpointer": InMemorySaver()})
    config: RunnableConfig = {"configurable": {"thread_id": run.turn.id}}

    def invoke(agent_input: object) -> None:
        output = agent.invoke(agent_input, config, version="v2")
        if output.interrupts:
            requests = output.interrupts[0].value["action_requests"]
            paused_tools = {request["name"] for request in requests}
            calls = run.turn.get_steps(Reply)[-1].calls
            run.pause([call for call in calls if call.name in paused_tools], resume)
        else:
            newest_first = reversed(output.value["messages"])
            sources = (message.text for message in newest_first if message.type != "ai")
            run.turn.unsourced_numbers = find_unsourced_numbers(run.turn.answer, sources)

    def resume(decisions: Sequence[Decision]) -> None:
        invoke(Command(resume={"decisions": list(map(convert_decision, decisions))}))

    invoke({"messages": messages})


def convert_decision(decision: Decision) -> dict[str, Any]:
    """Convert `decision` to the format of `HumanInTheLoopMiddleware`."""
    match decision.choice:
        case "edit":
            action = {"name": decision.call.name, "args": decision.call.args}
            return {"type": "edit", "edited_action": action}
        case "respond":
            return {"type": "respond", "message": decision.result}
    return {"type": decision.choice}
