"""The Graph tab: a run, one event at a time, with its active node and its message list."""

import re
from typing import Any

import streamlit as st

from components.runtime.runs.steps import Graph, Turn
from components.runtime.runs.timeline import MIDDLEWARE_NODE, TimelineEvent, build_timeline
from components.ui.markdown import escape_markdown, format_excerpt, format_inline_code

ACTOR_COLORS = {
    "You": "gray",
    "LangChain": "blue",
    "The model": "violet",
    "You, as the model,": "violet",
    "Your Python": "green",
}
MESSAGE_COLORS = {"HumanMessage": "gray", "AIMessage": "violet", "ToolMessage": "green"}
NODE_LABELS = {
    "__start__": "start",
    "__end__": "end",
    "HumanInTheLoopMiddleware.after_model": "HumanInTheLoop\\nMiddleware",
}
# Fill and text colors that are readable in both themes.
NODE_COLORS = ("#e4e6f0", "#14151f")
MIDDLEWARE_NODE_COLORS = ("#fde9c8", "#14151f")
ACTIVE_NODE_COLORS = ("#4f46e5", "#ffffff")
MIN_GRAPH_PIXELS, MAX_GRAPH_PIXELS, PIXELS_PER_NODE = 220, 440, 55
MAX_LISTED_MESSAGES = 6
MESSAGE_CHARS = 300


def render_graph(turn: Turn) -> None:
    timeline = build_timeline(turn)
    index = _render_event_selector(f"timeline_index_{turn.id}", len(timeline))
    event = timeline[index]
    actor = f":{ACTOR_COLORS[event.actor]}[{event.actor}]"
    st.title(f"{actor} {escape_markdown(event.description)}", anchor=False)
    graph_column, message_column = st.columns([2, 3])
    with graph_column:
        if event.scope:
            st.caption(f"Inside {format_inline_code(event.scope)}")
        if graph := event.graph:
            alt = f"The run's graph, with {event.node} highlighted"
            height = min(
                max(PIXELS_PER_NODE * len(graph.nodes), MIN_GRAPH_PIXELS), MAX_GRAPH_PIXELS
            )
            dot = _format_dot(graph, event.node)
            st.graphviz_chart(dot, width="stretch", height=height, alt=alt)
        else:
            st.caption("This step has no compiled graph: it is plain Python.")
    with message_column:
        _render_message_list(turn, timeline[: index + 1])


def render_message(message_type: str, text: str) -> None:
    """Render the start of `text`, after a badge with its LangChain `message_type`."""
    badge = f":{MESSAGE_COLORS[message_type]}-badge[{message_type}]"
    st.markdown(f"{badge} {format_excerpt(text, MESSAGE_CHARS)}")


def _render_event_selector(key: str, event_count: int) -> int:
    """Render Previous, Next and Last. Return the selected index, which is stored under `key`."""
    index: int = min(st.session_state.get(key, 0), event_count - 1)

    def render_button(label: str, target_index: int, **kwargs: Any) -> None:
        st.button(
            label,
            on_click=st.session_state.update,
            args=({key: target_index},),
            disabled=target_index == index or not 0 <= target_index < event_count,
            **kwargs,
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        render_button("Previous", index - 1)
        render_button("Next", index + 1, type="primary")
        render_button("Last", event_count - 1, type="tertiary")
        st.caption(f"Step {index + 1} of {event_count}")
    return index


def _format_dot(graph: Graph, active_node: str | None) -> str:
    """Return `graph` as Graphviz DOT. Highlight `active_node`, and dash conditional edges."""
    node_ids = {name: f"n{index}" for index, name in enumerate(graph.nodes)}
    lines = [
        'bgcolor="transparent"; ranksep=0.3',
        'node [shape=box style="rounded,filled" fontname="sans-serif" margin=0.1 height=0.35]',
        'edge [color="#8b8fa8" penwidth=1.5]',
    ]
    for name, node_id in node_ids.items():
        lines_of_name = (re.sub(r"\W", " ", part) for part in name.split("."))
        label = NODE_LABELS.get(name) or "\\n".join(lines_of_name)
        inactive_colors = MIDDLEWARE_NODE_COLORS if MIDDLEWARE_NODE.fullmatch(name) else NODE_COLORS
        fill_color, text_color = ACTIVE_NODE_COLORS if name == active_node else inactive_colors
        colors = f'color="{fill_color}" fillcolor="{fill_color}" fontcolor="{text_color}"'
        lines.append(f'{node_id} [label="{label}" {colors}]')
    for source, target, is_conditional in graph.edges:
        style = "dashed" if is_conditional else "solid"
        lines.append(f"{node_ids[source]} -> {node_ids[target]} [style={style}]")
    return "digraph {\n" + "\n".join(lines) + "\n}"


def _render_message_list(turn: Turn, events: list[TimelineEvent]) -> None:
    """Render the last messages in the scope of the last of `events`, and count the earlier ones."""
    scope = events[-1].scope
    messages = [event.message for event in events if event.message and event.scope == scope]
    history_length = 0 if scope else turn.history_length or 0
    omitted_count = history_length + max(len(messages) - MAX_LISTED_MESSAGES, 0)
    suffix = f", after {omitted_count} earlier ones" if omitted_count else ""
    st.caption(f"{'Its own' if scope else 'The'} message list{suffix}")
    for message_type, text in messages[-MAX_LISTED_MESSAGES:]:
        render_message(message_type, text)
