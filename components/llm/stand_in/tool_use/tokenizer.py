"""Stage 1: split a question into clauses of tokens, and give each token a role."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Literal

from components.harness.word_vectors import DETERMINERS, GRAMMAR_WORDS, normalize_text
from components.llm.stand_in.tool_use.literals import (
    IDENTIFIER_VALUE,
    LITERAL_VALUE,
    remove_literals,
)
from components.llm.stand_in.tool_use.schemas import ParsedTool
from components.llm.stand_in.vocabulary import (
    COLLECTIVE_NOUNS,
    CONJUNCTIONS,
    GENERIC_WORDS,
    IDENTIFIER_SUFFIXES,
    MEASUREMENT_UNITS,
    STOP_WORDS,
    WORDS_BEFORE_NAME,
)
from components.llm.stand_in.words import NUMBER, get_concept

QUOTED_TEXT = r"""(?<!\w)(?:"[^"]+"|“[^”]+”|'[^']+'(?!\w)|‘[^’]+’|`[^`]+`)"""
TOKEN_PATTERN = re.compile(
    rf"{QUOTED_TEXT}"
    r"|\([^()]*\)"  # text in parentheses
    rf"|{LITERAL_VALUE.pattern}"
    rf"|{NUMBER}(?: ?%| per ?cent\b|(?=[\s,;:?!]|\.(?!\w)|$))"  # a number or a percentage
    r"|\b(?:Dr|Mr|Mrs|St)\."
    r"|[^\s,;:?!.]+(?:\.[^\s,;:?!.]+)*"  # a word, which may have dots inside
    r"|[,;?!.\n]",
    re.IGNORECASE,
)
NUMBER_TOKEN = rf"{NUMBER}(?: ?%| per ?cent)?|x\d+|\d+x"
PUNCTUATION_OR_MONEY = r"[\W_]+|\d+(?:rs|kr)"
PLUS_BETWEEN_ITEMS = r"(?<=[a-z]{2} )\+(?= (?:\d+|an?|the) [a-z])"  # "2 hats + 1 bag"
FOLLOW_UP_START = re.compile(
    r"(?i)(?:(?:ok|okay|thanks|great|so|oh|no|sorry|actually|wait|hmm|fine|haha)\W+)*"
    r"(?:and|also|now|plus|(?:what|how) about|what if|same|i meant?|make (?:it|that)|try|for|just"
    r"|can i get)\b"
)
SENTENCE_TERMINATORS = frozenset(";?!.\n")

# A "keyword" matches a tool's name or description. A "literal" is a date, a time, an address, or
# an identifier after its label. A "name" is any other content word.
TokenRole = Literal["grammar", "keyword", "number", "literal", "name"]


@dataclass
class Token:
    """A word, number, quotation or punctuation mark, with its offsets in the question."""

    text: str = ""
    word: str = ""  # the normalized text
    start: int = 0
    end: int = 0
    role: TokenRole = "grammar"


BOUNDARY_TOKEN = Token()  # the neighbor of a clause's first and last token


@dataclass(frozen=True)
class Clause:
    """The tokens of a question between two conjunctions or sentence ends."""

    question: str
    tokens: list[Token]
    sentence_index: int

    @property
    def text(self) -> str:
        return self.get_span(self.tokens)

    @cached_property
    def number_text(self) -> str:
        """The normalized text without the dates and identifiers, whose digits are not numbers."""
        text = self.text
        for token in self.tokens:
            if token.role == "literal":
                text = text.replace(token.text, " ", 1)
        return normalize_text(remove_literals(text))

    @property
    def words(self) -> set[str]:
        return {token.word for token in self.tokens}

    @property
    def has_name(self) -> bool:
        return any(token.role == "name" for token in self.tokens)

    def get_span(self, tokens: list[Token]) -> str:
        """Return the original text from the first to the last of `tokens`."""
        return self.question[tokens[0].start : tokens[-1].end] if tokens else ""


