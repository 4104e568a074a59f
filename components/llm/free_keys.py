"""The providers that offer a free API key, and how to get one from each."""

from typing import NamedTuple

from components.common.errors import ErrorCode, WorkshopError
from components.llm.connection import PROVIDERS

PAID_KEY_PREFIX = "sk-"  # of OpenAI and Anthropic


class FreeKeyOffer(NamedTuple):
    """Instructions for one provider of `PROVIDERS`. The texts are Markdown."""

    key_page_url: str
    sign_in_step: str
    create_step: str
    limits_note: str
    key_prefix: str
    model: str = ""  # a free model, if the preset has no default


FREE_KEY_OFFERS = {
    "gemini": FreeKeyOffer(
        "https://aistudio.google.com/apikey",
        "sign in with a Google account, and accept the terms",
        "Press **Create API key**, and copy the key.",
        "The free tier has a daily limit, and is not available in every country.",
        key_prefix="AIza",
    ),
    "groq": FreeKeyOffer(
        "https://console.groq.com/keys",
        "and create a free account",
        "Press **Create API Key**, give it any name, and copy the key.",
        "The free tier has limits per minute and per day.",
        key_prefix="gsk_",
    ),
    "openrouter": FreeKeyOffer(
        "https://openrouter.ai/keys",
        "and create a free account",
        "Create a key with any name, and copy it.",
        "Free models allow 50 calls a day. Each call may go to a different model.",
        key_prefix="sk-or-",
        model="openrouter/free",
    ),
}


def validate_key(key: str, provider: str) -> None:
    """Raise `WorkshopError` if `key` is empty, or has the prefix of a different provider.

    The prefix checks prevent one provider from receiving the key for another.
    """
    if not key:
        raise WorkshopError("The API key is empty.", "Paste it first.", code=ErrorCode.MISSING_KEY)
    for name, offer in FREE_KEY_OFFERS.items():
        if name != provider and key.startswith(offer.key_prefix):
            label = PROVIDERS[name].label
            raise WorkshopError(
                f"This looks like a key for {label}, so it was not sent.",
                f"Select {label} above.",
                code=ErrorCode.INVALID_KEY,
            )
    if key.startswith(PAID_KEY_PREFIX) and not key.startswith(FREE_KEY_OFFERS[provider].key_prefix):
        raise WorkshopError(
            f"This does not look like a key for {PROVIDERS[provider].label}, so it was not sent.",
            "Close this dialog, and select the key's provider under Model in the sidebar.",
            code=ErrorCode.INVALID_KEY,
        )
