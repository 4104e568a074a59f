"""The cache directory, which holds the downloads and one subdirectory for each assembled asset.

An asset's directory is named after a hash of its source files, and appears only when it is
complete. So several versions of the app, and several processes, can share the cache.
"""

import functools
import os
from pathlib import Path
from typing import Literal

import platformdirs

from components.browser_python.assets.lock import compute_sha256

AssetName = Literal["editor", "python", "worker"]

MANIFEST_NAME = "manifest.json"  # in the asset "worker"
COMPONENTS_DIRECTORY = Path(__file__).resolve().parents[2]
_ASSEMBLY_PATTERNS = ("browser_python/assets/lock.json", "browser_python/assets/assembly.py")
_PYTHON_PATTERNS = (*_ASSEMBLY_PATTERNS, "browser_python/assets/bundles.py")
SOURCE_PATTERNS: dict[AssetName, tuple[str, ...]] = {
    "editor": _ASSEMBLY_PATTERNS,
    "python": _PYTHON_PATTERNS,
    "worker": (*_PYTHON_PATTERNS, "browser_python/worker.js", "harness/**/*.py"),
}


def get_cache_directory() -> Path:
    """Return WORKSHOP_CACHE_DIRECTORY from the environment, or else the user's cache directory."""
    configured = os.environ.get("WORKSHOP_CACHE_DIRECTORY", "").strip()
    return Path(configured or platformdirs.user_cache_dir("agent-workshop")).expanduser().absolute()


def get_asset_directory(name: AssetName) -> Path:
    """Return the directory of the asset `name`, which exists only once it is assembled."""
    return get_cache_directory() / "served" / f"{name}-{_compute_source_hash(name)}"


def list_source_files(name: AssetName) -> dict[str, Path]:
    """Return the app's files that determine the asset `name`, by path relative to components/."""
    patterns = SOURCE_PATTERNS[name]
    paths = sorted(path for pattern in patterns for path in COMPONENTS_DIRECTORY.glob(pattern))
    return {path.relative_to(COMPONENTS_DIRECTORY).as_posix(): path for path in paths}


@functools.cache
def _compute_source_hash(name: AssetName) -> str:
    files = list_source_files(name)
    content = b"".join(key.encode() + path.read_bytes() for key, path in files.items())
    return compute_sha256(content)[:16]
