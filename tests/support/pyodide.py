"""Fixtures for the browser's Python: its assets, and the real worker under Node."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from filelock import FileLock

from components.browser_python.assets import cache
from components.browser_python.assets.preparation import PREPARE_COMMAND

HOST_SCRIPT = Path(__file__).with_name("pyodide_host.mjs")
SNAPSHOT_MAX_AGE_SECONDS = 15 * 60  # of another version's snapshot, which takes 100 MB


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def browser_assets():
    """Prepares every asset in the default cache directory, and gives the worker's directory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("WORKSHOP_CACHE_DIRECTORY", raising=False)  # as in each test and test server
        root = cache.COMPONENTS_DIRECTORY.parent
        process = subprocess.run(PREPARE_COMMAND, cwd=root, capture_output=True, text=True)
        if process.returncode:
            skip_outside_ci(f"the assets are unavailable: {process.stdout}{process.stderr}")
        return cache.get_asset_directory("worker")


@pytest.fixture(scope="session")
def pyodide_command(browser_assets):
    """A command that runs the harness in Pyodide, with the protocol of `harness.stdio_host`.

    Each process is restored from a snapshot in about 2 s. Creating the snapshot takes about 15 s,
    once for each version of the harness.
    """
    if not shutil.which("node"):
        skip_outside_ci("the Pyodide tests need Node.js")
    directory = browser_assets.parents[1] / "test-snapshots"
    snapshot_path = directory / f"{browser_assets.name}.bin"
    command = ["node", HOST_SCRIPT, browser_assets / cache.MANIFEST_NAME, snapshot_path]
    with FileLock(directory / "lock"):
        if not snapshot_path.exists():
            for path in directory.glob("*.bin"):
                if path.stat().st_mtime < time.time() - SNAPSHOT_MAX_AGE_SECONDS:
                    path.unlink()
            subprocess.run(command, stdin=subprocess.DEVNULL, check=True)
    return command
