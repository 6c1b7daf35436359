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

_MARKS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>"}  # At BART's numbers.
_VOCABULARY, _HEADS = 4000, 4
_PACES = {"video_in": 10.0, "shortcut": 60.0}  # Their inputs are small, beside parts that need a gentle rate.
_VALID_BATCH = 8


def stages(bench: Workbench, config: UtteranceConfig) -> Iterator[Stage]:
    series = bench.series()
    torch.manual_seed(config.seed)
    (encoder, reading), (decoder, writing) = (_part(bench, config, role) for role in ("encoder", "decoder"))
    model = MultimodalTransformer(config, bench.facts, encoder, decoder, (reading, writing))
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
            made += [
                next(iter(beams), "")
                for beams in model.write([given for given, _ in valid[start : start + _VALID_BATCH]])
            ]
        return judged(made, [text for _, text in valid], bench.report)

    yield Stage(
        name="transformer",
        network=model,
        examples=examples(bench.data.train),
        loss=lambda batch: model.loss(*zip(*batch, strict=True)),
        validate=validate,
        config=config,
        untuned=lambda: validate().score,
        pace=lambda name: _PACES.get(name.partition(".")[0], 1.0) if config.decoder else 1.0,
    )


def _part(bench: Workbench, config: UtteranceConfig, role: str) -> tuple[Any, Any]:
    """A network and its tokenizer. The run keeps their descriptions, so it loads with no download."""
    kind: Any = AutoModel if role == "encoder" else AutoModelForSeq2SeqLM
    source, own = getattr(config, role), bench.run.folder / role
    earlier = (
        own if (own / "config.json").is_file() else Path(bench.run.plan.init, role) if bench.run.plan.init else None
    )
    folder = model_folder(base_model(source), bench.report) if source else None
    if described := earlier or folder:
        shape, tokenizer = load_part(AutoConfig, described), load_part(AutoTokenizer, described)
    else:
        tokenizer = _tokenizer_for([line.text for sample in bench.data.train for line in sample.lines])
        shape = _small_shape(role, config, len(tokenizer))
    if shape.is_encoder_decoder != (role == "decoder") or (role == "decoder" and not hasattr(shape, "encoder_layers")):
        raise StudioError(f"{source}: is a {shape.model_type} model; an encoder must be like BERT, a decoder like BART")
    if role == "decoder":
        shape.encoder_layers = 0
    if folder:
        bench.facts[f"{role}_revision"] = revision_of(folder)
    if earlier != own:
        tokenizer.save_pretrained(own)
        shape.save_pretrained(own)
    if folder and getattr(config, f"pretrained_{role}"):
        return load_part(kind, folder, config=shape, use_safetensors=True, dtype=torch.float32), tokenizer
    return kind.from_config(shape, trust_remote_code=False), tokenizer


def _small_shape(role: str, config: UtteranceConfig, size: int) -> Any:
    width, layers = config.width, config.layers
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
    """Pairs of bytes, so that it suits any language."""
    tokenizer, split = tokenizers.Tokenizer(tokenizers.models.BPE()), tokenizers.pre_tokenizers.ByteLevel
    tokenizer.pre_tokenizer, tokenizer.decoder = split(add_prefix_space=True), tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=_VOCABULARY,
        special_tokens=list(_MARKS.values()),
        initial_alphabet=split.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **_MARKS)
