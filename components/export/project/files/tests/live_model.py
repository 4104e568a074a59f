"""Answers the harness's requests, which are in OpenAI's format, with the models in models.py."""

from langchain_core.messages import convert_to_openai_messages

from loader import load_models


def validate_models() -> None:
    """Raise `SystemExit` with instructions if models.py fails."""
    load_models()


def answer_request(request: dict) -> dict:
    """Return the response to a chat or embeddings `request`. A provider's error ends the case."""
    create_body = create_completion if request["type"] == "chat" else create_embeddings
    try:
        return {"type": "api", "status": 200, "body": create_body(request["body"])}
    except Exception as error:
        return {"type": "abort", "message": f"{type(error).__name__}: {error}"}


def create_completion(body: dict) -> dict:
    model = load_models().model
    options = {"response_format": body["response_format"]} if "response_format" in body else {}
    if body.get("tools"):
        model = model.bind_tools(body["tools"], tool_choice=body.get("tool_choice"), **options)
    else:
        model = model.bind(**options)
    reply = model.invoke(body["messages"])
    message = convert_to_openai_messages(reply) | {"content": str(reply.text)}
    finish_reason = "tool_calls" if reply.tool_calls else "stop"
    usage = reply.usage_metadata or {}
    return {
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": usage.get("input_tokens", 0),
            "completion_tokens": usage.get("output_tokens", 0),
            "total_tokens": usage.get("total_tokens", 0),
        },
    }


def create_embeddings(body: dict) -> dict:
    vectors = load_models().embeddings.embed_documents(body["input"])
    return {"data": [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]}
