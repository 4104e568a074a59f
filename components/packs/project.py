"""Load and validate a pack's project/ directory. docs/cases.md explains its files."""

import functools
import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from components.catalog.table import truncate_text
from components.common.errors import WorkshopError
from components.harness.cases.parsing import CaseFormatError, KeyPath, format_key_path, parse_table
from components.harness.cases.schema import DEFAULT_CONTEXT_FIELD, Case, CaseTurn, Stage
from components.packs.loader import DEFAULT_PACK_DIRECTORY, Pack
from components.packs.program_files import get_program_files
from components.packs.stage_markers import (
    StageMarkerError,
    extract_stage_solution,
    has_stage_markers,
)

DEFAULT_PROJECT_DIRECTORY = DEFAULT_PACK_DIRECTORY / "project"
STAGES_FILE_NAME = "stages.toml"
STARTING_FILE_NAME = "agent.py"
SOLUTION_FILE_NAME = "solution.py"
FILE_NAMES = (STAGES_FILE_NAME, STARTING_FILE_NAME, SOLUTION_FILE_NAME)
TURN_KEYS = {turn_field.name for turn_field in fields(CaseTurn)}
ID_PATTERN = re.compile(r"[A-Za-z0-9_-]{1,60}")
# The fix for a syntax error is that of the first pattern that its message matches.
TOML_FIXES = (
    (
        r"^Cannot (overwrite|declare)",
        "Start every stage with [[stages]] and every case with [[stages.cases]], "
        "in double brackets. Write each key only once in it.",
    ),
    (r"^Unescaped", "Write a backslash twice, or put single quotation marks around the text."),
    (r"= *(True|False)\b", "Write true and false in lowercase."),
    (
        r"",
        'Write each line as key = "value", with straight quotation marks. '
        "Put single quotation marks around a text that contains double ones.",
    ),
)


@dataclass(frozen=True)
class StagesFile:
    """The top level of stages.toml. Each of `stages` is a `StageTable`."""

    stages: tuple[dict[str, Any], ...]
    customers: dict[str, str] | None = None
    context_field: str = DEFAULT_CONTEXT_FIELD


@dataclass(frozen=True)
class StageTable:
    """One `[[stages]]` table. With `use`, an omitted key comes from that default stage."""

    id: str = ""
    use: str = ""
    title: str = ""
    guide: str = ""
    hints: tuple[str, ...] | None = None
    cases: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True, eq=False)
class Project:
    """The stages in which a learner extends `starting_code`."""

    directory: Path
    starting_code: str
    stages: tuple[Stage, ...]
    customers: Mapping[str, str] = field(default_factory=dict)  # names by id; the first is default
    context_field: str = DEFAULT_CONTEXT_FIELD

    @property
    def solution(self) -> str | None:
        """The agent.py that passes every case, if the host provides one."""
        return self.stages[-1].solution

    @property
    def cases(self) -> list[Case]:
        """The cases of all stages, in order. Their ids are unique."""
        return [case for stage in self.stages for case in stage.cases]


def load_project(pack: Pack) -> Project:
    """Return the project of `pack`, or the default one if it has none.

    The result is the same object until a file changes. A mistake raises `WorkshopError`.
    """
    return _load_directory(pack.project_directory or DEFAULT_PROJECT_DIRECTORY)


def get_project_files(pack: Pack) -> dict[str, bytes]:
    """Return the data and documents that the cases of `load_project(pack)` are written for."""
    return get_program_files(pack.project_pack)


def _load_directory(directory: Path) -> Project:
    paths = [directory / name for name in FILE_NAMES]
    return _read_project(directory, tuple(path.exists() and path.stat().st_mtime for path in paths))


@functools.lru_cache(maxsize=4)
def _read_project(directory: Path, modified_times: object) -> Project:
    """Read the project in `directory`. `modified_times` is only part of the cache key."""
    _validate_file_names(directory)
    path = directory / STAGES_FILE_NAME
    try:
        config = parse_table(StagesFile, _read_toml(path))
        _validate_customers(config)
        tables = [
            parse_table(StageTable, data, (_describe_table("stage", data, index),))
            for index, data in enumerate(config.stages)
        ]
        if config.customers is None and any(table.use for table in tables):
            config = replace(config, customers=dict(_load_default_project().customers))
        stages = [_build_stage(table, index, config) for index, table in enumerate(tables)]
        _validate_ids(stages)
    except CaseFormatError as error:
        raise _create_error(path, format_key_path(error.path), error.problem, error.fix) from None
    starting_code = _read_text(directory / STARTING_FILE_NAME)
    if starting_code is not None:  # the default solutions do not extend this file
        stages = [replace(stage, solution=None) for stage in stages]
    return Project(
        directory,
        _load_default_project().starting_code if starting_code is None else starting_code,
        tuple(_add_solutions(stages, directory / SOLUTION_FILE_NAME)),
        config.customers or {},
        config.context_field,
    )


def _load_default_project() -> Project:
    return _load_directory(DEFAULT_PROJECT_DIRECTORY)


def _validate_file_names(directory: Path) -> None:
    """Raise for a missing stages.toml, and for a misnamed file such as solution.py.txt."""
    stems = {name.partition(".")[0]: name for name in FILE_NAMES}
    for path in directory.iterdir():
        expected_name = stems.get(path.name.lower().partition(".")[0], path.name)
        if path.name != expected_name and not (directory / expected_name).exists():
            raise _create_error(
                path, "", "The name is not valid.", f"Rename it to {expected_name}."
            )
    if not (path := directory / STAGES_FILE_NAME).exists():
        raise _create_error(path, "", "The file is missing.", "Add it: see docs/cases.md.")


