import pytest

from tests.support.harness_client import CPYTHON_COMMAND, HarnessClient


@pytest.fixture(scope="session")
def cpython_harness():
    with HarnessClient.start(CPYTHON_COMMAND) as client:
        yield client


@pytest.fixture(scope="session")
def pyodide_harness(pyodide_command):
    with HarnessClient.start(pyodide_command) as client:
        yield client


@pytest.fixture(params=["cpython", "pyodide"])
def harness(request):
    """The harness in each interpreter. All tests share the two processes."""
    return request.getfixturevalue(f"{request.param}_harness")
