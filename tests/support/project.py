"""Driving the Project page through AppTest, with the harness in a `FakeBrowser`."""

from components.lessons.project import case_runs, results, work
from components.lessons.project.options import ProjectWork
from tests.support import human_model
from tests.support.waiting import wait_until

ENDLESS_CODE = "print('started', flush=True)\nwhile True:\n    pass\n"


def get_solution(stage_id):
    """Return the whole agent.py at the end of the stage `stage_id`."""
    return next(stage.solution for stage in work.get_project().stages if stage.id == stage_id)


class ProjectPage:
    """The Project in `tab`. Each action waits until `browser` has finished what it started."""

    def __init__(self, tab, browser):
        self.tab, self.browser = tab, browser
        browser.attach(tab.session)

    @property
    def state(self):
        return self.tab.session.state

    @property
    def work(self):
        return self.state.get_options(ProjectWork)

    @property
    def chat(self):
        return self.state.chats["project"]

    @property
    def case_labels(self):
        return [expander.label for expander in self.tab.at.main.expander]

    def get_verdicts(self, is_live=False):
        """Return whether each case that has a result passed, by case id."""
        saved_results = results.get_results(self.state, is_live=is_live)
        return {case_id: result.is_passed for case_id, result in saved_results.items()}

    def write_code(self, code):
        self.tab.fill("project_code", code)
        return self

    def click_key(self, key):
        self.tab.click_key(key)
        return self.wait_for_idle()

    def click(self, label):
        self.tab.click(label)
        return self.wait_for_idle()

    def ask(self, message):
        """Send `message`, and return its turn once that has finished or paused."""
        self.tab.ask(message)
        self.wait_for_idle()
        return self.chat.turns[-1]

    def reply_with_text(self, text):
        """Answer the pending model call of Be the model with `text`."""
        human_model.send_text(self.tab, text)
        return self.wait_for_idle()

    def reply_with_call(self, tool_name, *argument_texts):
        """Answer the pending model call of Be the model with a tool call."""
        human_model.send_tool_call(self.tab, tool_name, *argument_texts)
        return self.wait_for_idle()

    def add_case(self, turn, **texts_by_key):
        """Add `turn` as a case, after typing `texts_by_key` into the dialog."""
        self.tab.click_key(f"add_case_{turn.id}")
        for key, text in texts_by_key.items():
            self.tab.get_widget(key).set_value(text)
        return self.click_key("save_case")

    def start_endless_case(self):
        """Run the stage on `ENDLESS_CODE`, and return its batch once the loop has started."""
        self.write_code(ENDLESS_CODE)
        case_batch = case_runs.find_latest_batch(self.tab.click_key("run").session)
        wait_until(lambda: case_batch.batch.turns[0].steps, timeout=300)
        return case_batch

    def wait_for_idle(self):
        case_batch = case_runs.find_latest_batch(self.tab.session)
        for job in filter(None, [case_batch and case_batch.batch, self.chat.run]):
            wait_until(job.idle.is_set, timeout=300)
        self.tab.run()
        return self
