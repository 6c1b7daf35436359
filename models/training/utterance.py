"""Training the utterance Transformer, from pretrained or random parts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tokenizers
import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    BartConfig,
    BertConfig,
    PreTrainedTokenizerFast,
)

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import model_folder, revision_of
from commentary_studio.core.catalogue.models import base_model
from commentary_studio.core.jobs.messages import Progress
from commentary_studio.core.runs.config import UtteranceConfig
from commentary_studio.core.runs.data import Sample
from commentary_studio.models.backends.transformer import Input, MultimodalTransformer
from commentary_studio.models.runtime.loading import load_part
from commentary_studio.models.training.loop import Stage, Validation
from commentary_studio.models.training.runner import Workbench
from commentary_studio.models.training.wording import in_context, judged, spread

_MARKS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>"}  # This order gives them BART's numbers.
_VOCABULARY = 4000
_HEADS = 4
_PACES = {"video_in": 10.0, "shortcut": 60.0}  # Their inputs are small, beside parts that need a gentle rate.
_VALID_BATCH = 8


def stages(bench: Workbench, config: UtteranceConfig) -> Iterator[Stage]:
    series = bench.series()
    torch.manual_seed(config.seed)
    encoder, encoder_tokenizer = _part(bench, config, "encoder")
    decoder, decoder_tokenizer = _part(bench, config, "decoder")
    model = MultimodalTransformer(config, bench.facts, encoder, decoder, (encoder_tokenizer, decoder_tokenizer))
    for part in (encoder, decoder):
        part.get_input_embeddings().requires_grad_(not config.freeze_embeddings)

    def examples(samples: tuple[Sample, ...]) -> list[tuple[Input, str]]:
        return [
            (model.input_for(series[sample.path], (line.start_ms, line.end_ms), previous), line.text)
            for sample in samples
            for line, previous in in_context(sample, config.previous_lines)
        ]

    valid = spread(examples(bench.data.valid), config.most_valid_lines)

    def validate() -> Validation:
        made: list[str] = []
        for start in range(0, len(valid), _VALID_BATCH):
            bench.report(Progress("score", f"Checking line {start + 1} of {len(valid)}"))
            inputs = [given for given, _ in valid[start : start + _VALID_BATCH]]
            made += [beams[0] if beams else "" for beams in model.write(inputs)]
        return judged(made, [text for _, text in valid], bench.report)

    yield Stage(
        name="transformer",
        network=model,
        examples=examples(bench.data.train),
        loss=lambda batch: model.loss(*zip(*batch, strict=True)),
        validate=validate,
        config=config,
        untuned=validate,
        pace=lambda name: _PACES.get(name.partition(".")[0], 1.0) if config.decoder else 1.0,
    )


def _part(bench: Workbench, config: UtteranceConfig, role: str) -> tuple[Any, Any]:
    """A network and its tokenizer. The run keeps their descriptions, so it loads with no download."""
    kind: Any = AutoModel if role == "encoder" else AutoModelForSeq2SeqLM
    source = getattr(config, role)
    own = bench.run.folder / role
    earlier = _earlier_description(bench, role)
    folder = model_folder(base_model(source), bench.report) if source else None
    described = earlier or folder
    if described:
        architecture = load_part(AutoConfig, described)
        tokenizer = load_part(AutoTokenizer, described)
    else:
        tokenizer = _tokenizer_for([line.text for sample in bench.data.train for line in sample.lines])
        architecture = _small_architecture(role, config, len(tokenizer))
    if architecture.is_encoder_decoder != (role == "decoder") or (
        role == "decoder" and not hasattr(architecture, "encoder_layers")
    ):
        raise StudioError(
            f"{source}: is a {architecture.model_type} model; an encoder must be like BERT, a decoder like BART"
        )
    if role == "decoder":
        architecture.encoder_layers = 0
    if folder:
        bench.facts[f"{role}_revision"] = revision_of(folder)
    if earlier != own:
        tokenizer.save_pretrained(own)
        architecture.save_pretrained(own)
    if folder and getattr(config, f"pretrained_{role}"):
        return load_part(kind, folder, config=architecture, use_safetensors=True, dtype=torch.float32), tokenizer
    return kind.from_config(architecture, trust_remote_code=False), tokenizer


def _earlier_description(bench: Workbench, role: str) -> Path | None:
    """The folder that already describes the part: this run's if it is resumed, or that of the run it starts from."""
    own = bench.run.folder / role
    if (own / "config.json").is_file():
        return own
    return Path(bench.run.plan.init, role) if bench.run.plan.init else None


def _small_architecture(role: str, config: UtteranceConfig, size: int) -> Any:
    width = config.width
    layers = config.layers
    if role == "encoder":
        return BertConfig(
            vocab_size=size,
            hidden_size=width,
            num_hidden_layers=layers,
            num_attention_heads=_HEADS,
            intermediate_size=4 * width,
            pad_token_id=1,
            initializer_range=width**-0.5,
        )
    return BartConfig(
        vocab_size=size,
        d_model=width,
        decoder_layers=layers,
        decoder_attention_heads=_HEADS,
        decoder_ffn_dim=4 * width,
        max_position_embeddings=64,
        init_std=width**-0.5,
    )


def _tokenizer_for(texts: list[str]) -> Any:
    """A byte-pair encoding of bytes, so that it suits any language."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    byte_level = tokenizers.pre_tokenizers.ByteLevel
    tokenizer.pre_tokenizer = byte_level(add_prefix_space=True)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=_VOCABULARY,
        special_tokens=list(_MARKS.values()),
        initial_alphabet=byte_level.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **_MARKS)
