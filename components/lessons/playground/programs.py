"""The example programs, the selected program, and its download."""

from pathlib import Path

from components.curriculum.program import read_source
from components.curriculum.saved_programs import FIRST_PROGRAM_NAME, PlaygroundOptions, SavedProgram
from components.packs.active import get_pack
from components.packs.program_files import get_program_files
lazy from components.export import archive

EXAMPLES_DIRECTORY = Path(__file__).with_name("examples")
EXAMPLE_NAMES = {  # by the label in the New menu
    "An empty program": "untitled.py",
    "An agent with one tool": FIRST_PROGRAM_NAME,
    "A chat that streams": "streaming_chat.py",
    "Structured output": "structured_output.py",
    "The workshop's files": "read_files.py",
    "A subagent and middleware": "subagent.py",
}
PACK_FILE_NAMES = ("data.db", "documents")


def load_example(name: str) -> SavedProgram:
    """Return the example program in the file `name`."""
    return SavedProgram(name, read_source(EXAMPLES_DIRECTORY / name))


def get_selected_program(options: PlaygroundOptions) -> SavedProgram:
    name = options.selected_name
    if name not in options.programs:
        return load_example(name)
    return SavedProgram(name, options.programs[name], options.get_helpers(name))


def needs_archive(program: SavedProgram) -> bool:
    """Return whether `program` needs other files: its helpers, or the pack's files."""
    return bool(program.helpers) or _reads_pack_files(program)


def build_archive(program: SavedProgram) -> bytes:
    """Return a zip of `program` and the files that it needs."""
    return archive.compress_files(_collect_files(program))


def build_work_files(options: PlaygroundOptions) -> dict[str, bytes]:
    """Return each saved program with the files that it needs, by path in the zip on Home.

    A program with helper files gets its own directory, because two may have the same name.
    """
    files: dict[str, bytes] = {}
    for name, source in options.programs.items():
        program = SavedProgram(name, source, options.get_helpers(name))
        directory = f"playground/{name.removesuffix('.py')}" if program.helpers else "playground"
        files |= {f"{directory}/{path}": data for path, data in _collect_files(program).items()}
    return files


def _collect_files(program: SavedProgram) -> dict[str, bytes]:
    pack_files = get_program_files(get_pack()) if _reads_pack_files(program) else {}
    sources = {**program.helpers, program.name: program.source}
    return pack_files | {name: text.encode(errors="replace") for name, text in sources.items()}


def _reads_pack_files(program: SavedProgram) -> bool:
    """Return whether a string in the main file of `program` starts with a pack file's name."""
    return any(f"{quote}{name}" in program.source for name in PACK_FILE_NAMES for quote in "'\"")
