"""The harness's entry point."""

import importlib

from .protocol import Host, JsonObject
from .tracebacks import build_internal_error_report

# The module and function for each command type. A module is imported at its first command.
HANDLERS = {
    "run_program": (".program", "handle_run_program"),
    "chat": (".agent_chat", "handle_chat"),
    "resume": (".agent_chat", "handle_resume"),
    "run_case": (".cases.runner", "handle_run_case"),
}


def execute(command: JsonObject, host: Host) -> JsonObject:
    """Run `command` and return its result. An invalid command gives an error result."""
    try:
        if command.get("type") not in HANDLERS:
            raise ValueError(f"Unknown command type: {command.get('type')!r}")
        module_name, function_name = HANDLERS[command["type"]]
        handler = getattr(importlib.import_module(module_name, __package__), function_name)
        return dict(handler(command, host))
    except Exception as error:
        return {"status": "error", "error": build_internal_error_report(error)}
