"""A simulated user who takes random actions in the app.

After each action, the screen, the browser's storage and the model's request must agree with what
the user last chose.
"""

import json
import random
import re

from playwright.sync_api import expect

from components.llm.choice import PROVIDER_LABELS
from tests.support.random_walk import checks
from tests.support.random_walk.expected_state import (
    HAT_ROW,
    HISTORY_LABELS,
    HOST_MODEL,
    LESSONS,
    OWN_KEY,
    OWN_MODEL,
    PRICES_BY_INPUT,
    PROMPT_FIELDS,
    PROVIDERS_BY_ROLE,
    STEP_COUNTS,
    ExpectedState,
)
from tests.support.runs import HOST_KEY
from tests.support.waiting import retry_assertions


class RandomWalk:
    """One user with `role`, in `window`. The same `seed` gives the same actions."""

    def __init__(self, window, server, provider, role, seed):
        self.window, self.page, self.server, self.provider = window, window.page, server, provider
        self.role, self.random = role, random.Random(seed)
        self.default_provider = PROVIDERS_BY_ROLE[role][0]
        self.expected = ExpectedState(self.default_provider)
        self.action_log = []
        self._enter_passcode()

    def take_actions(self, count):
        for _ in range(count):
            weights = self._get_action_weights()
            self._run_action(*self.random.choices(list(weights), list(weights.values())))

    def _run_action(self, action):
        self.action_log.append(f"{action.__name__} on {self.expected.page}")
        try:
            action()
            checks.check_screen(self.window, self.expected)
            retry_assertions(
                lambda: checks.check_storage(self.window, self.expected, self.default_provider)
            )
        except Exception as error:
            screenshot_path = self.server.directory / "failure.png"
            self.page.screenshot(path=screenshot_path)
            error.add_note(f"Screenshot: {screenshot_path}")
            error.add_note("\n  ".join(["Actions:", *self.action_log]))
            raise

    def _get_action_weights(self):
        """Return each action that the current page allows, with its relative probability."""
        page = self.expected.page
        weights = {self.follow_link: 4, self.select_provider: 1.5, self.view_provider: 1}
        weights |= {self.reload_page: 1.5, self.restart_server: 0.4}
        if page not in ("playground", "project"):  # these have an editor in place of Code
            weights |= {self.view_code: 0.5}
        if page in STEP_COUNTS:
            weights |= {self.change_step: 1.5, self.toggle_guide: 0.4}
        if page == "home":
            weights |= {self.ask_question: 1, self.start_over: 0.5}
        if page in PROMPT_FIELDS:
            weights |= {self.ask_question: 5, self.view_settings: 2}
            weights |= {self.edit_prompt: 3, self.reset_prompt: 0.5}
        if page in self.expected.history_modes:
            weights |= {self.set_history_mode: 1}
        if page == "shop":
            weights |= {self.toggle_orders: 1, self.edit_price: 1.5, self.edit_currency: 1}
        if page == "tools":
            weights |= {self.write_code: 4}
        if page == "playground":
            weights |= {self.write_program: 4}
        if page == "documents":
            weights |= {self.toggle_retrieval: 2}
        if page == "summarizer":
            weights |= {self.add_tone_variable: 0.5}
        return weights

    # Actions

    def follow_link(self):
        pages = [page for page in LESSONS if page not in (self.expected.page, "room")]
        weights = [5 if page in (*PROMPT_FIELDS, "tools") else 1 for page in pages]
        (self.expected.page,) = self.random.choices(pages, weights)
        title, sidebar = LESSONS[self.expected.page].title, self.page.get_by_test_id("stSidebar")
        link = sidebar.get_by_role("link", name=title)
        if not link.is_visible():
            sidebar.get_by_text("Going further").click()
        link.click()
        expect(self.page).to_have_title(re.compile(title))
        self.window.wait_for_idle()

    def reload_page(self):
        self.window.open(self.page.url.removeprefix(self.window.url))
        self.expected.has_own_key = False

    def restart_server(self):
        self.window.restart(self.server)
        self.expected.has_own_key = False

    def start_over(self):
        self.window.click("Start over").click_key("start_over").close_overlay()
        self.expected = ExpectedState(self.default_provider)
        self._enter_passcode()

    def change_step(self):
        if self.expected.is_guide_hidden:
            return self.toggle_guide()
        page = self.expected.page
        index = self.expected.step_indexes[page]
        offset = self.random.choice([1, 1] * (index < STEP_COUNTS[page]) + [-1] * (index > 0))
        self.window.click_key("step_next" if offset > 0 else "step_back")
        self.expected.step_indexes[page] += offset

    def write_code(self):
        self.expected.code[self.expected.build_task] = code = f"# Action {len(self.action_log)}\n"
        self.window.get_input("tool_code").fill(code)
        self.page.keyboard.press(self.random.choice(["ControlOrMeta+Enter", "Escape"]))
        self.window.wait_for_idle()

    def write_program(self):
        self.expected.program = f"# Action {len(self.action_log)}\n"
        self.window.get_input("playground_code").fill(self.expected.program)
        self.page.keyboard.press("Escape")
        self.window.wait_for_idle()

    def toggle_guide(self):
        self.window.click("Guide" if self.expected.is_guide_hidden else "Hide")
        self.expected.is_guide_hidden = not self.expected.is_guide_hidden

    def view_code(self):
        self.window.click("Code").expect_text("The code that runs").close_overlay()

    def select_provider(self):
        self.expected.provider = provider = self.random.choice(PROVIDERS_BY_ROLE[self.role])
        self.window.open_model_picker().select_option("Provider", PROVIDER_LABELS[provider])
        if provider == "compatible":
            self.page.get_by_role("textbox", name="URL").last.fill(f"{self.provider.url}/v1")
            self.page.keyboard.press("Tab")
            key_input = self.page.get_by_label("API key").first
            key_input.clear()
            key_input.press_sequentially(f"{OWN_KEY}\n", delay=40)
            self.window.wait_for_idle().select_option("Model", OWN_MODEL)
            self.expected.has_own_key = True
        self._close_popover()

    def view_provider(self):
        self.window.open_model_picker()
        picker, provider = self.page.get_by_test_id("stPopoverBody"), self.expected.provider
        provider_input = picker.get_by_role("combobox", name="Provider")
        expect(provider_input).to_have_value(PROVIDER_LABELS[provider])
        if provider == "compatible":
            expect(picker.get_by_label("URL")).to_have_value(f"{self.provider.url}/v1")
        self._close_popover()

    def view_settings(self):
        self._open_prompt_input()
        self._close_popover()

    def edit_prompt(self):
        prompt = f"Rule {len(self.action_log)}: be brief."
        if self.expected.page == "summarizer":
            prompt += " {website}"
        prompt_input = self._open_prompt_input()
        prompt_input.fill(prompt)
        self.expected.prompts[self.expected.page] = prompt
        if self.random.random() < 0.3:
            prompt_input.press("ControlOrMeta+Enter")
            self.window.wait_for_idle()
        self._close_popover()

    def reset_prompt(self):
        self._open_prompt_input()
        page = self.expected.page
        key, default = f"reset_{PROMPT_FIELDS[page].widget_key}", PROMPT_FIELDS[page].default
        is_edited = self.expected.prompts[page] != default
        expect(self.page.locator(f".st-key-{key} button")).to_be_enabled(enabled=is_edited)
        if is_edited:
            self.window.click_key(key)
        self.expected.prompts[page] = default
        self._close_popover()

    def add_tone_variable(self):
        """Click the example button that edits the template from outside its input."""
        self.window.click_key("tone_example")
        if "{tone}" not in (template := self.expected.prompts["summarizer"]):
            self.expected.prompts["summarizer"] = f"Sound {{tone}}. {template}"

    def set_history_mode(self):
        mode, page = self.random.choice(list(HISTORY_LABELS)), self.expected.page
        if page == "shop":
            self._open_prompt_input()
        self.window.click_text(HISTORY_LABELS[mode])
        self.expected.history_modes[page] = mode
        if page == "shop":
            self._close_popover()

    def toggle_orders(self):
        self.window.click_text("Orders")
        self.expected.orders = not self.expected.orders

    def toggle_retrieval(self):
        self.page.locator(".st-key-retrieval label").click()
        self.window.wait_for_idle()
        self.expected.retrieval = not self.expected.retrieval

    def edit_price(self):
        text = self.random.choice(list(PRICES_BY_INPUT))
        if self.expected.currency == "₹" or "Rs" not in text:
            self.window.type_cell(HAT_ROW, "price", text)
            self.expected.price = PRICES_BY_INPUT[text]

    def edit_currency(self):
        currency_input = self.window.click("File").get_input("currency")
        expect(currency_input).to_have_value(self.expected.currency)
        self.expected.currency = self.random.choice("₹€£")
        currency_input.fill(self.expected.currency)
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_role("dialog")).to_have_count(0)
        self.window.wait_for_idle()

    def ask_question(self):
        expected, request_count = self.expected, len(self.provider.chat_requests)
        question = self._submit_question()
        requests = self.provider.chat_requests[request_count:]
        if expected.is_key_missing:
            expect(self.page.get_by_test_id("stAlertContentError").last).to_contain_text("key")
            assert requests == []
            return
        if expected.provider == "offline":
            assert requests == []
            body, model = self._read_request_in_inspector(), "stand-in"
        else:
            is_own = expected.provider == "compatible"
            key, model = (OWN_KEY, OWN_MODEL) if is_own else (HOST_KEY, HOST_MODEL)
            assert requests[0].headers["authorization"] == f"Bearer {key}"
            body = requests[0].body
        assert body["model"] == model
        checks.check_request(body, question, expected)
        if expected.page in expected.questions:
            expected.questions[expected.page].append(question)
        if expected.page == "shop":
            answer = self.page.get_by_test_id("stChatMessage").last
            expect(answer).to_contain_text(f"hat is {expected.currency}{expected.price}.")

    # Parts of actions

    def _enter_passcode(self):
        if self.role == "learner":
            self.window.fill("passcode", "learn")

    def _submit_question(self):
        question = f"Question {len(self.action_log)}."
        if self.expected.page == "summarizer":
            text_input = self.window.click_text("Pasted text").get_input("pasted")
            expect(text_input).to_have_value(self.expected.pasted_text)
            text_input.fill(question)
            self.window.click_key("summarize")
            self.expected.pasted_text = question
            return question
        if self.expected.page == "shop":
            question += " How much is the hat?"
        self.window.ask(question)
        return question

    def _open_prompt_input(self):
        """Return the page's prompt input, after checking the settings that it shows."""
        page = self.expected.page
        if page != "summarizer":  # its template is outside Settings
            self.window.click("Settings")
        prompt_input = self.window.get_input(PROMPT_FIELDS[page].widget_key)
        expect(prompt_input).to_have_value(self.expected.prompts[page])
        if page == "shop":
            checks.check_history_mode(self.window, self.expected)
        return prompt_input

    def _close_popover(self):
        if self.random.random() < 0.5:
            self.page.keyboard.press("Escape")
        else:
            self.page.mouse.click(950, 90)
        expect(self.page.get_by_test_id("stPopoverBody")).to_have_count(0)
        self.window.wait_for_idle()

    def _read_request_in_inspector(self):
        self.window.click("Inspect").click("Request", "tab").click_text("Raw")
        body = json.loads(self.page.get_by_role("dialog").locator("code").last.text_content())
        self.window.close_overlay()
        return body
