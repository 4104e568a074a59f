"""Running the selected program in the learner's browser."""

from components.common import limits
from components.common.errors import ErrorCode
from components.curriculum.saved_programs import PlaygroundOptions
from components.lessons.playground.programs import get_selected_program
from components.packs.active import get_pack
from components.packs.program_files import get_program_files
from components.runtime.browser.session import BrowserSession
from components.runtime.runs.run import Run
from components.runtime.runs.steps import Failure
from components.runtime.session import Session


def answer(run: Run, session: Session) -> None:
    """Run the program in the options of `run`. An exception or an exit code becomes its failure."""
    program = get_selected_program(run.turn.get_options(PlaygroundOptions))
    run.turn.is_program = True
    run.call_limit.max_calls = limits.PROGRAM_MODEL_CALLS
    browser = session.get_transient(BrowserSession)
    command = {"type": "run_program", "source": program.source}
    result = browser.execute(run, command, {**get_program_files(get_pack()), **program.helpers})
    if "error" in result:
        run.finish(browser.create_failure(result["error"]))
    elif isinstance(exit_code := result.get("exit_code"), int) and exit_code:
        cause = f"The program exited with the code {exit_code}."
        run.finish(Failure(cause, "", ErrorCode.PROGRAM_EXCEPTION))