def split_clauses(question: str, tools: list[ParsedTool]) -> list[Clause]:
    """Tokenize `question` and split it into clauses. `tools` define which words are keywords."""
    tokens = _tokenize(question, _collect_keywords(tools))
    _mark_identifiers(tokens, {label for tool in tools for label in tool.identifier_labels})
    clauses = _group_tokens(question, tokens)
    if any(tool.has_parameter("name") for tool in tools):
        is_follow_up = bool(FOLLOW_UP_START.match(question))
        for index, clause in enumerate(clauses):
            _extend_names(clause.tokens, is_continuation=is_follow_up or index > 0)
    return clauses


def join_clauses(clauses: list[Clause]) -> Clause:
    """Return one clause that spans all of `clauses`, which must be from the same question."""
    question = clauses[0].question if clauses else ""
    return Clause(question, [token for clause in clauses for token in clause.tokens], 0)


def _mark_identifiers(tokens: list[Token], labels: set[str]) -> None:
    """Give the role "literal" to a token that follows one of `labels`: "order no. 1002"."""
    is_after_label = False
    for token, following in pairwise([*tokens, BOUNDARY_TOKEN] if labels else []):
        is_count = following.role == "name" and re.search("[^su]s$", following.word)  # "200 hats"
        is_long_number = re.fullmatch(r"\d{3,}", token.text) and not is_count
        if is_after_label and (is_long_number or IDENTIFIER_VALUE.search(token.text)):
            token.role = "literal"
        is_filler = token.word in IDENTIFIER_SUFFIXES or token.word in (".", "is")
        is_after_label = get_concept(token.word) in labels or (is_after_label and is_filler)


def _collect_keywords(tools: list[ParsedTool]) -> set[str]:
    keywords: set[str] = set()
    for tool in tools:
        keywords.update(tool.concepts, map(get_concept, tool.name_words), tool.identifier_labels)
    if "price" in keywords:  # in a shop, "buy" is never a product, even without an order tool
        keywords.add("order")
    return keywords


def _tokenize(question: str, keywords: set[str]) -> list[Token]:
    tokens = []
    for match in TOKEN_PATTERN.finditer(re.sub(PLUS_BETWEEN_ITEMS, ",", question)):
        word = normalize_text(match[0])
        tokens.append(Token(match[0], word, *match.span(), _classify_word(word, keywords)))
    for previous, token in pairwise(tokens):
        is_capitalized = token.text.istitle() and previous.text not in SENTENCE_TERMINATORS
        if is_capitalized and token.word in GENERIC_WORDS:
            token.role = "name"  # "7 Up"
    return tokens


def _classify_word(word: str, keywords: set[str]) -> TokenRole:
    if word in GRAMMAR_WORDS:  # the most frequent case, which needs no pattern
        return "grammar"
    if re.fullmatch(NUMBER_TOKEN, word):
        return "number"
    if LITERAL_VALUE.fullmatch(word):
        return "literal"
    if word in STOP_WORDS or re.fullmatch(PUNCTUATION_OR_MONEY, word):
        return "grammar"
    return "keyword" if get_concept(word) in keywords else "name"


def _group_tokens(question: str, tokens: list[Token]) -> list[Clause]:
    """Start a new clause at each sentence end, conjunction and second quantity."""
    clauses = [Clause(question, [], 0)]
    for index, token in enumerate(tokens):
        current = clauses[-1]
        nearby_roles = [other.role for other in tokens[max(index - 2, 0) : index + 2]]
        if token.text in SENTENCE_TERMINATORS:
            clauses.append(Clause(question, [], current.sentence_index + 1))
        elif token.word in CONJUNCTIONS and not _is_inside_phrase(
            token, current.tokens, tokens[index + 1 :]
        ):
            clauses.append(Clause(question, [], current.sentence_index))
        elif nearby_roles == ["number", "name", "number", "name"]:  # "2 pants 1 hat"
            clauses.append(Clause(question, [token], current.sentence_index))
        else:
            current.tokens.append(token)
    return [clause for clause in clauses if clause.tokens]


