"""Every change that the harness makes to a library. Each is applied on import."""

import functools
import importlib
import sys
from typing import Any

from .channel import get_channel
from .network import patch_urllib
from .providers import ProviderAliasImporter
from .replacement import patch_on_import
from .transport.http_clients import patch_httpx, patch_requests


@functools.cache
def install_patches() -> None:
    """Apply the patches for the rest of the process. A second call does nothing."""
    sys.meta_path.insert(0, ProviderAliasImporter())
    patch_on_import(
        {
            "httpx": patch_httpx,
            "httpx2": patch_httpx,
            "requests": patch_requests,
            "urllib.request": patch_urllib,
            "langchain_core.tracers.context": _register_recorder,
            "langchain_ollama.chat_models": _skip_model_validation,
            "langchain_ollama.embeddings": _skip_model_validation,
            "langchain_ollama.llms": _skip_model_validation,
            "langchain_openai.chat_models.base": _estimate_token_counts,
            "langchain_openai.embeddings.base": _skip_tokenization,
            "langsmith.run_trees": _disable_tracing,
        }
    )


def _register_recorder(module: Any) -> None:
    """Add the recorder to the callbacks of every chain, model and tool."""
    recorder = importlib.import_module(".recorder", __package__)  # it imports LangChain
    module.register_configure_hook(recorder.CurrentRecorder(), inheritable=True)


def _skip_model_validation(module: Any) -> None:
    """Accept any model name with `validate_model_on_init`, because the host selects the model."""
    module.validate_model = lambda client, model_name: None


def _estimate_token_counts(module: Any) -> None:
    """Count tokens without tiktoken, which downloads its vocabulary."""
    message_utilities = importlib.import_module("langchain_core.messages.utils")

    def count_message_tokens(model: Any, messages: Any, tools: Any = None, **options: Any) -> int:
        get_channel().write_note("Token counts are estimates, because tiktoken is not available.")
        return int(message_utilities.count_tokens_approximately(messages, tools=tools))

    module.BaseChatOpenAI.get_num_tokens_from_messages = count_message_tokens
    module.BaseChatOpenAI.get_num_tokens = lambda model, text: count_message_tokens(model, [text])


def _skip_tokenization(module: Any) -> None:
    """Make `OpenAIEmbeddings` send text. By default it sends tiktoken's token ids."""
    initialize = module.OpenAIEmbeddings.__init__

    def initialize_without_tokenizer(embeddings: Any, /, **options: Any) -> None:
        initialize(embeddings, **options | {"check_embedding_ctx_length": False})

    module.OpenAIEmbeddings.__init__ = initialize_without_tokenizer


def _disable_tracing(module: Any) -> None:
    """Ignore `LANGSMITH_TRACING`, which many tutorials set. The upload could only fail."""
    module.configure(enabled=False)
