"""Adapters for what Pyodide lacks: three native modules, threads, and a blocking event loop.

Threads are cooperative. Each runs on its own WebAssembly stack, and another runs only while it
waits for a lock, a timeout or the host. Executors, queues and asyncio are CPython's own code on
top of that. Running a thread's function inline would deadlock LangGraph's streaming.
"""

import _threading_local
import asyncio
import concurrent.futures.thread
import enum
import functools
import itertools
import json
import math
import queue
import sqlite3
import sys
import threading
import time
import types
from collections.abc import Callable, Iterable
from typing import Any

import msgpack
from pyodide.ffi import create_proxy, run_sync

# Threads


class ThreadScheduler:
    """Switches between threads through JavaScript Promise Integration (JSPI)."""

    def __init__(self) -> None:
        self.bridge: Any = None  # from worker.js; a snapshot cannot contain a JavaScript object
        self.main_ident = self.current_ident = threading.get_ident()
        self._idents = itertools.count(self.current_ident + 1)
        self._pyodide_loop = asyncio.get_running_loop()

    def call_javascript(self, function: Callable[[Any], Any], argument: object) -> Any:
        """Return the result of the async JavaScript `function`. Other threads run meanwhile."""
        ident, loop = self.current_ident, asyncio._get_running_loop()
        asyncio._set_running_loop(self._pyodide_loop)  # which turns the promise into a future
        try:
            return run_sync(function(argument))
        finally:
            self.current_ident = ident
            asyncio._set_running_loop(loop)

    def enter_stack(self, ident: int) -> None:
        """Make the running stack the thread `ident`. Pyodide gives it another stack's loop."""
        self.current_ident = ident
        asyncio._set_running_loop(None)

    def wait_for_wakeup(self, timeout: float) -> None:
        """Run the other threads until a contended lock is released, or for `timeout` seconds."""
        self.call_javascript(self.bridge.waitForWakeup, timeout)

    def start_thread(
        self, function: Callable[[], None], handle: CooperativeThreadHandle, daemon: bool = True
    ) -> None:
        """Call `function` on a new stack. This replaces `_thread.start_joinable_thread`."""

        def run_thread() -> None:
            self.enter_stack(handle.ident)
            try:
                function()
            finally:
                handle.finished.set()

        handle.ident = next(self._idents)
        self.bridge.startStack(create_proxy(run_thread))


SCHEDULER = ThreadScheduler()


class CooperativeThreadHandle:
    """Replaces `_thread._ThreadHandle`."""

    def __init__(self) -> None:
        self.ident = 0
        self.finished = threading.Event()
        self.is_done = self.finished.is_set
        self.join = self.finished.wait


class CooperativeLock:
    """Replaces `threading.Lock`, on which Python builds every other synchronization primitive."""

    def __init__(self) -> None:
        self._is_locked = False
        self._is_contended = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        deadline = math.inf if timeout < 0 else time.monotonic() + timeout
        while self._is_locked:
            remaining_seconds = deadline - time.monotonic()
            if not blocking or remaining_seconds <= 0:
                return False
            self._is_contended = True
            SCHEDULER.wait_for_wakeup(remaining_seconds)
        self._is_locked = True
        return True

    def release(self) -> None:
        if not self._is_locked:
            raise RuntimeError("release unlocked lock")
        self._is_locked = False
        if self._is_contended:
            self._is_contended = False
            SCHEDULER.bridge.wakeAll()

    def locked(self) -> bool:
        return self._is_locked

    def __enter__(self) -> bool:
        return self.acquire()

    def __exit__(self, *exc_info: object) -> None:
        self.release()


def sleep(seconds: float) -> None:
    """Replaces `time.sleep`. Other threads run meanwhile, even if `seconds` is 0."""
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    deadline = time.monotonic() + seconds
    SCHEDULER.wait_for_wakeup(seconds)
    while (remaining_seconds := deadline - time.monotonic()) > 0:
        SCHEDULER.wait_for_wakeup(remaining_seconds)


def _install_threads() -> None:
    vars(threading).update(
        Lock=CooperativeLock,
        _allocate_lock=CooperativeLock,
        _CRLock=None,
        _ThreadHandle=CooperativeThreadHandle,
        _start_joinable_thread=SCHEDULER.start_thread,
        get_ident=lambda: SCHEDULER.current_ident,
        local=_threading_local.local,
    )
    vars(time).update(sleep=sleep)
    vars(queue).update(SimpleQueue=vars(queue)["_PySimpleQueue"])
    vars(concurrent.futures.thread).update(_global_shutdown_lock=CooperativeLock())


