"""Reading the host's settings."""

from pathlib import Path

import pytest

from components.common import settings
from components.common.errors import WorkshopError

ROOT = Path(__file__).parents[2]
ENV_FILE_TEXT = '# Schlüssel\nOPENAI_API_KEY = "sk-abc123"\nexport WORKSHOP_PASSCODE=grüße \n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_env_file_is_read_with_any_unicode_encoding_and_line_ending(encoding, newline):
    Path(".env").write_bytes(ENV_FILE_TEXT.replace("\n", newline).encode(encoding))
    loaded = settings.load_settings({})
    assert (loaded.openai_key, loaded.passcode) == ("sk-abc123", "grüße")


def test_value_in_an_unknown_encoding_is_rejected():
    Path(".env").write_bytes("WORKSHOP_PASSCODE=grün".encode("cp1252"))
    with pytest.raises(WorkshopError, match=r"WORKSHOP_PASSCODE .* not in UTF-8"):
        settings.load_settings({})
    Path(".env").write_bytes("# Schlüssel\nWORKSHOP_PASSCODE=green".encode("cp1252"))
    assert settings.load_settings({}).passcode == "green"


def test_malformed_line_is_reported_by_number_without_its_content():
    Path(".env").write_text('OPENAI_MODEL=a\n\n\nOPENAI_API_KEY="secret\n')
    with pytest.raises(WorkshopError, match=r"Line 4 of \.env") as error:
        settings.load_settings({})
    assert "secret" not in str(error.value)


def test_openai_api_base_is_an_alias_for_the_url():
    assert settings.load_settings({"OPENAI_API_BASE": "http://a/v1"}).openai_url == "http://a/v1"


def test_precedence_is_secrets_then_environment_then_env_file(monkeypatch):
    Path(".env").write_text("OPENAI_MODEL=a\nOLLAMA_MODEL=a\nWORKSHOP_PASSCODE=a")
    monkeypatch.setenv("OLLAMA_MODEL", "b")
    monkeypatch.setenv("WORKSHOP_PASSCODE", "b")
    loaded = settings.load_settings({"WORKSHOP_PASSCODE": 1234})
    assert (loaded.openai_model, loaded.ollama_model, loaded.passcode) == ("a", "b", "1234")


@pytest.mark.parametrize("key", ["", "sk-...", "<key>", "your-api-key-here", "sk-your_key"])
def test_placeholder_key_is_ignored(key):
    assert settings.load_settings({"OPENAI_API_KEY": key}).shared_provider is None


def test_example_env_file_gives_the_defaults(monkeypatch):
    monkeypatch.delenv("WORKSHOP_PRELOAD_PYTHON")
    Path(".env").write_bytes((ROOT / ".env.example").read_bytes())
    assert settings.load_settings({}) == settings.Settings()


def test_integer_may_have_thousands_separators():
    assert (
        settings.load_settings({"WORKSHOP_DAILY_TOKENS": "1,000,000"}).quota.daily_tokens == 10**6
    )


@pytest.mark.parametrize(
    "secrets",
    [
        {"WORKSHOP_PROVIDER": "gemini"},
        {"WORKSHOP_DAILY_TOKENS": "1.5M"},
        {"WORKSHOP_PASSCODE": "a", "WORKSHOP_HOST_CODE": "a"},
    ],
)
def test_error_names_the_invalid_setting(secrets):
    with pytest.raises(WorkshopError, match=next(iter(secrets))):
        settings.load_settings(secrets)


def test_daily_tokens_may_be_zero():
    assert settings.load_settings({"WORKSHOP_DAILY_TOKENS": 0}).quota.daily_tokens == 0


@pytest.mark.parametrize(
    ("value", "passcode"),
    [
        ("room #5", "room #5"),
        ("room #5 # for Monday", "room #5"),
        ("room  # for Monday", "room"),
        ('"room # 5" # for Monday', "room # 5"),
        ("pa${x}ss", "pa${x}ss"),
        ('"pa${HOME}ss"', "pa${HOME}ss"),
        ("a=b #1  ", "a=b #1"),
    ],
)
def test_passcode_is_read_literally(value, passcode):
    Path(".env").write_text(f"\nWORKSHOP_PASSCODE={value}\nOPENAI_API_KEY=sk-abc #work\n")
    loaded = settings.load_settings({})
    assert (loaded.passcode, loaded.openai_key) == (passcode, "sk-abc")
