"""Stage 2: select tools by the concepts that a clause shares with their descriptions and names."""

import re

from components.harness.word_vectors import normalize_text, split_words, stem_word
from components.llm.stand_in.messages import Arguments
from components.llm.stand_in.tool_use.arguments import fill_arguments
from components.llm.stand_in.tool_use.entities import NON_ITEM_TOPIC, extract_names
from components.llm.stand_in.tool_use.expressions import OPERAND_AND_OPERATOR, extract_expression
from components.llm.stand_in.tool_use.list_queries import COMPARISON
from components.llm.stand_in.tool_use.literals import find_literals
from components.llm.stand_in.tool_use.schemas import TEXT_KINDS, ParsedTool
from components.llm.stand_in.tool_use.tokenizer import QUOTED_TEXT, Clause
from components.llm.stand_in.vocabulary import ARITHMETIC_CONCEPTS, STOP_WORDS, WEAK_CONCEPTS
from components.llm.stand_in.words import NUMBER, get_concept

# A description outweighs a name, so that a learner sees a wrong docstring select the wrong tool.
DESCRIPTION_WEIGHT = 1.0
NAME_WEIGHT = 0.4

# Phrases that imply a concept without containing one of its synonyms.
CONCEPT_PHRASES = {
    "price": (
        r"\bhow much\b(?! (?:stock|inventory))|\b(?:go|goes|going|sells?) for\b|\bme back"
        r"|\bhow many .+ (?:for|with) \W?\d|\bafford (?:an?|the|\d)|\bcomes? to\W*$|\bowe\b"
    ),
    "discount": r"\bhalf[- ]price",
    "list": (
        r"\bwh(?:at|ich)(?! tools| disc)(?: \w+){0,3} (?:you|i) (?:guys )?"  # "What do you sell?"
        r"(?:sell\w*|have|got|offer|buy|get|afford|recommend)(?: here| today| then| in stock)?\W*$"
        r"|one of each|^sort"
        r"|\b(?:most|least|lowest|highest) (?:expensive|(?:in )?stock|price)"
        r"|\bwh(?:at|ich)(?:'s| \w* ?(?:is|are))? "  # "What is sold out?"
        r"(?:avail|in (?:stock|the s)|out of|sold out|for sale|(?:running )?low\b)"
        r"|most of\W*$"
    ),
    "order": (
        r"\bi(?:'?ll| will) (?:take|have)\b"
        rf"|\b(?:get me|me down for|i want|i'd like) {NUMBER} (?!per)\w"
    ),
    "age": r"\byears?[- ]old\b|\d ?y/?o\b",
    "multiply": r"\d ?(?:\*|times) ?\d",
    "add": r"\d ?\+ ?\d",
}
# Ambiguous phrases, which count only if nothing else in the clause matches a tool.
FALLBACK_PHRASES = {
    "stock": (
        r"\b(?:you|we)(?: guys| still| also)? (?:have|got|sell|carry)\b|\b(?:got|have) any\b"
        r"|\b(?:is|are) there\b|\bout of\b|\br[au]n out\b|\bhow many\b|^any \w|\bi need\b"
        r"|looking for"
    ),
    "price": (
        r"\b(?:total|bill|(?:al)?together|combined|compare|tell me about|enough for)\b"
        r"|^(?:add|give me) (?:an? |\d)|\bdifference\W*$|\bcheck the\b|\bafford\b|^can i get"
        r"|^(?!wh|how).*\b(?:buy|order|purchase) (?!it|them|that|in )\w|^i want (?!to)"
    ),
    "list": r"\b(?:everything|good here|you pick|suggest|recommend|show me|gift|present|options)\b",
    "count": r"\bhow many\b",
}

BUDGET_PHRASE = (
    r"\b(?:under|below|less than|budget|(?:get|buy) (?:for|with)|i(?: ha|')ve|between \D?\d+ and)"
    r"(?: (?:is|of|got|only|just|about))? \D{0,4}\d\d+"
)
ALL_ITEMS_PHRASE = r"\b(?:items|products|things|prices|every|\w+thing|all your|what else (?!can))"
ASKS_ABOUT_ALL_ITEMS = (
    f"(?!where|.*{NON_ITEM_TOPIC}).*{ALL_ITEMS_PHRASE}|(?!how many).*{BUDGET_PHRASE}"
)

