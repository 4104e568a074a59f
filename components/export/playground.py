"""Convert a lesson's program to a Playground program, with its values and helper files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from components.curriculum.program import Program
from components.curriculum.saved_programs import SavedProgram
from components.export.literals import MAX_LINE_WIDTH, Code, format_literal
from components.export.model_setup import ModelSetup
from components.export.source import list_imported_files, render_programs

MAX_INLINE_VALUE_CHARS = 2_000


def convert_program(programs: Sequence[Program], file_name: str, setup: ModelSetup) -> SavedProgram:
    """Return the one of `programs` called `file_name`, with the files that it imports.

    It always names OpenAI, whose client the browser has. Only the prompt size comes from `setup`.
    """
    texts: dict[str, str] = {}
    shortened_programs = []
    for program in programs:
        shortened, data_files = _extract_long_values(program)
        shortened = replace(shortened, edits=(*program.edits, *program.browser_edits))
        shortened_programs.append(shortened)
        texts |= data_files
    texts |= render_programs(shortened_programs, ModelSetup(prompt_tokens=setup.prompt_tokens))
    helpers = {name: texts[name] for name in list_imported_files(file_name, texts)}
    return SavedProgram(file_name, texts[file_name], helpers)


def _extract_long_values(program: Program) -> tuple[Program, dict[str, str]]:
    """Move each long table or text of `program` to a module, so that the editor shows the code."""
    values = {**program.values, **{name: load() for name, load in program.deferred_texts.items()}}
    module_name = f"{PurePosixPath(program.file_name).stem}_data"
    preludes, assignments = dict(program.preludes), []
    for name, value in values.items():
        literal = format_literal(value, MAX_LINE_WIDTH)
        if len(literal) > MAX_INLINE_VALUE_CHARS and not _contains_code(value):
            assignments.append(f"{name} = {literal}\n")
            values[name] = Code(f"{module_name}.{name}")
            preludes[name] = f"{preludes.get(name, '')}import {module_name}\n"
    data_files = {f"{module_name}.py": "".join(assignments)} if assignments else {}
    return replace(program, values=values, preludes=preludes, deferred_texts={}), data_files


def _contains_code(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, Code) for item in items)
