"""The part of a learner's work that Ask for help shares with the host."""

from collections.abc import Sequence
from typing import NamedTuple

from components.common.errors import ErrorCode
from components.runtime.runs.steps import Turn


class SharedWork(NamedTuple):
    """A learner's code and last failure in one lesson."""

    code: str = ""
    failure: str = ""  # plain text
    failed_turn: Turn | None = None
    stage_title: str = ""  # for a lesson that has stages instead of a guide's steps


def find_last_failure(turns: Sequence[Turn]) -> SharedWork:
    """Return the last of `turns` that ended in an error. A stopped turn is not an error."""
    for turn in reversed(turns):
        if (failure := turn.failure) and failure.code != ErrorCode.STOPPED:
            text = "\n\n".join(filter(None, [failure.cause, failure.traceback]))
            return SharedWork(failure=text, failed_turn=turn)
    return SharedWork()