# Clauses that contain a keyword, but do not ask for its tool.
PRICE_REMARK = (
    r"(?:\w+\W+)?(?:that's|that is|it'?s|too|so|very) (?:\w+ ){0,2}"
    r"(?:expensive|cheap|pricey|costly)"
)
UNSUPPORTED_REQUEST = (
    r"(?:can you |please )?(?:change|set|update|edit) (?:the|its)|how do (?:you|i pay)|why\b"
)
NOT_A_COMMAND = (
    r"^(?:how|what|where|when|who|why|which|did|should|has|was)\b"
    r"|\b(?:don't|do not|never|not going to|won't) (?!smok|know|you)"
)
NOT_AN_ORDER = rf"{NOT_A_COMMAND}|\b(?:my|last) order\b|\bcancel\b"

ConceptWeights = dict[str, float]


def select_tools(clause: Clause, tools: list[ParsedTool]) -> list[ParsedTool]:
    """Return the best of `tools` for `clause`, then the best for its remaining concepts."""
    text = normalize_text(clause.text)
    if re.match(f"{PRICE_REMARK}|{UNSUPPORTED_REQUEST}", text):
        return []
    matches = _match_tools(clause, text, tools)
    for tool, weights in matches.items():
        if tool.has_parameter("quantity") and re.search(NOT_AN_ORDER, text):
            weights.pop("order", None)  # the tool would place one
    arguments = {tool: fill_arguments(clause, tool) for tool in matches}
    matches = {
        tool: weights
        for tool, weights in matches.items()
        if not _is_doubtful(clause, tool, set(weights), arguments[tool])
    }
    missing_counts = {tool: len(tool.find_missing_parameters(arguments[tool])) for tool in matches}
    # "Calculate the average of 3 and 4" has no operator, so another tool fits it better.
    calculators = [tool for tool in matches if tool.has_parameter("expression")]
    has_other_match = any(not missing_counts[tool] for tool in matches if tool not in calculators)
    expression = extract_expression(text) if calculators else None
    if has_other_match and not re.search(OPERAND_AND_OPERATOR, expression or ""):
        matches = {tool: matches[tool] for tool in matches if tool not in calculators}
    return _select_greedily(matches, missing_counts)


def _is_doubtful(
    clause: Clause, tool: ParsedTool, concepts: set[str], arguments: Arguments
) -> bool:
    """Return whether the matching `concepts` are too little evidence that `clause` needs `tool`."""
    text = normalize_text(clause.text)
    names_only_record = concepts <= tool.identifier_labels  # such as "order" for `order_id`
    if tool.is_action and re.search(NOT_A_COMMAND, text):
        return True
    if tool.is_action and tool.identifier_labels:  # a change to a record must be named
        action_words = [*tool.name_words, *split_words(tool.description)[:1]]
        return (concepts - tool.identifier_labels).isdisjoint(map(get_concept, action_words))
    if names_only_record and not arguments:  # "my order" is a record, and "order a hat" is not
        return not clause.words & {"my", "the", "that", "this", "our"}
    if concepts == {"calculate"} and not tool.has_parameter("expression"):
        return clause.has_name or not arguments  # the name says what to calculate
    if arguments or not tool.parameters:
        return not arguments and clause.has_name and concepts <= WEAK_CONCEPTS
    # The tool has no use for the values in the clause.
    if COMPARISON.search(text) and not clause.words & {"it", "that", "they"}:
        return not tool.has_parameter("list_option") and "list" not in concepts
    has_literal = any(token.role == "literal" for token in clause.tokens)
    takes_numbers = all(parameter.is_number for parameter in tool.parameters)
    return (has_literal and takes_numbers) or (clause.has_name and concepts <= WEAK_CONCEPTS)


