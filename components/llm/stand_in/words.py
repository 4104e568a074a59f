"""Word-level operations: splitting, stemming, spelling correction and numbers."""

import re
from functools import lru_cache

from components.harness.word_vectors import split_words, stem_word
from components.llm.stand_in.vocabulary import (
    ABBREVIATIONS_AND_TYPOS,
    CONCEPT_SYNONYMS,
    FREQUENT_WORDS,
    NUMBER_WORDS,
    SMALL_NUMBERS,
    TENS,
)

# Only the start of a longer message is parsed. The rest is data, such as a text for a tool.
MAX_QUESTION_CHARS = 600

NUMBER = (
    r"(?:(?<![\w.])-?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d+)?(?!\d)"  # -1,200.50
    rf"|\b(?a:(?:{'|'.join(TENS)})[- ](?:{'|'.join(SMALL_NUMBERS[1:10])})"  # forty-two
    rf"|(?:(?:{'|'.join(SMALL_NUMBERS)}) )?(?:dozen|hundred|thousand)"  # two dozen
    rf"|{'|'.join(NUMBER_WORDS)})\b)"  # seven
)
CORRECTABLE_WORD = r"(?<![\w'’.-])[A-Za-z]{1,12}(?![\w'’-])"


def split_identifier(identifier: str) -> list[str]:
    """Return the words of a snake_case or camelCase `identifier`."""
    return split_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", identifier))


CONCEPTS_BY_STEM = {
    stem_word(word): concept
    for concept, synonyms in CONCEPT_SYNONYMS.items()
    for word in [concept, *synonyms.split()]
}


def get_concept(word: str) -> str:
    """Return the concept of `word`, such as "price" for "costs". The default is its stem."""
    stem = stem_word(word)
    return CONCEPTS_BY_STEM.get(stem, stem)


def correct_spelling(text: str) -> str:
    """Expand abbreviations and correct common typos at the start of `text`."""
    start, rest = text[:MAX_QUESTION_CHARS], text[MAX_QUESTION_CHARS:]
    return re.sub(CORRECTABLE_WORD, lambda match: _correct_word(match[0]), start) + rest


@lru_cache(maxsize=4096)
def _correct_word(word: str) -> str:
    for candidate in FREQUENT_WORDS:
        if _is_typo_of(word, candidate):
            return candidate
    return word if word.isupper() else ABBREVIATIONS_AND_TYPOS.get(word.casefold(), word)


def _is_typo_of(word: str, candidate: str) -> bool:
    """Return whether `word` is `candidate` with transposed letters or one inner letter missing."""
    if word[0] == candidate[0] and sorted(word) == sorted(candidate):
        return True
    inner_indexes = range(2, len(candidate) - 1)
    return any(word == candidate[:index] + candidate[index + 1 :] for index in inner_indexes)


def parse_number(text: str) -> int | float:
    """Return the value of `text`, which must match `NUMBER`."""
    if text[-1].isdigit():
        digits = text.replace(",", "")
        return float(digits) if "." in digits else int(digits)
    first, *rest = (NUMBER_WORDS[word] for word in re.split("[- ]", text.casefold()))
    if rest and rest[0] >= 10:  # "two dozen"
        return first * rest[0]
    return first + sum(rest)  # "forty-two"


def join_with_and(items: list[str]) -> str:
    """Format `items` as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
