"""Routing the requests of httpx, httpx2 and requests to `ModelCall`."""

import io
from typing import Any

from ..network import NetworkUnavailableError
from .model_call import ModelCall


def patch_httpx(module: Any) -> None:
    """Replace the methods of the default transports of `module`, which is httpx or httpx2."""

    def create_call(request: Any) -> ModelCall:
        try:
            return ModelCall(str(request.url), request.headers, request.content)
        except NetworkUnavailableError as error:
            raise module.ConnectError(str(error), request=request) from error

    def handle_request(transport: object, request: Any) -> Any:
        request.read()
        call = create_call(request)
        call.send()
        return module.Response(call.status, headers=call.headers, content=call.iterate_body())

    async def handle_async_request(transport: object, request: Any) -> Any:
        await request.aread()
        call = create_call(request)
        await call.send_async()
        return module.Response(call.status, headers=call.headers, content=call.iterate_body_async())

    module.HTTPTransport.handle_request = handle_request
    module.AsyncHTTPTransport.handle_async_request = handle_async_request
    # Without connections, there is no pool or SSL context to create or to close.
    module.HTTPTransport.__init__ = module.AsyncHTTPTransport.__init__ = _do_nothing
    module.create_ssl_context = _do_nothing
    for name in ("__enter__", "__exit__", "close"):
        setattr(module.HTTPTransport, name, getattr(module.BaseTransport, name))
    for name in ("__aenter__", "__aexit__", "aclose"):
        setattr(module.AsyncHTTPTransport, name, getattr(module.AsyncBaseTransport, name))


def patch_requests(module: Any) -> None:
    """Replace the default adapter's `send`. A streamed reply arrives all at once."""

    def send(adapter: object, request: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            call = ModelCall(request.url, request.headers, request.body)
        except NetworkUnavailableError as error:
            raise module.ConnectionError(str(error), request=request) from error
        call.send()
        response = module.Response()
        response.status_code, response.url, response.request = call.status, request.url, request
        response.headers.update(call.headers)
        response.encoding = "utf-8"
        response.raw = io.BytesIO(b"".join(call.iterate_body()))
        return response

    module.adapters.HTTPAdapter.send = send


def _do_nothing(*args: Any, **kwargs: Any) -> None:
    pass
