"""The Room page: live counts, votes, the pause and the preflight."""

import errno
import time
from pathlib import Path

import pytest

from components.classroom.budget import BUDGET, FILE_NAME, SECONDS_PER_DAY, Budget
from components.common.settings import Quota
from components.lessons.break_it.lesson import LESSON as BREAK_IT
from components.lessons.shop.lesson import LESSON as SHOP
from components.lessons.summarizer.lesson import LESSON as SUMMARIZER
from components.llm.prices import calculate_cost, format_dollars
from tests.support.model_server import build_text_response

POLLS = {poll.id: poll for poll in BREAK_IT.build_polls()}


def open_live_tab(tab):
    return tab("room", "teach", show="Live")


@pytest.mark.parametrize(
    ("name", "value", "expected_message"),
    [
        ("WORKSHOP_PASSCODE", "new", "needs the passcode, which has changed"),
        ("WORKSHOP_DAILY_TOKENS", "10", "budget for today is spent"),
    ],
)
def test_changed_setting_blocks_model_calls_on_break_it(
    tab, host_provider, monkeypatch, name, value, expected_message
):
    page = tab("break_it", "learn").fill("on_real_model", True)
    monkeypatch.setenv(name, value)
    assert expected_message in page.click("Run").text
    assert host_provider.chat_requests == []


def test_open_tab_cannot_pause_after_the_host_code_changes(tab, host_provider, monkeypatch):
    room = open_live_tab(tab)
    monkeypatch.setenv("WORKSHOP_HOST_CODE", "new")
    assert "This is for the host" in room.fill("paused", True).text
    assert not BUDGET.is_paused


def test_each_learner_is_counted_once_and_the_host_is_not(tab, host_provider):
    host = tab("summarizer", "teach").click("The sample page")
    host.reload()
    learner = tab("summarizer", "learn").click("The sample page").reload().reload()
    learner.switch_page("home").click("Yes, clear it all")
    learner.switch_page("summarizer").click("The sample page").reload()
    tab("home").reload()
    room = open_live_tab(tab)
    assert room.at.metric[0].value == "2"
    assert f"**1** {SUMMARIZER.guide.steps[0].title}" in room.text


def test_preflight_uses_the_shared_model_and_checks_the_budget(tab, host_provider, monkeypatch):
    monkeypatch.setenv("WORKSHOP_DAILY_TOKENS", "100000000")
    room = (
        tab("room", "teach", show="Preflight")
        .fill("provider", "offline")
        .click_key("run_preflight")
    )
    assert {request.body["model"] for request in host_provider.chat_requests} == {"gpt-6-luna"}
    assert "project/solution.py" in room.text
    assert "A full day, with the Project" in room.text
    assert "over the daily budget" not in room.text
    monkeypatch.setenv("WORKSHOP_DAILY_TOKENS", "1000")
    assert "over the daily budget" in room.run().text
    BUDGET.set_paused(True)
    assert "is paused" in room.run().text


def test_estimate_prices_each_call_separately(tab, host_provider):
    host_provider.enqueue(*(build_text_response("Ada", usage=(2_500, 300)) for _ in range(7)))
    call_cost = calculate_cost("openai", "gpt-6-luna", 2_500, 300)
    assert calculate_cost("openai", "gpt-6-luna", 3_500 * 2_500, 3_500 * 300) > 3_500 * call_cost
    assert (
        format_dollars(3_500 * call_cost)
        in tab("room", "teach", show="Preflight").click_key("run_preflight").text
    )


def select_poll(room, question):
    label = next(
        label for label in room.get_widget("poll").options if question.replace("`", "") in label
    )
    room.fill("poll", label)


def get_bar_texts(room):
    return [bar.proto.text for bar in room.at.get("progress")]


def get_vote_counts(room):
    return [int(text.split("**")[1]) for text in get_bar_texts(room)]


def set_revealed(room, is_revealed):
    room.find_by_label("toggle", "Show the right answer").set_value(is_revealed)
    return room.run()


