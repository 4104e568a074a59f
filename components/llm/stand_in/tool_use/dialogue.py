"""Resolve a question into intents, with what earlier turns supply.

In "Is it in stock?" the item comes from an earlier turn. No state is kept, so the history is parsed
on every request.
"""

import re

from components.llm.stand_in.messages import Message, get_message_text
from components.llm.stand_in.sentences import QUESTION_OR_REQUEST
from components.llm.stand_in.tool_use.arguments import merge_arguments
from components.llm.stand_in.tool_use.clause_resolver import Intent, parse_intents
from components.llm.stand_in.tool_use.list_queries import build_list_arguments, parse_list_query
from components.llm.stand_in.tool_use.schemas import ParsedTool
from components.llm.stand_in.tool_use.tokenizer import (
    split_clauses,
)
from components.llm.stand_in.words import MAX_QUESTION_CHARS, correct_spelling

MAX_HISTORY_TURNS = 8
ASKS_FOR_TOTAL = r"(?i)\b(?:total|(?:al)?together|in all|combined|both|difference)\b"
ASKS_ABOUT_RECORD = r"(?i)^(?:\w+,? )?(?:wh(?!at time|y)\w+|how|has|did|will)\b.*\bit\b"
CONFIRMATION = r"(?i)(?:yes|yeah|yep|sure|correct|right)(?:,? please)?\W*"
# An item in the assistant's answer: a line of a price list, or "Did you mean hat?".
SUGGESTED_ITEM = r"(?m)(?:^- (?=.+: \D{0,5}\d)|Did you mean (?!.* or ))(.+?)(?:: \D{0,5}\d|\?$)"


def resolve_intents(question: str, history: list[Message], tools: list[ParsedTool]) -> list[Intent]:
    """Return the intents of `question`, after replaying the last turns of `history`."""
    user_indexes = [index for index, message in enumerate(history) if message["role"] == "user"]
    start = min(user_indexes[-MAX_HISTORY_TURNS:], default=0)
    state = DialogueState(tools)
    for message in history[start:]:
        if message["role"] == "user":
            state.add_question(correct_spelling(get_message_text(message)))
        else:
            state.add_response(message)
    return [_add_list_arguments(intent, question) for intent in state.add_question(question)]


class DialogueState:
    """The intents of the last two turns that had any, and the item that the assistant suggested."""

    def __init__(self, tools: list[ParsedTool]) -> None:
        self._tools = tools
        self._last_intents: list[Intent] = []
        self._older_intents: list[Intent] = []
        self._suggested_item: str | None = None

    def add_response(self, message: Message) -> None:
        """Record the item that `message` suggests, if it is an answer that names exactly one."""
        text = correct_spelling(get_message_text(message)) if message["role"] == "assistant" else ""
        items = re.findall(SUGGESTED_ITEM, text)
        self._suggested_item = items[0] if len(items) == 1 else None

    def add_question(self, question: str) -> list[Intent]:
        """Return the intents of `question`, and keep them for the next turn."""
        if self._suggested_item:
            self._change_subject(self._suggested_item)
        previous = self._last_intents
        if len(previous) == 1 and re.search(rf"{ASKS_FOR_TOTAL}|\bwhich\b", question):
            previous = self._older_intents + previous  # a total or a comparison needs two subjects

        if self._suggested_item and re.fullmatch(CONFIRMATION, question):
            intents = previous
        else:
            intents = parse_intents(question, self._tools, previous)
            intents = intents or _repeat_lookup(question, previous, self._tools)

        if intents:
            self._older_intents, self._last_intents = self._last_intents, intents
        elif self._may_change_subject(question):
            self._older_intents, self._last_intents = [], []
        return intents

    def _change_subject(self, item: str) -> None:
        arguments = merge_arguments(split_clauses(f'"{item}"', self._tools)[0], self._tools)
        self._last_intents = [
            Intent(intent.tools, intent.arguments | arguments) for intent in self._last_intents[-1:]
        ]

    def _may_change_subject(self, text: str) -> bool:
        """Return whether `text` is a statement with an argument in it, like "remove one hat"."""
        if QUESTION_OR_REQUEST.match(text):
            return False
        clauses = split_clauses(text[:MAX_QUESTION_CHARS], self._tools)
        return any(merge_arguments(clause, self._tools) for clause in clauses)


def _add_list_arguments(intent: Intent, question: str) -> Intent:
    """Add a list tool's filters, which can be in any clause: "I have 500, what can I buy?"."""
    if not any(tool.has_parameter("list_option") for tool in intent.tools):
        return intent
    return Intent(intent.tools, intent.arguments | build_list_arguments(parse_list_query(question)))


def _repeat_lookup(question: str, previous: list[Intent], tools: list[ParsedTool]) -> list[Intent]:
    """Look up the last record again, if `question` is like "And when will it arrive?"."""
    lookups = [tool for tool in tools if tool.identifier_labels and not tool.is_action]
    if not (lookups and previous and re.search(ASKS_ABOUT_RECORD, question[:MAX_QUESTION_CHARS])):
        return []
    arguments = previous[-1].arguments
    usable = [tool for tool in lookups if not tool.find_missing_parameters(arguments)]
    return [Intent(usable[:1], arguments)] if usable else []
