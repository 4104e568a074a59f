"""A tool raises an exception. The code is in the lesson's program.py."""

from components.lessons.break_it.case import FailureCase
from components.lessons.break_it.case_tools import PROGRAM_GLOBALS
from components.lessons.break_it.options import EXPRESSION

CASE = FailureCase(
    id="tool-error",
    parameters=(EXPRESSION,),
    broken=PROGRAM_GLOBALS["run_broken_tool"],
    expected_error="SyntaxError",
    fixed=PROGRAM_GLOBALS["run_fixed_tool"],
    second_fix=PROGRAM_GLOBALS["run_tool_with_middleware"],
)
