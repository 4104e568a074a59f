"""Assembling the files that are served, from the downloads. Each function fills one directory."""

import gzip
import json
from pathlib import Path

import msgspec

from components.browser_python.assets import bundles
from components.browser_python.assets.cache import (
    MANIFEST_NAME,
    AssetName,
    get_asset_directory,
    list_source_files,
)
from components.browser_python.assets.downloads import DownloadStore
from components.browser_python.assets.lock import load_lock


def assemble_editor(store: DownloadStore, output_directory: Path) -> None:
    """Write CodeMirror's ES modules as one compressed JSON object, by package name."""
    packages = load_lock().editor
    store.fetch_npm_packages(packages)
    sources = {
        package.name: store.read_file(sha256).decode()
        for package in packages
        for sha256 in package.files.values()
    }
    (output_directory / "modules.json.gz").write_bytes(gzip.compress(json.dumps(sources).encode()))


def assemble_python(store: DownloadStore, output_directory: Path) -> None:
    """Write Pyodide and the wheels, as bundles."""
    bundles.write_python_bundles(store, output_directory, _get_url_prefix("python"))


def assemble_worker(store: DownloadStore, output_directory: Path) -> None:
    """Write the harness as a bundle, and the manifest. The asset "python" must be assembled.

    The manifest has all that ui/static/python_runtime.js needs: the worker's source, every bundle,
    and a version that identifies a memory snapshot.
    """
    sources = {name: path.read_bytes() for name, path in list_source_files("worker").items()}
    harness_files = {
        f"{bundles.SITE_DIRECTORY}/{name}": content
        for name, content in sources.items()
        if name.startswith("harness/")
    }
    url_prefix = _get_url_prefix("worker")
    chunks = bundles.write_bundle("harness", harness_files, output_directory, url_prefix)
    bundle_list = (get_asset_directory("python") / bundles.BUNDLE_LIST_NAME).read_bytes()
    manifest = {
        "version": get_asset_directory("worker").name,
        "workerSource": sources["browser_python/worker.js"].decode(),
        "bundles": [*json.loads(bundle_list), bundles.Bundle("harness", chunks, [])],
    }
    (output_directory / MANIFEST_NAME).write_bytes(msgspec.json.encode(manifest))


def _get_url_prefix(name: AssetName) -> str:
    return f"../{get_asset_directory(name).name}/"
