"""What a random walk has chosen so far, and the values that it chooses from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from components.course import COURSE
from components.lessons.documents.options import DocumentsOptions
from components.lessons.memory.options import MemoryOptions
from components.lessons.shop.options import ShopOptions
from components.lessons.summarizer.options import SummarizerOptions
from components.lessons.tools.tasks import OWN_AGENT_TASK, get_tasks


class PromptField(NamedTuple):
    widget_key: str
    option_name: str
    default: str


LESSONS = {lesson.id: lesson for lesson in COURSE.lessons}
STEP_COUNTS = {
    page: len(lesson.guide.steps) for page, lesson in LESSONS.items() if lesson.guide.steps
}
PROMPT_FIELDS = {
    "summarizer": PromptField("template", "template", SummarizerOptions().template),
    "memory": PromptField("memory_prompt", "system_prompt", MemoryOptions().system_prompt),
    "shop": PromptField("shop_prompt", "system_prompt", ShopOptions().system_prompt),
    "documents": PromptField("documents_prompt", "system_prompt", DocumentsOptions().system_prompt),
}
HISTORY_LABELS = {"all": "History on", "last": "Last turns", "off": "Off"}
PROVIDERS_BY_ROLE = {  # the first is the role's default; Groq gets no key, so it is never called
    "visitor": ["offline", "groq"],
    "learner": ["shared", "offline", "groq"],
    "host": ["openai", "offline", "compatible"],
}
PRICES_BY_INPUT = {"12,50": "12.50", "Rs. 499": "499", "7": "7", "1,299.5": "1299.50"}
HOST_MODEL, OWN_MODEL, OWN_KEY = "hosts-model", "stand-in", "my-own-key"
HAT_ROW = 1


@dataclass
class ExpectedState:
    """The last value chosen for each setting. The dictionaries are by page, except `code`."""

    provider: str
    page: str = "home"
    has_own_key: bool = False
    prompts: dict = field(
        default_factory=lambda: {page: prompt.default for page, prompt in PROMPT_FIELDS.items()}
    )
    history_modes: dict = field(default_factory=lambda: {"memory": "all", "shop": "all"})
    questions: dict = field(default_factory=lambda: {"memory": [], "shop": []})
    orders: bool = False
    currency: str = "₹"
    price: str = "399"
    pasted_text: str = ""
    program: str = ""  # in the Playground; empty until it is edited
    retrieval: bool = True
    step_indexes: dict = field(default_factory=lambda: dict.fromkeys(STEP_COUNTS, 0))
    code: dict = field(default_factory=dict)  # by Build task
    is_guide_hidden: bool = False

    @property
    def build_task(self):
        return [*get_tasks(), OWN_AGENT_TASK][self.step_indexes["tools"]]

    @property
    def is_key_missing(self):
        return self.provider == "groq" or (self.provider == "compatible" and not self.has_own_key)
