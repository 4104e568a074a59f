"""The guide: its content matches the lesson, and a learner can move through its steps."""

import re

import pytest

from components.common.errors import WorkshopError
from components.common.toml_files import read_toml_cached
from components.course import COURSE
from components.curriculum.guide import Guide, load_glossary
from components.export.model_setup import ModelSetup
from components.export.source import render_program
from components.ui.current_step import ENDING_STEP_ID
from tests.support.runs import create_session

LESSONS = {lesson.id: lesson for lesson in COURSE.lessons}
GUIDED_LESSONS = [lesson for lesson in COURSE.lessons if lesson.guide.steps]

for_each_guided_lesson = pytest.mark.parametrize(
    "lesson", GUIDED_LESSONS, ids=lambda lesson: lesson.id
)


def get_link_labels(page):
    return [link.proto.label for link in page.at.main.get("page_link")]


def read_step_code(page):
    """Open the guide's code expander, and return its code."""
    page.at.session_state["lines"] = True
    return page.run().at.code[0].value


@for_each_guided_lesson
def test_each_step_has_a_check_and_a_short_idea_with_glossary_terms(lesson):
    guide = lesson.guide
    glossary_terms = {term.lower() for term in load_glossary()}
    assert [step.id for step in guide.steps] == list(lesson.step_checks)
    assert guide.mistake
    assert guide.quiz
    assert "](https://docs.langchain.com/" in guide.read_more
    for step in guide.steps:
        sentence_count = len(re.findall(r"[.?](?:\s|$)", step.idea))
        assert 2 <= sentence_count <= 4, step.id
        for term in re.findall(r"\*\*(.+?)\*\*", step.idea.lower()):
            assert {term, term.removesuffix("s")} & glossary_terms, term


def test_step_and_quiz_ids_are_unique():
    guides = [lesson.guide for lesson in GUIDED_LESSONS]
    ids = [item.id for guide in guides for item in (*guide.steps, *guide.quiz)]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda lesson: lesson.id)
def test_each_numbered_comment_has_an_explanation(lesson):
    for program in lesson.build_programs(create_session()):
        numbers = re.findall(r"# (\d)\. ", render_program(program, ModelSetup()))
        explanations = lesson.guide.comments[program.file_name]
        assert list(map(int, numbers)) == list(range(1, len(explanations) + 1))


@for_each_guided_lesson
def test_next_visits_each_step_and_then_the_review(tab, lesson):
    page = tab(lesson.id)
    assert page.get_widget("step_back").disabled
    for step in lesson.guide.steps:
        assert step.title in page.text
        assert step.task in page.text
        assert step.happened not in page.text
        if step.code:
            assert read_step_code(page).startswith(f"# {step.code}. ")
        page.click_key("step_next")
    assert lesson.guide.mistake in page.text
    assert page.get_widget("step_next").disabled
    assert lesson.guide.steps[-1].title in page.reload().click_key("step_back").text


def test_completed_step_shows_its_explanation_in_the_same_run(tab):
    text = tab("shop").ask("How much is the hat?").text
    assert f"**Done.** {LESSONS['shop'].guide.steps[0].happened}" in text
    assert "Try it." not in text


def test_continue_leads_to_the_next_step_and_then_to_the_next_lesson(tab):
    page = tab("shop").ask("How much is the hat?")
    assert get_link_labels(page) == []
    assert "Step 2 of 5 · 1 done" in page.click("Go to step 2").text
    assert get_link_labels(page.select_step("new-item")) == ["Next lesson: Build"]
    assert "Stretch 1 of 3 · 0 done" in page.click("Go to stretch 1").text


def test_home_and_the_guides_count_the_same_steps(tab):
    page = tab("home")
    home_labels = [bar.text for bar in page.at.progress]
    for lesson, home_label in zip(COURSE.core_lessons, home_labels, strict=True):
        step_count = re.search(r"Step 1 of (\d+)", page.switch_page(lesson.id).text)[1]
        assert f"0/{step_count} done" in home_label, lesson.id


def test_step_code_contains_the_learners_values(tab):
    page = tab("shop").edit_table({1: {"price": "12,50"}}).select_step("new-price")
    assert '"hat": 12.5' in read_step_code(page)


def test_step_opens_its_case_and_case_link_opens_its_step(tab):
    page = tab("break_it").click_key("step_next").click_key("step_next")
    assert "The model asks for a tool again and again" in page.text
    assert "A limit can be too low" in tab("break_it", case="find-the-limit").text


def test_wrong_quiz_answer_is_explained(tab):
    (question,) = [item for item in LESSONS["shop"].guide.quiz if item.id == "how-many"]
    page = tab("shop").select_step(ENDING_STEP_ID).fill("quiz.how-many", "2")
    assert f"Not correct. {question.why}" in page.text


def test_guide_stays_collapsed_on_other_pages_and_keeps_the_code_button(tab):
    page = tab("memory").click_key("fold").reload().switch_page("shop")
    assert "Try it." not in page.text
    assert "def get_price" in page.click_key("code").text
    assert "Try it." in page.click("Guide").text


def test_glossary_lists_the_current_steps_terms_first(tab):
    page = tab("memory").select_step("window").click("Glossary")
    (glossary,) = [item.value for item in page.at.markdown if "**ToolMessage**" in item.value]
    assert glossary.index("**token**") < glossary.index("**agent**")


@pytest.mark.parametrize(
    ("text", "expected_pattern"),
    [
        ('lead = "a', "line 1|end of document"),
        ('lead = "a"\nlaed = 1', "laed"),
        ('lead = "a"\n[[steps]]', "field `id`"),
        ('lead = "a"\nsteps = "Hi"', "array.*steps"),
    ],
)
def test_invalid_guide_file_error_names_the_problem(tmp_path, text, expected_pattern):
    path = tmp_path / "guide.toml"
    path.write_text(text)
    with pytest.raises(WorkshopError, match=f"guide.toml cannot be read.*({expected_pattern})"):
        read_toml_cached(path, Guide)


def test_guide_file_may_have_a_bom_and_crlf_line_endings(tmp_path):
    lesson = COURSE.core_lessons[0]
    text = (lesson.directory / "guide.toml").read_text("utf-8")
    path = tmp_path / "guide.toml"
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert read_toml_cached(path, Guide) == lesson.guide
