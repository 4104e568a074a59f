"""Render a program as text, with the learner's model and values, for the screen or a download."""

import ast
import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from importlib.util import decode_source
from pathlib import Path

from components.curriculum.overrides import (
    find_bindings,
    find_top_level_names,
    format_target,
    list_bound_names,
    parse_statements,
    replace_statements,
)
from components.curriculum.program import Program, read_source
from components.export.literals import (
    MAX_LINE_WIDTH,
    Code,
    format_call,
    format_literal,
    truncate_text,
)
from components.export.model_setup import ModelSetup

IMPORTED_MODULE = re.compile(r"(?m)^(?:from|import) (\w+)")
# The header that `uv run` reads. It installs only the dependencies of the file that it is given.
SCRIPT_HEADER = re.compile(r"\A(# /// script\n# requires-python .*\n# dependencies = )(\[.*\])")
IMPORT_EMBEDDINGS = "from langchain.embeddings import init_embeddings\n"
IMPORT_STAND_IN_EMBEDDINGS = "from stand_in import embedding_model  # needs stand_in.py\n"


def render_programs(
    programs: Iterable[Program], setup: ModelSetup, *, on_screen: bool = False
) -> dict[str, str]:
    """Return the text of each of `programs`, and then of each helper file, by file name."""
    programs = list(programs)
    texts = {each.file_name: render_program(each, setup, on_screen=on_screen) for each in programs}
    helpers = {path.name: read_source(path) for each in programs for path in each.helpers}
    return _merge_dependencies(programs, texts) | helpers


def render_download(programs: Iterable[Program], file_name: str, setup: ModelSetup) -> str:
    """Return the program named `file_name` with its helper files inlined, as a single download."""
    programs = list(programs)
    texts = {each.file_name: render_program(each, setup, inline_helpers=True) for each in programs}
    return _merge_dependencies(programs, texts)[file_name]


def render_program(
    program: Program, setup: ModelSetup, *, on_screen: bool = False, inline_helpers: bool = False
) -> str:
    """Return the text of `program`. With `on_screen`, a long table or text is truncated."""
    if program.is_verbatim:
        return decode_source(program.path.read_bytes())
    source = _apply_provider(program.source, setup)
    if inline_helpers:
        for path in program.helpers:
            source = _inline_helper(source, path)
    return _write_values(program, source, setup, on_screen=on_screen)


def render_excerpt(program: Program, comment_number: int, setup: ModelSetup) -> str:
    """Return the lines from the comment `# N.` to the next blank line or numbered comment."""
    source = program.source
    match = re.search(rf"(?m)^ *# {comment_number}\. (.+\n)+?(?= *# \d\. |\n|\Z)", source)
    if not match:
        return ""
    lines = slice(source.count("\n", 0, match.start()), source.count("\n", 0, match.end()))
    excerpt = _write_values(program, source, setup, on_screen=True, lines=lines)
    return textwrap.dedent(excerpt).strip()


def read_helper_source(path: Path) -> str:
    """Return the source of the helper file at `path`, without its docstring."""
    source = read_source(path)
    return replace_statements(source, {parse_statements(source)[0]: ""}).strip()


def list_imported_files(file_name: str, texts: Mapping[str, str]) -> list[str]:
    """Return the keys of `texts` that `file_name` imports, directly or through another one."""
    file_names = [file_name]
    for name in file_names:  # grows as imports are found
        imported = {f"{module}.py" for module in IMPORTED_MODULE.findall(texts[name])}
        file_names += sorted(imported & texts.keys() - set(file_names))
    return file_names[1:]


def _inline_helper(source: str, path: Path) -> str:
    """Remove the import of the helper file at `path`, and put its source below the imports."""
    imports = _list_imports(source)
    last_import_line = imports[-1].end_lineno or 0
    lines = source.split("\n")
    lines[last_import_line:last_import_line] = [
        "",
        f"# Start of {path.name}, which is included here so that this file runs alone.",
        read_helper_source(path),
        "\n",
        f"# End of {path.name}.",
    ]
    for statement in reversed(imports):
        if isinstance(statement, ast.ImportFrom) and statement.module == path.stem:
            del lines[statement.lineno - 1 : statement.end_lineno]
    return "\n".join(lines)


