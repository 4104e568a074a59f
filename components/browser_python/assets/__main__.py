"""Downloads and assembles every missing asset: `python -m components.browser_python.assets`.

On failure, it prints the cause to standard output, and the details to standard error.
"""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from components.browser_python.assets import assembly
from components.browser_python.assets.cache import (
    AssetName,
    get_asset_directory,
    get_cache_directory,
)
from components.browser_python.assets.downloads import DownloadStore
from components.common.errors import WorkshopError

ASSEMBLERS: dict[AssetName, Callable[[DownloadStore, Path], None]] = {
    "editor": assembly.assemble_editor,
    "python": assembly.assemble_python,
    "worker": assembly.assemble_worker,  # it lists the files of "python"
}


def main() -> int:
    """Prepare the assets, and return the exit status."""
    try:
        prepare_assets()
    except WorkshopError as error:
        print(error.cause)
    except OSError as error:
        print(error, file=sys.stderr)
        print(f"The cache directory cannot be written: {error.strerror}.")
    else:
        return 0
    return 1


def prepare_assets() -> None:
    """Assemble each missing asset. If another process is doing so, wait for it."""
    cache_directory = get_cache_directory()
    store = DownloadStore(cache_directory / "downloads")
    staging_directory = cache_directory / "staging"
    with FileLock(cache_directory / "lock"):
        for name, assemble in ASSEMBLERS.items():
            if not (directory := get_asset_directory(name)).is_dir():
                shutil.rmtree(staging_directory, ignore_errors=True)
                staging_directory.mkdir()
                assemble(store, staging_directory)
                directory.parent.mkdir(exist_ok=True)
                staging_directory.rename(directory)


if __name__ == "__main__":
    sys.exit(main())
