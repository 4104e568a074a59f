"""The limits on a learner's calls to the host's model: access, size, rate and budget."""

import contextlib
import threading
import time
from dataclasses import dataclass

import httpx2

from components.classroom.access import Access
from components.classroom.budget import BUDGET
from components.common import limits
from components.common.cancellation import POLL_SECONDS, raise_if_cancelled
from components.common.errors import ErrorCode, WorkshopError
from components.common.events import LISTENER, Wait
from components.common.settings import Quota
from components.llm.api_errors import ProviderError
from components.llm.connection import PROVIDERS, Connection, create_host_connection
from components.llm.transport.interfaces import (
    JsonObject,
    ModelHandler,
    ModelRequest,
    ModelResponse,
)

# After these errors, the provider may have read the request and may charge for its input.
INTERRUPTION_CODES = (ErrorCode.STOPPED, ErrorCode.TIMEOUT, ErrorCode.STREAM_INTERRUPTED)


@dataclass
class QuotaMiddleware:
    """Rejects a call that is unauthorized, too large, or over the learner's rate limit."""

    connection: Connection
    access: Access

    def handle(self, request: ModelRequest, call_next: ModelHandler) -> ModelResponse:
        quota = _authorize_call(self.connection, self.access)
        _validate_input_size(request.estimated_tokens)
        BUDGET.record_call(self.access.learner_id, quota)
        return call_next(request._replace(max_parallel_calls=quota.parallel_calls))


@dataclass
class BudgetMiddleware:
    """Reserves a call's maximum cost in the room's budget, and then charges its actual cost."""

    connection: Connection
    access: Access

    def handle(self, request: ModelRequest, call_next: ModelHandler) -> ModelResponse:
        quota = _authorize_call(self.connection, self.access)
        input_tokens = request.estimated_tokens
        reserved_tokens = input_tokens + (0 if request.is_embedding else quota.output_tokens)
        while not BUDGET.try_reserve(reserved_tokens, quota):
            _sleep_and_report(Wait("budget"))
            quota = _authorize_call(self.connection, self.access)
        request = _restrict_request(request, self.connection, quota.output_tokens)
        has_output = threading.Event()
        try:
            response = call_next(request.with_output_callback(has_output.set))
        except BaseException as error:
            if has_output.is_set():  # the provider reports no usage for an interrupted reply
                charged_tokens = reserved_tokens
            else:
                charged_tokens = input_tokens if _may_have_read_input(error) else 0
            BUDGET.settle_reservation(reserved_tokens, charged_tokens)
            raise
        charged_tokens = response.reply.input_tokens + response.reply.output_tokens
        BUDGET.settle_reservation(reserved_tokens, charged_tokens)
        return response


def wait_for_rate_limit(connection: Connection) -> None:
    """Block until the learner is below `calls_per_minute`, if `connection` is metered.

    A job of many calls uses this so that it is not rejected partway through.
    """
    if not (connection.is_metered and (access := connection.access)):
        return
    while BUDGET.get_rate_limit_delay(access.learner_id, access.settings.quota):
        _sleep_and_report(Wait("own rate"))


def reserve_job_budget(
    connection: Connection, tokens: int
) -> contextlib.AbstractContextManager[None]:
    """Return a context that claims `tokens` of the room's budget, if `connection` is metered.

    Entering it raises if the job would take too much of the remaining budget.
    """
    if not (connection.is_metered and connection.access):
        return contextlib.nullcontext()
    return BUDGET.claim_job_tokens(tokens, connection.access.require_passcode().quota)


def _authorize_call(connection: Connection, access: Access) -> Quota:
    """Return the current quota, or raise if the learner may no longer use `connection`.

    Call this again after every wait, because the host may have paused or changed a setting.
    """
    settings = access.require_passcode()
    if connection != create_host_connection(access, settings, is_metered=True):
        raise WorkshopError(
            "The host has changed the model.", "Try again.", code=ErrorCode.ACCESS_DENIED
        )
    BUDGET.raise_if_paused()
    return settings.quota


def _sleep_and_report(wait: Wait) -> None:
    """Report `wait` and sleep for `POLL_SECONDS`. Raise if the operation was cancelled."""
    raise_if_cancelled()
    LISTENER.get().on_wait(wait)
    time.sleep(POLL_SECONDS)


def _may_have_read_input(error: BaseException) -> bool:
    if isinstance(error, WorkshopError):
        return error.code in INTERRUPTION_CODES
    return not isinstance(error, ProviderError | httpx2.ConnectError | httpx2.ConnectTimeout)


def _validate_input_size(token_count: int) -> None:
    if token_count > limits.LEARNER_INPUT_TOKENS:
        raise WorkshopError(
            f"This request has about {token_count:,} tokens. The limit for a learner on the "
            f"host's model is {limits.LEARNER_INPUT_TOKENS:,}.",
            "Clear the chat, or send less of its history.",
            code=ErrorCode.INPUT_TOO_LONG,
        )


def _restrict_request(
    request: ModelRequest, connection: Connection, max_output_tokens: int
) -> ModelRequest:
    """Force a chat request to use the host's model, and at most `max_output_tokens`."""
    if request.is_embedding:
        return request
    body: JsonObject = {**request.body, "model": connection.model}
    fields = body
    if request.endpoint == "/api/chat":
        name = "num_predict"
        fields = body["options"] = dict(request.body.get("options", {}))
    elif request.endpoint == "/responses":
        name = "max_output_tokens"
    elif connection.url == PROVIDERS["openai"].url:
        name = "max_completion_tokens"
    else:
        name = "max_tokens"  # most servers support only this name
    requested_limits = [fields.pop(key) for key in (name, "max_tokens") if key in fields]
    fields[name] = min([max_output_tokens, *filter(None, requested_limits)])
    return request._replace(body=body)
