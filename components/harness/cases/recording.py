"""Makes a turn of a case from a turn of a chat."""

from collections.abc import Iterable, Sequence
from typing import Any

from .calls import format_call
from .facts import has_value
from .schema import CaseTurn, ExpectedApproval, ScriptStep


def create_case_turn(
    message: str,
    calls: Sequence[tuple[str, dict[str, Any]]],
    *,
    approval: ExpectedApproval | None = None,
    earlier_texts: Iterable[str] = (),
) -> CaseTurn:
    """Return a turn that expects `calls`, each a tool's name and arguments, after `message`.

    `earlier_texts` are the earlier messages and the tool results. An argument that is in none of
    them is the model's own wording, so the script repeats it, and the check accepts any value.
    """
    source = "\n".join([message, *earlier_texts])
    expected_calls, script = [], []
    for name, arguments in calls:
        own_wording = {key: ... for key, value in arguments.items() if not has_value(source, value)}
        expected_calls.append(format_call(name, arguments | own_wording))
        script.append(ScriptStep(format_call(name, arguments), unsourced=bool(own_wording)))
    return CaseTurn(
        message,
        script=tuple(script),
        calls=tuple(expected_calls),
        no_other_calls=not calls,
        approval=approval,
    )
