"""The provider responds with HTTP status 429."""

import time

from langchain_core.language_models import BaseChatModel
from openai import RateLimitError

from components.lessons.break_it.case import FailureCase, Script
from components.llm.scripted_servers import create_rate_limited_server


def broken(model: BaseChatModel) -> str:
    return model.invoke("Hello!").text


def fixed(model: BaseChatModel) -> str:
    try:
        return model.invoke("Hello!").text
    except RateLimitError as error:
        delay_seconds = float(error.response.headers["retry-after"])
        time.sleep(delay_seconds)
        return model.invoke("Hello!").text


CASE = FailureCase(
    id="rate-limit",
    script=Script(
        "answers the first request with a 429", lambda: create_rate_limited_server(seconds=1)
    ),
    supports_real_model=False,
    broken=broken,
    expected_error="OpenAIRateLimitError",
    fixed=fixed,
)
