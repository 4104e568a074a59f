"""The Room page's entry in the course, and its stored options."""

from dataclasses import dataclass
from pathlib import Path

from components.curriculum.lesson import Lesson
from components.curriculum.options import LessonOptions


@dataclass(frozen=True)
class RoomOptions(LessonOptions):
    """What the host has entered on the Room page."""

    join_link: str | None = None  # if None, it is derived from the page's URL
    learners: int = 50  # the expected number, for the cost estimate
    hides_names: bool = False  # in Help; stored, so that a reload does not project the names
    # The texts in the pack maker. If None, the active pack's text is used.
    pack_title: str | None = None
    pack_welcome: str | None = None
    pack_examples: str | None = None


ROOM = Lesson(
    id="room",
    title="Room",
    icon=":material/groups:",
    group="host",
    directory=Path(__file__).parent,
    options=RoomOptions,
)
