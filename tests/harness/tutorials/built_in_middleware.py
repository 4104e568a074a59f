from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    PIIMiddleware,
    ToolRetryMiddleware,
)

attempts = []


def check_status(service: str) -> str:
    """Check the status of a service."""
    attempts.append(service)
    if len(attempts) < 2:
        raise TimeoutError("The service did not respond.")
    return "The service is running."


agent = create_agent(
    "gpt-4o-mini",
    [check_status],
    middleware=[
        PIIMiddleware("email", strategy="redact"),
        ToolRetryMiddleware(max_retries=2, initial_delay=0.01),
        ModelCallLimitMiddleware(run_limit=5),
    ],
)
result = agent.invoke({"messages": [("user", "Check it, and write to user@example.com.")]})
print([message.text for message in result["messages"]], attempts)
