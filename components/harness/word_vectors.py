"""Deterministic embeddings from the words of a text, for the stand-in and for scripted cases.

The downloadable stand_in.py includes this file, so it imports nothing from its package.
"""

import base64
import re
import struct
import zlib
from functools import lru_cache
from itertools import pairwise

DIMENSIONS = 1_024

# Chinese, Japanese and Thai have no spaces, and Korean attaches particles to its words.
UNSPACED_RUN = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
CHINESE_FUNCTION_WORD = re.compile(
    r"请问|請問|[为為]?什[么麼](?:时候|時候)?|怎[么麼][样樣]?|多[少久]|哪[里裡儿]?|可以|[的了吗嗎呢是有在我你几幾能]"
)


def parse_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETERMINERS = parse_word_set("a an the any some your this that these those each every another both")
# Function words and fillers, which are never part of a name.
GRAMMAR_WORDS = DETERMINERS | parse_word_set(
    """i me my mine we us our you yours he him his she her it its they them their there here
    i'm i'd i'll i've we'd we're we'll you're you've it's that's there's what's how's
    where's who's let's is are am was were be been being isn't aren't do does did don't doesn't
    have has had having would could should shall might must what which who whom whose when where
    why how much many of in on at to for from with without by about as into per than after before
    if whether and or but so then also too not no yes yeah yep nope ok okay oh well please
    thanks thank hi hello hey sorry just only still really very currently current now today
    tonight tomorrow nowadays again instead actually exactly roughly anymore yet ever even maybe
    else same such more other like likes loves want wanna wants need needs know tell got gonna
    wonder wondering curious possible able idea chance interested looking going kindly mate buddy
    enough guys something anything ones vs versus can't anyway together everything
    altogether most least less lot bit nothing though because while fine alright wait hmm lol wow
    bro man sir ill haha deal best what'll afford under below between rs rupees dollars bucks"""
)
TOPIC_SYNONYMS = {
    "favorite": "favourite", "color": "colour", "job": "work", "from": "live",
    "profession": "work", "living": "work", "city": "live", "moved": "live", "old": "age",
    "called": "name", "named": "name", "call": "name", "love": "like", "loves": "like",
    "enjoy": "like", "prefer": "like", "learning": "study", "allergies": "allergic",
    "bday": "birthday", "born": "birthday", "mom": "mother", "mum": "mother", "dad": "father",
    "stay": "live", "hobby": "like", "children": "kids", "hobbies": "like", "hometown": "live",
    "occupation": "work", "fav": "favourite", "hate": "like", "travelling": "going",
}  # fmt: skip
TOPIC_STOP_WORDS = (GRAMMAR_WORDS - {"like", "likes", "going"}) | parse_word_set(
    """remember recall remind repeat back said say told mention can policy get first real full will
    year gave out spell"""
)


def embed_text(text: str, encoding_format: str | None) -> list[float] | str:
    """Return a vector for `text` by feature hashing, in base64 if `encoding_format` says so.

    Each feature changes three dimensions, so that two words rarely collide in all of them.
    """
    vector = [0.01] + [0.0] * (DIMENSIONS - 1)  # cosine similarity is undefined for a zero vector
    for feature in map(str.encode, extract_features(text)):
        for variant in (feature, feature[::-1] + feature, 3 * feature):
            checksum = zlib.crc32(variant)
            vector[checksum % DIMENSIONS] += 1 if checksum & DIMENSIONS else -1
    if encoding_format != "base64":
        return vector
    return base64.b64encode(struct.pack(f"<{DIMENSIONS}f", *vector)).decode()


def extract_features(text: str) -> frozenset[str]:
    return extract_terms(text) | extract_bigrams(text)


def extract_terms(text: str) -> frozenset[str]:
    """Return the stems of the content words. In a script without spaces, each character is one."""
    words = re.sub(r"(?<=\w{3})ments?\b", "", UNSPACED_RUN.sub(" ", text))  # "payment" as "pay"
    return extract_topics(words).union(*_find_unspaced_runs(text))


def extract_bigrams(text: str) -> set[str]:
    """Return the pairs of adjacent characters, in the scripts without spaces."""
    return {first + second for run in _find_unspaced_runs(text) for first, second in pairwise(run)}


def extract_topics(text: str) -> frozenset[str]:
    """Return the stems of the content words in `text`, and its numbers."""
    topics = re.findall(r"\d+(?:[.:]\d+)*", text)
    for word in split_words(text):
        base = word.partition("'")[0]
        topic = TOPIC_SYNONYMS.get(base, base)
        if topic not in TOPIC_STOP_WORDS:
            topics.append(topic if topic == "name" else stem_word(topic))  # rules look for "name"
    return frozenset(topics)


def split_words(text: str) -> list[str]:
    """Return the normalized words of `text`, without digits and punctuation."""
    return re.findall(r"[^\W\d_]+(?:'[a-z]+)?", normalize_text(text))


def normalize_text(text: str) -> str:
    """Return `text` in lowercase, with straight apostrophes."""
    return text.casefold().replace("’", "'")


@lru_cache(maxsize=4096)
def stem_word(word: str) -> str:
    """Remove the suffixes from `word`, so that "prices" and "priced" have the same stem."""
    word = re.sub("ies$", "y", word.removesuffix("'s"))
    word = re.sub(r"(?<=\w\w\w)(?:ing|ed|(?<!s)s)$", "", word)
    return re.sub(r"(?<=\w\w\w)e$", "", word)


def _find_unspaced_runs(text: str) -> list[str]:
    return UNSPACED_RUN.findall(CHINESE_FUNCTION_WORD.sub(" ", text))
