"""A recursion limit that is too low stops a correct run."""

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage

from components.lessons.break_it.case import FailureCase, Script
from components.lessons.break_it.case_tools import calculate
from components.lessons.break_it.options import CaseParameter
from components.llm.scripted_servers import create_counting_server


def broken(model: BaseChatModel, rounds: int, limit: int) -> str:
    agent = create_agent(model, [calculate])
    question = HumanMessage(f"Count to {rounds} with the calculator.")
    result = agent.invoke({"messages": [question]}, {"recursion_limit": limit})
    return result["messages"][-1].text


def fixed(model: BaseChatModel, rounds: int) -> str:
    agent = create_agent(model, [calculate])
    question = HumanMessage(f"Count to {rounds} with the calculator.")
    limit = 2 * rounds + 2
    result = agent.invoke({"messages": [question]}, {"recursion_limit": limit})
    return result["messages"][-1].text


CASE = FailureCase(
    id="find-the-limit",
    parameters=(
        CaseParameter("rounds", "Rounds", 1, maximum=10),
        CaseParameter("limit", "recursion_limit", 3, maximum=50),
    ),
    script=Script("uses exactly that many rounds, then answers", create_counting_server),
    supports_real_model=False,
    broken=broken,
    expected_error="GraphRecursionError",
    fixed=fixed,
    shared_result="grid",
)
