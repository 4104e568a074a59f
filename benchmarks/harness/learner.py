"""Simulated learners. A timing counts only if the app did the work, so they check each answer."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator

from streamlit.proto.Alert_pb2 import Alert

from benchmarks.harness import dialogue
from benchmarks.harness.server import PASSCODE, Server
from tests.support.page_model import CheckFailedError
from tests.support.websocket_client import WebSocketClient
lazy from components.lessons.break_it.case import FailureCase

ROOM_SIZE = 50
THINK_SECONDS = 3  # between opening a page and the first question
PAUSE_SECONDS = 0.25  # before a timed action, so that it includes no work of the previous one

_learner_numbers = itertools.count(1)


class SessionLeakError(CheckFailedError):
    """One learner's text reached another learner's page or request."""


class Learner:
    """One session of the app. Each action checks its result, and returns its seconds."""

    def __init__(self, client: WebSocketClient) -> None:
        self.client, self.page = client, client.page
        self.number = next(_learner_numbers)
        self.question_count = 0
        self.expected_price = dialogue.PRICE

    @property
    def marker(self) -> str:
        return dialogue.format_marker(self.number, self.question_count)

    async def ask_price(self, pause_seconds: float = 0) -> float:
        await asyncio.sleep(pause_seconds)
        self.question_count += 1
        seconds = await self.client.send_message(dialogue.format_question(self.marker))
        self._check_answer()
        return seconds

    async def rerun_page(self) -> float:
        await asyncio.sleep(PAUSE_SECONDS)
        seconds = await self.client.rerun_script()
        self._check_answer()
        return seconds

    async def run_case(self, case: FailureCase) -> float:
        """Run the open Break it case. The broken program must fail, and the fixed one must not."""
        seconds = await self.client.click_button("run")
        fixed_result = "Nothing was ordered." if case.describe_success else "No exception."
        self.page.expect_text(
            f"**{case.expected_error}**", fixed_result, allowed_error=case.expected_error
        )
        return seconds

    async def run_evaluation(self) -> float:
        """Run Evaluate. Every run must be scored: the page shows a warning if one is not."""
        seconds = await self.client.click_button("run")
        self.page.find_node("download_button", "Download CSV")
        self.page.expect_no_error()
        if warnings := self.page.find_alerts(Alert.WARNING):
            raise CheckFailedError(f"The evaluation is incomplete: {warnings[0]}")
        return seconds

    async def import_price_list(self, file_name: str, data: bytes, row_count: int) -> float:
        """Replace the shop's table with the file. Return the seconds until its preview."""
        await self.client.click_button("File")
        seconds = await self.client.upload_file(file_name, data)
        self.page.expect_text(f"Products: {row_count:,}")
        await self.client.click_button("Replace the table with these")
        return seconds

    def _check_answer(self) -> None:
        if others := dialogue.find_learner_numbers(self.page.text) - {self.number}:
            raise SessionLeakError(f"Learner {self.number} was shown text of {sorted(others)}.")
        answer = dialogue.format_answer(self.marker, self.expected_price, self.question_count)
        self.page.expect_text(answer)


@contextlib.asynccontextmanager
async def connect_learner(
    server: Server, path: str = "/shop", code: str | None = PASSCODE
) -> AsyncIterator[Learner]:
    """Open `path` and enter `code`. The baseline has one page, and no codes."""
    async with contextlib.aclosing(await WebSocketClient.connect(server.port)) as client:
        is_ours = server.app.name == "ours"
        await client.open_page(path if is_ours else "/")
        if is_ours and code:
            await client.set_text("text_input", "passcode", code)
        client.page.expect_no_error()
        yield Learner(client)


@contextlib.asynccontextmanager
async def connect_learners(
    server: Server, count: int, path: str = "/shop", code: str | None = PASSCODE
) -> AsyncIterator[list[Learner]]:
    """Connect `count` learners, and yield them after `THINK_SECONDS`."""
    async with contextlib.AsyncExitStack() as stack:
        learners = [
            await stack.enter_async_context(connect_learner(server, path, code))
            for _ in range(count)
        ]
        await asyncio.sleep(THINK_SECONDS)
        yield learners


async def warm_up_server(server: Server) -> None:
    """Ask three untimed questions, so that the server has loaded its libraries."""
    async with connect_learners(server, 1) as (learner,):
        for _ in range(3):
            await learner.ask_price()
