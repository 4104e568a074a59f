"""Running a learner's code with its input, output, model calls and errors connected to a host."""

import builtins
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .channel import HostChannel, LocalModel, use_channel
from .console import redirect_console
from .network import block_sockets
from .patches import install_patches
from .protocol import CommandResult, Host
from .tracebacks import build_error_report
from .workspace import Workspace


def execute_code(
    function: Callable[[], object],
    host: Host,
    workspace: Workspace,
    model: LocalModel | None = None,
) -> CommandResult:
    """Call `function` in `workspace`, and return how it ended. It is the learner's code.

    Output, tool results and requests go to `host`. If there is a `model`, it answers the model
    calls instead. The first call patches the HTTP clients for the rest of the process.
    """
    install_patches()
    channel = HostChannel(host, workspace, model)
    with (
        use_channel(channel),
        workspace.activate(),
        redirect_console(),
        block_sockets(),
        _restore_interpreter_settings(),
    ):
        result = _call_function(function, channel)
    if channel.abort_message is not None:  # also if the code caught the exception
        return {"status": "aborted", "message": channel.abort_message}
    return result


def _call_function(function: Callable[[], object], channel: HostChannel) -> CommandResult:
    try:
        function()
    except SystemExit as error:
        if error.code is None or isinstance(error.code, int):
            return {"status": "ok", "exit_code": int(error.code or 0)}
        channel.write_output("stderr", f"{error.code}\n")
        return {"status": "ok", "exit_code": 1}
    except BaseException as error:
        return {"status": "error", "error": build_error_report(error, channel.workspace)}
    return {"status": "ok"}


@contextmanager
def _restore_interpreter_settings() -> Iterator[None]:
    """Undo changes to the global settings that programs commonly make."""
    builtin_values, recursion_limit = vars(builtins).copy(), sys.getrecursionlimit()
    log_handlers, log_level = logging.root.handlers, logging.root.level
    logging.root.handlers = []  # `basicConfig` does nothing if there is a handler
    try:
        with warnings.catch_warnings():
            yield
    finally:
        vars(builtins).update(builtin_values)
        for name in vars(builtins).keys() - builtin_values.keys():
            delattr(builtins, name)
        sys.setrecursionlimit(recursion_limit)
        logging.root.handlers = log_handlers
        logging.root.setLevel(log_level)
        logging.disable(logging.NOTSET)
        if langchain_globals := sys.modules.get("langchain_core.globals"):
            langchain_globals.set_debug(False)
            langchain_globals.set_verbose(False)
            langchain_globals.set_llm_cache(None)
