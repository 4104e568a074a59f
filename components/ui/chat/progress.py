"""Live progress of a background run or batch, and of a job that waits in a queue."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.cancellation import CANCELLABLE, Cancellable
from components.common.events import LISTENER, Listener, Wait
from components.llm.reasoning import split_reasoning
from components.runtime.runs.background import Batch
from components.runtime.runs.run import Run
from components.ui import scripts
from components.ui.chat.be_the_model.form import render_reply_form
from components.ui.chat.blocks import Block, IncrementalRenderer, build_blocks
from components.ui.chat.loop_diagram import build_loop_diagram
from components.ui.markdown import escape_markdown, sanitize_markdown

MIN_FRAME_SECONDS = 0.12
MAX_FRAME_SECONDS = 1
FRAME_INTERVAL_FACTOR = 50  # the interval after a frame, as a multiple of its render time
SLOW_JOB_SECONDS = 1.5
SHOW_ELAPSED_AFTER_SECONDS = 3
WAIT_MESSAGES = {
    "queue": "Waiting in the queue",
    "rate limit": "Waiting, because the provider's rate limit was reached",
    "own rate": "Waiting, because you have reached your limit of model calls per minute",
    "budget": "Waiting for other calls to finish, because the room's budget is nearly spent",
    "job slot": "Waiting for the server, which is busy with large jobs",
}


def render_live_run(run: Run, on_progress: Callable[[], None], on_slow: Callable[[], None]) -> None:
    """Render the answer of `run` as it grows, until the run is idle.

    `on_progress` is called after each frame, and `on_slow` once after `SLOW_JOB_SECONDS`.
    """
    turn = run.turn
    renderer = IncrementalRenderer(st.container(gap="xsmall"))
    step_count = 0
    step_blocks: list[Block] = []
    for _ in _iter_frames(run, on_slow):
        if step_count != len(turn.steps):
            step_count = len(turn.steps)
            step_blocks = build_blocks(turn)
        blocks = build_loop_diagram(turn) + step_blocks
        if progress := run.progress:
            text = escape_markdown(progress.text)
            blocks.append(Block("progress", text, fraction=progress.fraction))
        renderer.render([*blocks, build_status_block(run)])
        on_progress()
    renderer.render(build_loop_diagram(turn) + build_blocks(turn))


def build_status_block(run: Run, activity: str = "") -> Block:
    """Return the text that `run` has streamed so far, or else what it is doing or waiting for.

    If `activity` is given, it is shown in place of the text and of the default status.
    """
    reasoning, answer = split_reasoning(run.streamed_text)
    if wait := run.wait:
        status = _describe_wait(wait)
    elif activity:
        status = activity
    elif answer.strip():
        return Block("caption" if run.turn.current_part else "markdown", sanitize_markdown(answer))
    elif reasoning:
        status = "Reasoning"
    else:
        status = "Asking the model" if run.turn.steps else "Working"
    return Block("caption", f":shimmer[{status}]{_format_elapsed(run)}")


def wait_for_batch(batch: Batch, label: str, titles: Sequence[str] = ()) -> bool:
    """Show a progress bar, with the default text `label`, until `batch` has finished.

    If a run waits for the learner's reply, render its form instead, and return False. `titles`
    names each run in that form.
    """
    slot = st.empty()
    for _ in _iter_frames(batch):
        done_count = sum(turn.state == "done" for turn in batch.turns)
        run = batch.current_run
        progress = run.progress if run else None
        if run and (wait := run.wait):
            text = _describe_wait(wait)
        else:
            text = escape_markdown(progress.text) if progress else label
        if len(batch.runs) > 1:
            text += f" ({done_count} of {len(batch.runs)} done)"
        if run:
            text += _format_elapsed(run)
        slot.progress((done_count + (progress.fraction if progress else 0)) / len(batch.runs), text)
    slot.empty()
    if batch.idle.is_set() or not (run := batch.current_run):
        return True
    index = batch.runs.index(run)
    title = titles[index] if titles else f"Run {index + 1} of {len(batch.runs)}"
    render_reply_form(run, batch.stop, title)
    return False


@contextlib.contextmanager
def render_wait_status(label: str) -> Iterator[None]:
    """Show the queue status of a job that the `with` block runs in the page's own thread.

    `label` is shown once the job has left the queue. Stop or a rerun cancels the job.
    """
    slot = st.empty()
    try:
        with LISTENER.set(_WaitStatusListener(slot, label)), CANCELLABLE.set(_PageScript()):
            yield
    finally:
        slot.empty()


class _WaitStatusListener(Listener):
    """Writes the reason for the current wait to `slot`, or `label` if there is no wait."""

    def __init__(self, slot: DeltaGenerator, label: str) -> None:
        self._slot = slot
        self._label = label
        self._last_text = ""

    def on_wait(self, wait: Wait | None) -> None:
        text = _describe_wait(wait) if wait else self._label
        if text != self._last_text:
            self._slot.caption(f":shimmer[{text}]")
            self._last_text = text


class _PageScript(Cancellable):
    """The page's own script run, which Stop or a rerun cancels."""

    def raise_if_cancelled(self) -> None:
        _yield_to_streamlit()


def _yield_to_streamlit() -> None:
    """Let Streamlit raise a pending stop or rerun. It does so only inside calls to its API."""
    st.session_state.get("session")


def _iter_frames(job: Run | Batch, on_slow: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Yield each time that the caller should render, until `job` is idle.

    The interval grows with the render time, so a busy server renders less often. `on_slow` is
    called once after `SLOW_JOB_SECONDS`; what it renders is removed when the job ends.
    """
    if _wait_until_idle(job, MIN_FRAME_SECONDS):
        return
    slow_at = time.monotonic() + SLOW_JOB_SECONDS
    slot = st.empty()
    script_container = slot.container(gap=None)
    with script_container:
        scripts.mount_script(
            "stop_detector", key=f"stop_detector_{id(job)}", on_stop_change=lambda: _stop_job(job)
        )
    interval = 0.0
    while not _wait_until_idle(job, interval):
        started_at = time.monotonic()
        _yield_to_streamlit()
        yield
        if started_at > slow_at:
            slow_at = math.inf
            with script_container:
                on_slow()
        interval = FRAME_INTERVAL_FACTOR * (time.monotonic() - started_at)
        interval = min(max(interval, MIN_FRAME_SECONDS), MAX_FRAME_SECONDS)
    slot.empty()


def _wait_until_idle(job: Run | Batch, timeout: float) -> bool:
    """Wait up to `timeout` seconds. Return whether `job` has finished or needs the learner."""
    if job.idle.wait(timeout):
        return True
    run = job.current_run if isinstance(job, Batch) else None
    return bool(run and run.pending_call)


def _stop_job(job: Run | Batch) -> None:
    if not _wait_until_idle(job, 0):  # it may have paused for the learner since the click
        job.stop()


def _describe_wait(wait: Wait) -> str:
    position = f": {wait.queue_position} ahead of you" if wait.queue_position else ""
    return WAIT_MESSAGES[wait.reason] + position


def _format_elapsed(run: Run) -> str:
    """Return a suffix such as " · 5 s", or "" before `SHOW_ELAPSED_AFTER_SECONDS`."""
    seconds = int(time.monotonic() - run.started_at)
    return f" · {seconds:,} s" if seconds >= SHOW_ELAPSED_AFTER_SECONDS else ""
