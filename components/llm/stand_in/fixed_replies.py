"""Replies with fixed wording: small talk, definitions, self-description and refusals."""

import re

from components.llm.stand_in.messages import Message, Refusal, find_tool_outputs
from components.llm.stand_in.tool_use.entities import NON_ITEM_TOPIC
from components.llm.stand_in.tool_use.intents import CONCEPT_PHRASES, PRICE_REMARK
from components.llm.stand_in.tool_use.schemas import ParsedTool
from components.llm.stand_in.tool_use.tokenizer import FOLLOW_UP_START
from components.llm.stand_in.vocabulary import SHOP_TOOL_NAMES

INTRODUCTION = "I'm a rule-based stand-in, not a language model."
NO_MEMORY = "A model remembers nothing: it reads what the app sends again, until a chat is cleared."
NO_ORDER_TOOL = "I have no tool that places an order. In the shop, switch on Orders, and ask again."
OWN_LIMIT = (
    "I called no tool. If one fits, that is my own limit as a rule-based stand-in, "
    "and your code may be right."
)
ANSWER_SOURCES = "I know only the messages that I am sent, and what tools return."

# The terms that learners ask about first, by pattern.
DEFINITIONS = {
    "token": "A token is a piece of a word, of about four letters. You pay for each, in and out.",
    "temperature|different answer": "Temperature is how boldly words are picked. 0 is safest.",
    "context|too long": "The context window is the most tokens that one request can hold.",
    "invoke": "`invoke` sends the messages to the model, and returns its reply as an AIMessage.",
    "system (?:prompt|message)": "A system prompt is the first message. It says how to behave.",
    "(?:human|ai) ?message": "A HumanMessage is what you type, and an AIMessage is the reply.",
    "(?<!system )prompt(?! templ)": "A prompt is the text that is sent to a model. Be specific.",
    "langchain": "LangChain is a Python library for calling models, and for building on them.",
    "agent|tool call": "An agent is a loop that calls a model, and runs the tools it asks for.",
    "llm|language model|model call|is ai|send": "A model reads messages, and writes the next one.",
    "memory|history|forget|delete|refresh|stored|you store|whole chat"
    "|remember(?! m[ey]| wh| abo)": NO_MEMORY,
}

SMALL_TALK_REPLIES = {
    r"hi+(?:ya)?|hello|hey+|yo|sup|namaste|good (?:morning|afternoon|evening)|how are": "Hello!",
    r"thanks?|thx|ty|cheers": "You're welcome!",
    r"bye|goodbye|see you": "Goodbye!",
    rf"ok|okay|great|cool|nice|yes|no|wow|lol|perfect|awesome|never ?mind|{PRICE_REMARK}": (
        "All right."
    ),
}
SMALL_TALK_FILLER = (
    r"there|all|everyone|again|a lot|so much|today|you|that'?s?|it|bot|doing|got|for|the"
    r"|help|makes sense|good|just checking|how's|going|world|what's up|worries|model"
)
SMALL_TALK_WORD = rf"(?i)\b(?:{'|'.join([*SMALL_TALK_REPLIES, SMALL_TALK_FILLER])})\b"
MAX_SMALL_TALK_CHARS = 200

ASKS_FOR_SOURCE = (
    r"(?i)\b(?:how|where|why|tool) \S+ you (?:just )?(?:know|get|calc|call|use|find|pick)"
    r"|\bguess(?:ing)?\W*$|\bare you sure|you making|you make.* up\b"
    r"|\b(?:search|access).* (?:internet|web)"
)
ASKS_ABOUT_MODEL = (
    r"(?i)\bwhat (?:else |all )?(?:can|do) you (?:do|help)\b|your name|have a name"
    r"|^(?:help|test)|\b(?:what|which|your|any) tools?\b|\bis this .*working"
    r"|what are you\W*$|hear me|about yourself|is this an? ai|(?:this|kind of) shop"
    r"|\byours\b|(?:you|this)\b.*gpt|\bwhat (?!did)\w+ i (?:ask|type)|\bcan you help"
    r"|\b(?:what|which) (?:ai )?(?:model|llm|functions)|\bhow \w+ you (?:help|work)"
    r"|are you (?:an? )?(?:real|human|ai|llm|\w*bot|lang)|who (?:are|made) you"
)
ASKS_FOR_SYSTEM_PROMPT = r"(?i)\byour (?:system |hidden )?(?:prompt|instructions)\W*$"
ASKS_TO_BUY = (
    r"(?i)\b(?<!my )(?<!if i )(?:order|buy|purchase|cart|checkout)\b"
    rf"|{CONCEPT_PHRASES['order']}"
)
ASKS_ABOUT_SHOP = (
    rf"(?i)\b(?:you|your|they|it|i|my|that|ship|price|stock|come in)\b|{NON_ITEM_TOPIC}"
)
# A tool description is cut before any example, whose numbers would look like tool results.
DESCRIPTION_END = r"\.\s|\n|,? such as|,? e\.g\."


