"""The host's settings, from Streamlit's secrets, the environment and `.env`, in that order."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from components.common.errors import WorkshopError
lazy from components.common import env_file

# A key that was copied from an example, such as `sk-...` or `your-api-key`.
PLACEHOLDER_KEY = re.compile(
    r"\.\.\.|…|^<.*>$|your[-_ ]?(\w+[-_ ])*key|^(sk-)?x{3,}$", re.IGNORECASE
)
INTEGER = re.compile(r"[0-9]+([,_][0-9]{3})*")
NEXT_STEP = "The host can fix it in .env or in the app's secrets."
# Ollama handles calls one at a time, so it is better that they wait in the app's queue.
OLLAMA_PARALLEL_CALLS = 2


@dataclass(frozen=True)
class Quota:
    """Limits on learners' use of the host's model. The defaults suit 50 people for 90 minutes."""

    daily_tokens: int = 5_000_000
    calls_per_minute: int = 30
    output_tokens: int = 2_000
    parallel_calls: int = 64


@dataclass(frozen=True)
class Settings:
    """The host's configuration, as described in docs/settings.md. `repr` omits the secrets."""

    pack: str = ""
    provider: str = ""
    openai_key: str = field(default="", repr=False)
    openai_url: str = ""
    openai_model: str = "gpt-6-luna"
    openai_embedding_model: str = ""
    ollama_key: str = field(default="", repr=False)
    ollama_url: str = "127.0.0.1:11434"
    ollama_model: str = "qwen3"
    ollama_embedding_model: str = ""
    passcode: str = field(default="", repr=False)
    host_code: str = field(default="", repr=False)
    has_key_in_secrets: bool = False  # in Streamlit's secrets, as on Community Cloud
    preloads_python: bool = True  # in the background, for the Playground
    quota: Quota = Quota()

    @property
    def expects_other_users(self) -> bool:
        """Whether the app is shared. If so, even a local browser must enter the host code."""
        return bool(self.passcode or self.host_code or self.has_key_in_secrets)

    @property
    def shared_provider(self) -> str | None:
        """The provider of the host's model, or None if the host has configured no model."""
        if self.provider == "ollama":
            return "ollama"
        has_custom_server = self.provider == "openai" and self.openai_url
        return "openai" if self.openai_key or has_custom_server else None


class _SettingReader:
    """Reads each setting from the first of `sources` in which it is not empty."""

    def __init__(self, *sources: Mapping[str, object]) -> None:
        self._sources = sources

    def read_string(self, name: str, default: str = "") -> str:
        values = (source.get(name) for source in self._sources)
        texts = (str(value).strip() for value in values if value is not None)
        text = next(filter(None, texts), default)
        if "\N{REPLACEMENT CHARACTER}" in text:
            raise WorkshopError(
                f"The setting {name} has an unreadable character, because .env is not in UTF-8.",
                "The host can save the file again with the UTF-8 encoding.",
            )
        return text

    def read_key(self, name: str) -> str:
        """Read an API key. A placeholder counts as no key."""
        key = self.read_string(name)
        return "" if PLACEHOLDER_KEY.search(key) else key

    def read_integer(self, name: str, default: int, *, minimum: int = 1) -> int:
        """Read an integer, which may have thousands separators, and raise it to `minimum`."""
        text = self.read_string(name, str(default))
        if not INTEGER.fullmatch(text):
            raise WorkshopError(f"The setting {name} must be a whole number.", NEXT_STEP)
        return max(int(text.replace(",", "")), minimum)


def load_settings(secrets: Mapping[str, object]) -> Settings:
    """Read the settings from `secrets`, the environment and `.env` in the working directory.

    Raise `WorkshopError` if a setting is invalid.
    """
    env_path = Path.cwd() / ".env"
    env_values = env_file.parse_env_file(env_path.read_bytes()) if env_path.is_file() else {}
    reader = _SettingReader(secrets, os.environ, env_values)

    provider = reader.read_string("WORKSHOP_PROVIDER").lower()
    if provider not in ("", "offline", "openai", "ollama"):
        cause = "The setting WORKSHOP_PROVIDER must be offline, openai or ollama."
        raise WorkshopError(cause, NEXT_STEP)
    passcode = reader.read_string("WORKSHOP_PASSCODE")
    host_code = reader.read_string("WORKSHOP_HOST_CODE")
    if passcode and passcode == host_code:
        raise WorkshopError("WORKSHOP_PASSCODE and WORKSHOP_HOST_CODE must differ.", NEXT_STEP)

    return Settings(
        pack=reader.read_string("WORKSHOP_PACK"),
        provider=provider,
        openai_key=reader.read_key("OPENAI_API_KEY"),
        openai_url=reader.read_string("OPENAI_BASE_URL") or reader.read_string("OPENAI_API_BASE"),
        openai_model=reader.read_string("OPENAI_MODEL", Settings.openai_model),
        openai_embedding_model=reader.read_string("OPENAI_EMBEDDING_MODEL"),
        ollama_key=reader.read_key("OLLAMA_API_KEY"),
        ollama_url=reader.read_string("OLLAMA_HOST", Settings.ollama_url),
        ollama_model=reader.read_string("OLLAMA_MODEL", Settings.ollama_model),
        ollama_embedding_model=reader.read_string("OLLAMA_EMBEDDING_MODEL"),
        passcode=passcode,
        host_code=host_code,
        has_key_in_secrets=any(name.upper().endswith("_KEY") for name in secrets),
        preloads_python=reader.read_integer("WORKSHOP_PRELOAD_PYTHON", 1, minimum=0) > 0,
        quota=_read_quota(reader, provider),
    )


def _read_quota(reader: _SettingReader, provider: str) -> Quota:
    parallel_calls = OLLAMA_PARALLEL_CALLS if provider == "ollama" else Quota.parallel_calls
    return Quota(
        daily_tokens=reader.read_integer("WORKSHOP_DAILY_TOKENS", Quota.daily_tokens, minimum=0),
        calls_per_minute=reader.read_integer("WORKSHOP_CALLS_PER_MINUTE", Quota.calls_per_minute),
        output_tokens=reader.read_integer("WORKSHOP_OUTPUT_TOKENS", Quota.output_tokens),
        parallel_calls=reader.read_integer("WORKSHOP_PARALLEL_CALLS", parallel_calls),
    )
