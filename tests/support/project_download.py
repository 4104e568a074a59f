"""Building the Project's download, and extracting it outside the repository."""

import io
import zipfile

from components.lessons.project.download import DIRECTORY_NAME, build_project_zip
from components.lessons.project.options import ProjectWork
from tests.support.runs import create_session


def create_project_session(code, own_cases=()):
    session = create_session()
    cases_by_id = {case.id: case for case in own_cases}
    session.state.update_options(ProjectWork, code=code, own_cases=cases_by_id)
    return session


def read_binary_zip(content):
    with zipfile.ZipFile(io.BytesIO(content)) as zip_file:
        return {name: zip_file.read(name) for name in zip_file.namelist()}


def download_project(session):
    """Return the content of each file in the download, by path in the project."""
    files = read_binary_zip(build_project_zip(session))
    return {path.removeprefix(f"{DIRECTORY_NAME}/"): content for path, content in files.items()}


def extract_project(parent_directory, code, own_cases=()):
    """Extract the download for the agent.py `code`, and return the project's directory."""
    content = build_project_zip(create_project_session(code, own_cases))
    with zipfile.ZipFile(io.BytesIO(content)) as zip_file:
        zip_file.extractall(parent_directory)
    return parent_directory / DIRECTORY_NAME
