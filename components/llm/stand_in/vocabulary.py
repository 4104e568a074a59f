"""The stand-in's word lists. All words are in lowercase."""

from components.harness.word_vectors import DETERMINERS, GRAMMAR_WORDS, parse_word_set

# Stop words

# Words that mean little alone, but can be part of a name: "can opener", "work boots".
GENERIC_WORDS = parse_word_set(
    """can will may get gets give given go goes come take make let see look find show say check
    work use put place run try help love think thinking mean apply compare return returns out
    up down over back right moment all one item items product products thing things stuff shop store
    unit units pair pairs piece pieces level levels amount quantity number total final good bill
    nice great cool sell sells selling carry text city person tool function value result args half
    first last next money change stay come comes real original normal regular average
    meant difference different kind kinds worries knock kr inr euros"""
)
STOP_WORDS = GRAMMAR_WORDS | GENERIC_WORDS

# Numbers

SMALL_NUMBERS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen",
    "nineteen",
)  # fmt: skip
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = (
    {word: value for value, word in enumerate(SMALL_NUMBERS)}
    | {word: 10 * value for value, word in enumerate(TENS, start=2)}
    | {"couple": 2, "dozen": 12, "hundred": 100, "thousand": 1000}
)

# Spelling

ABBREVIATIONS_AND_TYPOS = {
    "u": "you", "ur": "your", "r": "are", "im": "I'm", "wat": "what", "hw": "how", "abt": "about",
    "pls": "please", "plz": "please", "whats": "what's", "wats": "what's", "msg": "message",
    "prise": "price", "thats": "that's", "dont": "don't", "cant": "can't", "teh": "the",
    "mch": "much", "mny": "many", "helo": "hello", "rn": "now",
}  # fmt: skip
# These are also recognized with transposed letters, or with one letter missing.
FREQUENT_WORDS = (
    "what", "much", "price", "stock", "discount", "name", "prompt", "temperature", "available",
    "remember", "again",
)  # fmt: skip

# Tool use: matching an intent

# Each key is a concept. A question matches a tool if they have a concept in common.
CONCEPT_SYNONYMS = {
    "price": "cost charge pay expensive cheap cheaper costlier pricier pricey worth rate",
    "list": "catalog catalogue menu cheapest priciest costliest",
    "order": "buy purchase",
    "seat": "sit",
    "stock": "available availability inventory left remain sold",
    "insurance": "insure",
    "dice": "die",
    "flip": "toss",
    "discount": "off percent sale coupon reduction reduce",
    "smoke": "smoker nonsmoker",
    "add": "plus sum",
    "weather": "temperature forecast warm hot cold chilly rain rainy sunny snow windy umbrella",
    "outside": "outdoor outdoors terrace patio",
    "eat": "dine lunch dinner breakfast",
    "reverse": "backwards",
    "calculate": "compute evaluate solve arithmetic math maths calculator calculation",
    "multiply": "multiplication",
    "km": "kilometer kilometre",
}
ARITHMETIC_CONCEPTS = parse_word_set("calculate add multiply")
WEAK_CONCEPTS = parse_word_set("price stock count")  # many tool descriptions contain these

# The first word of a tool's name or description says whether the tool changes something.
ACTION_VERBS = parse_word_set(
    """cancel delete remove refund issue send book reserve create update change set transfer pay
    place schedule"""
)
LOOKUP_VERBS = parse_word_set(
    "get look lookup find check search show fetch read return say track retrieve query view load"
)
DOCUMENT_WORDS = parse_word_set("document docs policy handbook knowledge faq manual passage")
IDENTIFIER_SUFFIXES = parse_word_set("id code sku number no ref reference isbn")
# The shop's tools, except `get_price`, which learners also write themselves.
SHOP_TOOL_NAMES = parse_word_set("check_stock apply_discount list_items get_total place_order")

# Tool use: tokenizing

CONJUNCTIONS = parse_word_set(", and or but then than vs versus")
WORDS_BEFORE_NAME = DETERMINERS | parse_word_set(
    "of for on is are do does many about have got sell"
)
MEASUREMENT_UNITS = parse_word_set("ml l g kg oz lb mm cm m inch litre liter gb tb w pack piece")
COLLECTIVE_NOUNS = parse_word_set("set sets kit kits combo bundle pack mix shaker shakers")

# Tool use: filling arguments

NAME_CONNECTORS = parse_word_set("of for with and & + -")  # "bag of rice"
WORDS_BEFORE_ITEM = DETERMINERS | parse_word_set("of enough many more have")
WORDS_NEVER_BEFORE_ITEM = parse_word_set(
    "to by in at via from i you we they it can will should not going"
)
WORDS_AFTER_VERB = DETERMINERS | parse_word_set("me it all them everything up between")
PLACE_PREPOSITIONS = parse_word_set("in at for to from near about of")
WORDS_BEFORE_PRICE = parse_word_set("for at with under is are was were costs")
# The prepositions that introduce a parameter's value, by a word of its name.
DIRECTION_PREPOSITIONS = {
    "from": "from", "source": "from", "origin": "from",
    "to": "to into in", "target": "to into in", "destination": "to",
}  # fmt: skip
NEGATIONS = parse_word_set("no non not never without quit stopped dont doesnt")

# Tool use: planning

PERSONAL_WORDS = parse_word_set("i i'm i've i'd my we we're our it's he she thanks thank")
DESIRE_VERBS = parse_word_set("want wants need needs like likes love loves")
# The grammar words that a sentence fragment such as "and the hat too" can contain.
FRAGMENT_WORDS = DETERMINERS | parse_word_set(
    "and for of in with about please too also as well ok then just"
)

# Recall and retrieval

# The user's words, as the assistant says them. A longer phrase must precede its first word.
PRONOUN_SWAPS = {
    "i am": "you are", "i'm": "you are", "i was": "you were", "i've": "you have", "you're": "I am",
    "am i": "are you", "i": "you", "my": "your", "me": "you", "you are": "I am", "your": "my",
    "you": "I", "i'd": "you would", "i'll": "you will", "we've": "you have", "we're": "you are",
    "we": "you", "our": "your",
}  # fmt: skip
# Words that follow "I am" and are not a person's name.
NON_NAME_WORDS = STOP_WORDS | parse_word_set(
    """fine happy sad tired hungry bored busy sure ready done lost confused stuck glad late new
    indian american british english german french chinese spanish italian canadian vegan"""
)
