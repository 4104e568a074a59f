"""The schema of lock.json, which pins every third-party file by version and SHA-256 hash."""

import functools
import hashlib
from pathlib import Path

import msgspec

LOCK_PATH = Path(__file__).with_name("lock.json")


class NpmPackage(msgspec.Struct, frozen=True):
    """An npm package, and the files of it that are used."""

    name: str
    version: str
    files: dict[str, str]  # the hash, by path in the package


class Wheel(msgspec.Struct, frozen=True):
    """One wheel of a Python package."""

    name: str
    version: str
    sha256: str


class AssetLock(msgspec.Struct, frozen=True):
    """The whole file. `make requirements` writes it."""

    editor: list[NpmPackage]  # each has one file, an ES module
    pyodide: NpmPackage
    wheels: list[Wheel]


@functools.cache
def load_lock() -> AssetLock:
    return msgspec.json.decode(LOCK_PATH.read_bytes(), type=AssetLock)


def compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
