"""Select the modules of the harness that the download imports."""

import ast
import functools
from collections.abc import Iterator
from pathlib import Path

from components import harness

HARNESS_DIRECTORY = Path(harness.__file__).parent
# patches.py imports recorder.py with `import_module`, so no import statement names it.
ENTRY_POINTS = ("cases/runner.py", "recorder.py")


@functools.cache
def read_harness_files() -> dict[str, bytes]:
    """Return `ENTRY_POINTS` and every module that they import, by path in the download."""
    paths = [HARNESS_DIRECTORY / name for name in ENTRY_POINTS]
    for path in paths:  # grows as imports are found
        paths += sorted({path.with_name("__init__.py"), *_find_imports(path)} - set(paths))
    return {
        path.relative_to(HARNESS_DIRECTORY.parent).as_posix(): path.read_bytes() for path in paths
    }


def _find_imports(path: Path) -> Iterator[Path]:
    """Yield the file of each module that the file at `path` imports with a relative import."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            target = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            modules = [target / alias.name for alias in node.names] if target.is_dir() else [target]
            yield from (module.with_suffix(".py") for module in modules)
