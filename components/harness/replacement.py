"""Replacing parts of other modules: for one block, or when they are imported."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

type ModulePatch = Callable[[Any], None]


@contextmanager
def replace_attributes(target: object, **replacements: object) -> Iterator[None]:
    """Set the attributes of `target` for the block. `unittest.mock` is too slow to import."""
    originals = {name: getattr(target, name) for name in replacements}
    for name, value in replacements.items():
        setattr(target, name, value)
    try:
        yield
    finally:
        for name, value in originals.items():
            setattr(target, name, value)


def patch_on_import(patches: dict[str, ModulePatch]) -> None:
    """Call each function in `patches` with the module of that name, once it has been imported.

    A program therefore waits only for the libraries that it uses.
    """
    imported_names = [name for name in patches if name in sys.modules]
    sys.meta_path.insert(0, _PatchingFinder(patches))
    for name in imported_names:
        patches[name](sys.modules[name])


class _PatchingFinder:
    """Finds a module with the other finders, and wraps its loader."""

    def __init__(self, patches: dict[str, ModulePatch]) -> None:
        self._patches = patches

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._patches:
            return None
        for finder in sys.meta_path.copy():
            if finder is not self and (spec := finder.find_spec(name, path, target)):
                spec.loader = _PatchingLoader(spec.loader, self._patches[name])  # type: ignore[assignment]
                return spec
        return None


class _PatchingLoader:
    """Delegates to `loader`, and applies `patch` after the module has run."""

    def __init__(self, loader: Any, patch: ModulePatch) -> None:
        self._loader = loader
        self._patch = patch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        self._patch(module)
