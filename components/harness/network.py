"""A clear error for network access other than a model call."""

import socket
import sys
from contextlib import AbstractContextManager, ExitStack
from typing import Any, NoReturn

from .replacement import replace_attributes


class NetworkUnavailableError(ConnectionError):
    """The program tried to reach an address."""

    @classmethod
    def for_address(cls, address: object) -> NetworkUnavailableError:
        return cls(f"Cannot connect to {address}: only model calls can use the network here.")


def block_sockets() -> AbstractContextManager[object]:
    """Make name lookups and connections raise `NetworkUnavailableError` for the block.

    This explains a limit. It is not a security boundary: the browser's worker is.
    """

    def refuse_lookup(host: object, *args: Any, **kwargs: Any) -> NoReturn:
        raise NetworkUnavailableError.for_address(host)

    def refuse_connection(connection: object, address: object) -> NoReturn:
        raise NetworkUnavailableError.for_address(address)

    stack = ExitStack()
    stack.enter_context(
        replace_attributes(socket, getaddrinfo=refuse_lookup, gethostbyname=refuse_lookup)
    )
    if sys.platform != "win32":  # there, asyncio connects a pair of sockets for its own use
        stack.enter_context(replace_attributes(socket.socket, connect=refuse_connection))
    return stack


def patch_urllib(module: Any) -> None:
    """Make `urlopen` fail before it needs the `ssl` module, which Pyodide lacks."""

    def refuse_request(url: Any, *args: Any, **kwargs: Any) -> NoReturn:
        cause = NetworkUnavailableError.for_address(getattr(url, "full_url", url))
        raise module.URLError(str(cause)) from cause

    module.urlopen = refuse_request
