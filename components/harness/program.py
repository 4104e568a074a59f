"""The `run_program` command."""

import concurrent.futures.thread
import random
import threading

from .channel import DETACHED_THREADS
from .execution import execute_code
from .protocol import CommandResult, Host, RunProgramCommand
from .workspace import Workspace


def handle_run_program(command: RunProgramCommand, host: Host) -> CommandResult:
    """Run the command's source as `__main__`, in a workspace that is then deleted."""
    with Workspace(command.get("files", {})) as workspace:
        return execute_code(lambda: _run_main(workspace, command["source"]), host, workspace)


def _run_main(workspace: Workspace, source: str) -> None:
    """Imitate a new process: reseed `random`, and wait for the threads that are not daemons."""
    random.seed()
    outer_threads = _get_threads()
    try:
        workspace.run_source(source)
        while threads := [thread for thread in _get_threads() - outer_threads if not thread.daemon]:
            threads[0].join()
    finally:
        DETACHED_THREADS.update(_get_threads() - outer_threads)


def _get_threads() -> set[threading.Thread]:
    """Return the running threads, except an executor's workers, which wait for work forever."""
    return set(threading.enumerate()).difference(concurrent.futures.thread._threads_queues)
