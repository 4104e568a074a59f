"""Python in the browser: its start times in Chromium, and a room's load on the server."""

import asyncio
import json
import subprocess
import time
from statistics import median
from typing import Any

import httpx2
from playwright.async_api import Page, Response

from benchmarks.harness import dialogue
from benchmarks.harness.bridge import SimulatedBridge
from benchmarks.harness.chromium import IDLE_SELECTOR, open_chromium, wait_for_idle
from benchmarks.harness.learner import ROOM_SIZE, Learner, connect_learners, warm_up_server
from benchmarks.harness.measurement import Figures, calculate_p95, measure_peak_memory
from benchmarks.harness.server import ROOT, App, run_server
from components.browser_python.assets.preparation import PREPARE_COMMAND
from tests.support.page_model import CheckFailedError

TIMEOUT_MILLISECONDS = 400_000
RUN_COUNT = 5
PARALLEL_DOWNLOAD_COUNT = 3  # for each browser, as in python_files.js
QUESTION_INTERVAL_SECONDS = 5
GET_STATE = """async () => {
    const importScript = await window.workshop?.importer;
    return importScript && (await importScript("python_runtime")).runtime.status.state;
}"""
PRICE_TOOL = {
    "type": "function",
    "function": {"name": "get_price", "description": "Get a price.", "parameters": {}},
}


async def measure_start_times(app: App) -> Figures:
    """One learner opens the Playground, reloads it, runs programs, and stops an endless loop."""
    _prepare_assets()
    responses: list[Response] = []
    async with run_server(app) as server, open_chromium() as page:
        await warm_up_server(server)
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        page.on("response", lambda response: responses.append(response))
        figures = {}
        for name in ("python-start", "python-reload"):
            started_at = time.perf_counter()
            await page.goto(f"http://127.0.0.1:{server.port}/playground")
            await _wait_for_python(page)
            figures[name] = time.perf_counter() - started_at
            await _run_program(page, name)
        runs = [await _run_program(page, f"run {index}") for index in range(RUN_COUNT)]
        stops = [await _stop_endless_loop(page, f"loop {index}") for index in range(RUN_COUNT)]
    sizes = [
        int(response.headers["content-length"])
        for response in responses
        if response.url.endswith((".bin", "/manifest.json"))
    ]
    return figures | {
        "python-run": median(runs),
        "python-stop": median(stops),
        "python-bytes": sum(sizes) / 1e6,
    }


async def measure_background_start(app: App) -> Figures:
    """One learner asks shop questions on the stand-in until Python has loaded in the background."""
    _prepare_assets()
    settings = {"WORKSHOP_PRELOAD_PYTHON": "1", "WORKSHOP_PROVIDER": "offline"}
    async with run_server(app, "instant", **settings) as server, open_chromium() as page:
        started_at, question_seconds = time.perf_counter(), list[float]()
        await page.goto(f"http://127.0.0.1:{server.port}/shop")
        while not await _is_python_ready(page):
            await asyncio.sleep(QUESTION_INTERVAL_SECONDS)
            question_seconds.append(await _ask_total_price(page, len(question_seconds) + 2))
        return {
            "python-background": time.perf_counter() - started_at,
            "python-bystander": calculate_p95(question_seconds),
        }


async def measure_room(app: App) -> Figures:
    """The room downloads the runtime at once. Each learner then runs programs with an agent."""
    _prepare_assets()

    async def download_and_run(learner: Learner) -> float:
        bridge = SimulatedBridge(learner.client)
        await _download_runtime(f"http://127.0.0.1:{server.port}/{bridge.data['manifestUrl']}")
        return max([await _simulate_agent(learner, bridge) for _ in range(RUN_COUNT)])

    async with run_server(app, "normal") as server:
        await warm_up_server(server)
        async with connect_learners(server, ROOM_SIZE, "/playground") as learners:
            peak, _ = await measure_peak_memory(server, map(download_and_run, learners))
    return {"python-memory": peak}


def _prepare_assets() -> None:
    if subprocess.run(PREPARE_COMMAND, cwd=ROOT).returncode:
        raise CheckFailedError("The assets could not be prepared.")


async def _is_python_ready(page: Page) -> bool:
    state = await page.evaluate(GET_STATE)
    if state == "failed":
        raise CheckFailedError("Python did not start.")
    return bool(state == "ready")


async def _wait_for_python(page: Page) -> None:
    while not await _is_python_ready(page):
        await asyncio.sleep(0.05)


