"""The files, modules and environment variables that belong to one program."""

import ast
import asyncio
import base64
import inspect
import linecache
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, Self, cast

from .protocol import PROGRAM_FILE_NAME, BinaryFile, Files

PLACEHOLDER_KEY = "placeholder-key"  # the host adds the real key, which never reaches the program
_KEY_PREFIXES = (
    "ANTHROPIC", "AZURE_OPENAI", "COHERE", "DEEPSEEK", "FIREWORKS", "GEMINI", "GOOGLE", "GROQ",
    "LANGCHAIN", "LANGSMITH", "MISTRAL", "NVIDIA", "OPENAI", "OPENROUTER", "TOGETHER", "XAI",
)  # fmt: skip
PLACEHOLDER_VARIABLES = {f"{prefix}_API_KEY": PLACEHOLDER_KEY for prefix in _KEY_PREFIXES} | {
    "AZURE_OPENAI_ENDPOINT": "https://placeholder.invalid",
    "OPENAI_API_VERSION": "placeholder",
}


class Workspace:
    """A temporary directory with `files`, and the state of the program that runs in it.

    Several can exist in one interpreter. None sees another's modules or environment variables.
    """

    def __init__(self, files: Files) -> None:
        self._temporary_directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.directory = Path(self._temporary_directory.name).resolve()
        self.main_path = self.directory / PROGRAM_FILE_NAME
        self._environment = os.environ | PLACEHOLDER_VARIABLES
        self._modules: dict[str, ModuleType] = {}
        self._states: dict[type, Any] = {}
        try:
            for relative_path, content in files.items():
                self._write_file(relative_path, content)
        except Exception:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Delete the directory, and the interpreter's cache entries for it."""
        self._temporary_directory.cleanup()
        caches: list[dict[str, Any]] = [sys.path_importer_cache, linecache.cache]
        for cache in caches:
            for path in [path for path in cache if self.contains(path)]:
                del cache[path]

    def contains(self, path: str) -> bool:
        """Return whether `path` is `directory` or is inside it."""
        return f"{path}{os.sep}".startswith(f"{self.directory}{os.sep}")

    def shorten_paths(self, text: str) -> str:
        """Make the paths in `text` relative to `directory`."""
        return text.replace(f"{self.directory}{os.sep}", "")

    def get_state[State](self, state_class: type[State]) -> State:
        """Return this workspace's one instance of `state_class`, which is created on first use."""
        if state_class not in self._states:
            self._states[state_class] = state_class()
        return cast(State, self._states[state_class])

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Apply the working directory, import path, modules and environment for the block."""
        outer_modules, outer_environment = sys.modules.copy(), os.environ.copy()
        outer_path, outer_arguments = sys.path.copy(), sys.argv
        sys.modules.update(self._modules)
        sys.path.insert(0, str(self.directory))
        sys.argv = [self.main_path.name]
        _replace_environment(self._environment)
        try:
            with chdir(self.directory):
                yield
        finally:
            self._environment = os.environ.copy()
            _replace_environment(outer_environment)
            self._remove_modules(outer_modules)
            sys.path[:], sys.argv = outer_path, outer_arguments

    def run_source(
        self, source: str, file_name: str = PROGRAM_FILE_NAME, module_name: str = "__main__"
    ) -> ModuleType:
        """Save `source` as `file_name`, and run it as a new module. The workspace must be active.

        `source` may use `await` at the top level.
        """
        self.main_path = self._write_file(file_name, source)
        linecache.cache.pop(str(self.main_path), None)
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        code = compile(source, self.main_path, "exec", flags, dont_inherit=True)
        module = sys.modules[module_name] = ModuleType(module_name)
        module.__file__ = str(self.main_path)
        result = eval(code, vars(module))
        if code.co_flags & inspect.CO_COROUTINE:
            asyncio.run(result)
        return module

    def _write_file(self, relative_path: str, content: str | BinaryFile) -> Path:
        path = (self.directory / relative_path).resolve()
        if self.directory not in path.parents:
            raise ValueError(f"The file path {relative_path!r} is outside the working directory.")
        data = content.encode() if isinstance(content, str) else base64.b64decode(content["base64"])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def _remove_modules(self, outer_modules: dict[str, ModuleType]) -> None:
        """Move this workspace's modules out of `sys.modules`. Libraries stay imported."""
        self._modules = {
            name: module
            for name, module in sys.modules.copy().items()
            if module is not outer_modules.get(name) and self._is_own_module(module)
        }
        for name in self._modules:
            del sys.modules[name]
            if name in outer_modules:
                sys.modules[name] = outer_modules[name]

    def _is_own_module(self, module: object) -> bool:
        attributes = getattr(module, "__dict__", {})  # a module's `__getattr__` may import
        paths = [attributes.get("__file__"), *(attributes.get("__path__") or ())]
        return any(path and self.contains(path) for path in paths)


def _replace_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
