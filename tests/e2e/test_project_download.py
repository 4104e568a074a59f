from tests.support.cases import PROJECT
from tests.support.project_download import read_binary_zip


def test_download_program_gives_the_project(window, offline_server, browser_assets):
    project = window(offline_server, "/project")
    with project.page.expect_download(timeout=120_000) as event:
        project.click("Download program")
    files = read_binary_zip(event.value.path().read_bytes())
    assert event.value.suggested_filename == "my-agent.zip"
    assert files["my-agent/agent.py"] == PROJECT.starting_code.encode()
