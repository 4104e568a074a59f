"""Writes lock.json. `make requirements` runs this module, after it has updated requirements.txt.

npm packages get their latest release. A wheel gets the server's version, so that a program
behaves the same in a lesson and in the Playground.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from packaging.utils import parse_wheel_filename

from components.browser_python.assets.downloads import download_with_pip, run_npm
from components.browser_python.assets.lock import (
    LOCK_PATH,
    AssetLock,
    NpmPackage,
    Wheel,
    compute_sha256,
)

REQUIREMENTS_PATH = Path(__file__).parents[3] / "requirements.txt"
EDITOR_PACKAGES = ("@codemirror/commands", "@codemirror/lang-python", "@codemirror/search")
PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
WHEEL_NAMES = (
    "annotated-types", "anyio", "certifi", "charset-normalizer", "distro", "h11", "httpcore",
    "httpcore2", "httpx", "httpx2", "httpx2-jsfetch", "idna", "jiter", "jsonpatch", "jsonpointer",
    "langchain", "langchain-core", "langchain-ollama", "langchain-openai", "langchain-protocol",
    "langchain-text-splitters", "langgraph", "langgraph-checkpoint", "langgraph-prebuilt",
    "langgraph-sdk", "langsmith", "msgpack", "numpy", "ollama", "openai", "packaging", "pydantic",
    "pydantic-core", "python-dotenv", "pyyaml", "requests", "requests-toolbelt", "simpleeval",
    "sniffio", "tenacity", "typing-extensions", "typing-inspection", "tzdata", "urllib3",
    "uuid-utils", "websockets", "xxhash",
)  # fmt: skip


def main() -> None:
    with TemporaryDirectory() as directory:
        editor = [
            _pin_npm_package(path, [_read_package_json(path)["exports"]["import"]])
            for path in _install_npm_packages(EDITOR_PACKAGES, Path(directory, "editor"))
        ]
        _install_npm_packages(("pyodide",), Path(directory))
        pyodide = _pin_npm_package(Path(directory, "node_modules/pyodide"), PYODIDE_FILES)
    lock = AssetLock(editor, pyodide, _pin_wheels())
    LOCK_PATH.write_bytes(msgspec.json.format(msgspec.json.encode(lock)) + b"\n")


def _install_npm_packages(names: Sequence[str], directory: Path) -> list[Path]:
    """Install `names` in `directory`. Return their directories, and those of their dependencies."""
    directory.mkdir(exist_ok=True)
    run_npm(["install", f"--prefix={directory}", *names], str(directory))
    packages = json.loads((directory / "package-lock.json").read_bytes())["packages"]
    return [directory / path for path in sorted(packages) if path]


def _read_package_json(package_directory: Path) -> Any:
    return json.loads((package_directory / "package.json").read_bytes())


def _pin_npm_package(directory: Path, paths: Sequence[str]) -> NpmPackage:
    metadata = _read_package_json(directory)
    hashes = {
        path.removeprefix("./"): compute_sha256((directory / path).read_bytes()) for path in paths
    }
    return NpmPackage(metadata["name"], metadata["version"], hashes)


def _pin_wheels() -> list[Wheel]:
    text = REQUIREMENTS_PATH.read_text(encoding="utf-8")
    server_pins = {match[1]: match[0] for match in re.finditer(r"(?m)^([\w-]+)==\S+", text)}
    wheels = []
    for file_name, content in download_with_pip([server_pins.get(n, n) for n in WHEEL_NAMES]):
        name, version, _, _ = parse_wheel_filename(file_name)
        wheels.append(Wheel(name, str(version), compute_sha256(content)))
    return sorted(wheels, key=lambda wheel: wheel.name)


if __name__ == "__main__":
    main()
