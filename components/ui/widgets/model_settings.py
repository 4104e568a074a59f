"""Saving the choice of model and its credentials, for the picker and the real-model dialog."""

from dataclasses import replace

from components.llm import choice
from components.llm.choice import ModelChoice
from components.ui.session import get_session
from components.ui.widgets.fields import Binding, bind_option_item

PICKER_KEY = "picker"  # the widget key of the picker's popover


def select_provider(provider: str) -> None:
    """Save `provider` as the picker's selection."""
    get_session().state.update_options(ModelChoice, provider=provider)


def select_model(provider: str, model: str) -> None:
    """Save `provider` and its `model` as the picker's selection."""
    select_provider(provider)
    bind_option_item(ModelChoice, "models", provider, "").save(model)


def bind_url(provider: str) -> Binding:
    """Return a binding that saves the URL without its login, which stays in server memory."""
    url_binding = bind_option_item(ModelChoice, "urls", provider, "")

    def save_url(typed_url: str) -> None:
        url, login = choice.split_login(typed_url)
        url_binding.save(url)
        update_credentials(provider, login=login)

    return Binding(url_binding.value, save_url)


def update_credentials(provider: str, **changes: str) -> None:
    """Apply `changes` to the credentials of `provider`, and save only whether there are any."""
    session = get_session()
    credentials = session.credentials[provider] = replace(session.credentials[provider], **changes)
    has_secret = bool(credentials.key or credentials.login)
    bind_option_item(ModelChoice, "has_secret", provider, False).save(has_secret)
