"""The preflight: run each core demonstration on the learners' model, and estimate the cost."""

from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from components.admin.pack_check import check_active_pack
from components.catalog.inventory import Inventory
from components.classroom.access import Access
from components.common.replies import Reply
from components.curriculum.lesson import Course
from components.curriculum.pack_exercises import (
    describe_conditions,
    has_expected_call,
    is_completed_by,
)
from components.curriculum.placeholders import fill_placeholders
from components.harness.cases.grounding import extract_numbers
from components.lessons.break_it import run as break_it
from components.lessons.documents import run as documents
from components.lessons.documents.options import SEARCH_TOOL_NAME, DocumentsOptions
from components.lessons.documents.search import Search
from components.lessons.memory import run as memory
from components.lessons.memory.options import MemoryOptions
from components.lessons.shop import run as shop
from components.lessons.shop.options import ShopOptions
from components.lessons.summarizer import run as summarizer
from components.lessons.summarizer.options import SummarizerOptions
from components.llm.connection import STAND_IN, Connection, create_host_connection
from components.llm.prices import calculate_total_cost
from components.packs.active import get_pack
from components.packs.documents import load_sample_page
from components.packs.schema import Exercise
from components.runtime.runs.background import Batch
from components.runtime.runs.run import Job, Run
from components.runtime.runs.steps import Pause, Turn
from components.runtime.session import Session
from components.runtime.storage.state import LearnerState, create_default_inventory

# A learner's usage as a multiple of the preflight's: they repeat questions, and send a history.
REPEATS_PER_LEARNER = 10
PROJECT_RUNS = 3  # of all cases: they run stages live, and chat with their agent
MAX_ANSWER_CHARS = 300  # in the description of a failure


class Demonstration(NamedTuple):
    """One question for a lesson, and the test for its answer."""

    title: str
    question: str
    options: object
    answer: Callable[[Run, Session], None]  # the lesson's `run.answer`
    expectation: str  # a verb phrase, such as "call get_price"
    check: Callable[[Turn], object]  # returns a true value if the turn meets the expectation
    earlier_turns: tuple[Turn, ...] = ()
    may_pause: bool = False


def build_demonstrations() -> list[Demonstration]:
    """Return the built-in demonstrations, and one for each shop exercise with an `example`."""
    pack, inventory = get_pack(), create_default_inventory()
    introduction = Turn("My name is Ada.", steps=[Reply("Nice to meet you.")], state="done")
    documents_question = next(iter(pack.examples.get("documents", ())), "What is this about?")
    return [
        Demonstration(
            "Summarizer",
            "The sample page",
            SummarizerOptions(source="sample"),
            summarizer.answer,
            "write something shorter than the page",
            lambda turn: len(turn.answer) < len(load_sample_page().text),
        ),
        Demonstration(
            "Memory",
            "What is my name?",
            MemoryOptions(),
            memory.answer,
            "recall the name Ada from the history",
            lambda turn: "Ada" in turn.answer,
            earlier_turns=(introduction,),
        ),
        *_build_shop_demonstrations(inventory),
        Demonstration(
            "Documents",
            fill_placeholders(documents_question, inventory),
            DocumentsOptions(),
            documents.answer,
            "search the documents",
            lambda turn: turn.get_steps(Search),
        ),
        *(
            _build_exercise_demonstration(exercise, inventory)
            for exercise in pack.get_lesson_content("shop").exercises
            if exercise.example
        ),
    ]


def _build_shop_demonstrations(inventory: Inventory) -> list[Demonstration]:
    def format_price(item_number: int, factor: Decimal = Decimal(1)) -> str:
        price = inventory.products[(item_number - 1) % len(inventory.products)].price * factor
        return str(price.quantize(Decimal("0.01"), ROUND_HALF_UP)).removesuffix(".00")

    def build(title: str, question: str, tool_names: set[str], price: str = "") -> Demonstration:
        expectation = f"call {' and '.join(sorted(tool_names)) or 'no tool'}"
        return Demonstration(
            f"Shop: {title}",
            fill_placeholders(question, inventory),
            ShopOptions(),
            shop.answer,
            f"{expectation}, and say {price}" if price else expectation,
            lambda turn: (
                {call.name for call in turn.calls} == tool_names
                and extract_numbers(price) <= extract_numbers(turn.answer)
            ),
        )

    discounted_price = format_price(1, Decimal("0.9"))
    return [
        build("a price", "How much {is5} the {item5}?", {"get_price"}, format_price(5)),
        build(
            "two tools",
            "Is the {item3} in stock, and what does it cost?",
            {"check_stock", "get_price"},
            format_price(3),
        ),
        build("a discount", "{Item1} with 10% off?", {"apply_discount"}, discounted_price),
        build("no tool", "Hi! What can you help with?", set()),
    ]


