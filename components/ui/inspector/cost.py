"""The Cost tab: time, tokens and price, in total and for each step."""

import streamlit as st

from components.common.replies import Reply
from components.runtime.runs.steps import EmbeddingCall, ToolResult, Turn
from components.runtime.runs.timeline import list_scoped_steps
lazy from components.llm import prices


def render_cost(turn: Turn) -> None:
    total_cost = prices.calculate_total_cost(turn.provider, turn.model, turn.tokens_by_call)
    input_tokens, output_tokens = turn.tokens
    suffix = " (estimate)" if any(reply.estimated for reply in turn.get_steps(Reply)) else ""
    with st.container(horizontal=True):
        st.metric("Time", f"{turn.seconds:.2f} s")
        st.metric(f"Tokens in{suffix}", f"{input_tokens:,}")
        st.metric(f"Tokens out{suffix}", f"{output_tokens:,}")
        if total_cost is not None:
            escaped_cost = prices.format_dollars(total_cost).replace("$", "\\$")
            st.metric("Cost (estimate, at list price)", escaped_cost)

    rows = [
        _build_row(turn, step, scope)
        for step, scope, _ in list_scoped_steps(turn)
        if isinstance(step, Reply | EmbeddingCall | ToolResult)
    ]
    if rows:
        st.dataframe(rows, hide_index=True, placeholder="", alt="Time and tokens of each step")
    if turn.get_steps(EmbeddingCall):
        st.caption("The totals are for the chat model. The embeddings' tokens are estimates.")
    if turn.provider == "offline":
        st.caption("The stand-in is free. It counts about four characters as a token.")
    elif turn.provider == "human":
        st.caption("You were the model, so this cost nothing. The time is the time that you took.")
    elif total_cost is None and turn.tokens_by_call:
        st.caption("No price is known for this model.")


def _build_row(
    turn: Turn, step: Reply | EmbeddingCall | ToolResult, scope: str
) -> dict[str, object]:
    """Return the table row for `step`. Only a model call has tokens and a cost."""
    seconds, suffix = round(step.seconds, 3), f" (inside {scope})" if scope else ""
    if isinstance(step, ToolResult):
        return {"Step": f"Tool: {step.call.name}{suffix}", "Seconds": seconds}
    if isinstance(step, EmbeddingCall):
        label, output_tokens = f"Embeddings: {step.model}", 0
        cost = prices.calculate_cost(step.provider, step.model, step.input_tokens, 0)
    else:
        label, output_tokens = "Model call", step.output_tokens
        cost = prices.calculate_cost(turn.provider, turn.model, step.input_tokens, output_tokens)
    row: dict[str, object] = {
        "Step": f"{label}{suffix}",
        "Seconds": seconds,
        "Tokens in": step.input_tokens,
        "Tokens out": output_tokens,
    }
    if cost is not None:
        row["Cost"] = prices.format_dollars(cost)
    return row
