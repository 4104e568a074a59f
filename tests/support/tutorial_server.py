"""The scripted provider as a loopback server. It uses none of the harness's code."""

import json

import httpx2

from tests.support.model_server import SSE_HEADERS, FakeModelServer
from tests.support.tutorial_provider import (
    INPUT_TOKENS,
    MISSING_MODEL,
    MISSING_MODEL_MESSAGE,
    OUTPUT_TOKENS,
    Prompt,
    create_completion,
    create_embeddings,
    create_reply,
    embed_texts,
    get_text,
    parse_call,
    parse_chat_prompt,
    split_tokens,
)


class TutorialServer(FakeModelServer):
    """Implements Chat Completions, the Responses API and Ollama's API."""

    def __init__(self):
        super().__init__()
        self.prompts = []  # a `Prompt`, or the texts to embed
        self._conversations = {None: []}  # by response id

    def handle_request(self, request):
        path = request.url.path
        if path == "/api/tags":
            return httpx2.Response(200, json={"models": [{"model": "llama3.2:latest"}]})
        body = json.loads(request.content)
        if "embed" in path:
            self.prompts.append(body["input"])
            ollama_body = {"embeddings": embed_texts(body["input"])}
            return httpx2.Response(200, json=create_embeddings(body["input"]) | ollama_body)
        if path == "/v1/responses":
            return self._create_response(body)
        if path == "/api/generate":
            texts = {"system": body.get("system"), "user": body["prompt"]}
            body["messages"] = [
                {"role": role, "content": texts[role]} for role in texts if texts[role]
            ]
            body["format"] = None
        prompt = parse_chat_prompt(body)
        self.prompts.append(prompt)
        is_ollama = path.startswith("/api/")
        if prompt.model == MISSING_MODEL:
            error = MISSING_MODEL_MESSAGE if is_ollama else {"message": MISSING_MODEL_MESSAGE}
            return httpx2.Response(404, json={"error": error})
        return (respond_as_ollama if is_ollama else respond_as_openai)(body, create_reply(prompt))

    def _create_response(self, body):
        messages = self._conversations[body.get("previous_response_id")] + parse_input(
            body["input"]
        )
        instructions = [("system", body["instructions"], [])] if "instructions" in body else []
        tools = {tool["name"]: tool["parameters"] for tool in body.get("tools", ())}
        schema = body.get("text", {}).get("format", {}).get("schema")
        prompt = Prompt(body["model"], instructions + messages, tools, schema)
        self.prompts.append(prompt)
        reply = create_reply(prompt)
        response_id = f"resp_{len(self._conversations)}"
        self._conversations[response_id] = [*messages, ("assistant", reply.text, [])]
        response = create_response_object(response_id, reply)
        if body.get("stream"):
            return create_event_stream(iterate_response_events(response))
        return httpx2.Response(200, json=response)


def create_event_stream(events):
    content = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return httpx2.Response(200, headers=SSE_HEADERS, content=content + "data: [DONE]\n\n")


def respond_as_openai(body, reply):
    completion = create_completion(reply)
    if not body.get("stream"):
        return httpx2.Response(200, json=completion)
    [choice], usage = completion["choices"], completion.pop("usage")
    calls = choice["message"].get("tool_calls", ())
    deltas = [{"role": "assistant"}, *({"content": token} for token in split_tokens(reply.text))]
    deltas += [{"tool_calls": [call | {"index": index}]} for index, call in enumerate(calls)]
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
    completion["object"] = "chat.completion.chunk"
    chunks = [completion | {"choices": [item]} for item in choices]
    if body.get("stream_options"):
        chunks.append(completion | {"choices": [], "usage": usage})
    return create_event_stream(chunks)


def respond_as_ollama(body, reply):
    def create_part(text, **fields):
        message = {"role": "assistant", "content": text}
        return {"model": "scripted", "message": message, "response": text, "done": False} | fields

    tokens = split_tokens(reply.text) if body["stream"] else []
    last_part = create_part(
        "" if body["stream"] else reply.text,
        done=True,
        done_reason="stop",
        prompt_eval_count=INPUT_TOKENS,
        eval_count=OUTPUT_TOKENS,
    )
    if reply.calls:
        last_part["message"]["tool_calls"] = [
            {"function": {"name": name, "arguments": args}} for _, name, args in reply.calls
        ]
    parts = [*map(create_part, tokens), last_part]
    return httpx2.Response(200, content="\n".join(map(json.dumps, parts)))


def parse_input(items):
    if isinstance(items, str):
        return [("user", items, [])]
    messages = []
    for item in items:
        if item.get("type") == "function_call":
            messages.append(("assistant", "", [parse_call(item)]))
        elif item.get("type") == "function_call_output":
            messages.append(("tool", get_text(item["output"]), []))
        else:
            messages.append((item["role"], get_text(item["content"]), []))
    return messages


def create_response_object(response_id, reply):
    output = [
        {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id}
        | {"name": name, "arguments": json.dumps(args)}
        for call_id, name, args in reply.calls
    ]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        output = [{"type": "message", "id": "msg_1", "role": "assistant", "content": content}]
    return {
        "id": response_id,
        "object": "response",
        "created_at": 0,
        "model": "scripted",
        "status": "completed",
        "output": [item | {"status": "completed"} for item in output],
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def iterate_response_events(response):
    yield {"type": "response.created", "response": response | {"output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        position = {"output_index": index, "content_index": 0, "item_id": item["id"]}
        if item["type"] == "message":
            [part] = item["content"]
            yield {"type": "response.output_item.added", "item": item | {"content": []}, **position}
            yield {"type": "response.content_part.added", "part": part | {"text": ""}, **position}
            for token in split_tokens(part["text"]):
                yield {"type": "response.output_text.delta", "delta": token, **position}
        else:
            yield {"type": "response.output_item.added", "item": item, **position}
        yield {"type": "response.output_item.done", "item": item, **position}
    yield {"type": "response.completed", "response": response}
