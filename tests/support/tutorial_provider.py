"""The scripted provider on which the tutorial programs run, with and without the harness.

A reply depends only on the request. The model calls every tool once, with example arguments, and
then repeats the last message.
"""

import json
import re
from string import ascii_lowercase
from typing import NamedTuple

MISSING_MODEL = "missing-model"
MISSING_MODEL_MESSAGE = "The model does not exist."
INPUT_LINES = ("Hello, I am new here.", "What did I say?", "quit")
INPUT_TOKENS, OUTPUT_TOKENS = 11, 7
EXAMPLE_VALUES = {"string": "Paris", "integer": 3, "number": 2.5, "boolean": True}
JSON_MODE_SCHEMA = {"type": "object", "properties": {"answer": {"type": "string"}}}


class Prompt(NamedTuple):
    """What a model receives, in a form that is the same for every API."""

    model: str
    messages: list  # the role, the text, and the name and arguments of each tool call
    tools: dict  # the schema of the parameters, by name
    schema: dict | None  # of the reply


class ScriptedReply(NamedTuple):
    text: str
    calls: list  # the id, name and arguments of each


def create_example(schema, root):
    if "$ref" in schema:
        return create_example(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return create_example(schema["anyOf"][0], root)
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "array":
        return [create_example(schema["items"], root)]
    if schema["type"] == "object":
        return {name: create_example(item, root) for name, item in schema["properties"].items()}
    return EXAMPLE_VALUES[schema["type"]]


def create_reply(prompt):
    """A tool with a capitalized name is a structured output, and is called after the others."""
    role, text, _ = prompt.messages[-1]
    names = [name for name in prompt.tools if name.islower() and role == "user"]
    if names := names or [name for name in prompt.tools if not name.islower()]:
        arguments = [create_example(prompt.tools[name], prompt.tools[name]) for name in names]
        ids = [f"call_{len(prompt.messages)}_{name}" for name in names]
        return ScriptedReply("", list(zip(ids, names, arguments, strict=True)))
    if prompt.schema:
        return ScriptedReply(json.dumps(create_example(prompt.schema, prompt.schema)), [])
    return ScriptedReply(f"Reply {len(prompt.messages)} to: {text[:80]}", [])


def embed_texts(texts):
    return [[float(text.lower().count(letter)) for letter in ascii_lowercase] for text in texts]


def split_tokens(text):
    return re.findall(r"\s*\S+|\s+", text)


def get_text(content):
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content)
    return content or ""


def parse_call(function):
    arguments = function["arguments"]
    return function["name"], json.loads(arguments) if isinstance(arguments, str) else arguments


def parse_chat_prompt(body):
    """Parse a Chat Completions request, or one for Ollama's chat."""
    messages = [
        (
            message["role"],
            get_text(message.get("content")),
            [parse_call(call["function"]) for call in message.get("tool_calls") or ()],
        )
        for message in body["messages"]
    ]
    functions = [tool["function"] for tool in body.get("tools") or ()]
    schema = body.get("format")
    if response_format := body.get("response_format"):
        schema = response_format.get("json_schema", {}).get("schema", JSON_MODE_SCHEMA)
    tools = {function["name"]: function["parameters"] for function in functions}
    return Prompt(body["model"], messages, tools, schema)


def create_completion(reply):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.calls:
        message["tool_calls"] = [
            {"id": call_id, "type": "function"}
            | {"function": {"name": name, "arguments": json.dumps(args)}}
            for call_id, name, args in reply.calls
        ]
    finish_reason = "tool_calls" if reply.calls else "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def create_embeddings(texts):
    vectors = embed_texts(texts)
    data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    return {"object": "list", "model": "scripted", "data": data}


class TutorialRelay:
    """Responds to the harness's requests. A streamed reply has one chunk before its end."""

    def __init__(self):
        self.prompts = []  # a `Prompt`, or the texts to embed
        self._input_lines = iter(INPUT_LINES)
        self._final_responses = []  # by stream id

    def __call__(self, request):
        match request["type"]:
            case "input":
                return {"type": "input", "text": next(self._input_lines, None)}
            case "next_chunk":
                return self._final_responses[request["stream_id"]]
            case "embeddings":
                self.prompts.append(request["body"]["input"])
                return {"type": "api", "status": 200, "body": create_embeddings(self.prompts[-1])}
        prompt = parse_chat_prompt(request["body"])
        self.prompts.append(prompt)
        if prompt.model == MISSING_MODEL:
            body = {"error": {"message": MISSING_MODEL_MESSAGE}}
            return {"type": "api", "status": 404, "body": body}
        reply = create_reply(prompt)
        response = {"type": "api", "status": 200, "body": create_completion(reply)}
        if not (request["stream"] and reply.text):
            return response
        self._final_responses.append(response)
        text = "".join(split_tokens(reply.text)[:2])
        return {"type": "chunk", "stream_id": len(self._final_responses) - 1, "text": text}
