"""The counts on the Room page: active learners, steps, votes and errors. No typed text is kept."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from components.common.errors import ErrorCode

ACTIVITY_WINDOW_SECONDS = 5 * 60
MAX_ENTRIES = 2_000  # of learners, and separately of errors
LISTED_ERROR_COUNT = 5

type StepLocation = tuple[str, str]  # a lesson id and a step id
type ProjectPosition = tuple[str, Sequence[str]]  # a stage id, and the blocking cases' ids
type Votes = Mapping[str, Mapping[str, str]]  # the chosen option, by lesson id and then poll id


class LearnerActivity(NamedTuple):
    """The latest report from one learner's browser."""

    last_seen_time: float
    completed_steps: frozenset[str]
    current_step: StepLocation
    votes: Votes
    get_disconnected_seconds: Callable[[], float]
    project_position: ProjectPosition | None  # None until the learner opens the Project

    @property
    def is_active(self) -> bool:
        """Whether the learner was seen recently, and is connected or has completed a step.

        A reload on a slow network may give a learner a new id. The old id must not be counted.
        """
        return _is_recent(self.last_seen_time) and bool(
            self.completed_steps or not self.get_disconnected_seconds()
        )

    @property
    def is_present(self) -> bool:
        """Whether the learner is active or connected. One who is stuck may send nothing at all."""
        return self.is_active or not self.get_disconnected_seconds()


class ActivityTracker:
    """Thread-safe activity of all learners. Each is identified by a random id in their browser."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._learners: dict[str, LearnerActivity] = {}  # least recently seen first
        self._locked_votes: dict[tuple[str, str], dict[str, str]] = {}  # by lesson id and poll id
        self._errors: deque[tuple[float, ErrorCode]] = deque(maxlen=MAX_ENTRIES)

    def record_activity(
        self,
        learner_id: str,
        completed_steps: Iterable[str],
        current_step: StepLocation = ("", ""),
        votes: Votes | None = None,
        get_disconnected_seconds: Callable[[], float] = lambda: 0,
        project_position: ProjectPosition | None = None,
    ) -> None:
        """Replace the record of `learner_id`, but keep the votes for lessons not in `votes`.

        If `project_position` is None, the previous one is kept too.
        `completed_steps` is the full set, so counts are correct after a restart or a reset.
        """
        with self._lock:
            previous = self._learners.pop(learner_id, None)
            if previous and not project_position:
                project_position = previous.project_position
            self._learners[learner_id] = LearnerActivity(
                last_seen_time=time.monotonic(),
                completed_steps=frozenset(completed_steps),
                current_step=current_step,
                votes={**(previous.votes if previous else {}), **(votes or {})},
                get_disconnected_seconds=get_disconnected_seconds,
                project_position=project_position,
            )
            if len(self._learners) > MAX_ENTRIES:
                del self._learners[next(iter(self._learners))]

    def remove_learner(self, learner_id: str) -> None:
        with self._lock:
            self._learners.pop(learner_id, None)

    def record_error(self, code: ErrorCode) -> None:
        with self._lock:
            self._errors.append((time.monotonic(), code))

    def clear(self) -> None:
        """Forget every learner, vote and error."""
        with self._lock:
            self._learners.clear()
            self._locked_votes.clear()
            self._errors.clear()

    def count_all_learners(self) -> int:
        return len(self._learners)

    def count_active_learners(self) -> int:
        with self._lock:
            return sum(learner.is_active for learner in self._learners.values())

    def count_completions(self, step_id: str) -> int:
        """Return how many learners, active or not, have completed `step_id`."""
        with self._lock:
            return sum(step_id in learner.completed_steps for learner in self._learners.values())

    def count_learners_by_step(self) -> Counter[StepLocation]:
        """Return how many active learners are on each step."""
        with self._lock:
            return Counter(
                learner.current_step for learner in self._learners.values() if learner.is_active
            )

    def count_learners_by_stage(self, *, present_only: bool = True) -> Counter[str]:
        """Return how many learners are on each stage of the Project, whatever page they are on."""
        return Counter(stage_id for stage_id, _ in self._list_project_positions(present_only))

    def count_failing_cases(self, *, present_only: bool = True) -> Counter[str]:
        """Return how many learners each case of the Project blocks."""
        positions = self._list_project_positions(present_only)
        return Counter(case_id for _, case_ids in positions for case_id in case_ids)

    def get_most_common_errors(self) -> list[tuple[ErrorCode, int]]:
        """Return the most frequent error codes of the activity window, with their counts."""
        with self._lock:
            codes = (code for timestamp, code in self._errors if _is_recent(timestamp))
            return Counter(codes).most_common(LISTED_ERROR_COUNT)

    def lock_votes(self, lesson_id: str, poll_id: str) -> None:
        """Make the votes cast so far final. This is called when the host reveals the answer."""
        with self._lock:
            self._locked_votes[lesson_id, poll_id] = self._get_votes(lesson_id, poll_id)

    def count_votes(
        self, lesson_id: str, poll_id: str, *, locked_only: bool = False
    ) -> Counter[str]:
        """Return the vote count of each option. `locked_only` excludes votes after `lock_votes`."""
        with self._lock:
            if locked_only:
                return Counter(self._locked_votes.get((lesson_id, poll_id), {}).values())
            return Counter(self._get_votes(lesson_id, poll_id).values())

    def _list_project_positions(self, present_only: bool) -> list[ProjectPosition]:
        with self._lock:
            return [
                learner.project_position
                for learner in self._learners.values()
                if learner.project_position and (learner.is_present or not present_only)
            ]

    def _get_votes(self, lesson_id: str, poll_id: str) -> dict[str, str]:
        """Return each learner's vote. A locked vote replaces their current choice."""
        current_votes = {
            learner_id: vote
            for learner_id, learner in self._learners.items()
            if (vote := learner.votes.get(lesson_id, {}).get(poll_id))
        }
        return current_votes | self._locked_votes.get((lesson_id, poll_id), {})


def _is_recent(timestamp: float) -> bool:
    return time.monotonic() - timestamp < ACTIVITY_WINDOW_SECONDS


ACTIVITY = ActivityTracker()
