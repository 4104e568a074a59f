"""The model never stops calling a tool. The code is in the lesson's program.py."""

import math

from components.lessons.break_it.case import FailureCase, Script
from components.lessons.break_it.case_tools import PROGRAM_GLOBALS
from components.lessons.break_it.options import LIMIT
from components.llm.scripted_servers import create_counting_server

CASE = FailureCase(
    id="recursion-limit",
    parameters=(LIMIT,),
    script=Script("always asks for the calculator again", lambda: create_counting_server(math.inf)),
    broken=PROGRAM_GLOBALS["run_broken_loop"],
    expected_error="GraphRecursionError",
    fixed=PROGRAM_GLOBALS["run_fixed_loop"],
    shared_result="runaway",
)
