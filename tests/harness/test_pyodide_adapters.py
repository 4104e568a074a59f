"""The adapters must behave as what they replace, so most tests run in CPython and in Pyodide."""

from tests.support.harness_client import HarnessClient


def test_threads_interleave_and_have_their_own_identity(harness):
    record = harness.run_successfully("""
        import queue, threading
        requests, replies, local = queue.Queue(), queue.SimpleQueue(), threading.local()
        local.name = "main"

        def serve():
            local.name = "server"
            while number := requests.get():
                replies.put((number * 2, threading.current_thread().name, local.name))

        thread = threading.Thread(target=serve, name="doubler")
        thread.start()
        for number in (1, 2):
            requests.put(number)
            print(*replies.get(), threading.current_thread().name, local.name)
        thread.join(0.01)
        print(thread.is_alive())
        requests.put(0)
        thread.join()
        print(thread.is_alive())
    """)
    lines = ["2 doubler server MainThread main", "4 doubler server MainThread main"]
    assert record.stdout.splitlines() == [*lines, "True", "False"]


def test_threads_have_their_own_context_variables(harness):
    record = harness.run_successfully("""
        import contextvars, threading
        from concurrent.futures import ThreadPoolExecutor
        variable, barrier = contextvars.ContextVar("variable"), threading.Barrier(3)

        def set_and_get(value):
            variable.set(value)
            barrier.wait()
            return variable.get()

        with ThreadPoolExecutor(2) as executor:
            results = executor.map(set_and_get, "ab")
            print(set_and_get("main"), *results, variable.get())
    """)
    assert record.stdout == "main a b main\n"


def test_locks_exclude_other_threads_and_time_out(harness):
    record = harness.run_successfully("""
        import threading, time
        from concurrent.futures import ThreadPoolExecutor
        total, lock = 0, threading.RLock()

        def add(number):
            global total
            with lock, lock:
                previous = total
                time.sleep(0.001)
                total = previous + number

        with ThreadPoolExecutor(4) as executor:
            list(executor.map(add, range(10)))
            with lock:
                print(total, executor.submit(lock.acquire, timeout=0.01).result())
            print(repr(executor.submit(divmod, 1, 0).exception())[:17])
    """)
    assert record.stdout == "45 False\nZeroDivisionError\n"


def test_sqlite_connection_belongs_to_its_thread_unless_it_is_shared(harness):
    record = harness.run_successfully("""
        import sqlite3
        from concurrent.futures import ThreadPoolExecutor
        private = sqlite3.connect(":memory:")
        shared = sqlite3.connect(":memory:", check_same_thread=False)
        with ThreadPoolExecutor() as executor:
            for target in (private, private.cursor(), shared, shared.cursor()):
                error = executor.submit(target.execute, "select ?", [1]).exception()
                print(type(error).__name__, target.execute("select 2").fetchone())
        private.close(), shared.close()
    """)
    assert record.stdout == "ProgrammingError (2,)\n" * 2 + "NoneType (2,)\n" * 2


def test_asyncio_run_has_its_own_loop_and_cancels_remaining_tasks(harness):
    record = harness.run_successfully("""
        import asyncio

        async def wait_forever():
            try:
                await asyncio.Event().wait()
            finally:
                print("cancelled")

        async def main():
            current, remaining = asyncio.current_task(), asyncio.create_task(wait_forever())
            nested = asyncio.to_thread(asyncio.run, asyncio.sleep(0, "nested"))
            print(await asyncio.gather(nested, asyncio.sleep(0.001, "slept")))
            try:
                await asyncio.wait_for(asyncio.Event().wait(), 0.01)
            except TimeoutError:
                print("timeout", asyncio.current_task() is current)

        asyncio.run(main())
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            print("no loop")
    """)
    assert record.stdout == "['nested', 'slept']\ntimeout True\ncancelled\nno loop\n"


def test_graph_streams_from_a_node_that_is_still_running(harness):
    record = harness.run_successfully("""
        import threading
        from langgraph.config import get_stream_writer
        from langgraph.graph import START, MessagesState, StateGraph
        received = threading.Event()

        def report(state):
            get_stream_writer()("working")
            print("received:", received.wait(60))

        graph = StateGraph(MessagesState).add_node(report).add_edge(START, "report").compile()
        for chunk in graph.stream({"messages": []}, stream_mode="custom"):
            print(chunk)
            received.set()
    """)
    assert record.stdout == "working\nreceived: True\n"


def test_checkpoint_serializer_agrees_with_the_native_one(cpython_harness, pyodide_harness):
    source = """
        import collections, datetime, decimal, http, uuid
        from langchain_core.messages import AIMessage
        from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
        serializer = JsonPlusSerializer()
        for value in [
            (1, [2.5, None, True], b"bytes"), {1: "a", (2, 3): "b"}, {"set"}, AIMessage("a").text,
            collections.defaultdict(list, a=[1]), collections.Counter("aab"), http.HTTPStatus.OK,
            datetime.date(2020, 1, 2), decimal.Decimal("1.10"), uuid.UUID(int=7),
            AIMessage("text", id="1"),
        ]:
            print(repr(serializer.loads_typed(serializer.dumps_typed(value))))
    """
    expected_output = cpython_harness.run_successfully(source).stdout
    assert pyodide_harness.run_successfully(source).stdout == expected_output


def test_missing_part_of_a_native_module_is_named(pyodide_harness):
    error = pyodide_harness.run_program("import tiktoken; tiktoken.get_encoding('gpt2')").error
    assert error["message"] == "tiktoken.get_encoding is not available in the browser"


def test_packages_load_on_demand(pyodide_command):
    with HarnessClient.start(pyodide_command) as client:
        record = client.run_successfully("""
            import os, sysconfig, zoneinfo

            def print_installed():
                names = os.listdir(sysconfig.get_path("purelib"))
                print(*sorted({"numpy", "ollama", "tzdata"}.intersection(names)))

            print_installed()
            from langchain_core.embeddings import DeterministicFakeEmbedding
            from langchain_core.vectorstores import InMemoryVectorStore
            store = InMemoryVectorStore.from_texts(["a", "b"], DeterministicFakeEmbedding(size=8))
            print(store.similarity_search("b")[0].page_content, zoneinfo.ZoneInfo("Asia/Tokyo"))
            print_installed()
        """)
    assert record.stdout == "\nb Asia/Tokyo\nnumpy tzdata\n"


def test_interpreters_from_one_snapshot_give_different_random_values(pyodide_command):
    source = "import random, uuid_utils; print(f'{random.random()} {uuid_utils.uuid4()}')"
    outputs = []
    for _ in range(2):
        with HarnessClient.start(pyodide_command) as client:
            outputs += client.run_successfully(source).stdout.split()
    assert len(set(outputs)) == 4
