"""The limits that self-hosted servers publish, each on a page of its own."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.servers.client import Client
from commentary_studio.core.servers.wire import ModelList

_OLLAMA_CONTEXT = 4096  # Its default on a card under 24 GiB. Older versions do not say what they use.
_OLLAMA_PICTURE_TOKENS = 1024


@dataclass(frozen=True, kw_only=True)
class Limits:
    context_tokens: int | None = None
    least_picture_tokens: int = 1
    slots: int | None = None  # How many requests it works on together.
    is_llama_cpp: bool = False


class _GenerationSettings(msgspec.Struct):
    n_ctx: int | None = None


class _Properties(msgspec.Struct):
    total_slots: int
    default_generation_settings: _GenerationSettings | None = None


class _LoadedModel(msgspec.Struct):
    name: str
    context_length: int | None = None


class _LoadedModels(msgspec.Struct):
    models: list[_LoadedModel]


def published_limits(client: Client, model: str, on_step: Callable[[], None]) -> Limits:
    """Call it once the model has answered, since Ollama knows the context only of a model that is loaded."""
    if client.address.path != "/v1" or client.address.is_encrypted:
        return Limits()  # A hosted service is not asked for pages that it has not got.
    for read in (_of_llama_cpp, _of_ollama, _of_vllm):
        with suppress(StudioError):
            return read(client, model, on_step)
    return Limits()


def _of_llama_cpp(client: Client, model: str, on_step: Callable[[], None]) -> Limits:
    properties = client.get(f"{client.address.root}/props", _Properties, on_step)
    settings = properties.default_generation_settings or _GenerationSettings()
    return Limits(context_tokens=settings.n_ctx, slots=max(1, properties.total_slots), is_llama_cpp=True)


def _of_ollama(client: Client, model: str, on_step: Callable[[], None]) -> Limits:
    """By default it queues requests, and for Qwen's vision models it always does."""
    loaded = client.get(f"{client.address.root}/api/ps", _LoadedModels, on_step).models
    if model.endswith((":cloud", "-cloud")):  # Ollama passes these on to its own hosted service.
        return Limits()
    context = next((entry.context_length for entry in loaded if entry.name in (model, f"{model}:latest")), None)
    return Limits(context_tokens=context or _OLLAMA_CONTEXT, least_picture_tokens=_OLLAMA_PICTURE_TOKENS, slots=1)


def _of_vllm(client: Client, model: str, on_step: Callable[[], None]) -> Limits:
    listed = client.get(f"{client.address.url}/models", ModelList, on_step).data or []
    return Limits(context_tokens=next((entry.max_model_len for entry in listed if entry.id == model), None))
