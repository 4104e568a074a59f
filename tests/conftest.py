import os
import threading

import pytest

pytest.register_assert_rewrite("tests.support")  # before it is imported

from components.classroom.activity import ACTIVITY
from components.classroom.authentication import LOCAL_CONNECTION_DETECTOR
from components.classroom.budget import BUDGET
from components.classroom.help_requests import HELP_QUEUE
from components.concurrency.queues import SHARED_MODEL_QUEUE
from components.packs.active import ACTIVE_PACK
from tests.support.fake_browser import fake_browser, module_fake_browser  # noqa: F401
from tests.support.model_server import FakeModelServer
from tests.support.pyodide import browser_assets, pyodide_command  # noqa: F401
from tests.support.runs import HOST_KEY
from tests.support.tab import Tab
from tests.support.websites import site, ssl_context_factory  # noqa: F401


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path):
    """Hide the developer's keys and .env from each test, and reset the process-wide state."""
    for name in list(os.environ):
        if name.startswith(("WORKSHOP_", "OPENAI_", "OLLAMA_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WORKSHOP_PRELOAD_PYTHON", "0")
    monkeypatch.chdir(tmp_path)
    for singleton in (
        ACTIVE_PACK,
        ACTIVITY,
        BUDGET,
        HELP_QUEUE,
        LOCAL_CONNECTION_DETECTOR,
        SHARED_MODEL_QUEUE,
    ):
        singleton.__init__()
    yield
    for thread in threading.enumerate():  # or a pending save would run in the next test
        if getattr(thread, "function", None) == BUDGET._save:
            thread.join()


@pytest.fixture
def provider():
    """A fake model provider on loopback."""
    server = FakeModelServer()
    yield server
    server.close()


@pytest.fixture
def tab():
    """Opens a page through AppTest: `tab("shop")`."""
    return Tab


@pytest.fixture
def host_provider(provider, monkeypatch):
    """The host's model is the loopback provider, shared with the passcode "learn"."""
    monkeypatch.setenv("OPENAI_API_KEY", HOST_KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    monkeypatch.setenv("WORKSHOP_PASSCODE", "learn")
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "teach")
    return provider


def pytest_collection_modifyitems(items):
    """Start with the slow end-to-end tests, so that all workers finish at about the same time."""
    items.sort(key=lambda item: item.path.parent.name != "e2e")
