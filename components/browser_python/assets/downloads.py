"""Downloading pinned files. Each is verified, and then stored under its hash."""

import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from components.browser_python.assets.lock import NpmPackage, Wheel, compute_sha256
from components.common.errors import WorkshopError

CDN_URL = "https://cdn.jsdelivr.net/npm"  # the CDN that Pyodide's documentation names
COMMAND_TIMEOUT_SECONDS = 15 * 60
READ_TIMEOUT_SECONDS = 30
# The Linux tag is for PyYAML and msgpack, which have no wheel for Pyodide. Only their pure Python
# fallbacks are used.
PIP_TARGET_OPTIONS = (
    "--python-version=3.14",
    "--platform=pyemscripten_2026_0_wasm32",
    "--platform=manylinux_2_28_x86_64",
)


class DownloadStore:
    """A directory of downloaded files. It fetches only those that it does not have."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory

    def fetch_npm_packages(self, packages: Sequence[NpmPackage]) -> None:
        """Store the files of `packages`, through npm if it is installed, or else from the CDN."""
        missing = [package for package in packages if not self._has_files(package.files.values())]
        download = download_with_npm if shutil.which("npm") else _download_from_cdn
        for package, path, content in download(missing) if missing else ():
            if compute_sha256(content) != package.files[path]:
                raise WorkshopError(f"The download of {package.name}/{path} has the wrong hash.")
            self._add_file(content)

    def fetch_wheels(self, wheels: Sequence[Wheel]) -> None:
        """Store `wheels`, through pip, which verifies their hashes."""
        requirements = [
            f"{wheel.name}=={wheel.version} --hash=sha256:{wheel.sha256}"
            for wheel in wheels
            if not self._has_files([wheel.sha256])
        ]
        for _, content in download_with_pip(requirements) if requirements else ():
            self._add_file(content)

    def read_file(self, sha256: str) -> bytes:
        return (self._directory / sha256).read_bytes()

    def _has_files(self, hashes: Iterable[str]) -> bool:
        """Return whether each file is stored whole. An interrupted write leaves a partial one."""
        return all(
            (self._directory / sha256).is_file()
            and compute_sha256(self.read_file(sha256)) == sha256
            for sha256 in hashes
        )

    def _add_file(self, content: bytes) -> None:
        (self._directory / compute_sha256(content)).write_bytes(content)


def download_with_npm(packages: Sequence[NpmPackage]) -> Iterator[tuple[NpmPackage, str, bytes]]:
    """Yield the package, path and content of each file in `packages`. No script is run."""
    specifiers = [f"{package.name}@{package.version}" for package in packages]
    with TemporaryDirectory() as directory:
        run_npm(["pack", "--fetch-retries=0", *specifiers], directory)
        for package in packages:
            stem = package.name.removeprefix("@").replace("/", "-")
            with tarfile.open(Path(directory, f"{stem}-{package.version}.tgz")) as archive:
                for path in package.files:
                    file = archive.extractfile(f"package/{path}")
                    yield package, path, file.read() if file else b""


def download_with_pip(requirements: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Yield the file name and content of the wheel for each of `requirements`."""
    with TemporaryDirectory() as directory:
        Path(directory, "requirements.txt").write_text("\n".join(requirements), encoding="utf-8")
        options = ["--no-deps", "--only-binary=:all:", "--retries=1", *PIP_TARGET_OPTIONS]
        command = [sys.executable, "-m", "pip", "download", "--requirement=requirements.txt"]
        _run_command("pip", [*command, *options], directory)
        for path in Path(directory).glob("*.whl"):
            yield path.name, path.read_bytes()


def run_npm(arguments: Sequence[str], directory: str) -> None:
    executable = shutil.which("npm") or "npm"  # on Windows, the full name is npm.cmd
    _run_command("npm", [executable, *arguments, "--ignore-scripts"], directory)


def _download_from_cdn(packages: Sequence[NpmPackage]) -> Iterator[tuple[NpmPackage, str, bytes]]:
    with httpx2.Client(base_url=CDN_URL, timeout=READ_TIMEOUT_SECONDS) as client:
        for package in packages:
            for path in package.files:
                try:
                    response = client.get(f"{package.name}@{package.version}/{path}")
                    yield package, path, response.raise_for_status().content
                except httpx2.HTTPError as error:
                    print(error, file=sys.stderr)
                    raise WorkshopError(f"{package.name} could not be downloaded.") from error


def _run_command(name: str, command: Sequence[str], directory: str) -> None:
    """Run `command` in `directory`. Its errors go only to the log, as they may contain a login."""
    try:
        subprocess.run(
            command,
            cwd=directory,
            check=True,
            capture_output=True,
            stdin=subprocess.DEVNULL,
            timeout=COMMAND_TIMEOUT_SECONDS,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        sys.stderr.buffer.write(error.stderr or b"")
        raise WorkshopError(f"{name} could not download the packages.") from error
