"""Extract statements from messages, for `recall.py` to search.

A user's statement is stored in the second person: "I like tea" becomes "you like tea". Most
patterns here match that converted text.
"""

import re
from typing import NamedTuple

from components.harness.word_vectors import extract_topics
from components.llm.stand_in.messages import Message, get_message_text
from components.llm.stand_in.sentences import INSTRUCTION, QUESTION_OR_REQUEST
from components.llm.stand_in.vocabulary import NON_NAME_WORDS, PRONOUN_SWAPS
from components.llm.stand_in.words import correct_spelling

MAX_STATEMENT_CHARS = 400
ADDITION_MARKER = ", and you added"  # between a statement and a later remark about it

PRONOUN = rf"(?i)\b(?:{'|'.join(PRONOUN_SWAPS)})\b(?!')"
VERB_WITHOUT_SUBJECT = (  # "Going to Goa in May", but not "Working hours are 9 to 5"
    r"(?i)(?:^|(?<=[,.!] ))(?:go|learn|study|travell?|mov|liv|work|plann)ing(?= \w)"
    r"(?![^,.!]{0,80} (?:is|are|was|were)\b)"
)
STATEMENT_BREAK = (
    r"(?i)(?<=[.!?;])(?<!\b[dm]r\.)(?<!\bmrs\.)\s+|\n"
    r"|(?:,| and| but) (?=(?:your?|s?he|h?is|her|it'?s)\b|wh|how|wil)"
)
LEADING_FILLERS = (
    r"(?i)(?:(?:hi+|hiya|hello|hey+|oh|ok|okay|well|so|and|also|actually|sorry|now?|good \w+"
    r"|yo|then|but|oops|wait|right|nice)\b\W*)*"
)
REMEMBER_COMMAND = (
    r"(?i)^(?:please )?(?:remem?ber|note)(?: that| this)?:? (?!.*\?$|your?(?: name)?\W*$|wh)"
)
ANSWER_ABOUT_USER = r"Your?\b(?! said| told|')"  # the only assistant messages that hold facts

EXPLICIT_NAME = (  # "call me Ash"
    r"(?i)(?:\w+ ){0,2}?(?:call you|you (?:are called|go by)|(?:^|your )name(?:'?s| is)) ([^,]+)"
)
POSSIBLE_NAME = (  # "I am Asha", but also "I am Indian"
    r"(?:you are|[Tt]his is|[Ii]t'?s|[Mm]yself) ([^\W\da-z][\w'-]*(?:\.? [A-Z]\w*)*)(.*)"
)
CORRECTION = r"(?i)(?:it.{0,10} (?:mov|chang)ed to|it'?s|it is|make that|typo,?) (\S+ ?\S*)$"
CONTINUATION = r"(?i)(?:it'?s|it|with|plus|remove|not|add \w+ to)\b(?!.*\?$)"
THIRD_PERSON = (  # "my friend is Zoya"
    r"(?:you have an?|your) (?!name)((?:best |little )?\w+)(?: is| \w+ed)?( [A-Z]\w+)?"
)

COMMON_VERB = (
    r"is|are|was|were|has|have|will|(?:live|like|love|hate|work|play|open|close|start|end)s?"
    r"|just \w+ed"
)
# The groups capture the grammatical subject. No group matches if it is the user.
STATEMENT_SUBJECT = (
    r"(?i)you have an? (.+) (?:called|named) "
    r"|you\b"
    rf"|(.{{1,60}}?) (?:{COMMON_VERB})\b"
    r"|your (\w+)"
    r"|.* you \w"
)
# Topics that a statement has without naming them: "you are a cook" is about work.
IMPLIED_TOPICS = {
    "work": r"\b(?:are|is) an? ",
    "age": r"\b(?:are|is|turned) \d+\b",
    "like": "favou?rite",
    "name": rf"^you are (?!(?:{'|'.join(sorted(NON_NAME_WORDS))}|\w+ed|\w+ing)\b)[a-z]+\W*$",
}


class Statement(NamedTuple):
    """One fact from a message."""

    text: str
    subject: frozenset[str]  # the topics before the verb; empty if the subject is the user
    topics: frozenset[str]
    is_personal: bool  # it starts with "you" or "your"
    role: str  # of the message


def extract_statements(messages: list[Message]) -> list[Statement]:
    """Return the statements in `messages`, oldest first. Skip questions and instructions."""
    statements: list[Statement] = []
    open_question = ""  # the user's preceding question, which "it's ..." answers
    for message in messages:
        role = message["role"]
        for clause in _split_message(message):
            must_remember = bool(re.match(REMEMBER_COMMAND, clause))
            previous = statements[-1].text if statements else ""
            text = _expand_clause(re.sub(REMEMBER_COMMAND, "", clause), previous, open_question)
            is_personal = role != "tool" and bool(re.match(r"(?i)your?\b(?!')", text))
            is_instruction = INSTRUCTION.match(text) and not (is_personal and role == "user")
            is_request = is_instruction or QUESTION_OR_REQUEST.match(text)
            open_question = text if is_request and role == "user" else ""
            subject = re.match(STATEMENT_SUBJECT, text)
            if must_remember or (not is_request and (subject or role != "user")):
                statements.append(_create_statement(text, subject, is_personal, role))
    return statements


