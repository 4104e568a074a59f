"""Packing Pyodide and the wheels into bundles, which worker.js extracts.

A bundle is a tar.gz archive, cut into chunks. Streamlit reads a whole file into memory for each
request, so small files keep a room's downloads within the memory budget.
"""

import gzip
import io
import re
import tarfile
import zipfile
from collections import defaultdict
from pathlib import Path

import msgspec

from components.browser_python.assets.downloads import DownloadStore
from components.browser_python.assets.lock import compute_sha256, load_lock

CHUNK_BYTES = 512 * 1024
BUNDLE_LIST_NAME = "bundles.json"
STDLIB_DIRECTORY = "lib/python3.14"
SITE_DIRECTORY = f"{STDLIB_DIRECTORY}/site-packages"
CORE_BUNDLE = "core"
# The bundle of each wheel that is downloaded only when a program imports it.
ON_DEMAND_BUNDLES = {
    "langchain-ollama": "ollama",
    "numpy": "numpy",
    "ollama": "ollama",
    "tzdata": "tzdata",
}
# Files that no program needs: Linux binaries, type stubs, C sources, tests and file lists.
UNUSED_PATH_PATTERN = re.compile(
    r"-linux-|\.(pyi|pyx|pxd|c|h|a)$|/tests/|\.dist-info/(RECORD|sboms)"
)
EMPTY_ZIP = b"PK\x05\x06" + bytes(18)


class BundleChunk(msgspec.Struct, frozen=True):
    """One served file. `url` is relative to any asset's directory, and contains a content hash."""

    url: str
    size: int


class Bundle(msgspec.Struct, frozen=True, rename="camel"):
    """An archive. Without `on_demand_modules`, it is needed to start Python."""

    name: str
    chunks: list[BundleChunk]
    on_demand_modules: list[str]


def write_bundle(
    name: str, files: dict[str, bytes], output_directory: Path, url_prefix: str = ""
) -> list[BundleChunk]:
    """Write `files`, which are keyed by path, as the chunks of the bundle `name`."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for path, content in sorted(files.items()):
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    compressed = io.BytesIO(gzip.compress(buffer.getbuffer(), compresslevel=9))
    chunks = []
    while content := compressed.read(CHUNK_BYTES):
        file_name = f"{name}-{compute_sha256(content)[:16]}.bin"
        (output_directory / file_name).write_bytes(content)
        chunks.append(BundleChunk(url_prefix + file_name, len(content)))
    return chunks


def write_python_bundles(store: DownloadStore, output_directory: Path, url_prefix: str) -> None:
    """Write the bundles of Pyodide and the wheels, and their list."""
    lock = load_lock()
    store.fetch_npm_packages([lock.pyodide])
    store.fetch_wheels(lock.wheels)
    files_by_bundle = defaultdict(dict, {CORE_BUNDLE: _read_pyodide_files(store)})
    modules_by_bundle = defaultdict(list)
    for wheel in lock.wheels:
        name = ON_DEMAND_BUNDLES.get(wheel.name, CORE_BUNDLE)
        files_by_bundle[name] |= _extract_zip(store.read_file(wheel.sha256), SITE_DIRECTORY)
        if name != CORE_BUNDLE:
            modules_by_bundle[name].append(wheel.name.replace("-", "_"))
    bundles = [
        Bundle(
            name, write_bundle(name, files, output_directory, url_prefix), modules_by_bundle[name]
        )
        for name, files in files_by_bundle.items()
    ]
    (output_directory / BUNDLE_LIST_NAME).write_bytes(msgspec.json.encode(bundles))


def _read_pyodide_files(store: DownloadStore) -> dict[str, bytes]:
    """Return Pyodide's files, with the standard library extracted.

    That compresses better, and starts faster, because zipimport compiles each module twice.
    """
    hashes = load_lock().pyodide.files
    files = {f"pyodide/{path}": store.read_file(sha256) for path, sha256 in hashes.items()}
    stdlib_path = "pyodide/python_stdlib.zip"
    return files | _extract_zip(files[stdlib_path], STDLIB_DIRECTORY) | {stdlib_path: EMPTY_ZIP}


def _extract_zip(content: bytes, directory: str) -> dict[str, bytes]:
    """Return the needed files of the zip archive `content`, by their path under `directory`."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {
            f"{directory}/{member.filename}": archive.read(member)
            for member in archive.infolist()
            if not member.is_dir() and not UNUSED_PATH_PATTERN.search(member.filename)
        }
