"""Resolve the clauses of one question into intents, each with what the others supply.

In "Price of the hat and the bag?" the bag gets its tool from another clause.
"""

import re
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from components.harness.word_vectors import DETERMINERS
from components.llm.stand_in.messages import Arguments
from components.llm.stand_in.tool_use.arguments import fill_arguments, merge_arguments
from components.llm.stand_in.tool_use.entities import NON_ITEM_TOPIC
from components.llm.stand_in.tool_use.expressions import CALCULATE_COMMAND, extract_expression
from components.llm.stand_in.tool_use.intents import PRICE_REMARK, select_tools
from components.llm.stand_in.tool_use.schemas import SUBJECT_KINDS, TEXT_KINDS, ParsedTool
from components.llm.stand_in.tool_use.tokenizer import (
    FOLLOW_UP_START,
    Clause,
    Token,
    join_clauses,
    split_clauses,
)
from components.llm.stand_in.vocabulary import DESIRE_VERBS, FRAGMENT_WORDS, PERSONAL_WORDS
from components.llm.stand_in.words import MAX_QUESTION_CHARS

MAX_FRAGMENT_WORDS = 5
PER_SUBJECT_KINDS = (*SUBJECT_KINDS, "quantity")  # never copied from one subject to another

ASKS_FOR_ARITHMETIC = (
    r"(?i)\b(?:save\b|change(?! the| its)|left over|difference|by how much|many .+ can i)"
)
NEW_QUESTION_START = r"(?i)(?:what|who|why|how|where|when)\b(?! about| if)"


class Intent(NamedTuple):
    """What the user asks about one subject: the tools, and the known arguments for all of them."""

    tools: list[ParsedTool]
    arguments: Arguments


class ParsedClause(NamedTuple):
    """A clause with the tools and arguments that its own words give."""

    clause: Clause
    tools: list[ParsedTool]
    arguments: Arguments


def parse_intents(question: str, tools: list[ParsedTool], previous: list[Intent]) -> list[Intent]:
    """Run stages 1 to 3 on `question`, and complete each clause from its context."""
    clauses = [
        ParsedClause(clause, select_tools(clause, tools), merge_arguments(clause, tools))
        for clause in split_clauses(question[:MAX_QUESTION_CHARS], tools)
    ]
    if not clauses:
        return []
    if intent := _match_whole_question(question, clauses):
        return [intent]
    resolver = ClauseResolver(question, clauses, tools, previous)
    return [intent for index in range(len(clauses)) for intent in resolver.resolve_clause(index)]


def _match_whole_question(question: str, clauses: list[ParsedClause]) -> Intent | None:
    """Return one intent if its arguments span the clauses: an expression, a text or a list.

    So do the arguments of a question's only tool, if no clause has all of them.
    """
    matched = [parsed for parsed in clauses if parsed.tools]
    if not matched:
        return None
    tool = matched[0].tools[0]
    is_only_tool = all(parsed.tools == [tool] for parsed in matched)
    if not (is_only_tool or clauses[0].tools):
        return None
    whole = join_clauses([parsed.clause for parsed in clauses])
    arguments = fill_arguments(replace(whole, question=question), tool)
    is_calculation = CALCULATE_COMMAND.match(question) and len(matched) == 1
    expression = extract_expression(question) if is_calculation else None
    for parameter in tool.parameters:
        if parameter.kind == "expression" and expression:
            return Intent([tool], arguments | {parameter.name: expression})
        is_spanning = parameter.kind in TEXT_KINDS or (parameter.kind == "list" and is_only_tool)
        if is_spanning and parameter.name in arguments:
            return Intent([tool], arguments)
    # With a name, each clause may be about another item: "The hat and the bag, with 10% off".
    if not is_only_tool or tool.has_parameter("name") or tool.find_missing_parameters(arguments):
        return None
    is_split = all(len(fill_arguments(parsed.clause, tool)) < len(arguments) for parsed in clauses)
    return Intent([tool], arguments) if is_split else None


