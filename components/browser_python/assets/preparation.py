"""Preparing the assets for a running server, in a child process, so that no page waits for it."""

import math
import os
import subprocess
import sys
import threading
import time
from typing import Literal, NamedTuple

from components.browser_python.assets.cache import (
    COMPONENTS_DIRECTORY,
    AssetName,
    get_asset_directory,
    get_cache_directory,
)

PREPARE_COMMAND = (sys.executable, "-m", "components.browser_python.assets")
RETRY_DELAY_SECONDS = 120


class AssetStatus(NamedTuple):
    """Whether some assets can be served. `cause` is set if their preparation has failed."""

    state: Literal["ready", "preparing", "failed"]
    cause: str = ""


class AssetPreparer:
    """Runs one preparation at a time, and repeats a failed one after `RETRY_DELAY_SECONDS`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_running = False
        self._failure_cause = ""
        self._finished_at = -math.inf

    def request_assets(self, *names: AssetName) -> AssetStatus:
        """Return the status of the assets `names`. If one is missing, start to prepare it."""
        if all(get_asset_directory(name).is_dir() for name in names):
            return AssetStatus("ready")
        with self._lock:
            is_retry_due = time.monotonic() - self._finished_at >= RETRY_DELAY_SECONDS
            if is_retry_due and not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run_child_process, daemon=True).start()
            if self._is_running:
                return AssetStatus("preparing")
            return AssetStatus("failed", self._failure_cause)

    def _run_child_process(self) -> None:
        cause = "The server could not prepare the files."
        try:
            process = subprocess.run(
                PREPARE_COMMAND,
                cwd=COMPONENTS_DIRECTORY.parent,
                # An absolute path, because the child has another working directory.
                env=os.environ | {"WORKSHOP_CACHE_DIRECTORY": str(get_cache_directory())},
                stdout=subprocess.PIPE,
                text=True,
            )
            cause = process.stdout.strip() or cause
        finally:
            with self._lock:
                self._is_running = False
                self._failure_cause = cause
                self._finished_at = time.monotonic()


ASSET_PREPARER = AssetPreparer()
