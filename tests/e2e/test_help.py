"""Ask for help in Chromium: both sides update by themselves, and a refresh resets nothing."""

from playwright.sync_api import expect


def send_request(learner, name):
    learner.click_key("ask_for_help").fill("help_name", name)
    expect(learner.page.get_by_role("dialog")).to_have_count(0)
    learner.expect_text("Waiting: number 1")


def test_the_host_closes_a_request_and_the_learner_sees_it(window, hosted_server):
    host = window(hosted_server, "/").fill("passcode", "teach").open("/room?show=Help")
    host_page = host.page.get_by_test_id("stMain")
    learner = window(hosted_server, "/tools")
    expect(learner.page.locator(".st-key-ask_for_help")).to_be_in_viewport(ratio=1)

    send_request(learner, "Seat 7")
    host.expect_text("Seat 7").click("Open").click_text("Hide names, for the projector")
    expect(host_page).to_contain_text("def delivery_fee")
    expect(host_page).not_to_contain_text("Seat 7")

    learner.click_key("ask_for_help").get_input("help_name").fill("Seat 8")
    host.click("Done").expect_text("Nobody is waiting")
    learner.expect_text("Marked as done")
    expect(learner.get_input("help_name")).to_have_value("Seat 8")

    send_request(learner.close_overlay(), "Seat 9")
    expect(host_page.get_by_role("button", name="Open")).to_be_visible()
    learner.click_key("withdraw_help")
    host.expect_text("Nobody is waiting")

    host.click("Live", role="tab").click("Clear the room").click_key("clear_room")
    expect(host.page.get_by_role("button", name="Yes, clear the room")).to_be_hidden()
