"""Tiny random models of real architectures, saved with the files and the quirks of the published ones."""

import json

import torch
import transformers
from tokenizers import AddedToken, pre_tokenizers

MARKS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>"]
VIDEO_MARK = "<|video_pad|>"
THINKING = ["<think>", "</think>"]
# Like the larger Qwen3.5 models, it thinks unless it is told not to.
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role + '\n' }}{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{{ '<|im_end|>\n' }}{% endfor %}"
    "{{ '<|im_start|>assistant\n<think>\n' }}{% if enable_thinking is false %}{{ '\n</think>\n\n' }}{% endif %}"
)
_ROPE = {"rope_type": "default", "rope_theta": 10_000.0, "mrope_section": [4, 2, 2], "mrope_interleaved": True}
_TEXT = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 16, "initializer_range": 0.3}
_HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1}
_VISION = {"depth": 2, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 32}
_LINEAR_ATTENTION = {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
}


def _byte_tokenizer():
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    vocabulary = {piece: index for index, piece in enumerate(alphabet)}
    tokenizer = transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[], eos_token="<|im_end|>")
    tokenizer.add_tokens([AddedToken(mark, special=True) for mark in (*MARKS, VIDEO_MARK)], special_tokens=True)
    tokenizer.add_tokens(THINKING)  # As in the published models, these are not special.
    return tokenizer


def save_qwen(folder, family):
    """`family` is qwen3_vl or qwen3_5. The weights are in shards, and the config does not list the end of a turn."""
    tokenizer = _byte_tokenizer()
    ids = tokenizer.get_added_vocab()
    text = {**_TEXT, **_HEADS, "vocab_size": len(tokenizer), "eos_token_id": ids["<|endoftext|>"]}
    vision = {**_VISION, "num_position_embeddings": 16, "initializer_range": 0.3}
    if family == "qwen3_5":
        text |= {**_LINEAR_ATTENTION, "rope_parameters": {**_ROPE, "partial_rotary_factor": 1.0}}
    else:
        text |= {"rope_parameters": dict(_ROPE)}
        vision |= {"deepstack_visual_indexes": [0]}
    config = transformers.AutoConfig.for_model(
        family,
        text_config=text,
        vision_config=vision,
        image_token_id=ids["<|image_pad|>"],
        video_token_id=ids[VIDEO_MARK],
        vision_start_token_id=ids["<|vision_start|>"],
        vision_end_token_id=ids["<|vision_end|>"],
    )
    torch.manual_seed(0)
    network = transformers.AutoModelForImageTextToText.from_config(config)
    network.generation_config.update(do_sample=True, temperature=0.7, top_k=20, repetition_penalty=1.5)
    network.save_pretrained(folder, max_shard_size="100KB")
    tokenizer.save_pretrained(folder)
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    _save_processors(folder)
    return folder


def _save_processors(folder):
    """They name the classes that need torchvision, as the published files do."""
    shared = {
        "size": {"shortest_edge": 32 * 32, "longest_edge": 96 * 96},
        "patch_size": 16,
        "temporal_patch_size": 2,
        "merge_size": 2,
        "image_mean": [0.5] * 3,
        "image_std": [0.5] * 3,
        "processor_class": "Qwen3VLProcessor",
    }
    pictures = {**shared, "image_processor_type": "Qwen2VLImageProcessorFast"}
    videos = {**shared, "video_processor_type": "Qwen3VLVideoProcessor"}
    (folder / "preprocessor_config.json").write_text(json.dumps(pictures))
    (folder / "video_preprocessor_config.json").write_text(json.dumps(videos))


def save_blip(folder, words):
    """A captioner, with BERT's tokenizer and no chat template."""
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    marks = {"pad_token_id": 0, "bos_token_id": 2, "sep_token_id": 3, "eos_token_id": 3}
    config = transformers.BlipConfig(
        text_config={**size, **marks, "vocab_size": len(vocabulary), "encoder_hidden_size": 16},
        vision_config={**size, "image_size": 32, "patch_size": 16},
    )
    transformers.BlipForConditionalGeneration(config).save_pretrained(folder)
    images = transformers.BlipImageProcessorPil(size={"height": 32, "width": 32})
    transformers.BlipProcessor(images, transformers.BertTokenizer(vocab=vocabulary)).save_pretrained(folder)
    return folder


def dictate(network, *steps):
    """At each step the network then favours that step's tokens, the first most, whatever it is shown."""
    remaining = list(steps)

    def favour(module, given, logits):
        tokens = remaining.pop(0)
        logits = torch.zeros_like(logits)
        for rank, token in enumerate(tokens if isinstance(tokens, list) else [tokens]):
            logits[..., token] = 100 - 10 * rank
        return logits

    head = network.get_output_embeddings() or network.text_decoder.get_output_embeddings()
    head.register_forward_hook(favour)
    return remaining
