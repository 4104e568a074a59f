"""Export the host's current table, prompts and documents as the files of a pack."""

import io
import re
import zipfile
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import tomli_w

from components.catalog.export import export_products
from components.catalog.table import Product
from components.common import limits
from components.common.errors import WorkshopError
from components.extraction.result import PAGE_BREAK
from components.lessons.documents.library import Library
from components.lessons.documents.options import DocumentsOptions
from components.lessons.memory.options import MemoryOptions
from components.lessons.shop.options import ShopOptions
from components.lessons.summarizer.options import SummarizerOptions
from components.lessons.tools.options import ToolsOptions
from components.packs.active import get_pack
from components.packs.schema import MAX_TITLE_CHARS
from components.runtime.session import Session
from components.runtime.storage.state import LearnerState

# The options class and the field that hold each key of [prompts] in workshop.toml.
PROMPT_FIELDS = {
    "shop": (ShopOptions, "system_prompt"),
    "memory": (MemoryOptions, "system_prompt"),
    "summarizer": (SummarizerOptions, "template"),
    "tools": (ToolsOptions, "system_prompt"),
    "documents": (DocumentsOptions, "system_prompt"),
}


@dataclass
class PackDraft:
    """The files that the host has uploaded to the pack maker. A reload discards them."""

    uploads: dict[str, bytes] = field(default_factory=dict)  # by path in the pack
    errors: list[WorkshopError] = field(default_factory=list)  # upload errors not yet shown

    def remove(self, path: str) -> None:
        self.uploads.pop(path, None)


class PackTexts(NamedTuple):
    """The values of the pack maker's text fields."""

    title: str
    welcome: str
    document_examples: list[str]


def validate_pack_content(session: Session, texts: PackTexts) -> None:
    """Raise `WorkshopError` unless the exported pack would load with all of its content."""
    limits.validate_length("The title", texts.title, MAX_TITLE_CHARS)
    limits.validate_length("The welcome text", texts.welcome, limits.PROMPT_CHARS)
    for example in texts.document_examples:
        limits.validate_length("An example question", example, limits.QUESTION_CHARS)
    for options_class, _ in PROMPT_FIELDS.values():
        session.state.get_options(options_class).validate()
    inventory = session.state.inventory
    if inventory.problems or not inventory.prices:
        cause = inventory.problems[0] if inventory.problems else "The table is empty."
        raise WorkshopError(cause, "Fix the table on the Shop agent page first.")


def build_pack_zip(session: Session, pack_name: str, texts: PackTexts) -> bytes:
    """Return a zip with the result of `build_pack_files` in the directory `pack_name`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in build_pack_files(session, texts).items():
            archive.writestr(f"{pack_name}/{path}", data)
    return buffer.getvalue()


def build_pack_files(session: Session, texts: PackTexts) -> dict[str, bytes]:
    """Return the content of each file of the new pack, by path. Raise unless called by the host."""
    session.access.require_host()
    uploads = session.get_transient(PackDraft).uploads
    return {
        **_read_active_pack_files(session, include_logo=not any(map(is_logo, uploads))),
        **_export_library(session.get_transient(Library), uploads.keys()),
        "workshop.toml": _render_config(session.state, texts).encode(),
        "catalog.csv": export_products(session.state.inventory.products),
        **uploads,
    }


def build_document_path(name: str) -> str:
    """Return the path in the pack for the document `name`.

    A character that some file systems reject becomes "-", as does a prefix that hides the file.
    """
    return "documents/" + re.sub(r'[<>:"/\\|?*]|^[.~_]+', "-", name)


def is_logo(path: str) -> bool:
    return path.startswith("logo")


def _read_active_pack_files(session: Session, *, include_logo: bool) -> dict[str, bytes]:
    """Return the active pack's own tools, logo, selected documents, tables and project."""
    pack = get_pack()
    is_selected = session.state.get_options(DocumentsOptions).searched
    documents = [path for path in pack.custom_documents if is_selected.get(path.name, True)]
    logo_file = pack.logo_file if include_logo else None
    paths = filter(None, [pack.tools_file, logo_file, *documents, *pack.custom_program_files])
    return {path.relative_to(pack.directory).as_posix(): path.read_bytes() for path in paths}


def _export_library(library: Library, reserved_paths: Collection[str]) -> dict[str, bytes]:
    """Return the documents added on the Documents page as text files: only their text is kept."""
    files = {}
    for name, document in list(library.user_documents.items()):
        path = build_document_path(name if name.endswith((".md", ".txt")) else f"{name}.txt")
        if path in reserved_paths:
            path = build_document_path(f"{name} (2).txt")
        files[path] = PAGE_BREAK.join(text for _, text in document.iter_pages()).encode()
    return files


def _render_config(state: LearnerState, texts: PackTexts) -> str:
    """Return workshop.toml: the active pack's keys, updated from `state` and `texts`."""
    pack = get_pack()
    config: dict[str, Any] = {} if pack.is_default else msgspec.to_builtins(pack.config)
    config |= {
        "title": texts.title or None,
        "welcome": texts.welcome or None,
        "currency": state.get_options(ShopOptions).currency,
        "prompts": {
            key: getattr(state.get_options(options_class), field_name)
            for key, (options_class, field_name) in PROMPT_FIELDS.items()
        },
        # catalog.csv is exported from the table, so the active pack's column names do not apply.
        "catalog": {column: column for column in Product._fields},
    }
    documents_lesson = config.setdefault("lessons", {}).setdefault("documents", {})
    documents_lesson["examples"] = texts.document_examples or None
    return tomli_w.dumps(_remove_none_values(config), multiline_strings=True)


def _remove_none_values(value: Any) -> Any:
    """Recursively remove each key whose value is None, which TOML cannot represent."""
    if isinstance(value, dict):
        return {key: _remove_none_values(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_remove_none_values(item) for item in value]
    return value
