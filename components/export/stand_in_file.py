"""Build the downloadable stand_in.py: the stand-in's modules, followed by files/launcher.py."""

import functools
import graphlib
import re
from pathlib import Path

from components.common import limitations, tokens
from components.harness import word_vectors
from components.llm import stand_in

FILES_DIRECTORY = Path(__file__).with_name("files")
# An import from the app, on one line or in parentheses. The group is the module's own name.
APP_IMPORT = re.compile(r"(?m)^from components[\w.]*\.(\w+) import (?:\([^)]*\)|.*)\n")


@functools.cache
def build_source() -> str:
    """Return the text of stand_in.py, which imports nothing from the app."""
    launcher = (FILES_DIRECTORY / "launcher.py").read_text(encoding="utf-8")
    docstring, docstring_end, launcher_code = launcher.partition('"""\n\n')
    sections = [
        _format_script_header() + docstring + docstring_end.removesuffix("\n"),
        *_read_modules_in_dependency_order(),
        launcher_code,
    ]
    return APP_IMPORT.sub("", "\n\n".join(sections))


def load_requirements() -> list[str]:
    """Return the packages that the programs need to run on the stand-in or on OpenAI."""
    return (FILES_DIRECTORY / "requirements.txt").read_text(encoding="utf-8").split()


def _read_modules_in_dependency_order() -> list[str]:
    paths = sorted(Path(stand_in.__file__).parent.rglob("[!_]*.py"))
    paths += [Path(tokens.__file__), Path(limitations.__file__), Path(word_vectors.__file__)]
    sources = {path.stem: path.read_text(encoding="utf-8") for path in paths}
    dependencies = {name: APP_IMPORT.findall(source) for name, source in sources.items()}
    return [sources[name] for name in graphlib.TopologicalSorter(dependencies).static_order()]


def _format_script_header() -> str:
    """Return the inline script metadata from which `uv run` installs the dependencies."""
    packages = "".join(f'#     "{package}",\n' for package in load_requirements())
    return f'# /// script\n# requires-python = ">=3.15"\n# dependencies = [\n{packages}# ]\n# ///\n'
