"""Converting a turn's steps to blocks, and rendering them. Finished and running turns use both."""

import re
from collections import defaultdict
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.common.errors import ErrorCode
from components.common.replies import Reply
from components.runtime.runs.steps import (
    CallOutcome,
    Failure,
    LessonStep,
    Note,
    ProgramOutput,
    Scope,
    Step,
    TextPart,
    TextSplit,
    ToolResult,
    Turn,
)
from components.ui.errors import format_error
from components.ui.markdown import (
    escape_markdown,
    format_excerpt,
    format_inline_code,
    sanitize_markdown,
)

TEXT_TOOL_CALL_PATTERN = re.compile(
    r'<tool_call>|<function=|"(?:name|function)"\s*:.{0,200}"(?:arguments|parameters)"\s*:',
    re.DOTALL,
)
TEXT_TOOL_CALL_WARNING = (
    "No tool ran. The model wrote its tool call as plain text, not in the reply's `tool_calls` "
    "field, so the agent used it as the answer. Small models often do this: try again, or "
    "choose a larger model."
)
EMPTY_REPLY_WARNING = "The model returned nothing. Try again, or rephrase the question."
HUMAN_REPLY_BADGE = ":violet-badge[:material/person: You, as the model]"
MAX_UNGROUPED_PARTS = 3  # with more parts, several summaries share one expander
PARTS_PER_GROUP = 25
MAX_UNSOURCED_NUMBERS = 20
RESULT_CHARS = 600
LIST_RESULT_CHARS = 200
LIST_MIN_LINES = 4


class Block(NamedTuple):
    """One element of an answer. `kind` is the name of the Streamlit command that renders it."""

    kind: Literal["markdown", "html", "caption", "expander", "progress", "info", "warning", "error"]
    text: str
    title: str = ""  # for "expander"
    fraction: float = 0  # for "progress"


class PartSummary(NamedTuple):
    """One part of a long text, and the model's summary of it."""

    part: TextPart
    reply: Reply


class IncrementalRenderer:
    """Renders a changing list of blocks, and sends the browser only those that changed."""

    def __init__(self, container: DeltaGenerator) -> None:
        self._container = container
        self._slots: list[DeltaGenerator] = []
        self._rendered_blocks: list[Block] = []

    def render(self, blocks: list[Block]) -> None:
        """Replace the blocks from the previous call with `blocks`."""
        for index, (block, previous) in enumerate(zip_longest(blocks, self._rendered_blocks)):
            if index == len(self._slots):
                self._slots.append(self._container.empty())
            if block is None:
                self._slots[index].empty()
            elif block != previous:
                _render_block(self._slots[index], block)
        self._rendered_blocks = blocks


def render_blocks(blocks: list[Block]) -> None:
    container = st.container(gap="xsmall")
    for block in blocks:
        _render_block(container, block)


def _render_block(container: DeltaGenerator, block: Block) -> None:
    if block.kind == "expander":
        container.expander(block.title, type="compact").text(block.text)
    elif block.kind == "progress":
        container.progress(block.fraction, block.text)
    else:
        getattr(container, block.kind)(block.text)


def build_blocks(turn: Turn, *, include_failure: bool = True) -> list[Block]:
    """Return the blocks for the steps that `turn` has so far, followed by its footnotes."""
    # The run's thread may be appending steps. Reading `rounds` second ensures that it has an
    # entry for every reply in `steps`.
    steps = list(turn.steps)
    rounds = iter(turn.rounds)
    blocks = []
    is_part_summary = False
    scope = ""
    for step in steps:
        match step:
            case Scope():
                scope = step.name
            case ProgramOutput():
                blocks.append(Block("expander", step.text, "Printed by your code"))
            case Reply() if scope:
                blocks += _build_subagent_blocks(scope, *next(rounds), turn)
            case TextSplit():
                blocks += [_build_split_notice(step), *_build_part_summary_blocks(steps)]
            case TextPart():
                is_part_summary = not step.is_last
                if step.is_last:
                    blocks.append(Block("markdown", "**The summary of the whole text**"))
            case Reply():
                _, outcomes = next(rounds)
                if not is_part_summary:
                    blocks += _build_reply_blocks(step)
                    blocks += [_build_call_block(outcome, turn) for outcome in outcomes]
            case Note():
                blocks.append(Block("info", escape_markdown(step.text)))
            case Failure(code=ErrorCode.STOPPED):
                blocks.append(Block("caption", ":material/stop_circle: This answer was stopped."))
            case Failure() if include_failure:
                blocks.append(Block("error", format_error(step.cause, step.next_step)))
    return blocks + _build_footnote_blocks(turn)


