"""Aliases for the provider packages that are not installed, such as `langchain_anthropic`.

The host's model answers every call, so `ChatAnthropic` can be `ChatOpenAI` under another name.
Each alias states that in a note.
"""

import importlib
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .channel import get_channel
from .workspace import PLACEHOLDER_KEY

# The modules and classes that `init_chat_model` and `init_embeddings` import.
CLASS_NAMES = {
    "langchain_anthropic": ["ChatAnthropic"],
    "langchain_aws": [
        "BedrockEmbeddings",
        "ChatAnthropicBedrock",
        "ChatAnthropicMantle",
        "ChatBedrock",
        "ChatBedrockConverse",
        "ChatOpenAIMantle",
    ],
    "langchain_azure_ai": [],
    "langchain_azure_ai.chat_models": ["AzureAIOpenAIApiChatModel"],
    "langchain_azure_ai.embeddings": ["AzureAIOpenAIApiEmbeddingsModel"],
    "langchain_baseten": ["ChatBaseten"],
    "langchain_cohere": ["ChatCohere", "CohereEmbeddings"],
    "langchain_deepseek": ["ChatDeepSeek"],
    "langchain_fireworks": ["ChatFireworks"],
    "langchain_google_genai": ["ChatGoogleGenerativeAI", "GoogleGenerativeAIEmbeddings"],
    "langchain_google_vertexai": ["ChatVertexAI", "VertexAIEmbeddings"],
    "langchain_google_vertexai.model_garden": ["ChatAnthropicVertex"],
    "langchain_groq": ["ChatGroq"],
    "langchain_huggingface": ["ChatHuggingFace", "HuggingFaceEmbeddings"],
    "langchain_ibm": ["ChatWatsonx"],
    "langchain_litellm": ["ChatLiteLLM"],
    "langchain_meta": ["ChatMetaModel"],
    "langchain_mistralai": ["ChatMistralAI", "MistralAIEmbeddings"],
    "langchain_nvidia_ai_endpoints": ["ChatNVIDIA"],
    "langchain_openrouter": ["ChatOpenRouter"],
    "langchain_perplexity": ["ChatPerplexity"],
    "langchain_together": ["ChatTogether"],
    "langchain_upstage": ["ChatUpstage"],
    "langchain_xai": ["ChatXAI"],
}

# The OpenAI client's parameter for each parameter that an alias keeps. The others are ignored.
_MODEL_PARAMETERS = dict.fromkeys(("model", "model_id", "model_name"), "model")
_CHAT_PARAMETERS = (
    _MODEL_PARAMETERS
    | dict.fromkeys(("max_tokens", "max_output_tokens", "max_tokens_to_sample"), "max_tokens")
    | dict.fromkeys(("stop", "stop_sequences"), "stop")
    | {name: name for name in ("temperature", "top_p", "streaming", "disable_streaming")}
    | {name: name for name in ("name", "tags", "metadata", "callbacks", "cache", "rate_limiter")}
)


class ProviderAliasImporter:
    """The finder and loader of the modules in `CLASS_NAMES`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in CLASS_NAMES:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for class_name in CLASS_NAMES[module.__name__]:
            setattr(module, class_name, _create_alias(module.__name__, class_name))


def _create_alias(module_name: str, class_name: str) -> type:
    is_chat_model = "Embeddings" not in class_name
    base_name = "ChatOpenAI" if is_chat_model else "OpenAIEmbeddings"
    base_class = getattr(importlib.import_module("langchain_openai"), base_name)
    parameters = _CHAT_PARAMETERS if is_chat_model else _MODEL_PARAMETERS

    def initialize(client: Any, /, **options: Any) -> None:
        get_channel().write_note(
            f"{module_name} is not installed here, so {class_name} uses {base_name}'s code. "
            "Options that only its own provider has are ignored."
        )
        kept_options = {parameters[name]: options[name] for name in options.keys() & parameters}
        if is_chat_model:
            kept_options["use_responses_api"] = False  # so that `content` is always a string
        base_class.__init__(client, api_key=PLACEHOLDER_KEY, **kept_options)

    namespace = {
        "__module__": module_name,
        "__init__": initialize,
        "from_model_id": classmethod(lambda cls, **options: cls(**options)),  # Hugging Face's
    }
    return type(class_name, (base_class,), namespace)
