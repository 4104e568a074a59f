"""Extract the item names, places, identifiers and free text that a clause refers to."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from components.llm.stand_in.tool_use.literals import find_literals
from components.llm.stand_in.tool_use.schemas import ParsedParameter
from components.llm.stand_in.tool_use.tokenizer import BOUNDARY_TOKEN, QUOTED_TEXT, Clause, Token
from components.llm.stand_in.vocabulary import (
    IDENTIFIER_SUFFIXES,
    LOOKUP_VERBS,
    NAME_CONNECTORS,
    PLACE_PREPOSITIONS,
    WORDS_AFTER_VERB,
    WORDS_BEFORE_ITEM,
    WORDS_NEVER_BEFORE_ITEM,
)
from components.llm.stand_in.words import get_concept

# What customers ask a shop about, other than its items.
NON_ITEM_TOPIC = (
    r"\b(?:polic(?:y|ies)|refunds?|hours|tools?|time|ideas?|way|name|advice|shipping|delivery"
    r"|tax|gst|sizes?|colou?rs?|brands?|warranty|codes?|offers|deals?|students?|memory"
    r"|feelings|returns?)\b"
)
NON_ITEM_NAME = (
    rf"(?i)new|budget|outfit|summer|winter|\w+day|{NON_ITEM_TOPIC}(?: \w+ed)?"
    r"|.*\b(?:team|group|family|people|friends|kids)|biggest|largest|smallest|suggestions?"
)
WORDS_BEFORE_FREE_TEXT = r"^\s*(?:(?:are|is|there|in|of|for|about|to)\s+)*"


class NamePhrase(NamedTuple):
    """Consecutive tokens with the role "name"."""

    previous_word: str  # empty at the start of a clause
    tokens: list[Token]


def extract_names(clause: Clause) -> list[str]:
    """Return the item names in `clause` as they were typed, the most likely one first."""
    if quotations := re.findall(QUOTED_TEXT, clause.text):
        return [quotation[1:-1] for quotation in quotations]
    phrases = _find_name_phrases(clause, NAME_CONNECTORS)
    items = [phrase for phrase in phrases if _is_item_name(clause, phrase)]
    items.sort(key=_rank_name_phrase)
    return [re.sub(r"['’]s?$", "", clause.get_span(phrase.tokens)) for phrase in items]


def extract_places(clause: Clause) -> list[str]:
    """Return the place names in `clause`. If any is capitalized, return only those."""
    places = [
        phrase.tokens
        for phrase in _find_name_phrases(clause, connectors=frozenset())
        if _is_place_name(clause, phrase)
    ]
    capitalized = [[token for token in tokens if token.text[0].isupper()] for tokens in places]
    places = list(filter(None, capitalized)) or places
    return [re.sub(r"['’]s$", "", clause.get_span(tokens)) for tokens in places]


def extract_enumerated_names(clause: Clause) -> list[str]:
    """Return the names in `clause`, in order. Each comma or conjunction starts a new one."""
    phrases = _find_name_phrases(clause, connectors=frozenset())
    spans = [clause.get_span(phrase.tokens) for phrase in phrases]
    return [name for span in spans for name in re.split(r",? and |, ", span)]


def extract_labeled_name(parameter: ParsedParameter, clause: Clause) -> str | None:
    """Return the name that `clause` assigns to `parameter` by its label or by a preposition.

    Examples are "order A1001" for `order`, and "to Mumbai" for `destination`.
    """
    for label, token in pairwise(clause.tokens):
        is_labeled = get_concept(label.word) in parameter.labels
        if is_labeled and (identifiers := find_literals("identifier", token.text)):
            return identifiers[0]
    if not parameter.prepositions:
        return None
    for phrase in reversed(_find_name_phrases(clause, connectors=frozenset())):
        if phrase.previous_word in parameter.prepositions:
            return clause.get_span(phrase.tokens)
    return None


def extract_identifier(parameter: ParsedParameter, clause: Clause) -> str | int | None:
    """Return the identifier that follows the label of `parameter`, or that is all of `clause`.

    It is a word with a digit, or in uppercase. "Order 2 hats" has a quantity, and no identifier.
    """
    is_after_label = len(clause.tokens) == 1
    for token, following in pairwise([*clause.tokens, BOUNDARY_TOKEN]):
        value = token.text.removesuffix("'s").strip("#\"'`“”")
        is_count = token.role == "number" and following.role == "name"
        is_code = re.fullmatch(r"(?=\D*\d)\w[^\s.%]*|[A-Z]{3,}", value) or token.text[0] in "\"'`“"
        if is_after_label and is_code and not is_count:
            return int(value) if value.isdecimal() and parameter.is_number else value
        is_filler = is_after_label and token.word in (*IDENTIFIER_SUFFIXES, "is")
        is_label = get_concept(token.word) in parameter.labels or token.word in ("id", "code")
        is_after_label = is_label or is_filler
    return None


def extract_query(clause: Clause) -> str | None:
    """Return the text after a command such as "Search for", or else the whole question."""
    is_command = clause.tokens[0].word in LOOKUP_VERBS and clause.has_name
    has_delimiter = re.search(rf"{QUOTED_TEXT}|:\s", clause.question)
    return extract_free_text(clause) if is_command or has_delimiter else clause.question


def extract_free_text(clause: Clause) -> str | None:
    """Return the text that is quoted, follows a colon, or follows the keywords of `clause`."""
    rest = clause.question[clause.tokens[0].start :]
    if quotation := re.search(QUOTED_TEXT, rest):
        return quotation[0][1:-1]
    if ": " in rest or ":\n" in rest:
        return re.split(r":\s+", rest, maxsplit=1)[1]
    if not clause.has_name:
        return None
    command = takewhile(lambda token: token.role != "name", clause.tokens)
    start = max((token.end for token in command if token.role == "keyword"), default=0)
    return re.sub(WORDS_BEFORE_FREE_TEXT, "", clause.question[start:]).rstrip("?")


def _find_name_phrases(clause: Clause, connectors: frozenset[str]) -> list[NamePhrase]:
    """Group the name tokens of `clause` that are adjacent, or joined by one of `connectors`."""
    phrases: list[NamePhrase] = []
    last_index = 0
    for index, token in enumerate(clause.tokens):
        if token.role != "name":
            continue
        previous_word = clause.tokens[index - 1].word if index else ""
        distance = index - last_index
        if phrases and (distance == 1 or (distance == 2 and previous_word in connectors)):
            phrases[-1].tokens.append(token)
        else:
            phrases.append(NamePhrase(previous_word, [token]))
        last_index = index
    return phrases


def _is_item_name(clause: Clause, phrase: NamePhrase) -> bool:
    """Return whether `phrase` can be an item, judging by the words around it."""
    previous_word, tokens = phrase
    next_word = next((token.word for token in clause.tokens if token.start > tokens[-1].start), "")
    is_imperative = not previous_word and next_word in WORDS_AFTER_VERB  # "remove the"
    is_gerund = previous_word == "try" and tokens[0].word.endswith("ing")  # "try answering"
    acts_on_pronoun = previous_word not in WORDS_BEFORE_ITEM and re.search(
        r"\b(?:off|on) (?:it|that|them|those)$", clause.text
    )  # "knock 10% off that"
    if is_imperative or is_gerund or acts_on_pronoun:
        return False
    is_purpose = previous_word == "for" and clause.words & {"it", "them"}  # "have it for school"
    is_modifier = next_word == "one"  # "the top one"
    is_other_phrase = is_purpose or is_modifier or previous_word in WORDS_NEVER_BEFORE_ITEM
    if is_other_phrase and not tokens[0].text.istitle():
        return False
    return not re.fullmatch(NON_ITEM_NAME, clause.get_span(tokens))


def _rank_name_phrase(phrase: NamePhrase) -> tuple[bool, bool]:
    """Return a sort key that puts "the hat" first and "my sister" last."""
    word = phrase.previous_word
    return word == "my", word.isalpha() and word not in WORDS_BEFORE_ITEM


def _is_place_name(clause: Clause, phrase: NamePhrase) -> bool:
    is_proper_noun = bool(phrase.previous_word) and phrase.tokens[0].text[0].isupper()
    is_keyword_query = all(token.role != "grammar" for token in clause.tokens)  # "weather paris"
    return phrase.previous_word in PLACE_PREPOSITIONS or is_proper_noun or is_keyword_query
