"""A client of Streamlit's websocket protocol. To the server it is a browser tab.

It draws nothing and runs no JavaScript, so hundreds of them fit in one process.
"""

import asyncio
import json
import time
import uuid
from typing import Any, Self

import httpx2
from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets import ClientConnection, ConnectionClosed, Origin, Subprotocol, connect

from tests.support.page_model import CheckFailedError, Node, PageModel

TIMEOUT_SECONDS = 120
MAX_CACHE_AGE = 2  # in script runs: Streamlit's global.maxCachedMessageAge


class WebSocketClient:
    """One session. Each action returns the seconds from its request until the script is idle."""

    def __init__(self, socket: ClientConnection, origin: str) -> None:
        self.page = PageModel()
        self._socket, self._origin = socket, origin
        self._page_name = self._page_hash = self._query = self._run_id = self._session_id = ""
        self._fragment_ids: list[str] = []
        self._widget_states: dict[str, WidgetState] = {}
        self._message_cache: dict[str, tuple[ForwardMsg, int]] = {}
        self._run_count = 0

    @classmethod
    async def connect(cls, port: int) -> Self:
        origin = f"http://127.0.0.1:{port}"
        socket = await connect(
            f"ws://127.0.0.1:{port}/_stcore/stream",
            origin=Origin(origin),
            subprotocols=[Subprotocol("streamlit")],
            proxy=None,
            open_timeout=TIMEOUT_SECONDS,
            ping_interval=None,
            max_size=None,
            max_queue=None,
        )
        return cls(socket, origin)

    async def aclose(self) -> None:
        await self._socket.close()

    async def open_page(self, path: str) -> float:
        self._page_name, _, self._query = path.removeprefix("/").partition("?")
        self._page_hash = ""
        return await self.rerun_script()

    async def click_button(self, name: str) -> float:
        return await self._send_trigger(self.page.find_node("button", name), trigger_value=True)

    async def send_message(self, text: str) -> float:
        node = self.page.find_node("chat_input")
        return await self._send_trigger(node, chat_input_value={"data": text})

    async def trigger_component(self, key: str, event: str, value: object) -> float:
        """Do what `setTriggerValue(event, value)` does in the component with `key`."""
        node = self.page.find_node("bidi_component", key)
        trigger = WidgetState(id=_make_trigger_id(node.widget_id, "events"))
        trigger.json_trigger_value = json.dumps([{"event": event, "value": value}])
        return await self.rerun_script(node.fragment_id, trigger)

    async def set_text(self, kind: str, name: str, text: str) -> float:
        return await self._set_value(self.page.find_node(kind, name), string_value=text)

    async def set_number(self, name: str, number: float) -> float:
        return await self._set_value(self.page.find_node("number_input", name), double_value=number)

    async def select_option(self, name: str, option: str) -> float:
        """Select `option` in the segmented control `name`."""
        node = self.page.find_node("button_group", name)
        return await self._set_value(node, string_array_value={"data": [option]})

    async def upload_file(self, file_name: str, data: bytes) -> float:
        node, file_id = self.page.find_node("file_uploader"), uuid.uuid4().hex
        started_at = time.perf_counter()
        path = f"/_stcore/upload_file/{self._session_id}/{file_id}"
        await self._send_request("PUT", path, files={"file": (file_name, data)})
        file_info = {"name": file_name, "file_id": file_id}
        await self._set_value(node, file_uploader_state_value={"uploaded_file_info": [file_info]})
        return time.perf_counter() - started_at

    async def request_download(self, name: str) -> str:
        """Make the server build the file of the download button `name`. Return its URL path."""
        request, button = BackMsg(), self.page.find_node("download_button", name).proto
        request.backend_operation_request.session_id = self._session_id
        request.backend_operation_request.deferred_file.file_id = button.deferred_file_id
        await self._socket.send(request.SerializeToString())
        message = ForwardMsg()
        while not message.HasField("backend_operation_response"):
            message = await self._receive_message()
        if error := message.backend_operation_response.error_msg:
            raise CheckFailedError(f"The download failed: {error}")
        return message.backend_operation_response.deferred_file.url

    async def fetch_file(self, path: str) -> bytes:
        return await self._send_request("GET", path)

    async def rerun_script(self, fragment_id: str = "", *triggers: WidgetState) -> float:
        """Run the fragment `fragment_id`, or the whole page, with the current widget states."""
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.page_script_hash = self._page_name, self._page_hash
        state.query_string, state.fragment_id = self._query, fragment_id
        state.widget_states.widgets.extend([*self._widget_states.values(), *triggers])
        state.cached_message_hashes.extend(self._message_cache)
        state.context_info.url = f"{self._origin}/{self._page_name}"
        started_at = time.perf_counter()
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await self._socket.send(request.SerializeToString())
                while not self._handle_message(await self._receive_message()):
                    pass
        except (TimeoutError, ConnectionClosed) as error:
            raise CheckFailedError(f"The script did not finish: {error!r}") from error
        seconds = time.perf_counter() - started_at
        self.page.remove_stale_nodes(self._run_id, self._fragment_ids)
        self._expire_cached_messages()
        self._update_widget_states()
        return seconds

    async def _set_value(self, node: Node, **value: Any) -> float:
        self._widget_states[node.widget_id] = WidgetState(id=node.widget_id, **value)
        return await self.rerun_script(node.fragment_id)

    async def _send_trigger(self, node: Node, **value: Any) -> float:
        return await self.rerun_script(node.fragment_id, WidgetState(id=node.widget_id, **value))

    async def _send_request(self, method: str, path: str, **kwargs: Any) -> bytes:
        async with httpx2.AsyncClient(trust_env=False, timeout=TIMEOUT_SECONDS) as client:
            response = await client.request(method, self._origin + path, **kwargs)
        return response.raise_for_status().content

    async def _receive_message(self) -> ForwardMsg:
        return ForwardMsg.FromString(await self._socket.recv(decode=False))

    def _handle_message(self, message: ForwardMsg) -> bool:
        """Apply `message`. Return True if the script has finished, and no other run follows."""
        match message.WhichOneof("type"):
            case "delta" | "ref_hash":
                path = tuple(message.metadata.delta_path)
                self.page.apply_delta(path, self._resolve_reference(message).delta, self._run_id)
            case "new_session":
                self._run_id = message.metadata.run.script_run_id
                self._fragment_ids = list(message.metadata.run.fragment_ids)
                self._page_hash = message.new_session.page_script_hash
                self._session_id = message.new_session.initialize.session_id
            case "navigation":
                self._page_hash = message.navigation.page_script_hash
            case "page_info_changed":
                self._query = message.page_info_changed.query_string
            case "page_not_found":
                raise CheckFailedError(f"There is no page {self._page_name!r}.")
            case "script_finished":
                if message.script_finished == ForwardMsg.FINISHED_WITH_COMPILE_ERROR:
                    raise CheckFailedError("The script does not compile.")
                return message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        return False

    def _resolve_reference(self, message: ForwardMsg) -> ForwardMsg:
        """Return the cached message that `message` refers to, or `message`. Cache the result."""
        if message.ref_hash:
            message = self._message_cache[message.ref_hash][0]
        if message.metadata.cacheable:
            self._message_cache[message.hash] = (message, self._run_count)
        return message

    def _expire_cached_messages(self) -> None:
        if self._fragment_ids:  # only a run of the whole page ages the cache
            return
        self._run_count += 1
        self._message_cache = {
            message_hash: (message, run_index)
            for message_hash, (message, run_index) in self._message_cache.items()
            if self._run_count - run_index <= MAX_CACHE_AGE
        }

    def _update_widget_states(self) -> None:
        """Keep the state of each widget on the page, unless the last run has set its value."""
        previous_states, self._widget_states = self._widget_states, {}
        for node in self.page.nodes.values():
            if node.widget_id:
                state = previous_states.get(node.widget_id)
                if not state or (node.run_id == self._run_id and node.is_set_by_script):
                    state = node.build_widget_state()
                if state:
                    self._widget_states[node.widget_id] = state
