"""Convert a pack's exercises to guide steps, and check whether a turn completes one."""

import re
from collections.abc import Iterable, Sequence

from components.catalog.inventory import Inventory
from components.common.replies import ToolCall
from components.curriculum.guide import GuideStep
from components.curriculum.placeholders import fill_placeholders
from components.harness.cases.grounding import extract_numbers
from components.harness.cases.matching import build_phrase_pattern, get_noun_forms, normalize_text
from components.packs.schema import Exercise
from components.runtime.runs.steps import Turn

# Regex fragments: no negation directly before a phrase, and an optional suffix after it.
NOT_NEGATED = r"(?<!\bnot )(?<!n't )(?<!\bnever )(?<!\bno longer )(?<!not be )(?<!n't be )"
INFLECTION = "(?:s|es|d|ed|ing)?"


def add_exercise_steps(
    steps: Sequence[GuideStep], exercises: Sequence[Exercise]
) -> list[GuideStep]:
    """Return `steps` with a step for each of `exercises`, at its position."""
    steps_by_id = {step.id: step for step in (*steps, *map(_build_guide_step, exercises))}
    step_ids = order_step_ids([step.id for step in steps], exercises)
    return [steps_by_id[step_id] for step_id in step_ids]


def order_step_ids(step_ids: Sequence[str], exercises: Iterable[Exercise]) -> list[str]:
    """Return `step_ids` with the id of each of `exercises`, at its position."""
    exercises = list(exercises)
    ordered_ids = [*step_ids, *(exercise.id for exercise in exercises if not exercise.position)]
    for exercise in sorted(exercises, key=lambda exercise: exercise.position):
        if exercise.position:
            ordered_ids.insert(exercise.position - 1, exercise.id)
    return ordered_ids


def _build_guide_step(exercise: Exercise) -> GuideStep:
    """Convert `exercise` to a step. A question that completes it is the hint, if it has none."""
    has_question = exercise.example and not exercise.tests
    hint = exercise.hint or (f"Ask: {exercise.example}" if has_question else "")
    return GuideStep(
        exercise.id, exercise.title, exercise.idea, exercise.task, exercise.happened, hint
    )


def is_completed_by(exercise: Exercise, turn: Turn, inventory: Inventory) -> bool:
    """Return whether `turn` has an answer, and meets every condition of `exercise`.

    No turn completes a coding exercise: only its tests do.
    """
    executed_calls = [
        outcome.call
        for outcome in turn.outcomes
        if outcome.result and outcome.result.author == "tool"
    ]
    return (
        bool(turn.answer)
        and not exercise.tests
        and (not exercise.tool or has_expected_call(exercise, executed_calls, inventory))
        and contains_phrase(turn.answer, fill_placeholders(exercise.answer_holds, inventory))
    )


def has_expected_call(exercise: Exercise, calls: Iterable[ToolCall], inventory: Inventory) -> bool:
    """Return whether one of `calls` has the tool name and all the arguments of `exercise`."""
    expected_arguments = _fill_arguments(exercise, inventory)

    def has_expected_arguments(call: ToolCall) -> bool:
        return all(
            name in call.args and _is_same_value(call.args[name], expected)
            for name, expected in expected_arguments.items()
        )

    return any(call.name == exercise.tool and has_expected_arguments(call) for call in calls)


def describe_conditions(exercise: Exercise, inventory: Inventory) -> str:
    """Return the conditions of `exercise` as a verb phrase: "call get_price with quantity=3"."""
    conditions = []
    if exercise.tool:
        arguments = ", ".join(
            f"{name}={value!r}" for name, value in _fill_arguments(exercise, inventory).items()
        )
        conditions.append(f"call {exercise.tool}" + (f" with {arguments}" if arguments else ""))
    if exercise.answer_holds:
        conditions.append(f'say "{fill_placeholders(exercise.answer_holds, inventory)}"')
    return ", and ".join(conditions)


def _fill_arguments(exercise: Exercise, inventory: Inventory) -> dict[str, str | float | bool]:
    return {
        key: fill_placeholders(value, inventory) if isinstance(value, str) else value
        for key, value in exercise.arguments.items()
    }


def _is_same_value(actual: object, expected: str | float | bool) -> bool:
    """Compare text ignoring case and plurals, and a number by value: 2 matches 2.0 and "2"."""
    text = normalize_text(str(actual))
    if isinstance(expected, bool):
        return text == str(expected).casefold()
    if isinstance(expected, str):
        return text in get_noun_forms(expected)
    try:
        return float(text) == expected
    except ValueError:
        return False


def contains_phrase(answer: str, phrase: str) -> bool:
    """Match a number by value (1,699.00 is 1699), and other text as whole, unnegated words."""
    if not (phrase := normalize_text(phrase)):
        return True
    if phrase.replace(".", "", 1).isdecimal():
        return extract_numbers(phrase) <= extract_numbers(answer)
    pattern = NOT_NEGATED + build_phrase_pattern(phrase, INFLECTION)
    return bool(re.search(pattern, normalize_text(answer.replace("**", ""))))