def _read_text(path: Path) -> str | None:
    """Return the text at `path`, or None if there is no such file."""
    try:
        return path.read_text(encoding="utf-8-sig") if path.exists() else None
    except UnicodeDecodeError:
        fix = "Save it again with the UTF-8 encoding."
        raise _create_error(path, "", "The file is not saved as UTF-8.", fix) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_read_text(path) or "")
    except tomllib.TOMLDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1].strip()
        problem = f"{error.msg} in `{truncate_text(line)}`." if line else f"{error.msg}."
        fix = next(fix for pattern, fix in TOML_FIXES if re.search(pattern, problem))
        raise _create_error(path, f"line {error.lineno}", problem, fix) from None


def _validate_customers(config: StagesFile) -> None:
    if "context_field" in (config.customers or {}):  # TOML puts a key in the table above it
        fix = "Move that line above [customers]."
        raise CaseFormatError(("customers",), "`context_field` is not a customer.", fix)


def _build_stage(table: StageTable, index: int, config: StagesFile) -> Stage:
    path = (_describe_table("stage", vars(table), index),)
    base = _find_default_stage(table.use, path) if table.use else Stage("", "", "", (), ())
    cases = tuple(
        _build_case(data, (*path, _describe_table("case", data, case_index)), config)
        for case_index, data in enumerate(table.cases)
    )
    stage = Stage(
        table.id or base.id,
        table.title or base.title,
        table.guide.strip() or base.guide,
        base.hints if table.hints is None else tuple(map(str.strip, table.hints)),
        cases or base.cases,
        None if cases else base.solution,
    )
    for key in ("id", "title", "guide", "cases"):
        if not getattr(stage, key):
            fix = "Add a [[stages.cases]] table." if key == "cases" else "Add it."
            raise CaseFormatError(path, f"The key `{key}` is missing.", fix)
    return stage


def _find_default_stage(stage_id: str, path: KeyPath) -> Stage:
    stages = {stage.id: stage for stage in _load_default_project().stages}
    if stage_id not in stages:
        problem = f"No default stage has the id `{stage_id}`."
        raise CaseFormatError((*path, "use"), problem, f"Use one of {', '.join(stages)}.")
    return stages[stage_id]


def _build_case(data: dict[str, Any], path: KeyPath, config: StagesFile) -> Case:
    """Convert a `[[stages.cases]]` table. Without `turns`, its other keys are its only turn."""
    case_keys = ("id", "title", "customer")
    is_inline = "turns" not in data
    if is_inline:
        turn = {key: value for key, value in data.items() if key not in case_keys}
        data = {key: data[key] for key in case_keys if key in data} | {"turns": [turn]}
    elif turn_keys := [key for key in data if key in TURN_KEYS - {"customer"}]:
        fix = "Move it into a [[stages.cases.turns]] table."
        raise CaseFormatError(path, f"`{turn_keys[0]}` is outside the case's turns.", fix)
    customers = config.customers or {}
    defaults = {"customer": next(iter(customers), ""), "context_field": config.context_field}
    try:
        case = parse_table(Case, defaults | data)
    except CaseFormatError as error:
        key_path = error.path[2:] if is_inline and error.path[:1] == ("turns",) else error.path
        raise CaseFormatError((*path, *key_path), error.problem, error.fix) from None
    for customer in filter(None, [case.customer, *(turn.customer for turn in case.turns)]):
        if customer not in customers:
            fix = f'Add {customer} = "a name" under [customers], or correct the id.'
            raise CaseFormatError((*path, "customer"), f"`{customer}` is not a customer.", fix)
    return case


def _describe_table(noun: str, data: Mapping[str, Any], index: int) -> str:
    """Return such as 'stage "memory"', or "stage #3" if `data` has no id."""
    name = data.get("id") or data.get("use")
    return f'{noun} "{name}"' if name else f"{noun} #{index + 1}"


def _validate_ids(stages: list[Stage]) -> None:
    if not stages:
        raise CaseFormatError(("stages",), "There is no stage.", "Add a [[stages]] table.")
    case_ids = [case.id for stage in stages for case in stage.cases]
    for noun, ids in (("stage", [stage.id for stage in stages]), ("case", case_ids)):
        for table_id, count in Counter(ids).items():
            path = (f'{noun} "{table_id}"', "id")
            if count > 1:
                raise CaseFormatError(path, f"{count} {noun}s have this id.", "Rename one of them.")
            if not ID_PATTERN.fullmatch(table_id):
                fix = "Use at most 60 of the characters a-z, 0-9, - and _."
                raise CaseFormatError(path, "The id is not valid.", fix)


def _add_solutions(stages: list[Stage], path: Path) -> list[Stage]:
    """Give `stages` their solutions from the file at `path`, if it exists.

    A file without markers is the solution of only the last stage.
    """
    if (source := _read_text(path)) is None:
        return stages
    ids = [stage.id for stage in stages]
    solved_ids = ids if has_stage_markers(source) else ids[-1:]
    try:
        solutions = {name: extract_stage_solution(source, ids, name) for name in solved_ids}
    except StageMarkerError as error:
        raise _create_error(path, f"line {error.line_number}", error.problem, error.fix) from None
    return [replace(stage, solution=solutions.get(stage.id)) for stage in stages]


def _create_error(path: Path, location: str, problem: str, fix: str) -> WorkshopError:
    name = "/".join(path.parts[-3:])
    return WorkshopError(f"{', '.join(filter(None, [name, location]))}: {problem}", fix)
