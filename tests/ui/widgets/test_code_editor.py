"""The server's side of the code editor. tests/e2e/test_code_editor.py has the browser's."""

from components.lessons.tools.options import SavedCode


def get_saved_code(page):
    return page.get_options(SavedCode).by_task["delivery-fee"]


def test_pasted_code_is_repaired_and_note_lasts_until_next_edit(tab):
    page = tab("tools").fill("tool_code", "```python\na\xa0= “b”\n```")
    assert page.get_widget("tool_code").value == get_saved_code(page) == 'a = "b"'
    assert "Markdown fences, curly quotes, non-breaking spaces" in page.run().text
    assert "curly quotes" not in page.fill("tool_code", 'a = "c"').text


def test_repair_is_only_offered_if_code_has_another_syntax_error(tab):
    page = tab("tools").fill("tool_code", "if “a”")
    assert get_saved_code(page) == "if “a”"
    assert "curly quotes" in page.text
    assert get_saved_code(page.click_key("tool_code_repair")) == 'if "a"'