class ClauseResolver:
    """Completes the clauses of one question: from each other, then from the previous intents."""

    def __init__(
        self,
        question: str,
        clauses: list[ParsedClause],
        tools: list[ParsedTool],
        previous: list[Intent],
    ) -> None:
        self._clauses = clauses
        self._previous = previous
        self._per_subject_names = {
            parameter.name
            for tool in tools
            for parameter in tool.parameters
            if parameter.kind in PER_SUBJECT_KINDS
        }
        # A short message after an incomplete intent probably gives the missing argument.
        incomplete = [intent for intent in previous if _is_incomplete(intent)]
        is_short_answer = bool(incomplete) and len(question.split()) <= MAX_FRAGMENT_WORDS
        is_follow_up = is_short_answer or _is_follow_up([parsed.clause for parsed in clauses])
        self._repeats_tools = is_follow_up and not any(parsed.tools for parsed in clauses)

        sources = [intent.arguments for intent in previous] if is_follow_up else []
        if " than " not in question:  # in a comparison, a discount applies to one side only
            sources += [parsed.arguments for parsed in clauses]
        self._shared_arguments = {
            name: value
            for arguments in sources
            for name, value in arguments.items()
            if name not in self._per_subject_names
        }
        if incomplete and is_follow_up:
            self._shared_arguments |= incomplete[-1].arguments

    def resolve_clause(self, index: int) -> list[Intent]:
        """Return one intent for each subject of the clause at `index`."""
        parsed = self._clauses[index]
        if self._repeats_tools:
            tools = self._select_previous_tools(parsed.clause)
        else:
            tools = parsed.tools or self._select_neighbor_tools(index)
        stated = merge_arguments(parsed.clause, tools)
        required_names = {
            parameter.name
            for tool in tools
            for parameter in tool.parameters
            if parameter.is_required
        }
        missing_subject_names = {
            parameter.name
            for tool in tools
            for parameter in tool.find_missing_parameters(stated)
            if parameter.kind in SUBJECT_KINDS
        }
        if missing_subject_names:
            subjects = self._find_subjects(index, missing_subject_names)
        elif not tools or required_names & self._per_subject_names:
            subjects = [parsed.arguments]
        else:
            subjects = [{}]

        shared = {
            name: value for name, value in self._shared_arguments.items() if name in required_names
        }
        # A required quantity is never inherited, so that an order is not placed by accident.
        inheritable_names = self._per_subject_names - (required_names - missing_subject_names)
        intents = []
        for subject in subjects:
            inherited = {
                name: value
                for name, value in subject.items()
                if name in inheritable_names and value != 1  # 1 is the default quantity
            }
            if tools or (self._repeats_tools and inherited):
                intents.append(Intent(tools, shared | inherited | stated))
        return intents

    def _select_previous_tools(self, clause: Clause) -> list[ParsedTool]:
        """Return the previous tools that `clause` has a new argument for, or asks a sum from."""
        tools = list(dict.fromkeys(tool for intent in self._previous for tool in intent.tools))
        if re.search(ASKS_FOR_ARITHMETIC, clause.text):
            return tools
        if re.match(NEW_QUESTION_START, clause.text):
            return []
        # After a complete refund, "And A1003?" must not refund another order.
        is_complete = not any(map(_is_incomplete, self._previous))
        return [
            tool
            for tool in tools
            if fill_arguments(clause, tool)
            and not (is_complete and tool.is_action and tool.identifier_labels)
        ]

    def _select_neighbor_tools(self, index: int) -> list[ParsedTool]:
        """Return the tools of the nearest clause that the clause at `index` is listed with."""
        clause, _, arguments = self._clauses[index]
        if clause.words & PERSONAL_WORDS and not clause.words & DESIRE_VERBS:
            return []
        before_name = list(takewhile(lambda token: token.role != "name", clause.tokens))
        is_list_item = _is_fragment(before_name)
        is_follow_up = bool(FOLLOW_UP_START.match(clause.text))
        for other_index in [*reversed(range(index)), *range(index + 1, len(self._clauses))]:
            other = self._clauses[other_index]
            is_related = other.clause.sentence_index == clause.sentence_index
            if other_index < index:
                is_related = (is_related and is_list_item) or is_follow_up
            if other.tools and is_related:
                return [
                    tool
                    for tool in other.tools
                    if tool.parameters and tool.parameters[0].name in arguments
                ]
        return []

    def _find_subjects(self, index: int, names: set[str]) -> list[Arguments]:
        """Return the arguments of each subject that can supply `names` to the clause at `index`."""
        by_clause = [
            {} if _is_about_user(parsed.clause) else parsed.arguments for parsed in self._clauses
        ]
        before = _deduplicate_subjects(by_clause[:index], names)
        after = _deduplicate_subjects(by_clause[index + 1 :], names)
        previous = _deduplicate_subjects([intent.arguments for intent in self._previous], names)
        if index > 0:  # "5 then. How much?" changes the previous subject's quantity
            previous = [arguments | by_clause[index - 1] for arguments in previous]
        if self._clauses[index].clause.words & {"it", "its"}:
            return before[-1:] or previous or after[-1:] or [{}]
        return before or after or previous or [{}]


def _is_incomplete(intent: Intent) -> bool:
    return any(tool.find_missing_parameters(intent.arguments) for tool in intent.tools)


def _is_about_user(clause: Clause) -> bool:
    """Return whether `clause` is like "I'm Asha", whose name is not an item."""
    words = clause.words
    return bool(words & PERSONAL_WORDS) and not words & (DETERMINERS | DESIRE_VERBS)


def _deduplicate_subjects(candidates: list[Arguments], names: set[str]) -> list[Arguments]:
    """Return the `candidates` that have all `names`. Of those with equal values, keep the last."""
    by_values = {
        str([arguments[name] for name in names]).casefold(): arguments
        for arguments in candidates
        if names <= arguments.keys()
    }
    return list(by_values.values())


def _is_follow_up(clauses: list[Clause]) -> bool:
    """Return whether a question depends on the last one, as "And the hat?" and "the hat?" do."""
    question = clauses[0].question
    if re.search(f"{NON_ITEM_TOPIC}|{PRICE_REMARK}", question):
        return False
    if FOLLOW_UP_START.match(question) or re.search(ASKS_FOR_ARITHMETIC, question):
        return True
    tokens = [token for clause in clauses for token in clause.tokens]
    if tokens[0].word in FRAGMENT_WORDS:
        max_length = MAX_FRAGMENT_WORDS
    elif question.endswith(("?", " too")) or tokens[0].role == "number":
        max_length = 3
    else:
        max_length = 1
    return len(tokens) <= max_length and _is_fragment(tokens)


def _is_fragment(tokens: list[Token]) -> bool:
    """Return whether `tokens` have no verb, pronoun or other grammar word of a full sentence."""
    return all(token.role != "grammar" or token.word in FRAGMENT_WORDS for token in tokens)
