"""The stand-in, a rule-based mock model behind OpenAI's HTTP API.

Start with `responder.py`, which lists the rules in priority order. `tool_use/` holds the stages
that turn a question into tool calls, `structured/` builds structured output, and `vocabulary.py`
holds the word lists.

The download concatenates these modules into one `stand_in.py`. Therefore top-level names must be
unique across the package, the syntax must be Python 3.12, and imports from the app must have the
form `from components.x import name`.
"""

from components.llm.stand_in.messages import create_tool_call
from components.llm.stand_in.responder import create_reply
from components.llm.stand_in.server import MODEL_NAME, handle_request

__all__ = ["MODEL_NAME", "create_reply", "create_tool_call", "handle_request"]
