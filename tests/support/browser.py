"""Driving the app in Chromium, as a user does."""

import json

from playwright.sync_api import expect

from tests.support.script_runs import ScriptRunMonitor
from tests.support.waiting import wait_until

STORAGE_PREFIX = "agent-workshop."
COLUMN_PIXELS = {"item": 80, "price": 205, "stock": 280}
HEADER_PIXELS, ROW_PIXELS = 35, 30

# Resolves to true if the page stays fully rendered for 12 frames, which is longer than Streamlit's
# 150 ms debounce of a table edit. Frames, unlike a timer, slow down when the machine is busy.
STAYS_RENDERED = """async () => {
    for (let frame = 0; frame < 12; frame++) {
        await new Promise(requestAnimationFrame);
        const main = document.querySelector('[data-testid="stMain"]');
        const isRestoring = main && getComputedStyle(main, '::before').content.includes('Loading');
        const isLoading = document.querySelector('[data-testid="stSkeleton"]');
        const isIdle = document.querySelector('[data-test-script-state="notRunning"]');
        if (isRestoring || isLoading || !isIdle) return false;
    }
    return true;
}"""


def remove_jspi(context):
    """Make the browser look too old for Python, so that no page spends CPU time on loading it."""
    context.add_init_script("delete WebAssembly.Suspending")


class Window:
    """One browser tab on the server at `url`. Each action waits until the app is idle again."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        page.set_default_timeout(120_000)  # other workers may be using both cores
        self._runs = ScriptRunMonitor(page)

    def open(self, path):
        self.page.goto(self.url + path)
        expect(self.page.get_by_role("heading", level=1).first).to_be_visible()
        self.page.wait_for_function("window.agentWorkshopEvents")  # the page's scripts have loaded
        return self.wait_for_idle()

    def wait_for_idle(self):
        """Wait until no script run is requested or running, and the page has started no other."""

        def is_idle():
            was_busy, finished_count = self._runs.is_busy, self._runs.finished_count
            return (
                self.page.evaluate(STAYS_RENDERED)
                and not (was_busy or self._runs.is_busy)
                and self._runs.finished_count == finished_count
            )

        wait_until(is_idle, timeout=120)
        return self

    def restart(self, server):
        """Restart `server`, and wait until the open page has reconnected by itself."""
        is_connected = '[data-test-connection-state="CONNECTED"]'
        server.stop()
        expect(self.page.locator(is_connected)).to_have_count(0)
        server.start()
        expect(self.page.locator(is_connected)).to_have_count(1, timeout=90_000)
        return self.wait_for_idle().wait_for_idle()

    @property
    def stored_sections(self):
        """The entries of each section in the browser's storage."""
        return {
            key.removeprefix(STORAGE_PREFIX): json.loads(text)["entries"]
            for key, text in self.page.evaluate("({...localStorage})").items()
            if key.startswith(STORAGE_PREFIX)
        }

    def get_input(self, key):
        return self.page.locator(f".st-key-{key}").locator("input, textarea").first

    def open_model_picker(self):
        self.page.get_by_test_id("stSidebar").get_by_role("button", name="Model").click()
        return self.wait_for_idle()

    def select_option(self, label, option):
        combobox = self.page.get_by_role("combobox", name=label).filter(visible=True).last
        # A scroll event closes the list, so the scrolling must end before the click.
        combobox.evaluate("(element) => element.scrollIntoView({block: 'center'})")
        self.wait_for_idle()
        combobox.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.wait_for_idle()

    def expect_text(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).last).to_be_visible()
        return self

    def send_question(self, question):
        self.page.get_by_test_id("stChatInputTextArea").fill(question)
        expect(self.page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()
        self.page.keyboard.press("Enter")
        return self

    def ask(self, question):
        return self.send_question(question).expect_text(question).wait_for_idle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).filter(visible=True).last.click()
        return self.wait_for_idle()

    def click_key(self, key):
        """Click the button with the widget key `key`."""
        self.page.locator(f".st-key-{key} button").filter(visible=True).last.click()
        return self.wait_for_idle()

    def click_text(self, text):
        self.page.get_by_text(text, exact=True).filter(visible=True).last.click()
        return self.wait_for_idle()

    def fill(self, key, value):
        """Enter `value` in the text input or text area with the widget key `key`, and apply it."""
        field = self.get_input(key)
        field.fill(value)
        is_text_area = field.evaluate("element => element.tagName") == "TEXTAREA"
        field.press("ControlOrMeta+Enter" if is_text_area else "Enter")
        return self.wait_for_idle()

    def close_overlay(self):
        if (close := self.page.get_by_role("dialog").get_by_role("button", name="Close")).count():
            close.click()
        else:
            self.page.keyboard.press("Escape")
        return self.wait_for_idle()

    @property
    def table(self):
        return self.page.get_by_test_id("stSidebar").get_by_test_id("stDataFrame")

    def get_table_point(self, row, x):
        """Return the page coordinates of the table's `row`, at `x` pixels from its left edge."""
        bounds = self.table.bounding_box()
        return bounds["x"] + x, bounds["y"] + HEADER_PIXELS + ROW_PIXELS * (row + 0.5)

    def type_cell(self, row, column, value):
        expect(self.table.locator("canvas").first).to_be_visible()
        editor = self.page.locator("#portal").locator("input, textarea")

        def open_editor():  # a click selects a cell, and a click on a selected cell opens it
            self.page.mouse.click(*self.get_table_point(row, COLUMN_PIXELS[column]), delay=50)
            self.wait_for_idle()
            return editor.is_visible()

        wait_until(open_editor)
        editor.fill(value)
        self.wait_for_idle()
        editor.press("Enter")
        return self.wait_for_idle()

    def paste_cells(self, row, column, text):
        expect(self.table.locator("canvas").first).to_be_visible()
        self.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        self.wait_for_idle().table.click(trial=True)  # waits until the sidebar has stopped moving
        self.page.mouse.click(*self.get_table_point(row, COLUMN_PIXELS[column]), delay=50)
        self.wait_for_idle().page.keyboard.press("ControlOrMeta+V")
        return self.wait_for_idle()

    def add_row(self, row, item, price):
        self.page.mouse.click(*self.get_table_point(row, COLUMN_PIXELS["item"]), delay=50)
        self.wait_for_idle().close_overlay()
        return self.type_cell(row, "item", item).type_cell(row, "price", price)

    def delete_row(self, row):
        self.page.mouse.click(*self.get_table_point(row, 15), delay=50)
        return self.click("Delete row")

    def expect_cell(self, row, column, value):
        position = list(COLUMN_PIXELS).index(column) + 1
        expect(self.table.get_by_test_id(f"glide-cell-{position}-{row}")).to_have_text(value)
        return self
