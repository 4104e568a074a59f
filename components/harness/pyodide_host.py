"""The harness's host in Pyodide. worker.js calls the three functions at the end of this module."""

import asyncio
import gc
import importlib
import json
import random
import sys
import threading
import types
from typing import Any

from .commands import execute
from .protocol import HarnessEvent, HostRequest, HostResponse
from .pyodide_adapters import SCHEDULER, install_adapters

# The snapshot is made after this program, so what it imports and builds costs nothing later.
# It must not block or start a thread, because a snapshot cannot contain a suspended stack.
WARM_UP_SOURCE = """
import sqlite3, dotenv, requests
import langchain.agents.middleware, langchain.messages, langchain.tools, langgraph.checkpoint.memory
from langchain.agents import create_agent
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI

@langchain.tools.tool(description="Look up an item.")
def look_up(item: str): ...

for uses_responses_api in (False, True):
    model = ChatOpenAI(use_responses_api=uses_responses_api)
    create_agent(model, [look_up]).invoke({"messages": "Hello"})
"""
WARM_UP_MODULE_COUNT = 1_700  # about how many it loads; used only for the progress


class PyodideHost:
    """The `Host` of one command. `channel` is its JavaScript side, and takes JSON text."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._request_lock = threading.Lock()

    def emit(self, event: HarnessEvent) -> None:
        self._channel.emit(json.dumps(event))

    def request(self, message: HostRequest) -> HostResponse:
        with self._request_lock:
            response_json = SCHEDULER.call_javascript(self._channel.request, json.dumps(message))
        response: HostResponse = json.loads(response_json)
        return response

    async def request_async(self, message: HostRequest) -> HostResponse:
        return await asyncio.to_thread(self.request, message)


class WarmUpHost:
    """The `Host` of `WARM_UP_SOURCE`. It gives one fixed reply."""

    def emit(self, event: HarnessEvent) -> None:
        """Ignore `event`."""

    def request(self, message: HostRequest) -> HostResponse:
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": "Hello"}}
        body = {"id": "warm-up", "created": 0, "model": "warm-up", "choices": [choice]}
        return {"type": "api", "status": 200, "body": body}

    async def request_async(self, message: HostRequest) -> HostResponse:
        return self.request(message)


class OnDemandBundleFinder:
    """An import hook that downloads a package's bundle, which the next finder then imports."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if not SCHEDULER.bridge.isInMissingBundle(name):
            return
        if reason := SCHEDULER.call_javascript(SCHEDULER.bridge.installBundle, name):
            raise ConnectionError(f"{name} could not be downloaded ({reason}). Run the code again.")
        importlib.invalidate_caches()


class ImportProgressFinder:
    """An import hook that prints the fraction of the warm-up's modules that are loaded."""

    def __init__(self) -> None:
        self._first_module_count = len(sys.modules)
        self._stdout = sys.stdout  # the harness redirects it

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        fraction = (len(sys.modules) - self._first_module_count) / WARM_UP_MODULE_COUNT
        print(min(fraction, 0.99), file=self._stdout, flush=True)


class DeferredModule(types.ModuleType):
    """A module that imports the real one when an attribute is first used."""

    def __getattr__(self, attribute: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            raise AttributeError(f"{self.__name__}.{attribute} is unavailable during the warm-up")
        return getattr(importlib.import_module(self.__name__), attribute)


def warm_up_interpreter() -> None:
    """Install the adapters and run `WARM_UP_SOURCE`. Print the progress, from 0 to 1."""
    gc.disable()
    install_adapters()
    progress_finder = ImportProgressFinder()
    sys.meta_path.insert(0, progress_finder)
    sys.modules["numpy"] = DeferredModule("numpy")  # or LangChain would record it as missing
    result = execute({"type": "run_program", "source": WARM_UP_SOURCE}, WarmUpHost())
    if result["status"] != "ok":
        raise RuntimeError(f"WARM_UP_SOURCE failed: {result}")
    del sys.modules["numpy"]
    sys.meta_path.remove(progress_finder)
    gc.collect()
    gc.freeze()
    gc.enable()


def connect_bridge(bridge: Any) -> None:
    """Connect a new or restored interpreter to the JavaScript `bridge`."""
    SCHEDULER.bridge = bridge
    sys.meta_path.insert(0, OnDemandBundleFinder())
    random.seed()  # the snapshot contains the state of both generators
    sys.modules["uuid_utils"].reseed_rng()


def execute_command(command_json: str, channel: Any) -> str:
    """Execute a command on the main thread, and return its result as JSON."""
    SCHEDULER.enter_stack(SCHEDULER.main_ident)
    return json.dumps(execute(json.loads(command_json), PyodideHost(channel)))
