"""The `run_program` command: its workspace, console and exit status."""

import base64

import pytest

from components.harness.protocol import MAX_EVENT_TEXT_CHARS, MAX_OUTPUT_CHARS


def test_a_program_is_main_and_has_its_files(harness):
    files = {
        "helpers/text.py": "GREETING = 'héllo'",
        "data.bin": {"base64": base64.b64encode(b"\x00\xff").decode()},
    }
    source = """
        import inspect, pathlib, sys
        from helpers.text import GREETING
        def example(): pass
        print(__name__, sys.argv, GREETING, pathlib.Path("data.bin").read_bytes())
        print(inspect.getsource(example), end="")
    """
    assert harness.run_successfully(source, files=files).stdout == (
        "__main__ ['main.py'] héllo b'\\x00\\xff'\ndef example(): pass\n"
    )


def test_a_second_run_sees_nothing_of_the_first(harness):
    source = """
        import builtins, logging, os, sys
        from langchain_core.globals import get_debug, set_debug
        import package.helper
        print(package.helper.VALUE, "marker" in globals(), hasattr(builtins, "marker"))
        print(os.getenv("MARKER"), os.path.exists("marker"), "marker" in sys.path, get_debug())
        logging.basicConfig(level=logging.INFO, format=f"{package.helper.VALUE} %(message)s")
        logging.info("logged")
        marker = builtins.marker = os.environ["MARKER"] = "set"
        sys.path.append("marker")
        set_debug(True)
        os.mkdir("marker")
        os.chdir("marker")
        sys.stdout.close()
    """
    for value in (1, 2):
        record = harness.run_successfully(source, files={"package/helper.py": f"VALUE = {value}"})
        assert record.stdout == f"{value} False False\nNone False False False\n"
        assert record.stderr == f"{value} logged\n"


@pytest.mark.parametrize("path", ["../outside.txt", "", "a/../../outside.txt"])
def test_a_file_outside_the_working_directory_is_refused(harness, path):
    record = harness.run_program("print('ran')", files={path: "text"})
    assert (record.error["type"], record.stdout) == ("ValueError", "")


def test_an_unknown_command_is_an_error_result(harness):
    assert harness.execute({"type": "unknown"}).error["type"] == "ValueError"


def test_stdout_and_stderr_keep_their_order(harness):
    source = """
        import sys, warnings
        sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.write("a")
        sys.stderr.write("b")
        sys.stdout.buffer.write("é".encode())
        warnings.warn("careful")
    """
    events = harness.run_successfully(source).events
    assert [(event["stream"], event["text"]) for event in events] == [
        ("stdout", "a"),
        ("stderr", "b"),
        ("stdout", "é"),
        ("stderr", 'main.py:6: UserWarning: careful\n  warnings.warn("careful")\n'),
    ]


def test_output_past_the_limit_is_dropped_and_the_program_continues(harness):
    record = harness.run_program("for _ in range(9): print('x' * 90_000)\nraise SystemExit(4)")
    assert len(record.stdout) == MAX_OUTPUT_CHARS
    assert record.stderr.count(f"{MAX_OUTPUT_CHARS:,}") == 1
    assert max(len(event["text"]) for event in record.events) <= MAX_EVENT_TEXT_CHARS
    assert record.result["exit_code"] == 4


def test_input_is_requested_and_echoed_until_end_of_file(harness):
    lines = iter(["Oslo", "second", None])
    source = "import sys\nprint(input('City? '), repr(sys.stdin.readline()))\ninput()"
    record = harness.run_program(source, lambda request: {"type": "input", "text": next(lines)})
    assert [request["prompt"] for request in record.requests] == ["City? ", "", ""]
    assert record.stdout == "City? Oslo\nsecond\nOslo 'second\\n'\n\n"
    assert (record.error["type"], record.error["line"]) == ("EOFError", 3)


def test_getpass_never_asks_for_a_key(harness):
    source = """
        import os
        from getpass import getpass
        print(getpass("Key: ") == os.environ["OPENAI_API_KEY"] == os.environ["ANTHROPIC_API_KEY"])
    """
    record = harness.run_successfully(source)
    assert (record.stdout, record.requests) == ("True\n", [])
    assert "getpass" in record.stderr


@pytest.mark.parametrize(
    ("call", "exit_code", "stderr"),
    [("sys.exit()", 0, ""), ("exit(3)", 3, ""), ("sys.exit('No key')", 1, "No key\n")],
)
def test_exit_ends_the_program(harness, call, exit_code, stderr):
    record = harness.run_program(f"import sys\n{call}\nprint('after')")
    assert record.result == {"status": "ok", "exit_code": exit_code}
    assert (record.stdout, record.stderr) == ("", stderr)


def test_await_works_at_the_top_level(harness):
    source = "import asyncio\nprint(await asyncio.sleep(0, 'done'))"
    assert harness.run_successfully(source).stdout == "done\n"


def test_random_is_reseeded_for_each_run(harness):
    source = "import random\nprint(random.random())\nrandom.seed(1)"
    outputs = {harness.run_successfully(source).stdout for _ in range(3)}
    assert len(outputs) == 3


def test_a_program_ends_after_its_threads_but_not_an_idle_executor(harness):
    source = """
        import concurrent.futures, threading
        executor = concurrent.futures.ThreadPoolExecutor()
        executor.submit(int).result()
        threading.Timer(0.05, print, ["timer"]).start()
    """
    assert harness.run_successfully(source).stdout == "timer\n"


def test_a_daemon_thread_cannot_write_to_the_next_run(harness):
    first_source = """
        import sys, threading
        event = threading.Event()
        thread = threading.Thread(target=lambda: print(event.wait()), daemon=True)
        thread.start()
        sys.test_state = event, thread
    """
    second_source = """
        import sys
        event, thread = vars(sys).pop("test_state")
        event.set()
        thread.join()
    """
    harness.run_successfully(first_source)
    assert harness.run_successfully(second_source).events == []
