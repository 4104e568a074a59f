"""Find a pack's directory and load its files. Anything that it omits comes from packs/default."""

import functools
import io
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgspec
lazy from PIL import Image

from components.catalog.strict_import import load_price_list
from components.catalog.table import Row
from components.common.errors import WorkshopError
from components.common.toml_files import read_toml, read_toml_cached
from components.packs.schema import LessonContent, Prediction, WorkshopConfig

PACKS_DIRECTORY = Path(__file__).resolve().parents[2] / "packs"
DEFAULT_PACK_DIRECTORY = PACKS_DIRECTORY / "default"
LOGO_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".svg")
SUFFIXES_BY_STEM = {
    "workshop": (".toml",),
    "catalog": (".csv", ".tsv", ".xlsx"),
    "tools": (".py",),
    "logo": LOGO_SUFFIXES,
    "documents": ("",),
    "data": ("",),
    "project": ("",),
}
SUBDIRECTORY_NAMES = ("documents", "data", "project")
IGNORED_STEMS = ("readme", "license")
# Files that Windows, macOS, Office and Python create automatically.
IGNORED_PREFIXES = (".", "~$", "__", "thumbs.db", "desktop.ini")


@dataclass(frozen=True, eq=False)
class Pack:
    """The content of one workshop. Except in `config`, the default pack fills any omitted value."""

    directory: Path
    config: WorkshopConfig  # workshop.toml as the host wrote it
    title: str
    welcome: str
    currency: str
    prompts: Mapping[str, str]  # by lesson id
    predictions: Sequence[Prediction]
    evaluation: str
    examples: Mapping[str, Sequence[str]]  # by lesson id
    rows: Sequence[Row]  # the shop's initial table
    documents: Sequence[Path]
    data_files: Sequence[Path]  # the tables of `data.db`
    project_directory: Path | None  # None if the pack has no project of its own
    tools_file: Path | None
    logo_file: Path | None
    logo_image: str | bytes | None  # the result of `load_image`

    @property
    def name(self) -> str:
        return self.directory.name

    @property
    def is_default(self) -> bool:
        return self.directory == DEFAULT_PACK_DIRECTORY

    @property
    def storage_prefix(self) -> str:
        """The prefix of its browser storage keys. The default pack's keys predate packs."""
        return "" if self.is_default else f"pack/{self.name}/"

    @property
    def custom_documents(self) -> list[Path]:
        """The documents that are not those of the default pack."""
        return [path for path in self.documents if not path.is_relative_to(DEFAULT_PACK_DIRECTORY)]

    @property
    def custom_program_files(self) -> list[Path]:
        """The files in data/ and project/ that are not those of the default pack."""
        project_files = _list_entries(self.project_directory) if self.project_directory else []
        paths = filter(Path.is_file, [*self.data_files, *project_files])
        return [path for path in paths if not path.is_relative_to(DEFAULT_PACK_DIRECTORY)]

    @property
    def project_pack(self) -> Pack:
        """The pack whose project, tables and documents the Project uses.

        The default project's cases are about the default data, so the two stay together.
        """
        return self if self.project_directory else load_pack("")

    def get_lesson_content(self, lesson_id: str) -> LessonContent:
        return self.config.lessons.get(lesson_id, LessonContent())


def load_pack(setting: str) -> Pack:
    """Load the pack that `setting`, the value of WORKSHOP_PACK, names. "" is the default pack.

    The result is the same object until one of the pack's files changes. An unknown name or an
    invalid file raises `WorkshopError`: there is no fallback to the default pack.
    """
    directory = _find_directory(setting)
    paths = [path for name in ("", *SUBDIRECTORY_NAMES) for path in _list_entries(directory / name)]
    return _read_pack(directory.resolve(), tuple((path, path.stat().st_mtime) for path in paths))


def load_default_prompts() -> Mapping[str, str]:
    return _load_default_config().prompts


def load_image(name: str, data: bytes) -> str | bytes:
    """Validate the image file `name` with the content `data`, and return it for `st.image`.

    An SVG file becomes a data URL, because `st.image` recognizes only some SVG prologs.
    """
    try:
        if not name.lower().endswith(".svg"):
            Image.open(io.BytesIO(data)).load()
            return data
        root = ElementTree.fromstring(data)
    except OSError, SyntaxError:
        cause = f"{name} is not a valid image."
        raise WorkshopError(cause, "The host can save it again, as a PNG.") from None
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return f"data:image/svg+xml;base64,{b64encode(ElementTree.tostring(root)).decode()}"


