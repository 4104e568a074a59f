"""The `agent-workshop` command, which works from any directory.

agent-workshop [OPTION...]   `streamlit run` on the installed app, with these options
agent-workshop prepare       download the editor and the browser's Python
agent-workshop check PACK    validate a pack, and run its project against its cases
"""

import runpy
import sys
from pathlib import Path

from streamlit.web import cli

APP_DIRECTORY = Path(__file__).parent
MODULES_BY_SUBCOMMAND = {
    "prepare": "components.browser_python.assets",
    "check": "components.check_command",
}


def main() -> None:
    """Run the subcommand that the first argument names, or else start the server."""
    arguments = sys.argv[1:]
    if arguments and arguments[0] in MODULES_BY_SUBCOMMAND:
        sys.path.insert(0, str(APP_DIRECTORY))  # as Streamlit does, so that `components` is found
        runpy.run_module(MODULES_BY_SUBCOMMAND[sys.argv.pop(1)], run_name="__main__")
    else:
        cli.main(["run", str(APP_DIRECTORY / "app.py"), *arguments], prog_name="streamlit")
