"""The code editor in a real browser, on Build's page, with CodeMirror and as a text area."""

import contextlib
import re

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from components.lessons.tools.tasks import get_tasks
from tests.support.browser import Window
from tests.support.waiting import wait_until

MODULES_URL = "**/modules.json.gz"
STARTING_CODE = get_tasks()["delivery-fee"].start
TYPED_CODE = 'def double(n: int) -> int:\n"""Double a number."""\nif n > 9:\nreturn 0\nreturn n * 2'
INDENTED_CODE = (
    "def double(n: int) -> int:\n"
    '    """Double a number."""\n'
    "    if n > 9:\n"
    "        return 0\n"
    "    return n * 2"
)

pytestmark = pytest.mark.usefixtures("browser_assets")
with_both_editors = pytest.mark.parametrize("editor_type", ["codemirror", "textarea"])


class Network:
    """Controls when the browser's messages reach the server, and when CodeMirror's file arrives."""

    def __init__(self):
        self.module_routes = []
        self._held_messages = None

    def intercept(self, context):
        context.route(MODULES_URL, lambda route: self.module_routes.append(route))
        context.route_web_socket("**/stream", self._route_socket)

    def hold_messages(self):
        self._held_messages = []

    def release_messages(self):
        while self._held_messages:  # more can arrive during `send`
            self._upstream.send(self._held_messages.pop(0))
        self._held_messages = None

    def release_messages_through(self, text):
        """Send the held messages up to the first that has `text`. Return whether there is one.

        A timer's rerun does not count, because its fragment does not render the editor.
        """

        def is_match(message):
            is_auto_rerun = BackMsg.FromString(message).rerun_script.is_auto_rerun
            return text.encode() in message and not is_auto_rerun

        if not any(map(is_match, self._held_messages)):
            return False
        message = b""
        while not is_match(message):
            message = self._held_messages.pop(0)
            self._upstream.send(message)
        return True

    def discard_messages(self):
        self._held_messages = None

    def _route_socket(self, socket):
        upstream = self._upstream = socket.connect_to_server()
        socket.on_message(lambda message: self._forward_message(upstream, message))

    def _forward_message(self, upstream, message):
        if self._held_messages is None:
            upstream.send(message)
        else:
            self._held_messages.append(message)


@pytest.fixture
def network():
    return Network()


@pytest.fixture
def editor_type():
    return "codemirror"


@pytest.fixture
def app(window, offline_server, network, editor_type):
    app = window(offline_server, "/tools", network.intercept)
    if editor_type == "codemirror":
        load_codemirror(app, network)
    yield app
    app.page.context.unroute_all(behavior="ignoreErrors")


def wait_for_network(app, condition):
    """Playwright runs the handlers of `Network` only during a call to the browser."""
    wait_until(lambda: app.page.evaluate("true") and condition())


def load_codemirror(app, network):
    wait_for_network(app, lambda: network.module_routes)
    network.module_routes.pop().continue_()
    expect(app.page.locator(".st-key-tool_code .cm-editor")).to_be_visible()


def get_textbox(app):
    return app.page.locator(".st-key-tool_code").get_by_role("textbox", name="Your Python code")


def clear_editor(app):
    get_textbox(app).click()
    press_keys(app, "ControlOrMeta+A", "Delete")


def press_keys(app, *keys):
    for key in keys:
        app.page.keyboard.press(key)


def expect_code(app, code):
    expect(app.get_input("tool_code")).to_have_value(code)
    if app.page.locator(".cm-editor").count():
        wait_until(lambda: app.page.locator(".cm-line").all_text_contents() == code.split("\n"))


def expect_saved_code(app, code, task="delivery-fee"):
    wait_until(lambda: app.stored_sections.get("options.code", {}).get(f"by_task.{task}") == code)


@contextlib.contextmanager
def leave_without_saving(app, network):
    """Lose every message that the block causes, and then unload the page."""
    network.hold_messages()
    yield
    app.page.goto(f"{app.url}/_stcore/health")
    network.discard_messages()


@with_both_editors
def test_keyboard_indents_undoes_applies_and_leaves(app):
    clear_editor(app)
    app.page.keyboard.type(TYPED_CODE)
    expect_code(app, INDENTED_CODE)
    expect(get_textbox(app)).to_have_css("font-family", re.compile("monospace"))
    press_keys(app, "ControlOrMeta+A", "Shift+Tab")
    expect_code(app, INDENTED_CODE.replace("\n    ", "\n"))
    press_keys(app, "ControlOrMeta+Z", "ControlOrMeta+Enter", "Escape")
    expect(app.page.locator(".st-key-check button")).to_be_focused()
    expect_saved_code(app, INDENTED_CODE)


@with_both_editors
def test_reruns_lose_no_keystroke_and_pause_saves_code(app):
    clear_editor(app)
    line = "# The quick brown fox.\n"
    for _ in range(5):  # each line is typed while the one before it is being applied
        app.page.keyboard.type(line, delay=8)
        press_keys(app, "ControlOrMeta+Enter")
    app.page.keyboard.type("# Not applied")
    expect_saved_code(app, line * 5 + "# Not applied")
    expect(get_textbox(app)).to_be_focused()


