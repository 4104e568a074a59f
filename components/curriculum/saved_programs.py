"""The programs that a learner keeps in the Playground. Any page can add one."""

import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from components.common import limits
from components.common.errors import WorkshopError
from components.curriculum.options import LessonOptions

PLAYGROUND_ID = "playground"
FIRST_PROGRAM_NAME = "first_agent.py"  # always listed, and stored only once it is edited
FILE_NAME_PATTERN = re.compile(r"[\w-]{1,40}\.py")
MAX_HELPER_FILES = 150  # of all programs, so that the section stays within its `max_entries`


class SavedProgram(NamedTuple):
    """A main file, and the source of the modules that it imports, by file name."""

    name: str
    source: str
    helpers: Mapping[str, str] = {}


@dataclass(frozen=True)
class PlaygroundOptions(LessonOptions):
    """The saved programs. Each file is one item of a mapping, so two tabs' edits can be merged."""

    programs: Mapping[str, str] = field(default_factory=dict)  # main files, by name
    helpers: Mapping[str, str] = field(default_factory=dict)  # by PROGRAM_NAME/FILE_NAME
    selected: str = FIRST_PROGRAM_NAME

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([FIRST_PROGRAM_NAME, *self.programs]))

    @property
    def selected_name(self) -> str:
        """`selected`, unless another tab has deleted that program."""
        return self.selected if self.selected in self.programs else FIRST_PROGRAM_NAME

    def get_helpers(self, name: str) -> dict[str, str]:
        """Return the helper files of the program `name`, by file name."""
        return {
            key.removeprefix(f"{name}/"): source
            for key, source in self.helpers.items()
            if key.startswith(f"{name}/")
        }

    def validate(self) -> None:
        name = self.selected_name
        limits.validate_length(name, self.programs.get(name, ""), limits.PROGRAM_CHARS)
        self.validate_total_size()

    def with_program(self, program: SavedProgram) -> PlaygroundOptions:
        """Return a copy with `program` added and selected, under a new name if its own is taken.

        An identical saved program is selected instead. Raise `WorkshopError` at a limit.
        """
        for name, source in self.programs.items():
            if (source, self.get_helpers(name)) == (program.source, program.helpers):
                return replace(self, selected=name)
        limits.validate_length(
            program.name, program.source, limits.PROGRAM_CHARS, "Download it, and run it locally."
        )
        stem = PurePosixPath(program.name).stem
        numbered_names = (f"{stem}_{number}.py" for number in itertools.count(2))
        candidates = itertools.chain([program.name], numbered_names)
        name = next(name for name in candidates if name not in self.names)
        options = self._insert_program(program._replace(name=name))
        if len(options.names) > limits.SAVED_PROGRAMS or len(options.helpers) > MAX_HELPER_FILES:
            raise WorkshopError(
                f"The Playground is full: the limit is {limits.SAVED_PROGRAMS} programs.",
                "Download a program that you no longer need there, and delete it.",
            )
        options.validate_total_size()
        return options

    def without_program(self, name: str) -> PlaygroundOptions:
        """Return a copy without the program `name` and its helper files."""
        return PlaygroundOptions(
            {key: source for key, source in self.programs.items() if key != name},
            {key: source for key, source in self.helpers.items() if not key.startswith(f"{name}/")},
        )

    def with_new_name(self, program: SavedProgram, name: str) -> PlaygroundOptions:
        """Return a copy in which `program` is called `name`. Raise if that is invalid or taken."""
        name = f"{name.strip().removesuffix('.py').replace(' ', '_')}.py"
        if name == program.name:
            return self
        if not FILE_NAME_PATTERN.fullmatch(name):
            raise WorkshopError("A name has 1 to 40 letters, digits, hyphens and underscores.")
        if name in self.names or name in program.helpers:
            raise WorkshopError(f"You already have a file called {name}.", "Use another name.")
        if program.name == FIRST_PROGRAM_NAME and len(self.names) >= limits.SAVED_PROGRAMS:
            raise WorkshopError("The Playground is full.", "Delete another program first.")
        return self.without_program(program.name)._insert_program(program._replace(name=name))

    def _insert_program(self, program: SavedProgram) -> PlaygroundOptions:
        name = program.name
        helpers = {f"{name}/{file_name}": source for file_name, source in program.helpers.items()}
        return PlaygroundOptions(
            {**self.programs, name: program.source}, {**self.helpers, **helpers}, name
        )

    def validate_total_size(self) -> None:
        """Raise `WorkshopError` if all files together exceed `SAVED_PROGRAMS_CHARS`."""
        char_count = sum(map(len, [*self.programs.values(), *self.helpers.values()]))
        if char_count > limits.SAVED_PROGRAMS_CHARS:
            raise WorkshopError(
                f"Your Playground programs would have {char_count:,} characters in total, and the "
                f"limit is {limits.SAVED_PROGRAMS_CHARS:,}.",
                "Delete a program there, or use a smaller table or fewer documents.",
            )