def split_statement_clauses(text: str) -> list[str]:
    """Split `text` into clauses of two words or more, without fillers such as "oh, well"."""
    clauses = (
        re.sub(LEADING_FILLERS, "", clause[:MAX_STATEMENT_CHARS], count=1).strip()
        for clause in re.split(STATEMENT_BREAK, text)
    )
    return [clause for clause in clauses if " " in clause]


def swap_pronouns(text: str) -> str:
    """Convert the user's `text` to the assistant's point of view: "my" becomes "your"."""
    text = correct_spelling(text)
    text = re.sub(PRONOUN, lambda match: PRONOUN_SWAPS.get(match[0].casefold(), match[0]), text)
    text = re.sub(r"(?i)^(?=(?:need|want|have) to )", "you ", text)
    text = re.sub(VERB_WITHOUT_SUBJECT, lambda match: f"you are {match[0].lower()}", text)
    return re.sub(r"\bI(?=[.,!]|$)", "me", text)


def _split_message(message: Message) -> list[str]:
    """Return the clauses of `message`, in which "you" refers to the user."""
    text = get_message_text(message).replace("’", "'")
    if message["role"] == "user":
        return split_statement_clauses(swap_pronouns(text))
    if message["role"] == "assistant" and not re.match(ANSWER_ABOUT_USER, text):
        return []
    return split_statement_clauses(re.sub(r"(?i)the user's", "your", text))


def _create_statement(
    text: str, subject: re.Match[str] | None, is_personal: bool, role: str
) -> Statement:
    subject_words = " ".join(filter(None, subject.groups())) if subject else ""
    implied = [topic for topic, pattern in IMPLIED_TOPICS.items() if re.search(pattern, text)]
    if is_personal:
        text = text[0].lower() + text[1:]
    text = text.rstrip('.!;," ')
    return Statement(
        text=text,
        subject=extract_topics(subject_words) - {"name"},
        topics=extract_topics(" ".join([text, *implied])),
        is_personal=is_personal,
        role=role,
    )


def _expand_clause(clause: str, previous: str, open_question: str) -> str:
    """Rewrite `clause` so that it can be understood without the `previous` statement."""
    clause = _resolve_pronouns(clause, previous, open_question)
    correction = re.match(CORRECTION, clause)
    if correction and (subject_and_verb := re.match(r".+? (?:is|are) ", previous)):
        clause = f"{subject_and_verb[0]}{correction[1]}"
    elif previous.startswith("you") and not open_question and re.match(CONTINUATION, clause):
        return f"{previous}{ADDITION_MARKER}: {clause}"
    return _normalize_name(clause) or re.sub(r"^(you are \d+)\W*$", r"\1 years old", clause)


def _resolve_pronouns(clause: str, previous: str, open_question: str) -> str:
    """Replace "it" by the subject of `open_question`, and "he" or "she" by that of `previous`."""
    if open_question:
        subject = re.search(r"\byour (?:favou?rite )?\w+", open_question)
        clause = re.sub(r"(?i)^it'?s ", f"{subject[0] if subject else 'the answer'} is ", clause)
    if match := re.match(THIRD_PERSON, previous):
        person = f"your {match[1]}{match[2] or ''}"
        clause = re.sub(r"(?i)^(?:his|her)\b", f"{person}'s", clause)
        clause = re.sub(r"(?i)^s?he's", f"{person} is", clause)
        clause = re.sub(r"(?i)^s?he ", f"{person} ", clause)
    return clause


def _normalize_name(clause: str) -> str | None:
    """Return "your name is ..." if `clause` gives the user's name."""
    match = re.match(EXPLICIT_NAME, clause)
    if match and not match[1].startswith("not "):
        name = re.split(r" (?:and|but|from|by the way|btw|instead)", match[1])[0]
        return f"your name is {name}"
    clause = re.sub(r"^([A-Z]\w+) here\b(?! is).*", r"you are \1", clause)  # "Amara here"
    match = re.match(POSSIBLE_NAME, clause)
    if not match:
        return None
    name, rest = match.groups()
    if name.casefold() in NON_NAME_WORDS or not re.match(r"\W*$|,| from| here", rest):
        return None
    rest = re.sub(r"^\W*(?:here)?\W*(?:.* me\W*$)?", "", rest)  # drops "nice to meet you"
    return f"your name is {name} and you are {rest}" if rest else f"your name is {name}"
