"""Replay recorded conversations, and compare every tool call and answer with the recording.

The file holds model-written messages, retrieval questions, Evaluate's starter questions and
the default pack's examples. It includes the tool schemas and results, so only a change in the
stand-in can fail this test. After an intended change, edit the affected steps in the file.
"""

import json
from pathlib import Path

import pytest

from components.llm.stand_in import create_reply

RECORDING = json.loads(Path(__file__).with_name("recorded_conversations.json").read_bytes())


def convert_to_step(reply):
    if not reply.get("tool_calls"):
        return ["answer", reply["content"]]
    functions = [call["function"] for call in reply["tool_calls"]]
    return ["calls", [[call["name"], json.loads(call["arguments"])] for call in functions]]


@pytest.mark.parametrize("page", RECORDING["pages"])
def test_replies_match_the_recording(page):
    system_prompt, tools = (RECORDING["pages"][page][key] for key in ("system_prompt", "tools"))
    conversations = [item["steps"] for item in RECORDING["conversations"] if item["page"] == page]
    assert conversations
    for steps in conversations:
        messages = [{"role": "system", "content": system_prompt}] if system_prompt else []
        pending_ids = []
        for kind, content in steps:
            if kind == "user":
                messages.append({"role": "user", "content": content})
            elif kind == "result":
                call_id = pending_ids.pop(0)
                messages.append({"role": "tool", "tool_call_id": call_id, "content": content})
            else:
                reply = create_reply({"messages": messages, "tools": tools})
                assert convert_to_step(reply) == [kind, content], f"Conversation: {steps[0][1]}"
                messages.append(reply)
                pending_ids = [call["id"] for call in reply.get("tool_calls", ())]
