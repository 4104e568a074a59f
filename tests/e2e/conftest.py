import os
import shutil

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.support.browser import Window
from tests.support.model_server import FakeModelServer
from tests.support.runs import HOST_KEY
from tests.support.server import Server

# The headless shell comes first, because it starts each window with much less CPU time.
CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# A page at workshop.test is not a secure context, as on a room's network.
CHROMIUM_ARGUMENTS = ["--host-resolver-rules=MAP workshop.test 127.0.0.1", "--no-proxy-server"]

expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def chromium():
    names = (os.environ.get("CHROMIUM", ""), *CHROMIUM_NAMES)
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_ARGUMENTS)
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("browser tests need Chromium: install it, or set CHROMIUM to its path")
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def offline_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("offline")) as server:
        yield server


@pytest.fixture(scope="module")
def hosted_server(tmp_path_factory):
    provider = FakeModelServer()
    settings = {
        "OPENAI_API_KEY": HOST_KEY,
        "OPENAI_BASE_URL": f"{provider.url}/v1",
        "WORKSHOP_PASSCODE": "learn",
        "WORKSHOP_HOST_CODE": "teach",
        "WORKSHOP_PARALLEL_CALLS": "1",
    }
    with Server(tmp_path_factory.mktemp("hosted"), settings) as server:
        server.provider = provider
        yield server
    provider.close()


@pytest.fixture
def window(chromium):
    """Opens a page in a new browser profile. It may load nothing from outside the app."""
    contexts, external_urls = [], []

    def open_window(server, path="/", prepare=lambda context: None):
        def record_request(request):
            if not request.url.startswith((server.url, "data:", "blob:")):
                external_urls.append(request.url)

        context = chromium.new_context(viewport={"width": 1366, "height": 768})
        contexts.append(context)
        context.on("request", record_request)
        prepare(context)
        return Window(context.new_page(), server.url).open(path)

    yield open_window
    for context in contexts:
        context.close()
    assert external_urls == []