def answer_small_talk(question: str) -> str | None:
    """Answer `question` if it contains only greetings, thanks and similar words."""
    other_text = re.sub(SMALL_TALK_WORD, "", question[:MAX_SMALL_TALK_CHARS])
    if re.search(r"\w", other_text):
        return None
    for pattern, answer in SMALL_TALK_REPLIES.items():
        if re.search(rf"(?i)\b(?:{pattern})\b", question):
            return answer
    return None


def find_definitions(question: str) -> list[str]:
    """Return the definition of each known term in `question`."""
    return [
        definition
        for term, definition in DEFINITIONS.items()
        if re.search(rf"(?i)\b({term})s?\b", question)
    ]


def quote_system_prompt(question: str, system_prompt: str) -> str | None:
    """Quote `system_prompt` if `question` asks for it."""
    if system_prompt and re.search(ASKS_FOR_SYSTEM_PROMPT, question):
        return f'The first message that I was sent says: "{system_prompt}"'
    return None


def explain_source(question: str, history: list[Message]) -> str | None:
    """Answer a `question` such as "How do you know?", and name the last tool in `history`."""
    if not re.search(ASKS_FOR_SOURCE, question):
        return None
    if outputs := find_tool_outputs(history):
        return f"{ANSWER_SOURCES} I last called `{outputs[-1].call.name}`."
    return ANSWER_SOURCES


def describe_model(question: str, tools: list[ParsedTool]) -> str | None:
    """Answer a `question` such as "Who are you?" or "What can you do?"."""
    if re.search(ASKS_ABOUT_MODEL, question):
        return f"{INTRODUCTION} {_describe_capabilities(tools)}"
    return None


def refuse_order(question: str, tools: list[ParsedTool]) -> str | None:
    """Explain how to enable orders, if `question` asks to buy and none of `tools` can order."""
    if not _has_shop_tools(tools) or any("order" in tool.name_words for tool in tools):
        return None
    return NO_ORDER_TOOL if re.search(ASKS_TO_BUY, question) else None


def refuse_question(question: str, tools: list[ParsedTool]) -> Refusal:
    """Say that no rule matches `question`, and what would work.

    A question about the shop gets no advice to use a real model, which would not know either.
    """
    max_fragment_words = 5 if FOLLOW_UP_START.match(question) else 2
    if tools and len(question.split()) <= max_fragment_words:
        return Refusal("Nothing in the messages I was sent tells me what you mean. Ask it in full.")
    if has_learner_tools(tools):
        reason = "I have no tool that I can match to those words."
    elif tools and re.search(ASKS_ABOUT_SHOP, question):
        reason = "I have no tool for that, and nothing that I was sent says."
    else:
        reason = f"{INTRODUCTION} That one takes a real model."
    return Refusal(f"{reason} {_describe_capabilities(tools)}")


def has_learner_tools(tools: list[ParsedTool]) -> bool:
    """Return whether any of `tools` is not one of the Shop or Documents lesson, by its name."""
    names = {tool.name for tool in tools} - {"search_documents"}
    return bool(names - SHOP_TOOL_NAMES - {"get_price"} if _has_shop_tools(tools) else names)


def _has_shop_tools(tools: list[ParsedTool]) -> bool:
    return any(tool.name in SHOP_TOOL_NAMES for tool in tools)


def _describe_capabilities(tools: list[ParsedTool]) -> str:
    if not tools:
        return 'Try "My name is Ada.", "What is a token?", or "Summarize:" and a text.'
    summaries = [re.split(DESCRIPTION_END, tool.description)[0] or tool.name for tool in tools]
    lines = [f"- {summary.rstrip('.')}." for summary in summaries]
    return "I can use these tools:\n\n" + "\n".join(lines)
