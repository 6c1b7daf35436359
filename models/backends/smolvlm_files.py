"""SmolVLM's config and tokenizer, read without transformers, whose import would delay the first line by seconds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import tokenizers

from commentary_studio.core.base.errors import StudioError
from commentary_studio.models.runtime.loading import REMOVAL_ADVICE

FAMILY = ("smolvlm", "idefics3")

# A config leaves out whatever has transformers' default value, so these defaults are those.


class VisionConfig(msgspec.Struct, frozen=True):
    hidden_size: int = 1152
    intermediate_size: int = 3072
    num_hidden_layers: int = 12
    num_attention_heads: int = 16
    image_size: int = 224
    patch_size: int = 32
    hidden_act: str = "gelu_pytorch_tanh"
    layer_norm_eps: float = 1e-6


class TextConfig(msgspec.Struct):
    model_type: str = "llama"
    vocab_size: int = 32000
    hidden_size: int = 4096
    intermediate_size: int = 11008
    num_hidden_layers: int = 32
    num_attention_heads: int = 32
    num_key_value_heads: int | None = None
    head_dim: int | None = None
    rms_norm_eps: float = 1e-6
    attention_bias: bool = False
    rope_theta: float = 10_000
    rope_scaling: dict[str, Any] | None = None
    rope_parameters: dict[str, Any] | None = None  # It has taken the place of those two in newer files.

    def __post_init__(self) -> None:
        self.num_key_value_heads = self.num_key_value_heads or self.num_attention_heads
        self.head_dim = self.head_dim or self.hidden_size // self.num_attention_heads
        usual = {"rope_type": "scaled" if self.rope_scaling else "default", "rope_theta": self.rope_theta}
        self.rope_parameters = usual | (self.rope_parameters or {})


class Config(msgspec.Struct, frozen=True):
    model_type: str
    text_config: TextConfig = msgspec.field(default_factory=TextConfig)
    vision_config: VisionConfig = VisionConfig()
    scale_factor: int = 2


class _AnyConfig(msgspec.Struct):
    model_type: str


def model_type_in(folder: Path) -> str:
    return str(_read_config(folder, _AnyConfig).model_type)


def config_in(folder: Path) -> Config:
    if (model_type := model_type_in(folder)) not in FAMILY:
        raise StudioError(f"{folder}: is a {model_type} model, and not one of the SmolVLM family")
    config: Config = _read_config(folder, Config)
    return config


def _read_config(folder: Path, kind: type) -> Any:
    try:
        return msgspec.json.decode((folder / "config.json").read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise _not_a_model(folder, error) from error


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # The library raises nothing more particular.
            raise _not_a_model(folder, error) from error
        self.marks = list(self._tokenizer.get_added_tokens_decoder())

    def encode(self, text: str, *, literal: bool = False) -> list[int]:
        """With `literal`, words that spell one of the marks stay words."""
        self._tokenizer.encode_special_tokens = literal
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        """Marks are left out."""
        return str(self._tokenizer.decode(list(tokens)))

    def pieces(self) -> list[str]:
        """Each token's text."""
        return list(self._tokenizer.decode_batch([[token] for token in range(self._tokenizer.get_vocab_size())], False))


def _not_a_model(folder: Path, error: Exception) -> StudioError:
    return StudioError(f"{folder}: is not a model that can be loaded ({error}). {REMOVAL_ADVICE}")
