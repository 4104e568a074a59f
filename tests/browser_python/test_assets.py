import re
import sys
from pathlib import Path

import pytest

from components.browser_python.assets import __main__ as command
from components.browser_python.assets import downloads, preparation
from components.browser_python.assets.cache import get_asset_directory
from components.browser_python.assets.downloads import DownloadStore
from components.browser_python.assets.lock import NpmPackage, Wheel, compute_sha256, load_lock
from components.browser_python.assets.preparation import AssetPreparer
from components.common.errors import WorkshopError
from tests.support.waiting import wait_until

CONTENT = b"export default 1;"
HASH = compute_sha256(CONTENT)
PACKAGE = NpmPackage("@example/module", "1.2.3", {"dist/index.js": HASH})


@pytest.fixture(autouse=True)
def cache_directory(monkeypatch, tmp_path):
    monkeypatch.setenv("WORKSHOP_CACHE_DIRECTORY", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def cdn(site, monkeypatch):
    """A function that serves one response as the CDN, with no npm. It returns the paths asked."""

    def serve(body, status=200):
        paths = []

        def handle_get(request):
            paths.append(request.path)
            request.reply(body, status)

        monkeypatch.setattr(downloads, "CDN_URL", f"{site(handle_get)}/npm")
        return paths

    monkeypatch.setenv("PATH", "")
    return serve


def test_wheels_have_the_versions_of_the_server():
    text = (Path(__file__).parents[2] / "requirements.txt").read_text("utf-8")
    server_versions = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", text))
    versions = {w.name: w.version for w in load_lock().wheels if w.name in server_versions}
    assert "langchain" in versions
    assert versions.items() <= server_versions.items()


def test_without_npm_a_file_comes_from_the_cdn_once(cdn, cache_directory):
    paths = cdn(CONTENT)
    for _ in range(2):
        DownloadStore(cache_directory).fetch_npm_packages([PACKAGE])
    assert paths == ["/npm/@example/module@1.2.3/dist/index.js"]
    assert DownloadStore(cache_directory).read_file(HASH) == CONTENT


def test_a_partly_written_file_is_downloaded_again(cdn, cache_directory):
    cdn(CONTENT)
    store = DownloadStore(cache_directory)
    (cache_directory / HASH).write_bytes(CONTENT[:3])
    store.fetch_npm_packages([PACKAGE])
    assert store.read_file(HASH) == CONTENT


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [(b"Log in to the Wi-Fi", 200, "wrong hash"), (CONTENT, 503, "could not be downloaded")],
)
def test_a_bad_download_is_not_stored(cdn, cache_directory, body, status, message):
    cdn(body, status)
    with pytest.raises(WorkshopError, match=message):
        DownloadStore(cache_directory).fetch_npm_packages([PACKAGE])
    assert list(cache_directory.iterdir()) == []


def test_a_failure_of_pip_is_reported(monkeypatch, cache_directory):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(WorkshopError, match="pip could not download"):
        DownloadStore(cache_directory).fetch_wheels([Wheel("example", "1.2.3", HASH)])


def test_an_asset_appears_only_when_it_is_complete(monkeypatch, capsys):
    def write_file(store, output_directory):
        (output_directory / "a.js").write_bytes(CONTENT)

    def write_file_and_fail(store, output_directory):
        (output_directory / "partial.js").touch()
        raise WorkshopError("No network.")

    monkeypatch.setattr(command, "ASSEMBLERS", {"editor": write_file_and_fail})
    assert command.main() == 1
    assert capsys.readouterr().out == "No network.\n"
    assert not get_asset_directory("editor").exists()

    monkeypatch.setattr(command, "ASSEMBLERS", {"editor": write_file})
    assert command.main() == 0
    assert [path.name for path in get_asset_directory("editor").iterdir()] == ["a.js"]


def test_a_cache_directory_that_cannot_be_written_is_reported(cache_directory, capsys):
    cache_directory.touch()
    assert command.main() == 1
    assert "The cache directory cannot be written" in capsys.readouterr().out


def test_a_failed_preparation_is_reported_and_repeated_later(monkeypatch):
    def set_script(script):
        monkeypatch.setattr(preparation, "PREPARE_COMMAND", (sys.executable, "-c", script))

    set_script("print('No network.')")
    preparer = AssetPreparer()
    assert preparer.request_assets("editor").state == "preparing"
    wait_until(lambda: preparer.request_assets("editor") == ("failed", "No network."))

    set_script(f"import os; os.makedirs({str(get_asset_directory('editor'))!r})")
    assert preparer.request_assets("editor").state == "failed"
    monkeypatch.setattr(preparation, "RETRY_DELAY_SECONDS", 0)
    wait_until(lambda: preparer.request_assets("editor").state == "ready")
