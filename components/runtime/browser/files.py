"""Encoding a command's files. The browser caches them by digest, so each is sent only once."""

import base64
import functools
import hashlib
from typing import NamedTuple

from components.runtime.browser.channel import encode_line

MAX_SHARED_FILES = 256


class EncodedFile(NamedTuple):
    """The line that sends a file to the browser, and the digest that identifies its content."""

    digest: str
    line: str


def encode_file(content: bytes | str) -> EncodedFile:
    """Encode `content`. Bytes come from the pack, so all sessions share their encoding."""
    return _encode_binary_file(content) if isinstance(content, bytes) else _encode_content(content)


@functools.lru_cache(maxsize=MAX_SHARED_FILES)
def _encode_binary_file(content: bytes) -> EncodedFile:
    return _encode_content({"base64": base64.b64encode(content).decode()})


def _encode_content(content: object) -> EncodedFile:
    digest = hashlib.sha256(ascii(content).encode()).hexdigest()[:32]
    return EncodedFile(digest, encode_line({"type": "file", "digest": digest, "content": content}))