async def _wait_for_text(page: Page, selector: str, text: str) -> None:
    """Check in every frame. A locator checks at intervals that grow to 500 ms."""
    script = "([selector, text]) => document.querySelector(selector)?.textContent.includes(text)"
    await page.wait_for_function(script, arg=[selector, text])


async def _run_program(page: Page, marker: str, last_line: str = "") -> float:
    """Return the seconds from Ctrl+Enter until the program's first output is on the page."""
    editor = page.locator(".st-key-playground_code textarea")
    await editor.fill(f"from langchain.agents import create_agent\nprint({marker!r})\n{last_line}")
    await wait_for_idle(page)
    started_at = time.perf_counter()
    await editor.press("Control+Enter")
    await _wait_for_text(page, ".st-key-program_output", marker)
    seconds = time.perf_counter() - started_at
    if not last_line:
        await _wait_for_text(page, ".st-key-program_output", "finished")
    return seconds


async def _stop_endless_loop(page: Page, marker: str) -> float:
    """Return the seconds from Stop until the page says so, and Python is ready again."""
    await _run_program(page, marker, "while True: pass")
    old_frame = await page.wait_for_selector("iframe[title=Python]", state="attached")
    started_at = time.perf_counter()
    await page.locator(".st-key-stop button").filter(visible=True).click()
    await _wait_for_text(page, ".st-key-program_output", "was stopped")
    await page.wait_for_function("(frame) => !frame.isConnected", arg=old_frame)
    await _wait_for_python(page)
    return time.perf_counter() - started_at


async def _ask_total_price(page: Page, quantity: int) -> float:
    chat_input = page.get_by_test_id("stChatInputTextArea")
    await chat_input.fill(f"How much are {quantity} {dialogue.ITEM}s?")
    await wait_for_idle(page)
    started_at = time.perf_counter()
    await chat_input.press("Enter")
    await _wait_for_text(page, "[data-testid=stMain]", str(quantity * dialogue.PRICE))
    await page.wait_for_selector(IDLE_SELECTOR)
    return time.perf_counter() - started_at


async def _download_runtime(manifest_url: str) -> None:
    """Download every chunk that a start needs, and check its size."""
    semaphore = asyncio.Semaphore(PARALLEL_DOWNLOAD_COUNT)

    async def download_chunk(chunk: dict[str, Any]) -> None:
        async with semaphore:
            response = await client.get(httpx2.URL(manifest_url).join(chunk["url"]))
        if len(response.content) != chunk["size"]:
            raise CheckFailedError(f"{chunk['url']} has {len(response.content)} bytes.")

    headers = {"Connection": "close"}  # unlike a browser, httpx2 does not retry a stale connection
    timeout = TIMEOUT_MILLISECONDS / 1000
    async with httpx2.AsyncClient(headers=headers, timeout=timeout, trust_env=False) as client:
        bundles = json.loads((await client.get(manifest_url)).content)["bundles"]
        start_bundles = [bundle for bundle in bundles if not bundle["onDemandModules"]]
        chunks = [chunk for bundle in start_bundles for chunk in bundle["chunks"]]
        await asyncio.gather(*map(download_chunk, chunks))


async def _simulate_agent(learner: Learner, bridge: SimulatedBridge) -> float:
    """Press Run, and send what the harness sends for an agent with one tool call."""
    started_at = time.perf_counter()
    learner.question_count += 1
    await learner.client.click_button("run")
    await bridge.receive_command()
    messages = [{"role": "user", "content": dialogue.format_question(learner.marker)}]
    request = {"type": "chat", "stream": False, "path": []}
    request["body"] = {"model": "bench", "messages": messages, "tools": [PRICE_TOOL]}
    reply = (await bridge.send_request(request))["body"]["choices"][0]["message"]
    call_id = reply["tool_calls"][0]["id"]
    messages += [reply, {"role": "tool", "tool_call_id": call_id, "content": str(dialogue.PRICE)}]
    answer = (await bridge.send_request(request))["body"]["choices"][0]["message"]["content"]
    bridge.emit({"type": "output", "stream": "stdout", "text": answer})
    await bridge.send_result({"status": "ok"})
    expected_answer = dialogue.format_answer(learner.marker, dialogue.PRICE, 1)
    if not any(expected_answer in node.proto.code_text for node in learner.page.find_nodes("code")):
        raise CheckFailedError(f"The output lacks the answer. The page: {learner.page.text[-300:]}")
    return time.perf_counter() - started_at
