"""Build the zip: every program, the notebook, the homework and the files needed to run them."""

import io
import string
import textwrap
import zipfile
from collections.abc import Mapping
from pathlib import Path

from components.catalog.inventory import Inventory
from components.concurrency.job_limiter import acquire_job_slot
from components.curriculum.lesson import Course
from components.curriculum.placeholders import fill_placeholders
from components.curriculum.program import read_source
from components.export import stand_in_file
from components.export.literals import format_literal
from components.export.model_setup import ModelSetup
from components.export.notebook import build_notebook
from components.export.source import render_programs
from components.export.stand_in_file import FILES_DIRECTORY
from components.packs.active import get_pack
from components.packs.documents import load_sample_page
from components.runtime.session import Session

EXCERPT_CHARS = 200
STATIC_FILE_NAMES = ("README.md", "homework.py", "homework_solution.py", "check_homework.py")
HOST_TOOLS_PATH = Path("my_tools.py")


@acquire_job_slot()
def build_zip(session: Session, course: Course, setup: ModelSetup) -> bytes:
    """Return the zip, with the values of `session`. Only the host's zip has my_tools.py."""
    files = {name: text.encode() for name, text in _render_files(session, course, setup).items()}
    paths = [FILES_DIRECTORY / name for name in STATIC_FILE_NAMES]
    if session.access.role == "host" and HOST_TOOLS_PATH.is_file():
        paths.append(HOST_TOOLS_PATH)
    files |= {path.name: path.read_bytes() for path in paths}
    for lesson in course.lessons:
        files |= lesson.build_work_files(session)
    return compress_files(files)


def compress_files(files: Mapping[str, bytes]) -> bytes:
    """Return a zip with the content of each of `files` at its relative path."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def _render_files(session: Session, course: Course, setup: ModelSetup) -> dict[str, str]:
    """Return the text of each generated file, by file name."""
    inventory = session.state.inventory
    programs = {
        lesson: render_programs(lesson.build_programs(session), setup) for lesson in course.lessons
    }
    packages = sorted(
        {*stand_in_file.load_requirements(), *setup.get_requirements(with_embeddings=True)}
    )
    env_template = read_source(FILES_DIRECTORY / "env.example")
    return {
        **{name: text for texts in programs.values() for name, text in texts.items()},
        "course.ipynb": build_notebook(programs, inventory, packages, setup),
        "cheat_sheet.md": _render_cheat_sheet(inventory),
        "stand_in.py": stand_in_file.build_source(),
        "requirements.txt": "".join(f"{package}\n" for package in packages),
        ".env.example": env_template.format(key_name=setup.key_name),
    }


def _render_cheat_sheet(inventory: Inventory) -> str:
    """Fill the examples from the sample document and `inventory`, or the pack's table if empty."""
    inventory = inventory.create_snapshot()
    if not inventory.prices:
        inventory = Inventory(get_pack().rows, inventory.currency)
    item, price = next(iter(inventory.prices.items()))
    sample_text = load_sample_page().text[: 2 * EXCERPT_CHARS]
    examples = {
        "text": textwrap.shorten(sample_text, EXCERPT_CHARS, placeholder="..."),
        "item": item.lower(),
        "price": f"It costs {inventory.currency}{price:.2f}.",
        "question": fill_placeholders("How much {is1} the {item1}?", inventory),
    }
    template = string.Template(read_source(FILES_DIRECTORY / "cheat_sheet.md"))
    return template.substitute({name: format_literal(text) for name, text in examples.items()})