def _apply_provider(source: str, setup: ModelSetup) -> str:
    """Return `source` with the dependencies, imports and preparation code that `setup` needs."""
    has_embeddings = "init_embeddings(" in source
    requirements = setup.get_requirements(with_embeddings=has_embeddings)
    source = source.replace('"langchain-openai"', ", ".join(map(format_literal, requirements)))
    if not setup.embedding_model:
        source = source.replace(IMPORT_EMBEDDINGS, IMPORT_STAND_IN_EMBEDDINGS)
    embeds_with_sdk = has_embeddings and (setup.embedding_model or "").startswith("openai:")
    uses_sdk = "OpenAI()" in source or embeds_with_sdk
    preparation = setup.sdk_preparation if uses_sdk else setup.preparation
    return _insert_preparation(source, preparation) if preparation else source


def _insert_preparation(source: str, preparation: str) -> str:
    """Insert `preparation` after `load_dotenv()`, with the `import os` that it needs.

    A program that imports its model from another program has no such call, and is not changed.
    """
    for statement in parse_statements(source):
        match statement:
            case ast.Expr(ast.Call(ast.Name("load_dotenv"))):
                lines = source.split("\n")
                lines.insert(statement.end_lineno or statement.lineno, preparation)
                lines.insert(_list_imports(source)[0].lineno - 1, "import os")
                return "\n".join(lines)
    return source


def _list_imports(source: str) -> list[ast.stmt]:
    statements = parse_statements(source)
    return [each for each in statements if isinstance(each, ast.Import | ast.ImportFrom)]


def _write_values(
    program: Program, source: str, setup: ModelSetup, *, on_screen: bool, lines: slice = slice(None)
) -> str:
    """Return `lines` of `source`, with the model's and the learner's values in its assignments."""
    values = _build_model_values(program, setup) | dict(program.values)
    line_indexes = range(source.count("\n") + 1)[lines]
    replacements = {}
    for assignment in find_bindings(source, {*values, *program.deferred_texts}):
        if assignment.lineno - 1 not in line_indexes:
            continue
        [name] = list_bound_names(assignment)
        if load_text := program.deferred_texts.get(name):
            values[name] = truncate_text(load_text()) if on_screen else load_text()
        prefix = f"{format_target(assignment)} = "
        literal = format_literal(values[name], MAX_LINE_WIDTH - len(prefix), on_screen)
        replacements[assignment] = program.preludes.get(name, "") + prefix + literal
    return replace_statements(source, replacements, lines)


def _build_model_values(program: Program, setup: ModelSetup) -> dict[str, object]:
    """Return the values that depend on `setup`, for those names that `program` assigns."""
    is_accepted = setup.accepts_temperature(program.temperature)
    temperature = {"temperature": program.temperature} if is_accepted else {}
    options = {**temperature, **setup.options}
    if re.search(r"create_agent\(|bind_tools\(", program.source):
        options |= setup.tool_options
    model_name = f"{setup.provider}:{setup.model}"
    values = {
        "model": format_call("model", "init_chat_model", [model_name], options),
        "embeddings": _format_embeddings_call(setup),
        "BATCH_SIZE": setup.embedding_batch_size,
        "client": format_call("client", "OpenAI", [], setup.sdk_client),
        "MODEL_OPTIONS": {"model": setup.model, **temperature, **setup.sdk_options},
        "PART_SIZE": setup.prompt_tokens,
    }
    assigned_names = find_top_level_names(program.source)
    return {name: value for name, value in values.items() if name in assigned_names}


def _format_embeddings_call(setup: ModelSetup) -> Code:
    if not setup.embedding_model:
        return Code("embedding_model()  # matches words, as in the app")
    return format_call(
        "embeddings", "init_embeddings", [setup.embedding_model], setup.embedding_options
    )


def _merge_dependencies(programs: Iterable[Program], texts: Mapping[str, str]) -> dict[str, str]:
    """Add to the header of each of `texts` the dependencies of the programs that it imports."""
    editable = {each.file_name: texts[each.file_name] for each in programs if not each.is_verbatim}
    return {**texts, **{name: _add_imported_dependencies(name, editable) for name in editable}}


def _add_imported_dependencies(file_name: str, texts: Mapping[str, str]) -> str:
    dependencies = list[str]()
    for name in [file_name, *list_imported_files(file_name, texts)]:
        if header := SCRIPT_HEADER.match(texts[name]):
            dependencies += json.loads(header[2])
    literal = format_literal(list(dict.fromkeys(dependencies)))
    return SCRIPT_HEADER.sub(lambda header: header[1] + literal, texts[file_name])