def _find_directory(setting: str) -> Path:
    if not setting:
        return DEFAULT_PACK_DIRECTORY
    for candidate in (Path(setting), Path("packs", setting), PACKS_DIRECTORY / setting):
        if candidate.is_dir():
            return candidate
    raise WorkshopError(
        "The setting WORKSHOP_PACK does not name a directory.",
        "The host can set it to a path, or to the name of a directory in packs/. "
        "A zip file must be extracted first.",
    )


@functools.lru_cache(maxsize=4)
def _read_pack(directory: Path, modified_times: object) -> Pack:
    """Read the pack in `directory`. `modified_times` is only part of the cache key."""
    paths = _index_entries(directory)
    config = WorkshopConfig()
    if "workshop" in paths:
        config = read_toml(paths["workshop"], WorkshopConfig)
    default_config = _load_default_config()
    values = _get_set_fields(default_config) | _get_set_fields(config)
    documents = _list_documents(paths["documents"]) if "documents" in paths else []
    examples = _get_examples(default_config)
    if documents:
        del examples["documents"]  # those questions are about the default documents
    catalog_path = paths.get("catalog", DEFAULT_PACK_DIRECTORY / "catalog.csv")
    logo = paths.get("logo")
    return Pack(
        directory,
        config,
        title=values["title"],
        welcome=values["welcome"],
        currency=values["currency"],
        prompts={**default_config.prompts, **config.prompts},
        predictions=values["predictions"],
        evaluation=values["evaluation"],
        examples=examples | _get_examples(config),
        rows=load_price_list(catalog_path, _get_set_fields(config.catalog)),
        documents=documents or _list_documents(DEFAULT_PACK_DIRECTORY / "documents"),
        data_files=_list_entries(paths.get("data", DEFAULT_PACK_DIRECTORY / "data")),
        project_directory=paths.get("project"),
        tools_file=paths.get("tools"),
        logo_file=logo,
        logo_image=load_image(f"{directory.name}/{logo.name}", logo.read_bytes()) if logo else None,
    )


def _load_default_config() -> WorkshopConfig:
    return read_toml_cached(DEFAULT_PACK_DIRECTORY / "workshop.toml", WorkshopConfig)


def _get_set_fields(table: msgspec.Struct) -> dict[str, Any]:
    """Return the fields of `table` that are not None."""
    return {key: value for key, value in msgspec.structs.asdict(table).items() if value is not None}


def _get_examples(config: WorkshopConfig) -> dict[str, Sequence[str]]:
    return {
        lesson_id: content.examples
        for lesson_id, content in config.lessons.items()
        if content.examples is not None
    }


def _list_documents(directory: Path) -> list[Path]:
    paths = _list_entries(directory)
    if subdirectory := next(filter(Path.is_dir, paths), None):
        cause = f"The pack's documents/{subdirectory.name} is a directory."
        raise WorkshopError(cause, "The host can move its files into documents/.")
    return paths


def _list_entries(directory: Path) -> list[Path]:
    """Return the entries of `directory` sorted by name, without those in `IGNORED_PREFIXES`."""
    entries = directory.iterdir() if directory.is_dir() else ()
    paths = (path for path in entries if not path.name.lower().startswith(IGNORED_PREFIXES))
    return sorted(paths, key=lambda path: path.name.casefold())


def _index_entries(directory: Path) -> dict[str, Path]:
    """Return the pack's entries by stem, such as "catalog".

    Raise for an unknown entry, so that a misnamed file such as workshop.toml.txt is not ignored.
    """
    paths: dict[str, Path] = {}
    for path in _list_entries(directory):
        stem, dot, extension = path.name.lower().partition(".")
        if stem in IGNORED_STEMS:
            continue
        if dot + extension not in SUFFIXES_BY_STEM.get(stem, ()):
            raise WorkshopError(
                f"{directory.name}/{path.name} is not a valid file name in a pack.",
                "The host can rename or remove it, or move a table into data/. A pack can contain "
                "workshop.toml, catalog.csv or .xlsx, tools.py, a logo, a README, and the "
                "directories documents, data and project.",
            )
        if stem in paths:
            cause = f"{directory.name} has both {paths[stem].name} and {path.name}."
            raise WorkshopError(cause, "The host can remove one of them.")
        paths[stem] = path
    return paths
