"""Answer questions from the statements in the request. The stand-in has no other memory."""

import re

from components.harness.word_vectors import extract_topics
from components.llm.stand_in.messages import Message, get_message_text
from components.llm.stand_in.sentences import QUESTION_OR_REQUEST
from components.llm.stand_in.statements import (
    ADDITION_MARKER,
    COMMON_VERB,
    Statement,
    extract_statements,
    split_statement_clauses,
    swap_pronouns,
)
from components.llm.stand_in.words import MAX_QUESTION_CHARS, join_with_and

NOT_IN_HISTORY = "Nothing in the messages I was sent tells me that."
MAX_HINT_FACTS = 3
SOURCES_BY_ROLE = {"user": "You told me", "tool": "A tool said"}

ASKS_FOR_MESSAGE = (  # "What did I just say?", "your last answer". A group captures the speaker.
    r"(?i)\b(?<!forget )(?:what|thing)(?: did| have| was it|(?! i (?:tell|say))) "
    r"(i|you) (?:just |first |last )?(?:say|said|ask\w*|tell|told|typed?|wr[io]te)\b"
    r"(?! (?:you )?(?:about \w|my\b|i\b))"
    r"|\b(my|your) (?:very )?(?:last|previous|first) (?:question|message|answer)"
)
ASKS_FOR_ALL_FACTS = (
    r"(?i)\babout (?:me|myself)\b|\bremember me\W*$|\bso far\b|\bwe (?:talk|discuss)"
    r"|\bsum me up|^summ\w+ wh|our (?:chat|conversation)|^\w+ me everyth|^describe me"
    r"|\b(?:what do|everything) you (?:remember|know)\W*$|\bwhat else did i"
)
ASKS_FOR_NAME = r"(?i)^(?:and )?(?:what's )?(?:mine|name|me)\W*$|.*call me\W*$|who (?:am i|i am)"
ASKS_FOR_OLDEST = r"(?i)\bfirst\b(?! name)|\b(?:live|work|like|was)\b.*\b(?:before|originally)\b"
ASKS_AGAIN = r"(?i)(?:and|ok|try|\w+ about)? ?(?:now|again)(?: do you(?: know)?| tell me)?\W*"
ASKS_ABOUT_NAME_OR_OTHER_PERSON = (
    r"(?i)\bmy name|\b(?:does|did|old is|where is|who is) my\b|\bmy \w+['s]s?\b."
)
ASKS_FOR_HELP = (  # matched after `swap_pronouns`
    r"(?i)\b(?:give|show|help|write|for|make|hear|can|should|how do) you\b"
    r"|tell you (?:an?\b|so)|^(?:write an?|talk|act|suggest)\b"
)
NEGATIVE_WORD = re.compile(r"(?i)n't\b|\b(?:not|never|no|hate|dislike)\b")


def recall_answer(question: str, history: list[Message]) -> str | None:
    """Answer a `question` about the user or about `history`. Return None for other questions.

    The answer starts with `NOT_IN_HISTORY` if no statement matches.
    """
    question = _expand_question(question, history)
    asks_for_all = re.search(ASKS_FOR_ALL_FACTS, question)
    asks_for_oldest = bool(re.search(ASKS_FOR_OLDEST, question))
    if not asks_for_all and (match := re.search(ASKS_FOR_MESSAGE, question)):
        role = "user" if (match[1] or match[2]).casefold() in ("i", "my") else "assistant"
        return _repeat_message(history, role, asks_for_oldest)
    subquestions = _find_questions_about_user(question)
    if not asks_for_all and not subquestions:
        return None

    statements = [
        statement
        for statement in extract_statements([*history, {"role": "user", "content": question}])
        if statement.is_personal or statement.role == "user"
    ]
    # The assistant's statements repeat the others, so they are listed only if no other is left.
    originals = [statement for statement in statements if statement.role != "assistant"]
    if asks_for_all:
        facts = _list_current_facts(originals or statements)
    else:
        candidates = statements[::-1] if asks_for_oldest else statements
        matches = [_find_best_statement(subquestion, candidates) for subquestion in subquestions]
        facts = [statement.text for statement in matches if statement]
    if not facts:
        return _format_not_found(question, originals or statements)
    prefix = "at first you said that " if asks_for_oldest else ""
    return _format_sentence(prefix + join_with_and(list(dict.fromkeys(facts))))


def quote_statement(question: str, history: list[Message]) -> str | None:
    """Quote the statement in `history` that answers a `question` that is not about the user."""
    clause = next(filter(QUESTION_OR_REQUEST.match, split_statement_clauses(question)), "")
    asks_who = clause.casefold().startswith("who is ")
    candidates = [
        statement
        for statement in extract_statements(history)
        if statement.subject or asks_who or not statement.is_personal
    ]
    best = _find_best_statement(clause, candidates)
    if not best:
        return None
    if best.is_personal:
        return _format_sentence(best.text)
    source = SOURCES_BY_ROLE.get(best.role, "My instructions say")
    return f'{source}: "{best.text}."'