def _match_tools(
    clause: Clause, text: str, tools: list[ParsedTool]
) -> dict[ParsedTool, ConceptWeights]:
    """Return the `tools` that match `clause`, each with the weights of the matching concepts."""

    def match_concepts(implied: set[str]) -> dict[ParsedTool, ConceptWeights]:
        return {
            tool: weights for tool in tools if (weights := _weigh_concepts(clause, tool, implied))
        }

    matches = match_concepts(_find_implied_concepts(clause, text, tools))
    if matches or re.search(f"{NON_ITEM_TOPIC}|^what do you", text):
        return matches
    if find_literals("identifier", clause.text):  # "Where is A1002?"
        labels = {label for tool in tools for label in tool.identifier_labels}
        if len(labels) == 1:
            return match_concepts(labels)
    return match_concepts(_match_phrases(FALLBACK_PHRASES, text))


def _find_implied_concepts(clause: Clause, text: str, tools: list[ParsedTool]) -> set[str]:
    implied = _match_phrases(CONCEPT_PHRASES, text)
    if any(token.role == "number" and token.text.endswith("%") for token in clause.tokens):
        implied.add("discount")
    asks_for_range = re.match(r"wh(?:at|ich)\b(?!.*\bit\b)", text) and COMPARISON.search(text)
    if (asks_for_range or re.match(ASKS_ABOUT_ALL_ITEMS, text)) and not extract_names(clause):
        implied.add("list")
    if any("calculate" in tool.concepts for tool in tools) and extract_expression(text):
        implied.add("calculate")
    return implied


def _match_phrases(patterns_by_concept: dict[str, str], text: str) -> set[str]:
    return {concept for concept, pattern in patterns_by_concept.items() if re.search(pattern, text)}


def _weigh_concepts(clause: Clause, tool: ParsedTool, implied: set[str]) -> ConceptWeights:
    """Return the weight of each concept that `tool` shares with `clause` or `implied`.

    Words that would be arguments of `tool` do not count.
    """
    takes_name = tool.has_parameter("name")
    texts = [token.text for token in clause.tokens if not (takes_name and token.role == "name")]
    all_words = set(split_words(re.sub(QUOTED_TEXT, "", " ".join(texts))))
    words = all_words - STOP_WORDS
    concepts = (set(map(get_concept, words)) | implied) & (tool.concepts | tool.identifier_labels)
    if generic_words := _match_generic_words(clause, tool, all_words):
        words |= generic_words
        concepts.update(map(get_concept, generic_words))
    # A list tool's description also mentions price and stock, which alone must not select it.
    if "list" in tool.name_words and "list" not in concepts:
        concepts = set()
    weights = dict.fromkeys(concepts, DESCRIPTION_WEIGHT)
    name_stems = set(map(stem_word, tool.name_words))
    for concept in {get_concept(word) for word in words if stem_word(word) in name_stems}:
        weights[concept] = weights.get(concept, 0) + NAME_WEIGHT
    return weights


def _match_generic_words(clause: Clause, tool: ParsedTool, words: set[str]) -> set[str]:
    """Return the generic `words` that describe `tool`, if `clause` has all of its arguments.

    "Average" means little alone, but with a list of numbers it selects a tool. A tool that takes
    any name or text gets no such match, because most clauses have one.
    """
    shared = words & tool.generic_words
    if not shared or tool.has_parameter("name", "place", "list_option", *TEXT_KINDS):
        return set()
    arguments = fill_arguments(clause, tool)
    return shared if arguments and not tool.find_missing_parameters(arguments) else set()


def _select_greedily(
    matches: dict[ParsedTool, ConceptWeights], missing_counts: dict[ParsedTool, int]
) -> list[ParsedTool]:
    """Select the best tool for the unused concepts, until no concept is left."""
    used: set[str] = set()

    def rank_tool(tool: ParsedTool) -> tuple[bool, float, int]:
        score = sum(weight for concept, weight in matches[tool].items() if concept not in used)
        return "list" in matches[tool], round(score, 1), -missing_counts[tool]

    selected: list[ParsedTool] = []
    while candidates := [tool for tool, weights in matches.items() if weights.keys() - used]:
        best = max(candidates, key=rank_tool)
        if not selected or missing_counts[best] <= missing_counts[selected[0]]:
            selected.append(best)
        used.update(matches[best])
        if "list" in used:  # a list already shows prices and stock
            used.update(WEAK_CONCEPTS)
        elif used & ARITHMETIC_CONCEPTS:  # one expression needs only one tool
            used.update(ARITHMETIC_CONCEPTS)
    return selected
