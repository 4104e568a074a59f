"""Dumping and merging the sections of a learner's state."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from components.admin.lesson import RoomOptions
from components.common.replies import Reply
from components.course import COURSE
from components.curriculum.guide import GuideOptions
from components.curriculum.saved_programs import PlaygroundOptions
from components.lessons.break_it.options import BreakItOptions
from components.lessons.documents.options import DocumentsOptions
from components.lessons.evaluate.options import EvaluateOptions
from components.lessons.home.options import HomeOptions
from components.lessons.memory.options import MemoryOptions
from components.lessons.project.options import ProjectOptions
from components.lessons.shop.options import ShopOptions
from components.lessons.summarizer.options import SummarizerOptions
from components.lessons.tools.options import SavedCode, ToolsOptions
from components.llm.choice import ModelChoice
from components.runtime.runs.serialization import serialize_turn
from components.runtime.runs.steps import Turn
from components.runtime.storage.patches import create_patch
from components.runtime.storage.sections import FORMAT_VERSION, NewerVersionError
from components.runtime.storage.state import LearnerState
from tests.support.programs import DEFAULT_ROWS
from tests.support.runs import ask_shop
from tests.support.stored_sections import SECTIONS, dump_section, merge_section

CHAT_ENTRIES = {"t1": serialize_turn(Turn("Mug?", steps=[Reply("3.50")], state="done"))}


OPTIONS_CLASSES = (
    {"guide": GuideOptions, "model": ModelChoice}
    | {lesson.id: lesson.options for lesson in COURSE.lessons}
    | {"code": SavedCode}
)


def build_text(entries, version=FORMAT_VERSION):
    return json.dumps({"version": version, "entries": entries})


def test_every_options_class_round_trips():
    custom_options = [
        GuideOptions({"shop": "new-price"}, True),
        ModelChoice(
            "ollama", {"ollama": "10.0.0.2"}, {"ollama": "a.b:7"}, {"ollama": "e"}, {"groq": True}
        ),
        HomeOptions(1.5),
        SummarizerOptions("pasted", "a.b", "Text", "{website}{x}", {"x": "y"}, 0, False),
        MemoryOptions("", "last", 3),
        ShopOptions("Be brief.", "off", 2, True, True, True, "€"),
        ToolsOptions(
            "Hi",
            "all",
            1,
            True,
            "calculate",
            {"a": False},
            False,
            {"b": False},
            {"a": "b"},
            {"a": "c"},
        ),
        BreakItOptions({"a_limit": 4, "a_age": "4"}, {"a": "b"}, True),
        DocumentsOptions("Hi", retrieval=False, chunk_size=60, searched={"a.md": False}),
        PlaygroundOptions({"a.py": "import b"}, {"a.py/b.py": "x = 1"}, selected="a.py"),
        ProjectOptions("C2"),
        EvaluateOptions(
            3, "", {"A": "groq"}, {"A.groq": "m"}, {"B": "p"}, "project", {"A": "q"}, ["data"]
        ),
        RoomOptions("", 7, True, "Kites", "", "Why?"),
        SavedCode({"own-loop": "x = 1\n", "docstring": ""}),
    ]
    assert list(map(type, custom_options)) == list(OPTIONS_CLASSES.values())
    previous, current = LearnerState(), LearnerState()
    for name, options in zip(OPTIONS_CLASSES, custom_options, strict=True):
        previous.set_options(options)
        merge_section(current, f"options.{name}", None, dump_section(previous, f"options.{name}"))
    assert [
        current.get_options(options_class) for options_class in OPTIONS_CLASSES.values()
    ] == custom_options


def test_options_merge_by_field_and_invalid_fields_are_skipped():
    state = LearnerState()
    state.update_options(ShopOptions, orders=True)
    entries = {"currency": "€", "history": "invalid", "turns.x": 1, "unknown_field": 1}
    merge_section(state, "options.shop", None, build_text(entries))
    assert state.get_options(ShopOptions) == ShopOptions(orders=True, currency="€")


def test_stored_browser_id_overrides_the_generated_one():
    state = LearnerState("new", "typed")
    merge_section(state, "pass", None, build_text({"id": "old", "passcode": "earlier"}))
    assert (state.browser_id, state.passcode) == ("old", "typed")


def test_defaults_are_never_stored():
    assert [dump_section(LearnerState(), section) for section in SECTIONS] == [None] * len(SECTIONS)


def test_request_bodies_are_not_stored():
    state = LearnerState()
    state.chats["shop"].turns.append(ask_shop("How much is the hat?"))
    assert "399" in dump_section(state, "chat.shop")
    (record,) = json.loads(dump_section(state, "chat.shop"))["entries"].values()
    assert [step["body"] for step in record["steps"] if "body" in step] == [None] * 4


def test_late_restore_keeps_newer_changes():
    previous, current = LearnerState(), LearnerState()
    previous.inventory.apply_edits(
        {"edited_rows": {0: {"price": 1}, 1: {"price": 2}}, "deleted_rows": [4]}
    )
    previous.chats["shop"].turns.append(Turn("old", state="done"))
    current.inventory.apply_edits({"edited_rows": {1: {"price": 3}}})
    current.chats["shop"].turns.append(running_turn := Turn("new"))
    for section in ("table", "chat.shop"):
        merge_section(current, section, None, dump_section(previous, section))
    assert [row.price for row in current.inventory.rows] == [1, 3, 1420, 1299]
    assert [turn.question for turn in current.chats["shop"].turns] == ["old", "new"]
    assert current.chats["shop"].turns[-1] is running_turn


def test_restored_table_keeps_its_order():
    previous, current = LearnerState(), LearnerState()
    previous.inventory.replace_rows(reversed(DEFAULT_ROWS))
    merge_section(current, "table", None, dump_section(previous, "table"))
    assert current.inventory.rows == list(reversed(DEFAULT_ROWS))


def test_section_removed_by_another_tab_is_reset():
    state = LearnerState()
    state.inventory.apply_edits({"deleted_rows": [0]})
    merge_section(state, "table", dump_section(state, "table"), None)
    assert state.inventory.rows == list(DEFAULT_ROWS)


@pytest.mark.parametrize("section", ["table", "texts", "options.shop", "chat.shop"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        "[]",
        "null",
        '{"version": "x"}',
        build_text([1]),
        build_text({"a": "\ud800"}),
        build_text({"a": 1}),
        build_text({"a": ["x", ["y"], "z"]}),
        build_text({"a": {"steps": [{"type": "Eval"}]}}),
    ],
)
def test_damaged_text_leaves_the_section_unchanged(section, text):
    state = LearnerState()
    merge_section(state, section, None, text)
    assert dump_section(state, section) is None


@pytest.mark.parametrize(
    ("section", "text"),
    [
        ("table", build_text({"1 hat": ["hat", 5, 1]})[:-5]),
        ("chat.shop", build_text(CHAT_ENTRIES)[:-5]),
        ("chat.shop", build_text({"bad": {"steps": [{"type": "?"}]}} | CHAT_ENTRIES)),
        ("options.shop", build_text({"currency": "€", "history": "invalid"})),
        ("damaged", build_text({"a": 1})),
    ],
)
def test_damaged_text_is_preserved_once(section, text):
    state, reloaded = LearnerState(), LearnerState()
    merge_section(state, section, None, text)
    merge_section(state, section, None, text)
    merge_section(reloaded, "damaged", None, dump_section(state, "damaged"))
    assert list(reloaded.damaged_texts.values()) == [text]


def test_valid_text_is_not_reported_as_damaged():
    merge_section(state := LearnerState(), "chat.shop", None, build_text(CHAT_ENTRIES))
    assert state.damaged_texts == {}


def test_newer_format_version_is_rejected():
    with pytest.raises(NewerVersionError):
        merge_section(LearnerState(), "table", None, build_text({}, version=FORMAT_VERSION + 1))


def test_damaged_turn_is_skipped_alone():
    state = LearnerState()
    text = build_text({"bad": {"steps": [{"type": "?"}]}} | CHAT_ENTRIES)
    merge_section(state, "chat.shop", None, text)
    assert [turn.question for turn in state.chats["shop"].turns] == ["Mug?"]


def test_second_tab_writes_back_identical_text():
    first, second = LearnerState(), LearnerState()
    first.chats["shop"].turns.append(Turn("?", steps=[Reply("Hi", seconds=0)]))
    merge_section(second, "chat.shop", None, dump_section(first, "chat.shop"))
    assert dump_section(second, "chat.shop") == dump_section(first, "chat.shop")


@given(st.text("ab", max_size=12), st.text("ab", max_size=12))
def test_patch_converts_the_old_text_to_the_new(old, new):
    prefix_length, suffix_length, text = create_patch(old, new)
    assert old[:prefix_length] + text + old[len(old) - suffix_length :] == new
    assert create_patch(f"{old}x{new}", f"{old}y{new}").text == "y"