def _build_exercise_demonstration(exercise: Exercise, inventory: Inventory) -> Demonstration:
    def check(turn: Turn) -> bool:
        if turn.state == "paused":  # the preflight approves nothing, so the call itself must match
            return has_expected_call(exercise, turn.get_steps(Pause)[-1].calls, inventory)
        return is_completed_by(exercise, turn, inventory)

    options = ShopOptions(
        orders=exercise.tool == "place_order", documents=exercise.tool == SEARCH_TOOL_NAME
    )
    return Demonstration(
        f"Shop: {exercise.title}",
        fill_placeholders(exercise.example, inventory),
        options,
        shop.answer,
        describe_conditions(exercise, inventory),
        check,
        may_pause=True,
    )


def get_learner_connection(access: Access) -> Connection:
    """Return the model that learners get, unmetered, so that the preflight uses no budget."""
    settings = access.settings
    return create_host_connection(access, settings) if settings.shared_provider else STAND_IN


def start_preflight(access: Access) -> Batch:
    """Start the demonstrations in the background. Raise unless `access` is the host's."""
    access.require_host()
    connection = get_learner_connection(access)
    session = Session("", LearnerState(), access)  # as a new learner has it

    def create_job(demonstration: Demonstration) -> tuple[Run, Job]:
        run = Run(Turn(demonstration.question, options=demonstration.options), connection)
        run.earlier_turns = demonstration.earlier_turns
        return run, lambda run: demonstration.answer(run, session)

    return Batch([create_job(demonstration) for demonstration in build_demonstrations()])


def start_pack_check(session: Session, course: Course) -> Batch:
    """Check the pack in the background, and save the `PackReport` as a transient of `session`.

    It then starts Break it's shared results, so that no learner waits for them.
    """
    session.access.require_host()

    def check_and_warm_up(run: Run) -> None:
        session.set_transient(check_active_pack(course))
        break_it.start_runaway()
        break_it.start_grid()

    return Batch([(Run(Turn("The pack"), STAND_IN), check_and_warm_up)])


def has_passed(demonstration: Demonstration, turn: Turn) -> bool:
    has_outcome = turn.answer or (turn.state == "paused" and demonstration.may_pause)
    return bool(has_outcome and not turn.failure and demonstration.check(turn))


def describe_failure(demonstration: Demonstration, turn: Turn) -> str:
    """Return the run's error, or else the expected and the actual behavior, as plain text."""
    if turn.failure:
        return f"{turn.failure.cause} {turn.failure.next_step}"
    calls = ", ".join(map(str, turn.calls)) or "no tool"
    answer = " ".join(turn.answer.split())
    if len(answer) > MAX_ANSWER_CHARS:
        answer = f"{answer[:MAX_ANSWER_CHARS]}…"
    outcome = "paused for approval" if turn.state == "paused" else f'said "{answer}"'
    return f"Expected: {demonstration.expectation}.\nActual: called {calls}, and {outcome}."


def estimate_usage(
    turns: list[Turn], tokens_by_case: Sequence[tuple[int, int]], learner_count: int
) -> tuple[int, Decimal | None]:
    """Return the room's token count, and its cost in US dollars or None if that is unknown.

    `turns` are the demonstrations, and `tokens_by_case` is one run of the project's cases.
    """
    course_tokens = [tokens for turn in turns for tokens in turn.tokens_by_call]
    learner_tokens = [*course_tokens * REPEATS_PER_LEARNER, *list(tokens_by_case) * PROJECT_RUNS]
    cost = calculate_total_cost(turns[0].provider, turns[0].model, learner_tokens)
    token_count = sum(map(sum, learner_tokens))
    return token_count * learner_count, None if cost is None else cost * learner_count
