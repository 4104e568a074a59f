"""The `--live` option, and the host that answers a case's model calls."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

import live_model
from harness.cases.runner import SilentHost


class CaseHost(SilentHost):
    """Collects what agent.py prints. With a `model_process`, it sends the model calls there."""

    def __init__(self, model_process: ProcessPoolExecutor | None) -> None:
        self.model_process = model_process
        self.output = ""

    def emit(self, event) -> None:
        if event["type"] == "output":
            self.output += event["text"]

    def request(self, message):
        return self.model_process.submit(live_model.answer_request, message).result()


def pytest_addoption(parser):
    parser.addoption("--live", action="store_true", help="use the real model in models.py")


@pytest.fixture(scope="session")
def model_process(request):
    """With --live, a process for the real model, because the harness disconnects this one."""
    if not request.config.getoption("live"):
        yield None
        return
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            process.submit(live_model.validate_models).result()
        except SystemExit as error:
            pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
        yield process


@pytest.fixture
def host(model_process):
    case_host = CaseHost(model_process)
    yield case_host
    print(case_host.output, end="")  # pytest shows it if the case fails
