"""The scripted model: it follows a turn's script, using only what each request contains."""

import itertools
import json
from typing import Any

from langchain_core.messages.utils import count_tokens_approximately

from ..agent_driver import ANSWER_FIELD
from ..protocol import ApiResponse, ChatRequest, EmbeddingsRequest, JsonObject
from ..word_vectors import embed_text
from .arguments import ScriptBlockedError, bind_arguments, fill_schema
from .calls import parse_call
from .chat_format import create_tool_call_message, get_message_text, get_tool_schemas
from .facts import has_fact, has_value
from .records import ScriptProblem
from .schema import CaseTurn, Fact, ScriptStep

MODEL_NAME = "scripted"
NO_RESULT_ANSWER = "Nothing in the request answers that."


class ScriptedCaseModel:
    """Answers the requests of one case. Call `start_turn` before each turn.

    A request gets the next step of the script if it offers that step's tool. Any other request
    gets an answer that quotes its tool results, so one script also serves a subagent.
    """

    def __init__(self) -> None:
        self._call_numbers = itertools.count(1)
        self._steps: list[ScriptStep] = []
        self._structured_values: JsonObject = {}
        self._expected_facts: tuple[Fact, ...] = ()
        self._loop_results: list[str] | None = None  # None until the current step has been called
        self._offered_names: list[str] | None = None  # in requests that lack the step's tool
        self._problem = ""

    def start_turn(self, turn: CaseTurn) -> None:
        self._steps = turn.script_steps
        self._structured_values = turn.structured
        self._expected_facts = turn.answer_contains
        self._reset_step()

    def get_problem(self) -> ScriptProblem | None:
        """Return why a step of this turn's script was not possible, or None."""
        call = parse_call(self._steps[0].call) if self._steps and self._steps[0].call else None
        expected = f"The model calls {call}" if call else "The model fills in the response's fields"
        if self._problem:
            return ScriptProblem(expected, self._problem)
        if not call or self._offered_names is None or self._loop_results is not None:
            return None
        names = ", ".join(dict.fromkeys(self._offered_names))
        offered = f"only {names}" if names else "no tools"
        fix = f"Write a @tool function named {call.name}, and add it to `tools=[...]`."
        return ScriptProblem(expected, f"The model was offered {offered}. {fix}")

    def respond(self, request: ChatRequest | EmbeddingsRequest) -> ApiResponse:
        body = request["body"]
        if request["type"] == "embeddings":
            return {"type": "api", "status": 200, "body": _create_embeddings(body["input"])}
        message = self._create_message(body)
        return {"type": "api", "status": 200, "body": _create_completion(body, message)}

    def _create_message(self, body: JsonObject) -> JsonObject:
        results = _list_new_results(body)
        answer = _compose_answer(body, results, self._expected_facts)
        try:
            step = self._find_step(body, results)
            if step and step.say:
                answer = step.say
                self._finish_step()
            elif step and (message := self._create_call(step, body)):
                return message
            return self._create_answer(body, answer, self._structured_values)
        except ScriptBlockedError as error:
            self._problem = self._problem or str(error)
            return self._create_answer(body, answer, {})

    def _find_step(self, body: JsonObject, results: list[str]) -> ScriptStep | None:
        """Return the next step, after dropping a finished loop and steps that do not apply."""
        if self._loop_results is not None:
            self._loop_results += results[-1:]
            if len(set(self._loop_results)) > 1:  # such as the message of a tool call limit
                self._finish_step()
        while self._steps and not has_fact(_get_request_text(body), self._steps[0].if_sent):
            self._finish_step()
        return self._steps[0] if self._steps else None

    def _create_call(self, step: ScriptStep, body: JsonObject) -> JsonObject | None:
        """Return the message with the call of `step`, or None if its tool is not offered."""
        call, schemas = parse_call(step.call), get_tool_schemas(body)
        if call.name not in schemas:
            self._offered_names = [*(self._offered_names or ()), *schemas]
            return None
        arguments = bind_arguments(call, schemas[call.name])
        if not (step.unsourced or self._loop_results):
            _validate_sources(arguments, schemas[call.name], body)
        question = _get_last_question(body)
        arguments = {name: question if value is ... else value for name, value in arguments.items()}
        if step.loop:
            self._loop_results = self._loop_results or []
        else:
            self._finish_step()
        return create_tool_call_message(self._create_call_id(), call.name, arguments)

    def _create_answer(self, body: JsonObject, answer: str, values: JsonObject) -> JsonObject:
        """Return `answer` as plain text, or in the structured form that `body` asks for."""
        if schema := (body.get("response_format") or {}).get("json_schema", {}).get("schema"):
            answer = json.dumps(fill_schema(schema, values, answer), ensure_ascii=False)
        elif name := _find_response_tool(body, values):
            arguments = fill_schema(get_tool_schemas(body)[name], values, answer)
            if _is_retry(body, name):
                self._problem = self._problem or f"{name} refused the model's values: {answer}"
            return create_tool_call_message(self._create_call_id(), name, arguments)
        return {"role": "assistant", "content": answer}

    def _create_call_id(self) -> str:
        return f"call_{next(self._call_numbers)}"

    def _finish_step(self) -> None:
        self._steps.pop(0)
        self._reset_step()

    def _reset_step(self) -> None:
        self._loop_results, self._offered_names, self._problem = None, None, ""