def acknowledge_statements(text: str, history: list[Message]) -> str | None:
    """Confirm the statements that the user's `text` adds to `history`, if there are any."""
    known_count = len(extract_statements(history))
    added = extract_statements([*history, {"role": "user", "content": text}])[known_count:]
    return f"Noted: {join_with_and([statement.text for statement in added])}." if added else None


def _expand_question(question: str, history: list[Message]) -> str:
    """Rewrite short forms such as "and now?", "who am I" and "my name and job" as questions."""
    if re.fullmatch(ASKS_AGAIN, question):
        texts = (
            get_message_text(message) for message in history[::-1] if message["role"] == "user"
        )
        question = next(filter(QUESTION_OR_REQUEST.match, texts), question)
    question = question.replace("’", "'")[:MAX_QUESTION_CHARS]
    question = re.sub(ASKS_FOR_NAME, "what is my name", question)
    return re.sub(r"(?i)(my \w+ and )(?=\w+\W*$)", r"\1what is my ", question)


def _repeat_message(history: list[Message], role: str, is_oldest: bool) -> str:
    """Quote the newest or oldest message of `role`."""
    texts = [get_message_text(message) for message in history if message["role"] == role]
    text = next(filter(None, texts if is_oldest else reversed(texts)), None)
    speaker = "You" if role == "user" else "I"
    return f'{speaker} said: "{text}"' if text else NOT_IN_HISTORY


def _find_questions_about_user(question: str) -> list[str]:
    """Return the clauses of `question` that ask about the user, in the second person."""
    return [
        clause
        for clause in split_statement_clauses(swap_pronouns(question))
        if QUESTION_OR_REQUEST.match(clause)
        and re.search(r"\byour?\b", clause)
        and not re.search(ASKS_FOR_HELP, clause)
    ]


def _list_current_facts(statements: list[Statement]) -> list[str]:
    """Return the text of each statement once. A subject's newer name replaces the older one."""
    facts = {}
    for statement in statements:
        key = None if "name" in statement.topics else statement.text
        facts[statement.subject, key] = statement.text
    return list(facts.values())


def _format_not_found(question: str, statements: list[Statement]) -> str:
    """Say that no statement matches, and list the latest ones about the user as a hint."""
    facts = {
        statement.text.partition(ADDITION_MARKER)[0]: statement.text
        for statement in statements
        if not statement.subject
    }
    if not facts or re.search(ASKS_ABOUT_NAME_OR_OTHER_PERSON, question):
        return NOT_IN_HISTORY
    latest = list(facts.values())[-MAX_HINT_FACTS:]
    return f"{NOT_IN_HISTORY} What I do see is that {join_with_and(latest)}."


def _find_best_statement(question: str, statements: list[Statement]) -> Statement | None:
    """Return the statement that shares most topics with `question`. The last one wins a tie."""
    question = re.sub(r"(?i)\b(what do(?:es)? .+) do\b", r"\1 work", question)
    topics = extract_topics(question)
    # "fruit" in "What fruit do you like?". The answer usually does not contain this word.
    category = _match_topics(r"(?i)\b(?:what|which) (\w+) (?=(?:do|does|did|are|is) )", question)
    # "dog" in "How old is your dog?". The answer must contain this word.
    match = re.search(
        rf"(?i)\byour (\w+(?: (?!(?:{COMMON_VERB}|be|called|named)\b)\w+)?)", question
    )
    possession = extract_topics(match[1] if match else "") - {"name"}
    proper_nouns = _match_topics(r"(?<= )[A-Z]\w+", question)
    asks_for_subject = re.match(r"(?i)who(?:'s| is| \w+s) (?!your?\b)", question)
    is_negative = bool(NEGATIVE_WORD.search(question))

    def score_statement(statement: Statement) -> float:
        shared = statement.topics & topics
        required_ratio = 0.5 if statement.role in ("system", "developer", "tool") else 1
        has_key_topic = shared & (possession | category)
        has_enough_topics = has_key_topic or len(shared) >= required_ratio * len(topics - category)
        has_same_subject = (
            not statement.subject
            or statement.subject & topics
            or shared & proper_nouns
            or asks_for_subject
        )
        if not (has_enough_topics and has_same_subject and possession <= statement.topics):
            return 0
        has_same_polarity = bool(NEGATIVE_WORD.search(statement.text)) == is_negative
        return len(shared) * (1.01 if has_same_polarity else 1)  # polarity only breaks a tie

    return max(filter(score_statement, reversed(statements)), key=score_statement, default=None)


def _match_topics(pattern: str, text: str) -> frozenset[str]:
    """Return the topics of all matches of `pattern` in `text`."""
    return extract_topics(" ".join(re.findall(pattern, text)))


def _format_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
