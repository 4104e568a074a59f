"""The queue of learners who have asked the host for help. Only the host may read it."""

import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field, replace

from components.classroom.access import Access
from components.common import limits
from components.common.errors import WorkshopError


@dataclass(frozen=True)
class HelpRequest:
    """What one learner has chosen to share. Every text is theirs, and so is untrusted."""

    name: str  # or a seat
    location: str  # the lesson and its step
    code: str = ""
    failure: str = ""
    trace: str = ""  # the failed turn, as JSON
    created_at: float = field(default_factory=time.time)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def validate(self) -> None:
        """Raise `WorkshopError` if the name is missing, or a text exceeds its limit."""
        if not self.name:
            raise WorkshopError("The name is empty.", "Type a name or a seat, such as Row 2, left.")
        limits.validate_length("The name", self.name, limits.HELP_NAME_CHARS)
        limits.validate_length("The code", self.code, limits.HELP_TEXT_CHARS)
        limits.validate_length("The failure", self.failure, limits.HELP_TEXT_CHARS)
        limits.validate_length("The trace", self.trace, limits.HELP_TEXT_CHARS)


class HelpQueue:
    """Thread-safe, with at most one request for each learner."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._requests: dict[str, HelpRequest] = {}  # by learner id, oldest first
        self._done_learner_ids: deque[str] = deque(maxlen=limits.HELP_REQUESTS)
        self.done_count = 0

    def submit(self, learner_id: str, request: HelpRequest) -> None:
        """Add `request`. If it replaces one from `learner_id`, it keeps that one's position."""
        request.validate()
        with self._lock:
            if previous := self._requests.get(learner_id):
                request = replace(request, created_at=previous.created_at, id=previous.id)
            elif len(self._requests) >= limits.HELP_REQUESTS:
                raise WorkshopError(
                    f"{limits.HELP_REQUESTS} requests are already waiting.",
                    "Tell your host directly, or try again later.",
                )
            self._delete_done_status(learner_id)
            self._requests[learner_id] = request

    def withdraw(self, learner_id: str) -> None:
        """Delete the request from `learner_id`, or the status that says that it is done."""
        with self._lock:
            self._requests.pop(learner_id, None)
            self._delete_done_status(learner_id)

    def is_done(self, learner_id: str) -> bool:
        """Return whether the host has marked the last request from `learner_id` as done."""
        with self._lock:
            return learner_id in self._done_learner_ids

    def get_position(self, learner_id: str) -> int | None:
        """Return the position of the request from `learner_id`, from 1, or None if it has none."""
        with self._lock:
            learner_ids = list(self._requests)
        return learner_ids.index(learner_id) + 1 if learner_id in learner_ids else None

    def count_requests(self) -> int:
        return len(self._requests)

    def list_requests(self, access: Access) -> list[HelpRequest]:
        """Return the requests, oldest first. Raise unless `access` is the host's."""
        access.require_host()
        with self._lock:
            return list(self._requests.values())

    def mark_done(self, access: Access, request_id: str) -> None:
        """Delete the request `request_id`. Raise unless `access` is the host's."""
        access.require_host()
        with self._lock:
            for learner_id, request in list(self._requests.items()):
                if request.id == request_id:
                    del self._requests[learner_id]
                    self._done_learner_ids.append(learner_id)
                    self.done_count += 1

    def clear(self) -> None:
        with self._lock:
            self._requests.clear()
            self._done_learner_ids.clear()
            self.done_count = 0

    def _delete_done_status(self, learner_id: str) -> None:
        if learner_id in self._done_learner_ids:
            self._done_learner_ids.remove(learner_id)


HELP_QUEUE = HelpQueue()