@with_both_editors
def test_typing_continues_while_server_replaces_code(app, network):
    clear_editor(app)
    network.hold_messages()
    app.page.keyboard.insert_text("a = “b”")
    press_keys(app, "ControlOrMeta+Enter")
    app.page.keyboard.type("  # one")
    wait_for_network(app, lambda: network.release_messages_through("a = “b”"))
    app.expect_text("Repaired in the pasted code").page.keyboard.type(" two")
    expect_code(app, "a = “b”  # one two")
    network.release_messages()
    expect_saved_code(app, 'a = "b"  # one two')
    expect_code(app, 'a = "b"  # one two')


def test_click_after_typing_uses_new_code_and_replacement_can_be_undone(app):
    get_textbox(app).click()
    press_keys(app, "ControlOrMeta+End", "Backspace", "Backspace")
    app.page.keyboard.type("max(40, 10 + 15 * kg)")
    app.click_key("check").expect_text("It passes.")
    app.click("Start again").click("Replace my code").close_overlay()
    expect_code(app, STARTING_CODE)
    get_textbox(app).press("ControlOrMeta+Z")
    expect_saved_code(app, STARTING_CODE.replace("0\n", "max(40, 10 + 15 * kg)"))


def test_late_typing_stays_with_its_task_and_survives_page_switch(app, network):
    clear_editor(app)
    network.hold_messages()
    app.page.locator(".st-key-step_next button").click()
    get_textbox(app).click()
    app.page.keyboard.type("# late")
    network.release_messages()
    expect_code(app, get_tasks()["docstring"].start)
    expect_code(app.click("Back"), "# late")
    get_textbox(app).click()
    press_keys(app, "ControlOrMeta+End", "!")
    app.click("Memory", "link").click("Build", "link")
    expect_saved_code(app, "# late!")
    assert list(app.stored_sections["options.code"]) == ["by_task.delivery-fee"]


@pytest.mark.parametrize("editor_type", ["textarea"])
def test_codemirror_takes_over_text_and_caret_during_typing(app, network):
    clear_editor(app)
    app.page.keyboard.type("print()")
    press_keys(app, "ArrowLeft", "1")
    load_codemirror(app, network)
    app.page.keyboard.type("23")
    expect_saved_code(app, "print(123)")
    expect_code(app, "print(123)")


@pytest.mark.parametrize("editor_type", ["textarea"])
def test_editor_works_if_codemirror_cannot_be_fetched(app, network):
    wait_for_network(app, lambda: network.module_routes)
    network.module_routes.pop().abort()
    app.fill("tool_code", INDENTED_CODE).expect_text("Double a number.")


def test_error_line_colors_and_search(app):
    app.fill("tool_code", "import math\nprint(1 2)\n")
    expect(app.page.locator(".cm-error-line")).to_have_text("print(1 2)")
    keyword = app.page.locator(".cm-line span", has_text="import")
    expect(keyword).to_have_css("color", "rgb(122, 36, 184)")
    app.page.emulate_media(color_scheme="dark")
    expect(keyword).to_have_css("color", "rgb(217, 166, 255)")
    get_textbox(app).press("ControlOrMeta+f")
    app.page.keyboard.type("math")
    expect(app.page.locator(".cm-searchMatch")).to_have_text("math")
    press_keys(app, "Escape")
    expect(get_textbox(app)).to_be_focused()
    app.fill("tool_code", "")
    expect_code(app, "")
    expect(app.page.locator(".cm-error-line")).to_have_count(0)


def test_reload_restores_code_that_never_reached_server(app, network):
    app.click("Next").fill("tool_code", "# saved")
    expect_saved_code(app, "# saved", "docstring")
    with leave_without_saving(app, network):
        app.get_input("tool_code").fill("# saved\n# typed")
    expect_code(app.open("/tools"), "# saved\n# typed")
    expect_saved_code(app, "# saved\n# typed", "docstring")


@pytest.mark.parametrize("editor_type", ["textarea"])
def test_another_tab_restores_code_that_never_reached_server(app, network):
    with leave_without_saving(app, network):
        app.get_input("tool_code").fill("# typed")
    other_tab = Window(app.page.context.new_page(), app.url).open("/tools")
    expect_saved_code(other_tab, "# typed")


@pytest.mark.parametrize("editor_type", ["textarea"])
def test_draft_does_not_overwrite_newer_code_from_another_tab(app, network):
    other_tab = Window(app.page.context.new_page(), app.url).open("/tools")
    with leave_without_saving(app, network):
        app.get_input("tool_code").fill("# older")
    expect_saved_code(other_tab.fill("tool_code", "# newer"), "# newer")
    app.open("/tools").click_key("check").expect_text("Not yet.")
    expect_code(app, "# newer")


def test_start_over_discards_drafts(app):
    app.get_input("tool_code").fill("# mine")
    app.click("Home", "link").click("Start over").click_key("start_over")
    wait_until(lambda: "options.code" not in app.stored_sections)
    app.open("/tools").click_key("check").expect_text("expected 40, and got 0")
    expect_code(app, STARTING_CODE)
