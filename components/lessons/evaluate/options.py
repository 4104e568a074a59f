"""The saved options of the Evaluate page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from components.curriculum.options import LessonOptions


@dataclass(frozen=True)
class EvaluateOptions(LessonOptions):
    """The mappings are by configuration name. A missing value follows the shop and the picker."""

    configuration_count: Literal[1, 2, 3] = 1
    questions: str | None = None  # None is the pack's question set
    providers: Mapping[str, str] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)  # by "NAME.PROVIDER"
    prompts: Mapping[str, str] = field(default_factory=dict)  # for the shop agent
    agent: Literal["shop", "project"] = "shop"
    project_prompts: Mapping[str, str] = field(default_factory=dict)  # missing is agent.py's own
    stage_ids: list[str] | None = None  # None is the passed stages and the learner's own cases