def _is_inside_phrase(conjunction: Token, before: list[Token], after: list[Token]) -> bool:
    """Return whether `conjunction` joins two operands or two words of a name, not two clauses."""
    if not before or not after:
        return False
    previous = before[-1]
    if after[0].role == "number" and (previous.role == "number" or conjunction.word == "than"):
        return len(after) == 1 or after[1].role != "name"  # "add 3 and 4"
    if previous.role == after[0].role == "literal":  # "between 1 May and 5 May"
        return bool(LITERAL_VALUE.fullmatch(previous.text))
    name = list(takewhile(lambda token: token.role == "name", after))
    if conjunction.word != "and" or previous.role != "name" or not name:
        return False
    is_singular = len(name) > 1 and any(token.word in ("is", "does", "a", "an") for token in before)
    if (is_singular or name[-1].word in COLLECTIVE_NOUNS) and not previous.word.endswith("s"):
        return True  # "a salt and pepper set"
    is_title = previous.text.istitle() and name[0].text.istitle() and len(before) > 1
    return is_title and before[-2].word not in ("in", "to")  # "the Bread and Butter"


def _extend_names(tokens: list[Token], is_continuation: bool) -> None:
    """Change the role to "name" for the other `tokens` that are part of a name.

    It goes from right to left, so that a name can grow by several words at its start.
    """
    keyword_count = sum(
        token.role == "keyword" or token.word in ("much", "many") for token in tokens
    )
    mentions_discount = any(
        get_concept(token.word) == "discount" for token in tokens if token.role != "number"
    )
    padded = [BOUNDARY_TOKEN, *tokens, BOUNDARY_TOKEN]
    for index in range(len(tokens), 0, -1):
        before, token, after = padded[index - 1 : index + 2]
        if token.role == "number":
            is_last_percentage = not any("%" in later.text for later in tokens[index:])
            is_discount = mentions_discount and is_last_percentage and after.role != "number"
            is_in_name = _is_number_in_name(before, token, after, is_discount)
        elif token.role == "grammar":
            is_in_name = _is_generic_word_in_name(before, token, after)
        else:
            is_in_name = token.role != "literal" and _is_keyword_in_name(
                before, token, after, keyword_count > 1, is_continuation
            )
        if is_in_name:
            token.role = "name"


def _is_number_in_name(before: Token, token: Token, after: Token, is_discount: bool) -> bool:
    """Return whether `token` is like the number in "500 ml bottle", "iPhone 15" or "Milk 2%"."""
    is_concentration = "%" in token.text and not is_discount
    if not token.text[0].isdigit() or not (token.text[-1].isdigit() or is_concentration):
        return False
    if after.word in MEASUREMENT_UNITS:
        return True
    if after.role == "name":
        return before.word in ("the", "is")
    return before.role == "name"


def _is_generic_word_in_name(before: Token, token: Token, after: Token) -> bool:
    """Return whether `token` is like "work" in "the work boots" or "can" in "watering can"."""
    if token.word not in GENERIC_WORDS:
        return False
    if token.word == "can" and before.role == "name" and after.word != "i":
        return True
    starts_noun_phrase = before.word in DETERMINERS or before.role == "number"
    return starts_noun_phrase and after.role == "name" and after.word != "of"


def _is_keyword_in_name(
    before: Token, token: Token, after: Token, has_other_keyword: bool, is_continuation: bool
) -> bool:
    """Return whether `token` is like "stock" in "stock pot" or "chicken stock"."""
    concept = get_concept(token.word)
    precedes_name = after.role == "name"
    if before.role == "name":
        is_predicate = concept in ("price", "stock", "discount") and token.word != "stock"
        return not is_predicate and (has_other_keyword or precedes_name)  # not "the hat costs"
    if not precedes_name:
        return False
    if before is BOUNDARY_TOKEN:
        return (has_other_keyword or is_continuation) and concept != "order"
    starts_noun_phrase = before.word in WORDS_BEFORE_NAME or before.role == "number"
    return (starts_noun_phrase and token.word != "off") or get_concept(before.word) == "order"
