"""The Playground in Chromium, with the real runtime. All tests but the last share one start."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import Window, remove_jspi
from tests.support.waiting import wait_until

START_TIMEOUT_MILLISECONDS = 400_000
STREAM_PROGRAM = """from langchain.chat_models import init_chat_model
for chunk in init_chat_model("openai:any").stream("Hi"):
    print(chunk.text, end="", flush=True)
"""
# Keeps each websocket, and drops the outgoing messages while `window.dropCount` is positive.
CONTROL_SOCKET = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  window.socket = this;
  if (window.dropCount > 0) window.dropCount--;
  else send.call(this, data);
};"""


class PlaygroundWindow(Window):
    @property
    def output(self):
        return self.page.locator(".st-key-program_output")

    def start_program(self, source):
        self.get_input("playground_code").fill(source)
        self.page.locator(".st-key-run button").click()
        return self

    def expect_output(self, text):
        expect(self.output).to_contain_text(text, timeout=START_TIMEOUT_MILLISECONDS)
        return self

    def send_input(self, prompt, text):
        field = self.output.get_by_role("textbox", name=prompt)
        expect(field).to_be_visible(timeout=START_TIMEOUT_MILLISECONDS)
        field.fill(text)
        field.press("Enter")
        return self

    def follow_link(self, title):
        self.page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
        expect(self.page.get_by_role("heading", level=1).first).to_contain_text(title)
        return self


@pytest.fixture(scope="module")
def playground(chromium, hosted_server, browser_assets):
    context = chromium.new_context(viewport={"width": 1366, "height": 768})
    context.add_init_script(CONTROL_SOCKET)
    window = PlaygroundWindow(context.new_page(), hosted_server.url).open("/playground")
    yield window.fill("passcode", "learn")
    context.close()


def test_first_program_runs_with_everything_in_view(playground):
    playground.page.locator(".st-key-run button").click()
    playground.expect_output("tool: It is sunny in Paris.").expect_output("2 model calls")
    for key in ("playground_code", "run", "stop", "program_output"):
        expect(playground.page.locator(f".st-key-{key}")).to_be_in_viewport(ratio=0.99)
    playground.click("Inspect").click("Request", "tab").expect_text("get_weather").close_overlay()


def test_tokens_reach_the_output_before_the_reply_ends(playground, hosted_server):
    provider = hosted_server.provider
    provider.enqueue(provider.build_paused_response("Early ", "and late"))
    playground.start_program(STREAM_PROGRAM).expect_output("Early")
    expect(playground.output).not_to_contain_text("late")
    provider.resume_event.set()
    playground.expect_output("Early and late").expect_output("finished")


def test_output_stays_text_and_the_traceback_names_the_line(playground):
    playground.get_input("playground_code").fill('print("<b>**é😀**</b>")\nundefined_name\n')
    playground.get_input("playground_code").press("ControlOrMeta+Enter")
    playground.expect_output("<b>**é😀**</b>").expect_output("NameError on line 2")
    expect(playground.page.locator(".cm-error-line")).to_have_text("undefined_name")


def test_stop_ends_an_endless_loop_and_the_next_run_works(playground):
    playground.start_program("print('looping')\nwhile True: pass").expect_output("looping")
    playground.page.locator(".st-key-stop button").click()
    playground.expect_output("was stopped").start_program("print(6 * 7)").expect_output("42")


def test_run_survives_a_page_switch_a_reconnect_and_lost_packets(playground):
    source = "print('sum', sum(int(input(f'Number {n}?')) for n in range(3)))"
    playground.start_program(source).send_input("Number 0", "1")
    expect(playground.output.get_by_role("textbox", name="Number 1")).to_be_focused()
    playground.follow_link("Documents").follow_link("Playground").send_input("Number 1", "20")
    playground.expect_output("Number 2").page.evaluate("window.dropCount = 1")
    playground.page.wait_for_function("window.dropCount === 0")
    playground.page.evaluate("(window.oldSocket = window.socket).close()")
    playground.page.wait_for_function("window.socket !== window.oldSocket")
    playground.send_input("Number 2", "300").expect_output("sum 321")


def test_edit_and_run_opens_the_lessons_program(playground):
    playground.follow_link("Shop").wait_for_idle().click_key("code")
    playground.page.get_by_role("button", name="Edit and run").first.click()
    playground.page.locator(".st-key-run button").click()
    playground.send_input("You:", "How much is the hat?").expect_output("₹399")
    playground.send_input("You:", "quit").expect_output("shop_agent.py finished")


def test_reload_ends_the_run_and_keeps_the_code(playground):
    source = "input('Waiting')"
    playground.start_program(source).expect_output("Waiting")
    wait_until(lambda: source in playground.stored_sections["options.playground"].values())
    playground.open("/playground")
    expect(playground.get_input("playground_code")).to_have_value(source)
    expect(playground.page.locator(".st-key-stop button")).to_be_disabled()


def test_browser_without_jspi_is_told_what_to_do(window, hosted_server, browser_assets):
    page = window(hosted_server, "/playground", remove_jspi).expect_text("Chrome or Edge 137").page
    page.locator(".st-key-run button").click()
    expect(page.locator(".st-key-program_output")).to_contain_text("Chrome or Edge 137")