def _build_reply_blocks(reply: Reply) -> list[Block]:
    """Return the reasoning and the text of `reply`, and a warning if it is not a usable answer."""
    blocks = [Block("markdown", HUMAN_REPLY_BADGE)] if reply.is_human else []
    if reply.reasoning:
        blocks.append(Block("expander", reply.reasoning, "The model's reasoning"))
    if reply.text.strip():
        blocks.append(Block("markdown", sanitize_markdown(reply.text)))
    if reply.ended_by:
        warning = f"{reply.incomplete_message} The answer is incomplete."
        blocks.append(Block("warning", escape_markdown(warning)))
    elif not (reply.text.strip() or reply.calls):
        blocks.append(Block("warning", EMPTY_REPLY_WARNING))
    elif not reply.calls and TEXT_TOOL_CALL_PATTERN.search(reply.text):
        blocks.append(Block("warning", TEXT_TOOL_CALL_WARNING))
    return blocks


def _build_subagent_blocks(
    scope: str, reply: Reply, outcomes: list[CallOutcome], turn: Turn
) -> list[Block]:
    """Return a caption for each call of a subagent's `reply`, or for its text if it has none."""
    texts = [_build_call_block(outcome, turn).text for outcome in outcomes]
    prefix = f":material/subdirectory_arrow_right: Inside {format_inline_code(scope)}:"
    return [
        Block("caption", f"{prefix} {text}")
        for text in texts or [format_excerpt(reply.text, LIST_RESULT_CHARS)]
    ]


def _build_call_block(outcome: CallOutcome, turn: Turn) -> Block:
    """Return one line with a tool call and its result."""
    call_text = format_inline_code(str(outcome.requested_call))
    if outcome.choice == "edit":
        call_text += f" changed by you to {format_inline_code(str(outcome.call))}"
    if outcome.choice == "reject":
        result_text = ":gray-badge[rejected by you] It did not run."
    elif outcome.result:
        result_text = _format_tool_result(outcome.result)
    else:
        result_text = ":gray[no result]" if turn.state == "done" else ":gray[…]"
    return Block("markdown", f":violet[:material/build:] {call_text} → {result_text}")


def _format_tool_result(result: ToolResult) -> str:
    """Return the start of `result` on one line, without list markers. Inspect shows all of it."""
    lines = (result.tool_output or result.text).splitlines()
    max_characters = LIST_RESULT_CHARS if len(lines) >= LIST_MIN_LINES else RESULT_CHARS
    text = " · ".join(line.removeprefix("- ") for line in lines if line)
    badge = " :gray-badge[from you]" if result.author == "you" else ""
    return format_excerpt(text, max_characters) + badge


def _build_footnote_blocks(turn: Turn) -> list[Block]:
    """Return the lesson's footnotes for the answer, and its numbers that no tool returned."""
    blocks = []
    if turn.answer:
        lesson_steps = [step for step in turn.steps if isinstance(step, LessonStep)]
        for step_type in dict.fromkeys(type(step) for step in lesson_steps):
            text, is_warning = step_type.build_footnote(turn)
            blocks.append(Block("warning" if is_warning else "caption", escape_markdown(text)))
    if numbers := turn.unsourced_numbers[:MAX_UNSOURCED_NUMBERS]:
        marks = " ".join(f":orange-background[{escape_markdown(number)}]" for number in numbers)
        blocks.append(Block("markdown", f":small[Not from a tool: {marks}]"))
    return blocks


def _build_split_notice(split: TextSplit) -> Block:
    return Block(
        "info",
        f"The text's {split.char_count:,} characters are too many for one call. The same chain "
        f"runs on each of **{split.part_count} parts**, then on their summaries: "
        f"about **{split.call_count} calls**.",
    )


def _build_part_summary_blocks(steps: list[Step]) -> list[Block]:
    """Return the part summaries in expanders, and a warning if any of them is incomplete."""
    relevant_steps = (step for step in steps if isinstance(step, TextPart | Reply))
    summaries = [
        PartSummary(part, reply)
        for part, reply in pairwise(relevant_steps)
        if isinstance(part, TextPart) and isinstance(reply, Reply) and not part.is_last
    ]
    groups: defaultdict[tuple[int, int], list[PartSummary]] = defaultdict(list)
    for summary in summaries:
        part = summary.part
        group_size = 1 if part.part_count <= MAX_UNGROUPED_PARTS else PARTS_PER_GROUP
        groups[part.round, (part.number - 1) // group_size].append(summary)
    blocks = [_build_summary_expander(group) for group in groups.values()]
    if incomplete := [summary for summary in summaries if summary.reply.ended_by]:
        reason = incomplete[0].reply.incomplete_message
        numbers = ", ".join(str(summary.part.number) for summary in incomplete)
        warning = f"{reason} So the summary may miss some of part {numbers}."
        blocks.append(Block("warning", escape_markdown(warning)))
    return blocks


def _build_summary_expander(summaries: list[PartSummary]) -> Block:
    first, last = summaries[0].part, summaries[-1].part
    if first == last:
        title = f"Part {first.number} of {last.part_count}"
        texts = [reply.text for _, reply in summaries]
    else:
        title = f"Parts {first.number} to {last.number} of {last.part_count}"
        texts = [f"{part.number}. {reply.text}" for part, reply in summaries]
    if first.round > 1:
        title += " of the joined summaries"
    if summaries[-1].reply.is_human:
        title += ", by you as the model"
    if last.is_cached:
        title += ", kept from the last try"
    return Block("expander", "\n\n".join(texts), title)
