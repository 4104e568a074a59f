"""The body of the Evaluate page, for the selected agent."""

import inspect

import streamlit as st

from components.harness.cases import scoring
from components.lessons.evaluate import claims, shop_scoring
from components.lessons.evaluate.options import EvaluateOptions
from components.lessons.evaluate.views import configurations, shop
from components.ui.session import get_session
lazy from components.lessons.evaluate.views import project


def render_evaluation(*, has_project: bool) -> None:
    """Render the selectors and the selected agent's evaluation.

    `has_project` is false if the pack hides the Project, which leaves only the shop agent.
    """
    is_project = has_project and get_session().state.get_options(EvaluateOptions).agent == "project"
    is_running = is_project and bool(project.find_running_batch())
    with st.container(horizontal=True, gap="medium"):
        if has_project:
            # Only the project's view connects to the browser's Python, so it must stay open.
            configurations.render_agent_selector(disabled=is_running)
        configuration_count = configurations.render_count_selector()
    if is_project:
        project.render_project_evaluation(configuration_count, was_running=is_running)
    else:
        shop.render_shop_evaluation(configuration_count)


def read_scoring_source() -> dict[str, str]:
    """Return the source of the checks by file name, for the Code dialog."""
    modules = {"scoring.py": scoring, "shop_scoring.py": shop_scoring, "claims.py": claims}
    return {file_name: inspect.getsource(module) for file_name, module in modules.items()}
