"""Runs programs in plain CPython, without the harness, in one process to save the imports.

Each line of stdin is a JSON object with a `path` and `input_lines`. Each line of stdout is that
program's stdout and stderr, as a JSON array.
"""

import io
import json
import logging
import runpy
import sys
import tempfile
import traceback
from contextlib import chdir, redirect_stderr, redirect_stdout


class EchoingInput(io.StringIO):
    """Prints each line that is read, as a terminal does."""

    def readline(self):
        line = super().readline()
        print(line, end="")
        return line


def run_program(path, input_lines):
    sys.stdin = EchoingInput("".join(f"{line}\n" for line in input_lines))
    logging.root.handlers.clear()
    with (
        tempfile.TemporaryDirectory() as directory,
        chdir(directory),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        try:
            runpy.run_path(path, run_name="__main__")
        except Exception:
            traceback.print_exc()
    return stdout.getvalue(), stderr.getvalue()


if __name__ == "__main__":
    for command in sys.stdin:
        print(json.dumps(run_program(**json.loads(command))), flush=True)
