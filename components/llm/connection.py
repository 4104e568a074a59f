"""Provider presets, and `Connection`: the model, URL, key and permissions for a call."""

import hashlib
import ipaddress
import re
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, urlsplit, urlunsplit

from components.classroom.access import Access
from components.common.errors import ErrorCode, WorkshopError
from components.common.settings import Settings
from components.llm.ollama_host import parse_ollama_host


@dataclass(frozen=True)
class ProviderPreset:
    """The defaults for one provider in the model picker."""

    label: str
    url: str = ""
    model: str = ""
    needs_key: bool = False
    input_tokens: int = 3_000  # a safe prompt size, used if the model's limit is unknown
    embedding_model: str = ""
    fixed_temperature_models: str = ""  # matches models that ignore or reject `temperature`


PROVIDERS = {
    "offline": ProviderPreset(
        "Offline stand-in", "http://stand-in/v1", "stand-in", input_tokens=30_000
    ),
    "human": ProviderPreset("Be the model", "http://you/v1", "you", input_tokens=30_000),
    "openai": ProviderPreset(
        "OpenAI",
        "https://api.openai.com/v1",
        Settings.openai_model,
        needs_key=True,
        embedding_model="text-embedding-3-small",
    ),
    "anthropic": ProviderPreset(
        "Anthropic",
        "https://api.anthropic.com/v1",
        "claude-haiku-5-5",
        needs_key=True,
        input_tokens=20_000,
        fixed_temperature_models=r"claude-(?!3|\w+-4-[0-6])",  # every model after 4.6
    ),
    "gemini": ProviderPreset(
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "gemini-flash-lite-latest",
        needs_key=True,
        input_tokens=60_000,
        embedding_model="gemini-embedding-2",
        # Every model from 3.5 Flash-Lite on, and the Flash aliases, which point to those.
        fixed_temperature_models=r"gemini-(3\.5-flash-lite|3\.[6-9]|[4-9]|flash-)",
    ),
    "groq": ProviderPreset(
        "Groq",
        "https://api.groq.com/openai/v1",
        "openai/gpt-oss-20b",
        needs_key=True,
        input_tokens=5_000,
    ),
    "openrouter": ProviderPreset(
        "OpenRouter", "https://openrouter.ai/api/v1", needs_key=True, input_tokens=12_000
    ),
    "compatible": ProviderPreset("OpenAI-compatible server"),
    "ollama": ProviderPreset(
        "Ollama", Settings.ollama_url, Settings.ollama_model, input_tokens=6_000
    ),
}
MOCK_PROVIDERS = ("offline", "human")  # the app itself serves them, with no key and no network


@dataclass(frozen=True)
class Connection:
    """Everything that the transport needs to call one model."""

    provider: str
    model: str
    url: str = field(repr=False)
    key: str = field(default="", repr=False)
    is_from_settings: bool = False  # only a URL from the settings receives the host's headers
    access: Access | None = None  # set if each call requires the learner or host role
    is_metered: bool = False  # true for a learner on the host's model
    embedding_model: str = ""  # if empty, `get_embedding_model` selects one

    @property
    def is_offline(self) -> bool:
        return self.provider == "offline"

    @property
    def is_human(self) -> bool:
        """Whether the learner writes each reply."""
        return self.provider == "human"

    @property
    def is_mock(self) -> bool:
        return self.provider in MOCK_PROVIDERS

    @property
    def requires_public_address(self) -> bool:
        """Whether an untrusted user may have typed `url`, so that it must not be private."""
        preset = PROVIDERS[self.provider]
        return self.access is None and not (preset.needs_key and self.url == preset.url)

    @property
    def has_fixed_temperature(self) -> bool:
        pattern = PROVIDERS[self.provider].fixed_temperature_models
        return bool(pattern and re.search(pattern, self.model))

    @property
    def label(self) -> str:
        return "Stand-in" if self.is_offline else self.model or PROVIDERS[self.provider].label

    @property
    def base_url(self) -> str:
        """`url` without its query string, to which the clients would append the path."""
        return self.url.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query))

    @property
    def openai_url(self) -> str:
        """The base URL of the server's OpenAI-compatible API."""
        return f"{self.base_url}/v1" if self.provider == "ollama" else self.base_url

    @property
    def fingerprint(self) -> str:
        """A hash that identifies the server and model, and reveals neither URL nor login."""
        identity = f"{self.base_url.rpartition('@')[2]} {self.model}"
        return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:12]


STAND_IN = Connection("offline", PROVIDERS["offline"].model, PROVIDERS["offline"].url)
HUMAN = Connection("human", PROVIDERS["human"].model, PROVIDERS["human"].url)


def create_host_connection(
    access: Access, settings: Settings, provider: str = "", *, is_metered: bool = False
) -> Connection:
    """Create a connection from the host's `settings`, for `provider` or else the shared one."""
    if not (provider := provider or settings.shared_provider or ""):
        raise WorkshopError(
            "The host is not sharing a model.",
            "Choose another under Model in the sidebar, or use the stand-in.",
            code=ErrorCode.ACCESS_DENIED,
        )
    if provider == "ollama":
        model, url, key = settings.ollama_model, settings.ollama_url, settings.ollama_key
        embedding_model = settings.ollama_embedding_model
    else:
        model, url, key = settings.openai_model, settings.openai_url, settings.openai_key
        embedding_model = settings.openai_embedding_model
    url = normalize_base_url(url or PROVIDERS[provider].url, provider)
    provider = identify_provider(url, provider)
    if provider != "ollama" and model == Settings.openai_model:  # OPENAI_MODEL is not set
        model = PROVIDERS[provider].model or model
    connection = Connection(provider, model, url, key, is_from_settings=True, access=access)
    return replace(connection, is_metered=is_metered, embedding_model=embedding_model)


def identify_provider(url: str, selected_provider: str) -> str:
    """Return the preset whose base URL is `url`, or else `selected_provider`."""
    if selected_provider == "ollama":
        return selected_provider
    presets = (name for name, preset in PROVIDERS.items() if preset.needs_key and preset.url == url)
    return next(presets, selected_provider)


def normalize_base_url(url: str, provider: str) -> str:
    """Convert a typed `url`, or a value of OLLAMA_HOST, to a base URL. Raise if it is invalid."""
    if provider == "ollama":
        url = parse_ollama_host(url)
    has_scheme = "://" in url
    try:
        parts = urlsplit(url if has_scheme else f"//{url}")
        host, _ = parts.hostname or "", parts.port  # `port` raises if it is not a number
    except ValueError:
        host = ""
    if not host or " " in host:
        raise WorkshopError(
            "The model server's URL is not valid.",
            "It should look like http://127.0.0.1:11434 or https://example.com/v1.",
        )
    scheme = parts.scheme or ("http" if _is_private_host(host) else "https")
    netloc = parts.netloc
    if host == "0.0.0.0":  # a listening address, which Windows cannot connect to
        netloc = netloc.replace(host, "127.0.0.1")
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    if provider == "ollama":
        path = path.removesuffix("/v1").removesuffix("/api")
    return urlunsplit((scheme, netloc, path, parts.query, ""))


def _is_private_host(host: str) -> bool:
    """Return whether `host` is a private IP address, or a name with no domain."""
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host
