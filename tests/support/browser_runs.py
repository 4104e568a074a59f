"""Running a command in a browser session without a page."""

from components.llm.connection import STAND_IN
from components.runtime.browser.session import BrowserSession
from components.runtime.runs import background
from components.runtime.runs.run import Run
from components.runtime.runs.steps import ProgramOutput, Turn
from tests.support.fake_browser import FakeLink
from tests.support.runs import create_session, wait_for_turn
from tests.support.waiting import wait_until


def start_program(session, source="", connection=STAND_IN, files=None):
    """Start a run of `source`. It ends with the program's exception, if there is one."""
    browser = session.get_transient(BrowserSession)

    def execute_program(run):
        result = browser.execute(run, {"type": "run_program", "source": source}, files)
        if "error" in result:
            run.finish(browser.create_failure(result["error"]))

    run = Run(Turn("main.py", is_program=True), connection)
    run.call_limit.max_calls = 1_000
    background.start_run(run, execute_program)
    return run


def run_program(fake_browser, source, connection=STAND_IN):
    """Run `source` in `fake_browser`, and return the finished turn."""
    session = create_session()
    fake_browser.attach(session)
    return wait_for_turn(start_program(session, source, connection))


def get_output(turn):
    return "".join(step.text for step in turn.get_steps(ProgramOutput))


class ScriptedBrowser(FakeLink):
    """A browser whose every message the test writes. It starts a run on `connection`."""

    def __init__(self, connection=STAND_IN, session=None, files=None):
        session = session or create_session()
        browser = session.get_transient(BrowserSession)
        self.run = start_program(session, connection=connection, files=files)
        wait_until(lambda: browser.execution and browser.execution.run is self.run)
        super().__init__(browser.execution)
        self.messages = []
        self._request_count = 0

    def exchange_until(self, condition):
        def exchange():
            self.messages += self.exchange_packets()
            return condition()

        wait_until(exchange)

    def request(self, request_type, **fields):
        """Send a request, and return its response."""
        self._request_count += 1
        self.send("request", id=self._request_count, request={"type": request_type, **fields})
        self.exchange_until(
            lambda: self.messages and self.messages[-1].get("id") == self._request_count
        )
        return self.messages[-1]["response"]

    def chat(self, question="Hi", **fields):
        """Send a chat request with the body `fields`, and return its response."""
        body = {"model": "any", "messages": [{"role": "user", "content": question}], **fields}
        return self.request("chat", body=body)

    def emit(self, event_type, **fields):
        self.send("event", event={"type": event_type, **fields})

    def finish(self):
        """Send a result, and return the turn once it has ended."""
        self.send("result", result={"status": "ok"})
        self.exchange_until(self.run.idle.is_set)
        return self.run.turn
