"""Build in a real browser: its layout, and its editor together with its chat."""

import threading

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from components.lessons.tools.tasks import get_tasks
from components.llm import stand_in
from tests.support.waiting import wait_until

DOUBLE_TOOL = 'def double(n: int) -> int:\n    """Double a number."""\n    return n * 2'


def test_write_view_opens_from_loops_view_and_click_applies_typed_code(window, offline_server):
    app = window(offline_server, "/tools?view=One+loop%2C+three+ways").click_text("Write")
    starting_code = get_tasks()["delivery-fee"].start
    expect(app.get_input("tool_code")).to_have_value(starting_code)
    code = starting_code.replace("return 0", "return max(40, 10 + 15 * kg)")
    app.get_input("tool_code").fill(code)
    app.click_key("check").expect_text("It passes.")
    app.get_input("tool_code").fill(f"{code}# Mine")
    expect(app.click("Next").get_input("tool_code")).not_to_have_value(f"{code}# Mine")
    expect(app.click("Back").get_input("tool_code")).to_have_value(f"{code}# Mine")
    app.ask("What is the delivery fee for 5 kg?").expect_text("The result is 85")


def test_chat_input_is_enabled_after_file_watcher_reruns_during_answer(window, hosted_server):
    request_received = threading.Event()
    reply_allowed = threading.Event()
    sockets = []

    def hold_reply(request):
        request_received.set()
        reply_allowed.wait(120)
        return stand_in.handle_request(request)

    def is_file_watcher_rerun(frame):
        return BackMsg.FromString(frame).rerun_script.is_auto_rerun

    def record_sockets(context):
        context.on("page", lambda page: page.on("websocket", lambda socket: sockets.append(socket)))

    hosted_server.provider.enqueue(hold_reply)
    app = window(hosted_server, "/tools", record_sockets)
    app.fill("passcode", "teach").send_question("Hi")
    assert request_received.wait(120)
    sockets[-1].wait_for_event("framesent", is_file_watcher_rerun, timeout=120_000)
    reply_allowed.set()
    app.expect_text("Hello!")
    expect(app.page.get_by_test_id("stChatInputTextArea")).to_be_enabled()


def test_schema_is_beside_editor_and_code_does_not_overflow(window, offline_server, browser_assets):
    app = window(offline_server, "/tools")
    editor = app.page.locator(".st-key-tool_code")
    scroller = editor.locator(".cm-scroller")
    schema = app.page.locator(".st-key-schema_side")

    def is_schema_beside_editor():
        editor_bounds, schema_bounds = editor.bounding_box(), schema.bounding_box()
        if not (editor_bounds and schema_bounds):
            return False
        return schema_bounds["x"] >= editor_bounds["x"] + editor_bounds["width"]

    for task in get_tasks().values():
        expect(app.get_input("tool_code")).to_have_value(task.start)
        wait_until(is_schema_beside_editor)
        wait_until(lambda: scroller.evaluate("e => e.scrollWidth <= e.clientWidth"))
        app.click("Next")


def test_next_task_scrolls_editor_into_view(window, offline_server):
    app = window(offline_server, "/tools")
    for kg in (1, 2, 3):
        app.ask(f"What is the delivery fee for {kg} kg?")
    expect(app.get_input("tool_code")).not_to_be_in_viewport()
    expect(app.click("Next").get_input("tool_code")).to_be_in_viewport(ratio=1)
    expect(app.ask("What is 8 * 9?").page.get_by_text("The result is 72")).to_be_in_viewport()


def test_typed_question_survives_rerun_that_applies_code(window, offline_server):
    app = window(offline_server, "/tools")
    question = "Double 21, please"
    app.get_input("tool_code").fill(DOUBLE_TOOL)
    chat_input = app.page.get_by_test_id("stChatInputTextArea")
    chat_input.click()
    app.page.keyboard.type(question, delay=80)
    expect(chat_input).to_have_value(question)
    app.expect_text("Double a number.").page.keyboard.press("Enter")
    app.expect_text("The result is 42.")
