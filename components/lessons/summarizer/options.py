"""The saved options of the Summarizer lesson, and its program with those options applied."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from components.common import limits
from components.common.errors import WorkshopError
from components.curriculum.options import DEFAULT_TEMPERATURE, LessonOptions
from components.curriculum.program import Program
from components.lessons.summarizer.template import parse_variables
from components.packs.active import get_pack
from components.runtime.session import Session
lazy from components.packs.documents import load_sample_page

SourceKind = Literal["address", "pasted", "file", "sample"]  # "address" is a URL
PartKilobytes = Literal[0, 1, 4, 20, 100]


@dataclass(frozen=True)
class SummarizerOptions(LessonOptions):
    """The learner's text source, template and chain settings."""

    source: SourceKind = "address"
    url: str = ""
    pasted: str = ""  # the pasted text
    template: str = field(default_factory=lambda: get_pack().prompts["summarizer"])
    variables: Mapping[str, str] = field(default_factory=dict)  # may hold names no longer in use
    temperature: float = DEFAULT_TEMPERATURE
    parse: bool = True  # whether the chain ends with the parser
    part_kilobytes: PartKilobytes = 0  # the maximum text in one call; 0 for the model's maximum

    @property
    def variable_values(self) -> dict[str, str]:
        """The value of each variable in `template`. Raises `WorkshopError` if that is invalid."""
        return {name: self.variables.get(name, "") for name in parse_variables(self.template)}

    def validate(self) -> None:
        limits.validate_length("The template", self.template, limits.PROMPT_CHARS)
        for name, text in self.variable_values.items():
            limits.validate_length(f"The variable {{{name}}}", text, limits.PROMPT_CHARS)
        if self.source == "address":
            limits.validate_length("The URL", self.url, limits.QUESTION_CHARS)
        if self.source == "pasted":
            limits.validate_length(
                "The text", self.pasted, limits.PASTED_CHARS, "Paste a shorter text."
            )


def build_program(options: SummarizerOptions) -> Program:
    """Return summarize.py with `options` applied."""
    program = Program(
        "summarize.py",
        Path(__file__).with_name("program.py"),
        options.temperature,
        helpers=(Path(__file__).with_name("summarize_helpers.py"),),
        browser_edits=(  # the browser lacks this package, and only a web page needs it
            ("from trafilatura import extract\n", ""),
            ("    return extract(", "    from trafilatura import extract\n\n    return extract("),
        ),
    )
    program = program.with_values(TEMPLATE=options.template)
    with suppress(WorkshopError):  # an invalid template has no variables, and its run reports it
        program = program.with_values(VARIABLES=options.variable_values)
    if options.part_kilobytes:
        program = program.with_values(PART_SIZE=options.part_kilobytes * 1_000)
    if not options.parse:
        program = program.with_edit("prompt | model | parser", "prompt | model")
    return program


def build_programs(session: Session) -> list[Program]:
    """Return the program to show and download, with the pack's sample page in it."""
    program = build_program(session.state.get_options(SummarizerOptions))
    return [program.with_deferred_text(SAMPLE_TEXT=lambda: load_sample_page().text)]