def test_votes_and_steps_are_counted_and_the_answer_is_hidden_until_revealed(tab, host_provider):
    poll = POLLS["tool-error"]
    for option_index in (2, 2, 0):
        tab("break_it").fill("guess_tool-error", poll.options[option_index]).reload()
    tab("shop").select_step("ending").fill("quiz.how-many", "4").fill("quiz.how-many", "2")
    late_voter = tab("break_it", case="prompt-injection").click("Run")
    late_voter.fill("guess_prompt-injection", POLLS["prompt-injection"].options[0])
    room = open_live_tab(tab)

    select_poll(room, poll.question)
    assert get_bar_texts(room) == [
        f"**{count}** · {option}" for count, option in zip([1, 0, 2], poll.options, strict=True)
    ]
    set_revealed(room, True)
    assert ["Right" in text for text in get_bar_texts(room)] == [False, False, True]
    select_poll(room, next(each.text for each in SHOP.guide.quiz if each.id == "how-many"))
    assert get_bar_texts(room) == ["**0** · 2", "**0** · 3", "**1** · 4"]
    select_poll(room, POLLS["prompt-injection"].question)
    assert get_vote_counts(room) == [0, 0, 0]

    titles = {step.id: step.title for step in BREAK_IT.guide.steps}
    assert f"{titles['tool-crash']} :blue-badge[3 here]" in room.text
    assert f"{titles['poisoned-review']} :blue-badge[1 here]" in room.text
    assert "The quiz :blue-badge[1 here]" in room.text


def test_votes_are_locked_when_the_answer_is_revealed(tab, host_provider):
    poll = POLLS["tool-error"]
    voter = tab("break_it").fill("guess_tool-error", poll.options[0])
    room = open_live_tab(tab)
    select_poll(room, poll.question)
    assert get_vote_counts(set_revealed(room, True)) == [1, 0, 0]
    voter.fill("guess_tool-error", poll.options[2])
    tab("break_it").fill("guess_tool-error", poll.options[1])
    assert get_vote_counts(set_revealed(room, True)) == [1, 0, 0]
    assert get_vote_counts(set_revealed(room, False)) == [1, 1, 0]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"day": 20827, "spent": 41',
        b'{"day": 20827, "spent": Infinity, "paused": false}',
        b'{"day": 20827, "spent": -5, "paused": false}',
        b'{"day": 20827, "spent": 1, "paused": "no"}',
        b"\xff\xfe[]",
    ],
)
def test_corrupt_budget_file_pauses_the_budget(content):
    Path(FILE_NAME).write_bytes(content)
    budget = Budget()
    assert budget.is_paused
    assert f"{FILE_NAME} cannot be read" in budget.file_error


def test_corrupt_budget_file_is_reported_only_to_the_host(tab, host_provider):
    Path(FILE_NAME).write_bytes(b"")
    BUDGET.__init__()
    learner = tab("memory", "learn").ask("Hi")
    assert "paused" in learner.text
    assert FILE_NAME not in learner.text
    assert host_provider.chat_requests == []
    room = open_live_tab(tab)
    assert BUDGET.file_error in room.text
    assert FILE_NAME not in room.fill("paused", False).text
    assert learner.click("Try again").get_turns("memory")[-1].answer


def test_budget_file_of_the_previous_release_is_loaded():
    today = int(time.time() // SECONDS_PER_DAY)
    Path(FILE_NAME).write_text(f'{{"day": {today}, "spent": 120, "paused": true}}')
    budget = Budget()
    assert budget.get_remaining_tokens(Quota(1000)) == 880
    assert budget.is_paused
    assert not budget.file_error


def test_failure_to_save_the_pause_is_shown(tab, host_provider, monkeypatch):
    def fail_with_full_disk(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    room = open_live_tab(tab)
    monkeypatch.setattr(Path, "replace", fail_with_full_disk)
    assert f"saved to {FILE_NAME}: No space left on device" in room.fill("paused", True).text
    assert BUDGET.is_paused
    assert list(Path().glob(f"{FILE_NAME}*")) == []
