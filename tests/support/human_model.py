"""Replying as the model through the form, in a `Tab`."""

from components.llm.choice import ModelChoice


def open_as_model(tab, page, **query):
    """Open `page` with Be the model selected."""
    opened = tab(page, **query)
    opened.session.state.update_options(ModelChoice, provider="human")
    return opened.run()


def list_runs(page):
    session = page.session
    chat_runs = [chat.run for chat in session.state.chats.values() if chat.run]
    return chat_runs + [run for batch in session.batches.values() for run in batch.runs]


def get_pending_call(page):
    (call,) = [run.pending_call for run in list_runs(page) if run.pending_call]
    return call


def get_form_widget(page, suffix):
    return page.at.get_by_key(f"reply_{get_pending_call(page).id}.{suffix}")


def click_form_button(page, suffix):
    get_form_widget(page, suffix).click()
    return page.run()


def add_tool_call(page, tool_name, *argument_texts):
    """Add a call to `tool_name`, and type `argument_texts` in the order of its parameters."""
    call = get_pending_call(page)
    names = [function.name for function in call.request.callable_functions]
    click_form_button(page, f"tool{names.index(tool_name)}")
    call_id = call.draft["calls"][-1].id
    for index, text in enumerate(argument_texts):
        get_form_widget(page, f"call{call_id}.{index}").set_value(text)
    return page


def send_tool_call(page, tool_name, *argument_texts):
    return click_form_button(add_tool_call(page, tool_name, *argument_texts), "send")


def send_text(page, text):
    get_form_widget(page, "text").set_value(text)
    return click_form_button(page, "send")
