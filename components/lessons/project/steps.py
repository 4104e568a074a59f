"""The steps that the Project's chat adds to a turn."""

from dataclasses import dataclass
from typing import ClassVar

from components.runtime.runs.steps import Footnote, LessonStep, Turn


@dataclass(frozen=True)
class AgentRestart(LessonStep):
    """agent.py was loaded again for this turn, so the agent has none of the earlier turns."""

    tag: ClassVar[str] = "AgentRestart"

    is_code_changed: bool  # otherwise the browser's Python was restarted

    @property
    def description(self) -> str:
        return "loaded agent.py again, with an empty checkpointer and a new data.db."

    @classmethod
    def build_footnote(cls, turn: Turn) -> Footnote:
        is_code_changed = turn.get_steps(cls)[0].is_code_changed
        cause = "your code changed" if is_code_changed else "of Stop or a page reload"
        return Footnote(
            f"The agent restarted here, because {cause}. "
            "It does not remember the messages above, and data.db is new."
        )


@dataclass(frozen=True)
class AgentAnswer(LessonStep):
    """What the agent returned, if that is not the text of the model's last reply."""

    tag: ClassVar[str] = "AgentAnswer"

    text: str
    structured_json: str = ""  # the structured response, if there is one

    @property
    def description(self) -> str:
        return "returned a structured response." if self.structured_json else "wrote the answer."

    @classmethod
    def build_footnote(cls, turn: Turn) -> Footnote:
        if turn.get_steps(cls)[0].structured_json:
            return Footnote("The structured response, which code can read:")
        return Footnote("Middleware or a tool wrote this answer. It is not the model's reply.")
