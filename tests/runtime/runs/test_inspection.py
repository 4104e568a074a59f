"""What the inspector reads from a turn: the timeline and the recorded requests."""

import json
import weakref

from components.common import limits
from components.runtime.runs.chat import RequestLog
from components.runtime.runs.exchanges import format_request_diff, list_exchanges
from components.runtime.runs.steps import Request, Turn
from components.runtime.runs.timeline import build_timeline
from tests.support.runs import ask_shop


def test_timeline_places_four_messages_on_the_agent_graph():
    turn = ask_shop("How much are the pants?")
    timeline = build_timeline(turn)
    message_classes = [event.message[0] for event in timeline if event.message]
    assert message_classes == ["HumanMessage", "AIMessage", "ToolMessage", "AIMessage"]
    assert [(event.node, event.actor) for event in timeline[1:4]] == [
        ("model", "LangChain"),
        ("model", "The model"),
        ("tools", "Your Python"),
    ]
    assert turn.graph.nodes == ("__start__", "model", "tools", "__end__")


def test_request_diff_is_the_same_json_with_only_new_messages_marked():
    turn = ask_shop("How much are the pants?")
    first_body, second_body = (exchange.body for exchange in list_exchanges(turn))
    lines = format_request_diff(second_body, first_body).split("\n")
    assert json.loads("\n".join(line[1:] for line in lines)) == second_body
    marked_text = "\n".join(line[1:] for line in lines if line.startswith("+"))
    assert json.loads(f"[{marked_text}]") == second_body["messages"][-2:]


def test_request_log_discards_the_oldest_bodies_over_its_limit():
    body = bytes(limits.RECORDED_BODIES_MB * 400_000)  # two fit in the limit
    turns = [Turn("?", steps=[Request("/", body)]) for _ in range(4)]
    request_log = RequestLog()
    for turn in turns:
        request_log.add(turn)
    assert [turn.steps[0].body is not None for turn in turns] == [False, False, True, True]


def test_request_log_does_not_keep_a_removed_turn():
    turn = Turn("?", steps=[Request("/", bytes(limits.RECORDED_BODIES_MB * 2**20))])
    reference, request_log = weakref.ref(turn), RequestLog()
    request_log.add(turn)
    del turn
    assert reference() is None
    request_log.add(Turn("?", steps=[Request("/", b"over the limit")]))
