"""Be the model in a browser: the form's fragment, full screen, and a reload during a call."""

from playwright.sync_api import expect

from tests.support.waiting import wait_until


def test_reply_in_full_screen_survives_a_reload(window, offline_server):
    shop = window(offline_server, "/shop").click("Play the model").click_key("play_start")
    form = shop.page.locator('[class*="st-key-be_the_model_"]')
    shop.click("get_price").page.get_by_role("textbox", name="item").fill("hat")
    shop.click_text("Full screen").click("Send the reply")
    expect(form).to_contain_text("399")
    expect(form).to_have_css("position", "fixed")
    wait_until(lambda: "399" in str(shop.stored_sections.get("chat.shop")))

    shop.open("/shop").expect_text("You, as the model").expect_text("This answer was stopped.")
    shop.click("Be the model").page.get_by_role("textbox", name="Your reply").fill("No hats today.")
    shop.click("Send the reply")
    expect(form).to_have_count(0)
    shop.expect_text("No hats today.")
