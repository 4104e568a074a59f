"""Derives the solution at the end of each stage from the marker comments in one solution.py.

docs/cases.md explains the markers.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

STAGE_MARKER = re.compile(r"(?P<code>.*?)\s*# stage: *(?P<stage_id>\S*)\s*")
BEFORE_MARKER = "# before:"
END_MARKER = "# end"


class StageMarkerError(ValueError):
    """A marker is invalid. `problem` and `fix` are sentences."""

    def __init__(self, line_number: int, problem: str, fix: str) -> None:
        super().__init__(f"Line {line_number}: {problem} {fix}")
        self.line_number = line_number
        self.problem = problem
        self.fix = fix


@dataclass
class _MarkedBlock:
    line_number: int
    is_reached: bool  # its stage is the requested one, or an earlier one
    is_in_before: bool = False  # the lines after "# before:", which are commented out


def has_stage_markers(source: str) -> bool:
    return any(map(STAGE_MARKER.fullmatch, source.splitlines()))


def extract_stage_solution(source: str, stage_ids: Sequence[str], last_id: str) -> str:
    """Return `source` without markers, as it is at the end of the stage `last_id`.

    `stage_ids` lists all stages in order. Raise `StageMarkerError` for an invalid marker.
    """
    reached_ids = stage_ids[: stage_ids.index(last_id) + 1]
    lines: list[str] = []
    blocks: list[_MarkedBlock] = []
    for number, line in enumerate(source.splitlines(), 1):
        if blocks and line.strip() == END_MARKER:
            blocks.pop()
            continue
        if blocks and line.strip() == BEFORE_MARKER:
            blocks[-1].is_in_before = True
            continue
        if marker := STAGE_MARKER.fullmatch(line):
            if marker["stage_id"] not in stage_ids:
                problem = f"No stage has the id `{marker['stage_id']}`."
                raise StageMarkerError(number, problem, f"Use one of {', '.join(stage_ids)}.")
            line, is_reached = marker["code"], marker["stage_id"] in reached_ids
            if not line:
                blocks.append(_MarkedBlock(number, is_reached))
            if not (line and is_reached):
                continue
        if any(block.is_in_before for block in blocks):
            line = _uncomment(line, number)
        if all(block.is_reached != block.is_in_before for block in blocks):
            lines.append(line)
    if blocks:
        fix = f"Add a line `{END_MARKER}` after its code."
        raise StageMarkerError(blocks[-1].line_number, "This marker's block never ends.", fix)
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).strip() + "\n"


def _uncomment(line: str, line_number: int) -> str:
    if line.strip() and not line.lstrip().startswith("#"):
        problem = f"The code after `{BEFORE_MARKER}` would also run in the finished solution."
        raise StageMarkerError(line_number, problem, "Start the line with `# `.")
    return re.sub("# ?", "", line, count=1).rstrip()
