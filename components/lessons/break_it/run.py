"""Runs the variants of a case, and the two batches that all sessions share."""

import functools
import inspect
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel

from components.catalog.inventory import Inventory
from components.common import limits
from components.lessons.break_it.case import FailureCase, Variant
from components.lessons.break_it.cases import find_the_limit, recursion_limit
from components.lessons.break_it.options import VariantOptions
from components.llm.call_limit import CallLimit
from components.llm.clients import create_chat_model
from components.llm.connection import STAND_IN, Connection
from components.runtime.runs.background import Batch
from components.runtime.runs.run import Job, Run
from components.runtime.runs.steps import ChainStage, Turn

RUNAWAY_ROUNDS = 200
GRID_ROUNDS = range(1, 5)
GRID_LIMITS = range(2, 12)

_lock = threading.Lock()
_running_batches: dict[object, Batch] = {}


def run_case(
    case: FailureCase, arguments: Mapping[str, Any], connection: Connection, inventory: Inventory
) -> Batch:
    """Start a batch that runs each variant of `case` with `arguments`, the broken one first.

    On the stand-in, a batch with the same inputs that is still running is returned instead. A whole
    class presses Run at the same moment, and would otherwise repeat the same work.
    """
    case.validate_arguments(arguments)
    inventory = inventory.create_snapshot() if case.build_shop_arguments else Inventory((), "")

    def create_jobs(connection: Connection, max_calls: int) -> list[tuple[Run, Job]]:
        return [
            _create_job(case, variant, arguments, connection, max_calls, inventory)
            for variant in case.variants
        ]

    if not connection.is_offline:
        return Batch(create_jobs(connection, limits.MODEL_CALLS // len(case.variants)))
    key = (case.id, *arguments.values(), inventory.currency, *inventory.rows)
    with _lock:
        _remove_finished_batches()
        if key not in _running_batches:
            _running_batches[key] = Batch(create_jobs(STAND_IN, RUNAWAY_ROUNDS), shared=True)
        return _running_batches[key]


def _remove_finished_batches() -> None:
    """Remove the idle entries of `_running_batches`. The caller holds `_lock`."""
    for key, batch in list(_running_batches.items()):
        if batch.idle.is_set():
            del _running_batches[key]


def _start_once(start_batch: Callable[[], Batch]) -> Callable[[], Batch]:
    """Cache the result of `start_batch` under a lock, so that two threads cannot both start it."""
    cached = functools.cache(start_batch)

    def get_batch() -> Batch:
        with _lock:
            return cached()

    return get_batch


@_start_once
def start_runaway() -> Batch:
    """Run the endless loop with LangGraph's default limit, and stop it at `RUNAWAY_ROUNDS`."""
    case = recursion_limit.CASE
    arguments = {"limit": get_default_recursion_limit()}
    return Batch([_create_job(case, case.broken, arguments)], shared=True)


@_start_once
def start_grid() -> Batch:
    """Run "Find the limit" for each combination of `GRID_ROUNDS` and `GRID_LIMITS`."""
    case = find_the_limit.CASE
    jobs = [
        _create_job(case, case.broken, {"rounds": rounds, "limit": limit})
        for rounds in GRID_ROUNDS
        for limit in GRID_LIMITS
    ]
    return Batch(jobs, shared=True)


@functools.cache
def get_default_recursion_limit() -> int:
    """Return the `recursion_limit` that the installed `create_agent` sets."""
    config = create_agent(create_chat_model(STAND_IN)).config or {}
    return config["recursion_limit"]


def _create_job(
    case: FailureCase,
    variant: Variant,
    arguments: Mapping[str, Any],
    connection: Connection = STAND_IN,
    max_calls: int = RUNAWAY_ROUNDS,
    inventory: Inventory | None = None,
) -> tuple[Run, Job]:
    """Return a run, and the job that calls `variant` and records its return value in that run."""

    def run_variant(run: Run) -> None:
        available: dict[str, Any] = dict(arguments)
        if case.build_shop_arguments and inventory:
            available["inventory"] = Inventory(inventory.rows, inventory.currency)
            available |= case.build_shop_arguments(available["inventory"])
        server = None
        if case.script and connection.is_offline:
            server = _call_with_named_arguments(case.script.create_server, available)

        def create_ollama_model(name: str) -> BaseChatModel:
            return create_chat_model(
                replace(STAND_IN, provider="ollama", model=name), server=server
            )

        available["model"] = create_chat_model(connection, server=server)
        available["create_ollama_model"] = create_ollama_model
        answer = _call_with_named_arguments(variant, available)
        run.add_step(ChainStage("returned", str(answer)))
        if case.verify:
            available |= {"answer": answer, "turn": run.turn}
            _call_with_named_arguments(case.verify, available)

    turn = Turn("", options=VariantOptions(case.id, variant is case.broken, arguments))
    return Run(turn, connection, call_limit=CallLimit(max_calls)), run_variant


def _call_with_named_arguments[T](function: Callable[..., T], available: Mapping[str, Any]) -> T:
    """Call `function` with the items of `available` that its signature names."""
    return function(**{name: available[name] for name in inspect.signature(function).parameters})
