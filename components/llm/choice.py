"""The user's selection in the model picker, and its conversion to a `Connection`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from components.classroom.access import Access
from components.common.errors import ErrorCode, WorkshopError
from components.llm.connection import (
    HUMAN,
    MOCK_PROVIDERS,
    PROVIDERS,
    STAND_IN,
    Connection,
    create_host_connection,
    identify_provider,
    normalize_base_url,
)

SHARED_PROVIDER = "shared"  # the picker's entry through which a learner uses the host's model
PROVIDER_LABELS = {SHARED_PROVIDER: "The host's model"} | {
    name: preset.label for name, preset in PROVIDERS.items()
}


@dataclass(frozen=True)
class ModelChoice:
    """The picker's values. The browser stores them, so they include no key.

    The keys of each mapping are provider names.
    """

    provider: str = ""  # empty until the user selects one
    urls: Mapping[str, str] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)
    embedding_models: Mapping[str, str] = field(default_factory=dict)
    has_secret: Mapping[str, bool] = field(default_factory=dict)  # to prompt after a reload


@dataclass(frozen=True)
class ProviderCredentials:
    """The key or login that the user typed for one provider, kept only in server memory."""

    key: str = field(default="", repr=False)
    key_url: str = ""  # the URL that was selected when the key was typed
    login: str = field(default="", repr=False)  # user:password, from the URL


def list_providers(access: Access) -> list[str]:
    """Return the names of the providers that the picker offers to this user."""
    names = list(PROVIDERS)
    if access.settings.shared_provider and access.role == "learner":
        names.insert(1, SHARED_PROVIDER)
    return names


def get_default_provider(access: Access) -> str:
    """Return the provider for a user who has not selected one."""
    settings = access.settings
    provider = settings.provider or settings.shared_provider or "offline"
    if provider != settings.shared_provider:
        return provider
    return {"host": provider, "learner": SHARED_PROVIDER, "visitor": "offline"}[access.role]


def resolve_provider(saved: str, access: Access) -> str:
    """Return the provider for `saved` in the user's current role, or the default if unknown."""
    if saved == SHARED_PROVIDER and access.role == "host":
        return access.settings.shared_provider or SHARED_PROVIDER
    return saved if saved in PROVIDER_LABELS else get_default_provider(access)


def get_server_url(choice: ModelChoice, provider: str) -> str:
    """Return the URL typed for `provider`, or else its preset URL, which may be empty."""
    return choice.urls.get(provider, "").strip() or PROVIDERS[provider].url


def is_key_withheld(choice: ModelChoice, provider: str, credentials: ProviderCredentials) -> bool:
    """Return whether the key was typed for another URL, and so needs the user's confirmation."""
    return bool(credentials.key) and credentials.key_url != get_server_url(choice, provider)


def are_credentials_missing(
    choice: ModelChoice, provider: str, credentials: ProviderCredentials
) -> bool:
    """Return whether the user typed credentials earlier that this session does not have."""
    return choice.has_secret.get(provider, False) and not (credentials.key or credentials.login)


def create_connection(
    choice: ModelChoice, provider: str, credentials: ProviderCredentials, access: Access
) -> Connection:
    """Create the connection to `provider`. Raise if its key, URL or passcode is missing.

    The host's settings never apply to a typed URL.
    """
    if provider == "offline":
        return STAND_IN
    if provider == "human":
        return HUMAN
    if provider == SHARED_PROVIDER:
        return create_host_connection(access, access.require_passcode(), is_metered=True)

    preset, settings = PROVIDERS[provider], access.settings
    is_host = access.role == "host"
    key = "" if is_key_withheld(choice, provider, credentials) else credentials.key.strip()
    has_settings = provider == "ollama" or (
        provider == "openai" and (settings.openai_key or settings.openai_url)
    )
    uses_settings = is_host and has_settings and not choice.urls.get(provider, "").strip()
    if are_credentials_missing(choice, provider, credentials):
        raise WorkshopError(
            f"{preset.label} needs your key again: keys are never saved.",
            "Paste it under Model in the sidebar, or use the stand-in.",
            code=ErrorCode.MISSING_KEY,
        )
    if uses_settings:
        connection = create_host_connection(access, settings, provider)
    elif preset.needs_key and not key:
        raise WorkshopError(
            f"{preset.label} needs an API key.",
            "Paste one under Model in the sidebar, or use the stand-in.",
            code=ErrorCode.MISSING_KEY,
        )
    elif url := get_server_url(choice, provider):
        url = normalize_base_url(url, provider)
        url = url.replace("://", f"://{credentials.login}@", 1) if credentials.login else url
        name = identify_provider(url, provider)
        host_access = access if is_host else None
        connection = Connection(name, PROVIDERS[name].model, url, access=host_access)
    else:
        raise WorkshopError("The server URL is missing.", "Type it under Model in the sidebar.")
    model = choice.models.get(provider) or connection.model
    embedding_model = (
        choice.embedding_models.get(provider, "").strip() or connection.embedding_model
    )
    return replace(
        connection, model=model, embedding_model=embedding_model, key=key or connection.key
    )


def create_download_connection(choice: ModelChoice, provider: str, access: Access) -> Connection:
    """Create a connection with no key, so a download can name a model whose key is missing.

    A download cannot ask a person for replies, so Be the model is exported like the stand-in.
    """
    if provider in MOCK_PROVIDERS:
        return STAND_IN
    url = get_server_url(choice, provider) if provider in PROVIDERS else ""
    credentials = ProviderCredentials(key="placeholder", key_url=url)
    try:
        return replace(create_connection(choice, provider, credentials, access), key="")
    except WorkshopError:
        return STAND_IN


def split_login(url: str) -> tuple[str, str]:
    """Split `url` into the URL without `user:password`, and that login or ""."""
    scheme, separator, remainder = url.strip().rpartition("://")
    authority, slash, path = remainder.partition("/")
    login, _, host = authority.rpartition("@")
    return (scheme + separator + host + slash + path, login) if login else (url, "")
