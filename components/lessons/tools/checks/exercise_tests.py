"""Run the `tests` of a pack's coding exercise, on a learner's code or on the pack's own."""

import contextlib
import json
import math

from components.catalog.inventory import Inventory
from components.common.errors import WorkshopError
from components.common.replies import ToolCall
from components.curriculum.pack_exercises import contains_phrase
from components.harness.cases.matching import normalize_text
from components.lessons.tools import agent_tools, tool_list
from components.lessons.tools.checks.direct_calls import (
    TOLERANCE,
    ToolUnderTest,
    contains_number,
    mask_strings,
)
from components.lessons.tools.tasks import get_pack_exercises
from components.packs.active import get_pack
from components.packs.schema import Exercise, ExerciseTest
from components.sandbox.errors import CodeError


def run_exercise_tests(exercise: Exercise, source_text: str) -> None:
    """Raise `WorkshopError` for the first test of `exercise` that `source_text` fails.

    Each call is made twice, which finds a total that is kept in a global variable.
    """
    tool = _load_tool(exercise, source_text)
    for test in exercise.tests:
        call = ToolCall("", exercise.tool, dict(test.arguments))
        _validate_parameters(tool, call)
        expected = _get_expected_value(exercise, test, call)
        description = json.dumps(expected, ensure_ascii=False, default=str)
        for attempt in (f"For {call}", f"For a second call of {call}"):
            prefix = f"{attempt} expected {description}"
            result = tool.invoke(call, prefix)
            if not _is_expected_result(result.text, expected, test):
                raise CodeError(f"{prefix}, and {result.describe()}")


def find_exercise_problems() -> dict[str, WorkshopError | None]:
    """Return the problem, or None, of each coding exercise of the active pack, by id.

    The solution must pass the exercise's tests, and the starting code must fail them.
    """
    exercises = get_pack_exercises().values()
    return {exercise.id: _find_problem(exercise) for exercise in exercises if exercise.tests}


def _find_problem(exercise: Exercise) -> WorkshopError | None:
    location = f'In {get_pack().name}/workshop.toml, the exercise "{exercise.id}"'
    try:
        run_exercise_tests(exercise, exercise.solution)
    except WorkshopError as error:
        return WorkshopError(
            f"{location} has a solution that fails its tests. {error}",
            "The host can correct the key solution, or that item of tests.",
        )
    try:
        run_exercise_tests(exercise, exercise.start)
    except WorkshopError:
        return None
    return WorkshopError(
        f"{location} has starting code that already passes its tests.",
        "The host can remove a part of the key start, or add an item to tests that it fails.",
    )


def _load_tool(exercise: Exercise, source_text: str) -> ToolUnderTest:
    """Return the tool of `exercise` in `source_text`, with the pack's catalog as PRODUCTS."""
    pack = get_pack()
    products = agent_tools.build_products(Inventory(pack.rows, pack.currency))
    code = agent_tools.parse_code(source_text, exercise.id, products)
    if code.errors:
        raise code.errors[0]
    if exercise.tool not in code.tools:
        raise CodeError(f"Expected a function named {exercise.tool}, and found none.")
    return ToolUnderTest(code, exercise.tool)


def _validate_parameters(tool: ToolUnderTest, call: ToolCall) -> None:
    """Raise `CodeError` unless `tool` can be called with the argument names of `call`."""
    schema = tool_list.build_schema(tool.tool)["parameters"]
    if not set(schema.get("required", ())) <= call.args.keys() <= schema["properties"].keys():
        raise CodeError(
            f"The test calls {call}, and the function's parameters are "
            f"({', '.join(schema['properties'])}).",
            "Use the same names.",
            tool.code.source.find_definition_line(call.name),
        )


def _get_expected_value(exercise: Exercise, test: ExerciseTest, call: ToolCall) -> object:
    """Return the `expected` of `test`, or else what the solution returns for `call`."""
    if test.has_expected:
        return test.expected
    solution = _load_tool(exercise, exercise.solution)
    _validate_parameters(solution, call)
    return _parse_result(solution.invoke(call, f"The pack's solution was called as {call}").text)


def _parse_result(text: str) -> object:
    """Return the value of a tool's result `text`, which is JSON unless the value is a string."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _is_expected_result(text: str, expected: object, test: ExerciseTest) -> bool:
    """Return whether `text` is `expected`. It may be a sentence with a number or a host's words."""
    actual = _parse_result(text)
    match expected:
        case bool():
            return actual is expected
        case int() | float() if isinstance(actual, int | float) and not isinstance(actual, bool):
            return math.isfinite(expected) and expected - TOLERANCE < actual < expected + TOLERANCE
        case int() | float():
            return contains_number(mask_strings(text, list(test.arguments.values())), expected)
        case str() if test.has_expected and expected.strip():
            return contains_phrase(text, expected)
        case str():
            return normalize_text(text) == normalize_text(expected)
    return actual == expected
