"""Retrieval by word matching: embed a text, call a search tool, and quote its result."""

import re
from itertools import pairwise

from components.harness.word_vectors import extract_bigrams, extract_features, extract_terms
from components.llm.stand_in.messages import PlannedCall, Refusal
from components.llm.stand_in.sentences import QUESTION_OR_REQUEST, split_sentences
from components.llm.stand_in.tool_use.schemas import ParsedTool

NOT_IN_DOCUMENTS = "The documents do not say. I match words, so other words may find it."
NEAREST_PASSAGE = "The nearest passage, which may be about something else:"

# These words say which kind of answer is expected, so a passage need not contain them.
ANSWER_TYPE_WORDS = re.compile(
    r"(?i)\bhow (?:long|far|often|soon|late|early)\b|\bwhat time\b|\bthe \w{3,}est\b"
)
FIRST_PERSON_START = r"(?i)(?:i(?! want| need)|my)\b"
PARAGRAPH_END = r"(?<=[.!?])\n\n"  # a heading stays with its paragraph
# In a search result: the source in square brackets, and the text on the next lines.
SOURCE_AND_PASSAGE = re.compile(r"(?ms)^\[([^\n]+)\]\n(.*?)(?=\n\n\[[^\n]+\]\n|\Z)")


def plan_search(question: str, tools: list[ParsedTool]) -> list[PlannedCall]:
    """Return a call that searches the documents for `question`, if one of `tools` does that.

    Documents can be about anything, so only a statement about the user is not searched for.
    """
    if not QUESTION_OR_REQUEST.match(question) and re.match(FIRST_PERSON_START, question):
        return []
    tool = next((tool for tool in tools if tool.is_document_search), None)
    return [PlannedCall(tool.name, {tool.parameters[0].name: question})] if tool else []


def answer_from_passages(passages: str, question: str) -> str:
    """Quote the two consecutive sentences of `passages` that match `question` best.

    The quote counts as the answer only if its passage has every term of `question`, because one
    missing term can change the subject, as "maternity" does in "maternity leave".
    """
    terms = extract_terms(ANSWER_TYPE_WORDS.sub(" ", question))
    features = terms | extract_bigrams(question)
    candidates = []
    # A learner's tool may give no sources. Then a text with no term may be a "not found" message.
    paragraphs = re.split(PARAGRAPH_END, passages)
    unsourced = [("", text) for text in paragraphs if terms & extract_terms(text)]
    for source, passage in SOURCE_AND_PASSAGE.findall(passages) or unsourced:
        has_all_terms = terms <= extract_terms(passage)
        sentences = [sentence.strip("#*- ") for sentence in split_sentences(passage)]
        for first, second in pairwise([*filter(None, sentences), ""]):
            is_heading = first[-1].isalpha() and second
            quote = f"{first}: {second}" if is_heading else f"{first} {second}"
            quote = quote.strip()
            is_answer = has_all_terms and len(terms & extract_terms(quote)) > len(terms) / 2
            overlaps = [len(features & extract_features(text)) for text in (quote, first)]
            candidates.append((is_answer, overlaps, f'"{quote}" [{source}]'.removesuffix(" []")))
    if not candidates:
        return Refusal(NOT_IN_DOCUMENTS)
    is_answer, _, citation = max(candidates, key=lambda candidate: candidate[:2])
    return citation if is_answer else Refusal(f"{NOT_IN_DOCUMENTS}\n\n{NEAREST_PASSAGE} {citation}")
