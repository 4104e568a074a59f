"""The page-side Python runtime, over plain HTTP and under a base URL path."""

import json
from types import SimpleNamespace

import pytest

from tests.support.browser import Window
from tests.support.server import STREAMLIT_COMMAND, Server
from tests.support.waiting import wait_until

TIMEOUT_SECONDS = 240
SECRET = "stored-passcode"

# `run` starts a program, and `lastRun` collects its output and outcome. No request is answered.
TEST_HELPERS = """async (manifestUrl) => {
    const { runtime } = await (await workshop.importer)("python_runtime");
    const statuses = [];
    runtime.subscribe((status) => statuses.push(status));
    const run = (source) => {
        const record = (window.lastRun = { output: "", eventCount: 0, requestCount: 0 });
        const onEvent = ({ text = "" }) => { record.output += text; record.eventCount++; };
        const onRequest = () => new Promise(() => record.requestCount++);
        runtime.start(manifestUrl);
        runtime.execute({ type: "run_program", source }, { onEvent, onRequest }).then(
            (result) => (record.outcome = result.error?.type ?? result.status),
            (error) => (record.outcome = error.code),
        );
    };
    Object.assign(window, { runtime, statuses, run });
}"""

# A timer of more than 3 s fires only if the test calls its function.
HOLD_LONG_TIMERS = """{
    const setTimer = window.setTimeout;
    window.heldTimers = [];
    window.setTimeout = (callback, delay, ...values) =>
        delay > 3000 ? -heldTimers.push(callback) : setTimer(callback, delay, ...values);
}"""

# The `js` module is empty, but any JavaScript object leads to the worker's global scope.
EVALUATE_JAVASCRIPT = """
import js, json
from harness.pyodide_adapters import SCHEDULER
evaluate = js.constructor.constructor(
    "code", "return Promise.try(eval, code).then(String, () => 'blocked')"
)
results = {name: SCHEDULER.call_javascript(evaluate, code) for name, code in expressions.items()}
print(json.dumps(results))
"""


class RuntimeTab:
    """A tab on Home, in which a test calls the runtime directly."""

    def __init__(self, context, server):
        self.window = Window(context.new_page(), server.public_url)
        self.page = self.window.page
        self.manifest_url = server.manifest_url
        self.chunk_names = []
        self.page.on("request", self._record_chunk)

    def open(self):
        self.window.open("/")
        self.page.evaluate(TEST_HELPERS, self.manifest_url)
        return self

    def start_program(self, source):
        self.page.evaluate("(source) => run(source)", source)

    def wait_for(self, expression):
        self.page.wait_for_function(expression, timeout=TIMEOUT_SECONDS * 1000, polling=50)

    def get_result(self):
        self.wait_for("lastRun.outcome")
        return SimpleNamespace(self.page.evaluate("lastRun"))

    def run(self, source):
        self.start_program(source)
        return self.get_result()

    def _record_chunk(self, request):
        if request.url.endswith(".bin"):
            self.chunk_names.append(request.url.rpartition("/")[2])


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser_assets):
    command = (*STREAMLIT_COMMAND, "--server.baseUrlPath=course")
    settings = {"WORKSHOP_PRELOAD_PYTHON": "1"}
    with Server(tmp_path_factory.mktemp("python"), settings, command) as server:
        server.public_url = f"http://workshop.test:{server.port}/course"
        route = "component/components.ui.assets.files"
        server.manifest_url = f"{route}/{browser_assets.name}/manifest.json"
        yield server


@pytest.fixture(scope="module")
def tab(chromium, server):
    """One started runtime for the module, because the first start is expensive."""
    with chromium.new_context() as context:
        tab = RuntimeTab(context, server).open()
        assert tab.run("import langchain.agents").outcome == "ok"
        tab.first_statuses = tab.page.evaluate("statuses")
        tab.first_chunk_names = list(tab.chunk_names)
        yield tab


@pytest.fixture
def new_tab(chromium, server):
    """A tab in a new browser profile, which is not open yet."""
    with chromium.new_context() as context:
        yield RuntimeTab(context, server)


def list_stored_keys(tab):
    return tab.page.evaluate("""() => new Promise((resolve) => {
        indexedDB.open("agent-workshop-python").onsuccess = ({ target }) => {
            const request = target.result.transaction("files").objectStore("files").getAllKeys();
            request.onsuccess = () => resolve(request.result);
        };
    })""")


def store_file(tab, key, text):
    script = """([key, text]) => new Promise((resolve) => {
        indexedDB.open("agent-workshop-python").onsuccess = ({ target }) => {
            const transaction = target.result.transaction("files", "readwrite");
            transaction.objectStore("files").put(new Blob([text]), key);
            transaction.oncomplete = resolve;
        };
    })"""
    tab.page.evaluate(script, [key, text])


def test_first_start_reports_progress_and_downloads_at_most_16_mb(tab, browser_assets):
    assert tab.page.evaluate("isSecureContext") is False
    for state in ("downloading", "starting"):
        fractions = [
            status["progress"] for status in tab.first_statuses if status["state"] == state
        ]
        assert fractions == sorted(fractions)
        assert len(set(fractions)) > 10
        assert fractions[-1] > 0.9
    paths = [next(browser_assets.parent.glob(f"*/{name}")) for name in tab.first_chunk_names]
    assert sum(path.stat().st_size for path in paths) <= 16_000_000
    assert {name.partition("-")[0] for name in tab.first_chunk_names} == {"core", "harness"}


