"""An agent has only the tools that its task needs, unless the learner selects others."""

from components.lessons.tools.options import ToolsOptions

BUILT_IN_NAMES = ["calculate", "calculate_premium", "get_weather", "outdoor_seating"]


def get_selected_names(page):
    return [checkbox.label.strip("`") for checkbox in page.at.checkbox if checkbox.value]


def test_default_selection_follows_task_and_view(tab):
    page = tab("tools")
    assert get_selected_names(page) == ["delivery_fee"]
    assert get_selected_names(page.select_step("docstring")) == BUILT_IN_NAMES
    assert get_selected_names(page.select_step("own-agent")) == []
    assert get_selected_names(page.fill("view", "Tool list")) == BUILT_IN_NAMES


def test_choice_applies_to_every_task_until_it_is_reset(tab):
    page = tab("tools").fill("tool_on.get_weather", True).select_step("docstring")
    page = page.fill("tool_on.calculate", False).reload()
    assert get_selected_names(page) == BUILT_IN_NAMES[1:]
    assert get_selected_names(page.select_step("own-agent")) == ["get_weather"]
    assert get_selected_names(page.click_key("reset_tools")) == []


def test_selection_stored_as_changes_to_whole_tool_list_keeps_its_meaning(tab):
    page = tab("tools").select_step("own-agent")
    stored_changes = {"calculate": False, "get_price": True}
    page.session.state.update_options(ToolsOptions, enabled_tools=stored_changes)
    page = page.run().reload()
    assert get_selected_names(page) == ["get_price", *BUILT_IN_NAMES[1:]]
    assert get_selected_names(page.fill("tool_on.get_price", False)) == BUILT_IN_NAMES[1:]