def _compose_answer(body: JsonObject, results: list[str], facts: tuple[Fact, ...]) -> str:
    """Quote `results`, and add each of `facts` that is only in an earlier message of `body`."""
    quoted_text, request_text = "\n".join(results), _get_request_text(body)
    recalled_facts = [
        fact if isinstance(fact, str) else fact[0]
        for fact in facts
        if has_fact(request_text, fact) and not has_fact(quoted_text, fact)
    ]
    return "\n".join([*results, *recalled_facts]) or NO_RESULT_ANSWER


def _validate_sources(arguments: JsonObject, schema: JsonObject, body: JsonObject) -> None:
    """Raise `ScriptBlockedError` for a value that is in no message and is not a listed choice."""
    text = _get_request_text(body)
    for name, value in arguments.items():
        choices = schema["properties"][name].get("enum", [])
        if value is not ... and value not in choices and not has_value(text, value):
            roles = ", ".join(message["role"] for message in body["messages"])
            raise ScriptBlockedError(
                f"The model cannot know {json.dumps(value, ensure_ascii=False)}: it is in none of "
                f"the messages that the model was sent ({roles})."
            )


def _find_response_tool(body: JsonObject, values: JsonObject) -> str | None:
    """Return the tool that stands for the structured response, if `body` forces a tool call.

    `ToolStrategy` lists it last. A union gives several, which are named after their classes.
    """
    schemas, choice = get_tool_schemas(body), body.get("tool_choice")
    if isinstance(choice, dict):
        return str(choice["function"]["name"])
    if choice != "required" or not schemas:
        return None
    names = [name for name in schemas if name[0].isupper()] or [*schemas][-1:]

    def rank(name: str) -> tuple[int, bool]:
        fields = schemas[name].get("properties", {}).keys()
        return len(fields & values.keys()), not fields - values.keys() - {ANSWER_FIELD}

    return max(names, key=rank)


def _is_retry(body: JsonObject, tool_name: str) -> bool:
    """Return whether `body` ends with a call of `tool_name` and its result."""
    calls = [call for message in body["messages"][-2:] for call in message.get("tool_calls") or ()]
    return any(call["function"]["name"] == tool_name for call in calls)


def _get_request_text(body: JsonObject) -> str:
    return "\n".join(map(get_message_text, body["messages"]))


def _get_last_question(body: JsonObject) -> str:
    questions = [message for message in body["messages"] if message["role"] == "user"]
    return get_message_text(questions[-1]) if questions else ""


def _list_new_results(body: JsonObject) -> list[str]:
    """Return the tool results after the last user message."""
    recent = itertools.takewhile(lambda item: item["role"] != "user", reversed(body["messages"]))
    return [get_message_text(message) for message in recent if message["role"] == "tool"][::-1]


def _create_completion(body: JsonObject, message: JsonObject) -> JsonObject:
    prompt: list[Any] = [body["messages"], body.get("tools"), body.get("response_format")]
    input_tokens = count_tokens_approximately([json.dumps(prompt, ensure_ascii=False)])
    output_tokens = count_tokens_approximately([get_message_text(message)])
    finish_reason = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": "chatcmpl-scripted",
        "object": "chat.completion",
        "created": 0,
        "model": MODEL_NAME,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": input_tokens,
            "completion_tokens": output_tokens,
            "total_tokens": input_tokens + output_tokens,
        },
    }


def _create_embeddings(texts: list[str]) -> JsonObject:
    data = [
        {"object": "embedding", "index": index, "embedding": embed_text(text, None)}
        for index, text in enumerate(texts)
    ]
    token_count = count_tokens_approximately(texts)
    usage = {"prompt_tokens": token_count, "total_tokens": token_count}
    return {"object": "list", "model": MODEL_NAME, "data": data, "usage": usage}