def test_reload_restores_the_stored_snapshot_and_deletes_old_files(tab, browser_assets):
    source = "print(hash('text'))"  # each new interpreter has another hash seed
    first_output = tab.run(source).output
    store_file(tab, "worker-old", "an earlier version's snapshot")
    wait_until(lambda: browser_assets.name in list_stored_keys(tab))
    tab.chunk_names.clear()
    assert tab.open().run(source).output == first_output
    assert tab.chunk_names == []
    assert "worker-old" not in list_stored_keys(tab)


def test_worker_persists_across_a_page_switch(tab):
    tab.run("import json; json.marker = 7")
    tab.window.click("Memory", role="link")
    tab.wait_for("location.pathname.endsWith('/memory')")
    assert tab.run("import json; print(json.marker)").output == "7\n"


def test_numpy_is_downloaded_on_demand_and_again_after_a_failure(tab):
    source = "import numpy; print(numpy.arange(4).sum())"
    with tab.page.route("**/numpy-*.bin", lambda route: route.abort()):
        assert tab.run(source).outcome == "ConnectionError"
    assert tab.run(source).output == "6\n"


@pytest.mark.parametrize(
    "statement",
    [
        "while True:\n  try:\n    while True: pass\n  except BaseException: pass",
        "import time; time.sleep(1e6)",
        "input()",
        "import re; re.match('(a+)+$', 'a' * 99 + 'b')",
    ],
    ids=["loop", "sleep", "input", "native code"],
)
def test_stop_ends_the_program_and_the_next_one_runs(tab, statement):
    tab.start_program(f"print('started')\n{statement}")
    tab.wait_for("lastRun.output === 'started\\n'")
    tab.page.evaluate("runtime.stop()")
    assert tab.get_result().outcome == "stopped"
    assert tab.run("print(6 * 7)").output == "42\n"
    wait_until(lambda: tab.page.evaluate("1") and len(tab.page.workers) == 1)  # processes events


@pytest.mark.parametrize(
    ("source", "expected_outcome"),
    [
        ("import os; os.abort()", "crashed"),
        ("bytearray(1_500_000_000)", "MemoryError"),
        ("import jiter; jiter.from_json(b'[' + b'0,' * 200_000_000 + b'0]')", "out_of_memory"),
        ("def recurse(): recurse()\nrecurse()", "RecursionError"),
    ],
    ids=["abort", "large allocation", "native allocation", "recursion"],
)
def test_python_recovers_from_a_fatal_error(tab, source, expected_outcome):
    assert tab.run(source).outcome == expected_outcome
    assert tab.run("print(6 * 7)").output == "42\n"


def test_flood_of_output_arrives_complete_in_few_events(tab):
    result = tab.run("for _ in range(90_000): print('x')")
    assert result.output == "x\n" * 90_000
    assert result.eventCount < 18_000


def test_flood_of_other_events_ends_the_program(tab):
    source = """
from harness.channel import get_channel
while True:
    get_channel().emit({"type": "node", "name": "x" * 10_000})
"""
    assert tab.run(source).outcome == "output_limit"


def test_program_cannot_reach_the_stored_work_the_page_or_the_server(tab, server):
    tab.page.evaluate("(secret) => localStorage.setItem('test.pass', secret)", SECRET)
    url = f"{server.public_url}/_stcore/health"
    expressions = {
        "local storage": "localStorage.getItem('test.pass')",
        "page": "parent.document.title",
        "cookies": "document.cookie",
        "database": "indexedDB.open('agent-workshop-python')",
        "fetch": f"WorkerGlobalScope.prototype.fetch.call(self, '{url}', {{mode: 'no-cors'}})",
        "control": "6 * 7",
        "origin": "origin",
    }
    results = json.loads(tab.run(f"expressions = {expressions}\n{EVALUATE_JAVASCRIPT}").output)
    assert results == dict.fromkeys(expressions, "blocked") | {"control": "42", "origin": "null"}


def test_damaged_stored_snapshot_is_replaced(tab, browser_assets):
    store_file(tab, browser_assets.name, "damaged")
    assert tab.open().run("print(6 * 7)").output == "42\n"


def test_browser_without_jspi_downloads_nothing(new_tab):
    new_tab.page.add_init_script("delete WebAssembly.Suspending")
    assert new_tab.open().run("pass").outcome == "unsupported_browser"
    assert new_tab.page.evaluate("runtime.status.cause") == "unsupported_browser"
    assert new_tab.chunk_names == []


def test_failed_download_resumes_at_the_next_run_without_indexeddb(new_tab):
    new_tab.page.add_init_script("indexedDB.open = () => { throw new Error('unavailable'); }")
    with new_tab.page.route("**/harness-*.bin", lambda route: route.fulfill(status=503)):
        assert new_tab.open().run("pass").outcome == "download_failed"
    assert new_tab.page.evaluate("statuses.find(({ cause }) => cause).detail") == "HTTP status 503"
    new_tab.page.evaluate("statuses.length = 0")
    new_tab.start_program("pass")
    new_tab.wait_for("statuses.some(({ state, progress }) => state === 'starting' && progress)")
    assert new_tab.chunk_names.count(new_tab.chunk_names[0]) == 1


def test_background_download_waits_and_is_throttled_until_python_is_needed(new_tab):
    new_tab.page.add_init_script(HOLD_LONG_TIMERS)
    new_tab.open()
    preload_timer = "heldTimers.find((callback) => String(callback).includes('isBackground'))"
    new_tab.wait_for(f"Boolean({preload_timer})")
    assert new_tab.page.evaluate("runtime.status.state") == "idle"
    new_tab.page.evaluate(f"{preload_timer}()")
    wait_until(lambda: new_tab.page.evaluate("runtime.status.progress") > 0)
    wait_until(lambda: len(list_stored_keys(new_tab)) == 1)
    assert len(new_tab.chunk_names) == 1
    new_tab.start_program("pass")
    wait_until(lambda: len(list_stored_keys(new_tab)) > 20)
