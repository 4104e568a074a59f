"""A lesson's program: the one file that the app runs, the page shows and the learner downloads."""

import ast
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from components.curriculum.overrides import (
    compile_without_bindings,
    find_top_level_names,
    parse_statements,
    validate_names,
)

type Namespace = dict[str, Any]  # the globals of a program that has run


@dataclass(frozen=True)
class Program:
    """A Python file, and the learner's changes to it. `export/source.py` renders it as text."""

    file_name: str  # the name of the download
    path: Path
    temperature: float = 0
    helpers: tuple[Path, ...] = ()  # modules of pure functions, imported with `from NAME import`
    values: Mapping[str, object] = field(default_factory=dict)  # by top-level name
    edits: tuple[tuple[str, str], ...] = ()  # (old, new) source text; never a learner's text
    browser_edits: tuple[tuple[str, str], ...] = ()  # like `edits`, only for the Playground
    is_verbatim: bool = False  # True for a file that is rendered unchanged, such as a pack's
    # The next two fields are by top-level name. They are rendered, and have no effect on `run`.
    preludes: Mapping[str, str] = field(default_factory=dict)  # source above the assignment
    deferred_texts: Mapping[str, Callable[[], str]] = field(default_factory=dict)

    @property
    def source(self) -> str:
        """The text of `path` with `edits` applied, and without `values`."""
        source = read_source(self.path)
        for old, new in self.edits:
            source = source.replace(old, new, 1)
        return source

    def with_values(self, **values: object) -> Program:
        """Return a copy in which each of `values` replaces the top-level assignment of its name.

        Raise `UnmatchedOverrideError` if the program has no such assignment.
        """
        validate_names(self.source, values)
        return replace(self, values={**self.values, **values})

    def with_deferred_text(self, **loaders: Callable[[], str]) -> Program:
        """Like `with_values`, for text that is slow to load and only needed for rendering."""
        validate_names(self.source, loaders)
        return replace(self, deferred_texts={**self.deferred_texts, **loaders})

    def with_edit(self, old: str, new: str) -> Program:
        """Return a copy in which `new` replaces the first occurrence of `old` in the source."""
        if old not in self.source:
            raise ValueError(f"Cannot edit {self.path.name}: it does not contain {old!r}.")
        return replace(self, edits=(*self.edits, (old, new)))

    def has_name(self, name: str) -> bool:
        """Return whether the program assigns or imports `name` at its top level."""
        return name in find_top_level_names(self.source, include_imports=True)

    def run(
        self, model: object, imports: Mapping[str, Namespace] | None = None, **overrides: object
    ) -> Namespace:
        """Run the program on `model`, except its `if __name__` block, and return its globals.

        `values` and `overrides` replace the top-level assignments and imports of their names. They
        are passed as objects, so nothing that a learner typed is compiled. An override that
        matches nothing raises `UnmatchedOverrideError`.

        `imports` holds the globals of other programs, by the module name that this one imports.
        """
        source = self.source
        modules = {path.stem: _load_helper(path) for path in self.helpers} | dict(imports or {})
        stubs: Namespace = {
            "init_chat_model": lambda *args, **kwargs: model,
            "load_dotenv": lambda: None,
        }
        replacements = {
            **{name: stub for name, stub in stubs.items() if self.has_name(name)},
            **_resolve_imports(source, modules),
            **self.values,
            **overrides,
        }
        namespace: Namespace = {"__name__": self.path.stem, "print": _discard_output}
        namespace |= replacements
        exec(compile_without_bindings(source, self.path, frozenset(replacements)), namespace)
        return namespace


@functools.cache
def read_source(path: Path) -> str:
    """Return the text of one of the app's own files, which is read only once."""
    return path.read_text(encoding="utf-8")


@functools.cache
def _load_helper(path: Path) -> Namespace:
    return Program(path.name, path).run(model=None)


def _resolve_imports(source: str, modules: Mapping[str, Namespace]) -> Namespace:
    """Return the value of each name that `source` imports from one of `modules`."""
    return {
        alias.asname or alias.name: namespace[alias.name]
        for module_name, namespace in modules.items()
        for statement in parse_statements(source)
        if isinstance(statement, ast.ImportFrom) and statement.module == module_name
        for alias in statement.names
    }


def _discard_output(*args: object, **kwargs: object) -> None:
    """Replace `print`, so that a program does not write to the server's terminal."""