class ThreadCheckedConnection(sqlite3.Connection):
    """Applies `check_same_thread` to cooperative threads, which SQLite's C code cannot see.

    Without it, a top-level connection would work in a tool here, and fail in the download.
    """

    def __init__(self, *args: Any, check_same_thread: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.owner_ident = threading.get_ident() if check_same_thread else None

    def cursor(self, factory: Any = None) -> Any:
        return _check_thread(sqlite3.Connection.cursor)(self, factory or ThreadCheckedCursor)


class ThreadCheckedCursor(sqlite3.Cursor):
    """A cursor of a `ThreadCheckedConnection`."""


def _check_thread(method: Callable[..., Any]) -> Callable[..., Any]:
    """Return `method` of a connection or a cursor, restricted to the connection's thread."""

    def call_method(target: Any, /, *args: Any) -> Any:
        owner_ident = getattr(target, "connection", target).owner_ident
        if owner_ident not in (None, threading.get_ident()):
            raise sqlite3.ProgrammingError(
                "SQLite objects created in a thread can only be used in that same thread. "
                f"The object was created in thread id {owner_ident} and this is thread id "
                f"{threading.get_ident()}."
            )
        return method(target, *args)

    return call_method


def _install_sqlite_check() -> None:
    for subclass in (ThreadCheckedConnection, ThreadCheckedCursor):
        for name in ("execute", "executemany", "executescript"):
            setattr(subclass, name, _check_thread(getattr(subclass, name)))
    vars(sqlite3).update(
        connect=functools.partial(sqlite3.connect, factory=ThreadCheckedConnection)
    )


# asyncio


class SocketlessEventLoop(asyncio.BaseEventLoop):
    """CPython's event loop, which waits for a `threading.Event` in place of sockets.

    Pyodide's own loop always counts as running, and does not cancel tasks when `asyncio.run` ends.
    """

    def __init__(self) -> None:
        super().__init__()
        self._wakeup = threading.Event()
        self._selector = self

    def select(self, timeout: float | None) -> None:
        if timeout == 0:
            sleep(0)  # otherwise a task that polls with `asyncio.sleep(0)` starves the threads
        self._wakeup.wait(timeout)
        self._wakeup.clear()

    def _write_to_self(self) -> None:
        self._wakeup.set()

    def _process_events(self, events: None) -> None:
        """Do nothing, because there are no sockets."""


def _install_event_loop() -> None:
    policy = vars(asyncio.events)["_BaseDefaultEventLoopPolicy"]()
    policy._loop_factory = SocketlessEventLoop
    vars(asyncio.events)["_set_event_loop_policy"](policy)
    vars(asyncio).update(run=asyncio.runners.run)
    asyncio._set_running_loop(None)


# Native modules that have no WebAssembly wheel


def _pack_message(value: object, default: Any = None, option: int = 0) -> Any:
    """Replaces `ormsgpack.packb`, with the options that LangGraph's checkpoints use."""

    def convert_value(item: Any) -> object:
        if type(item) is tuple:
            return list(item)
        for base_type in (dict, list, str, int):
            is_subclass = isinstance(item, base_type) and type(item) is not base_type
            if is_subclass and not isinstance(item, enum.Enum):
                return base_type(item)
        return default(item)

    return msgpack.packb(value, default=convert_value, strict_types=True, unicode_errors="replace")


def _unpack_message(data: bytes, ext_hook: Any = msgpack.ExtType, option: int = 0) -> Any:
    """Replaces `ormsgpack.unpackb`. A key that was a tuple becomes one again."""

    def build_dict(pairs: Iterable[tuple[object, object]]) -> dict[object, object]:
        return {tuple(key) if isinstance(key, list) else key: value for key, value in pairs}

    return msgpack.unpackb(
        data, ext_hook=ext_hook, object_pairs_hook=build_dict, strict_map_key=False
    )


def _register_module(name: str, **attributes: object) -> None:
    """Make `import name` give a module with `attributes`, in which every `OPT_*` flag is 0."""

    def get_missing_attribute(attribute: str) -> int:
        if attribute.startswith("OPT_"):
            return 0
        raise AttributeError(f"{name}.{attribute} is not available in the browser")

    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(attributes, __getattr__=get_missing_attribute)


def _install_native_modules() -> None:
    _register_module("tiktoken", Encoding=object)
    _register_module(
        "meteorjson", loads=json.loads, dumps=lambda value, **_: json.dumps(value).encode()
    )
    _register_module(
        "ormsgpack",
        Ext=msgpack.ExtType,
        MsgpackEncodeError=TypeError,
        packb=_pack_message,
        unpackb=_unpack_message,
    )


def install_adapters() -> None:
    """Install every adapter. Call this before importing LangChain."""
    _install_threads()
    _install_sqlite_check()
    _install_event_loop()
    _install_native_modules()
