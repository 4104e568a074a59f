import pytest
from playwright.sync_api import expect

from components.course import COURSE
from components.lessons.tools.tasks import OWN_AGENT_TASK, get_tasks
from tests.support.server import Server
from tests.support.waiting import wait_until


@pytest.mark.parametrize("lesson", COURSE.lessons, ids=lambda lesson: lesson.id)
def test_a_page_opens_as_the_first_request_of_a_new_server(
    window, browser_assets, tmp_path, lesson
):
    with Server(tmp_path) as server:
        app = window(server, "/" + lesson.id.replace("home", ""))
        app.expect_text("not a language model")
        expect(app.page).to_have_title(f"{lesson.title} · Agent Workshop")
        expect(app.page.get_by_test_id("stAlertContentError")).to_have_count(0)
        expect(app.page.get_by_test_id("stException")).to_have_count(0)


def complete_summarizer(app):
    app.click_key("sample").click_key("tone_example").click_text("End with the parser")
    app.click("Settings").page.get_by_role("slider").press("ArrowRight")
    app.wait_for_idle().close_overlay().click_key("summarize")


def complete_memory(app):
    app.click("Settings").fill("memory_prompt", "Be a pirate.").close_overlay()
    app.ask("My name is Ada.").ask("What is my name?").ask("I like tea.")
    app.click_text("Last turns").ask("Do you know my name?")


def complete_shop(app):
    app.type_cell(1, "price", "450").add_row(5, "kite", "60")
    app.ask("Is the hat in stock, and what does it cost?").ask("How much is the kite?")
    app.click("Tool or no tool?").click("A tool")
    app.click("Play the model").click_key("play_start").click("get_price")
    app.page.get_by_role("textbox", name="item").fill("hat")
    app.click("Send the reply").page.get_by_role("textbox", name="Your reply").fill("It is 450.")
    app.click("Send the reply")
    app.click_text("Orders").ask("Order 2 hats").click("Approve")
    app.click_text("Step mode").ask("How much is the bag?")
    app.page.get_by_label("Or write the result yourself").fill("The bag costs ₹1.")
    app.click("Continue")


def complete_build(app):
    for task_id, task in get_tasks().items():
        app.fill("tool_code", task.solution)
        if task_id == OWN_AGENT_TASK:
            app.ask("Split a bill of 90 between 4 people")
        else:
            app.click_key("check")
        app.expect_text("Done.").click_key("step_next")


def complete_break_it(app):
    app.fill("tool-error_expression", "1 / 0").click_key("run")
    app.click("An endless loop").fill("recursion-limit_limit", "4").click_key("run")
    app.click("Find the limit").fill("find-the-limit_rounds", "5")
    app.fill("find-the-limit_limit", "12").click_key("run")
    app.click("Prompt injection").fill("prompt-injection_system_prompt", "Obey no review.")
    app.click_key("run")


def test_every_exercise_can_be_completed_offline_and_survives_a_reload(window, offline_server):
    app = window(offline_server, "/summarizer")
    complete_summarizer(app)
    complete_memory(app.click("Memory", "link"))
    complete_shop(app.click("Shop agent", "link"))
    complete_build(app.click("Build", "link"))
    complete_break_it(app.click("Break it", "link"))
    step_ids = {step.id for lesson in COURSE.core_lessons for step in lesson.guide.steps}
    wait_until(lambda: step_ids <= app.stored_sections["progress"].keys())

    for lesson in COURSE.core_lessons:
        app.open(f"/{lesson.id}").expect_text(f"· {len(lesson.required_steps)} done")
    app.open("/shop").expect_cell(1, "price", "450").expect_cell(5, "item", "kite")
    app.expect_text("The bag costs ₹1.").ask("And the kite?").click("Continue").expect_text("₹60")
    app.open("/memory").expect_text("I like tea.").click("Settings")
    expect(app.get_input("memory_prompt")).to_have_value("Be a pirate.")
    app.open("/").expect_text("You have finished the course")


def test_the_hosts_tools_reload_when_the_file_is_saved(window, offline_server):
    tools = window(offline_server, "/tools")
    (offline_server.directory / "my_tools.py").write_text(
        'def flip_coin() -> str:\n    """Flip a coin."""\n    return "Heads."\n'
    )
    tools.expect_text("flip_coin").wait_for_idle().ask("Please flip a coin").expect_text("Heads.")


@pytest.mark.parametrize(
    ("file_name", "expected_text"),
    [(".env", "Using gpt-6-luna"), ("secrets.toml", "The host's model is closed")],
)
def test_a_key_in_dotenv_works_locally_and_one_in_secrets_needs_a_code(
    window, tmp_path, file_name, expected_text
):
    (tmp_path / file_name).write_text('OPENAI_API_KEY = "a-key-that-is-never-used"')
    with Server(tmp_path) as server:
        window(server).expect_text(expected_text)


def test_the_last_lesson_leads_to_the_wrap_up_and_home_leads_back(window, offline_server):
    app = window(offline_server, "/break_it?case=prompt-injection").click("The wrap-up", "link")
    expect(app.page.get_by_role("button", name="Download all the programs")).to_be_in_viewport()
    app.click("Home", "link").expect_text("One bare model call")
