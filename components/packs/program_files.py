"""The files that a learner's program finds in its working directory: `data.db` and documents/."""

import functools
from pathlib import Path

from components.common import limits
from components.packs.database import build_database
from components.packs.documents import read_pack_document
from components.packs.loader import Pack


@functools.lru_cache(maxsize=4)
def get_program_files(pack: Pack) -> dict[str, bytes]:
    """Return the content of each file, by relative path. Each document becomes UTF-8 text.

    Documents are added in order, and one that would exceed `PROGRAM_DOCUMENTS_MB` is omitted.
    """
    files = {"data.db": build_database(pack)}
    remaining_bytes = limits.PROGRAM_DOCUMENTS_MB * 2**20
    for path in pack.documents:
        content = read_pack_document(path).text.encode()
        if len(content) <= remaining_bytes:
            files[f"documents/{_get_text_file_name(path)}"] = content
            remaining_bytes -= len(content)
    return files


def _get_text_file_name(path: Path) -> str:
    """Append .txt to a converted document's name, so that guide.pdf and guide.txt stay apart."""
    return path.name if path.suffix in (".md", ".txt") else f"{path.name}.txt"
