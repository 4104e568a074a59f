"""The Project in Chromium, with its code running in Pyodide."""

import pytest
from playwright.sync_api import expect

from tests.support.project import ENDLESS_CODE, get_solution
from tests.support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("browser_assets")

RUNTIME_TIMEOUT = 240_000  # milliseconds; the first run waits for Python to start


def expect_result(app, text):
    expect(app.page.locator(".st-key-project_results")).to_contain_text(
        text, timeout=RUNTIME_TIMEOUT
    )
    return app.wait_for_idle()


def run_stage(app, code):
    """Click Run stage directly after typing `code`, before the editor has applied it."""
    app.get_input("project_code").fill(code)
    app.page.locator(".st-key-run button").click()


def test_a_learner_passes_a_stage_chats_stops_a_loop_and_reloads(window, offline_server):
    app = window(offline_server, "/project")
    page = app.page
    scroller = page.locator(".st-key-project_code .cm-scroller")
    expect(scroller).to_be_visible(timeout=RUNTIME_TIMEOUT)
    for key in ("project_editor", "project_results", "question"):
        expect(page.locator(f".st-key-{key}")).to_be_in_viewport(ratio=0.95)

    run_stage(app, "#" * 88)
    expect_result(app, "0 of 2 cases pass")
    assert scroller.evaluate("element => element.scrollWidth <= element.clientWidth")

    app.click_key("stage_approval").click_key("solution").click_key("use_solution")
    expect(app.get_input("project_code")).to_have_value(get_solution("approval"))
    page.locator(".st-key-run button").click()
    expect_result(app, "5 of 5 cases pass")

    app.send_question("Please refund 100 rupees for order A1004")
    expect_result(app, "Approve the call to")
    page.get_by_role("textbox", name="amount").fill("40")
    page.get_by_role("button", name="Approve").click()
    expect_result(app, "Add as a case")
    expect_result(app, "Refunded ₹40")

    run_stage(app, ENDLESS_CODE)
    page.locator(".st-key-stop button").click()
    expect_result(app, "Stopped at")
    run_stage(app, get_solution("agent"))
    expect_result(app, "0 of 5 cases pass")

    wait_until(lambda: "project.approval" in app.stored_sections.get("progress", {}))
    app.open("/project")
    expect_result(app, "Passed before, but failed in the last run: Stage 6")
    expect(app.get_input("project_code")).to_have_value(get_solution("agent"))
