"""What each of a run's settings means, for the New Run dialog and for `train --show-settings`."""

import json
import textwrap

from commentary_studio.core.runs.config import AnyConfig, Kind, presets

_WIDTH = 100
_PREVIOUS_LINES = "How many earlier lines the model is shown."
_WINDOW_STEPS = "How many steps of the video the model sees at once."
_DROPOUT = "The share of the network's values that training hides."
_OF_ANY_RUN = {
    "seed": "The random seed. The same seed gives the same weights.",
    "epochs": "The most passes over the training data.",
    "patience": "Training stops after this many epochs with no better validation score.",
    "batch_size": "How many examples are in a batch.",
    "accumulation": "How many batches make one step of the optimiser.",
    "learning_rate": "The highest learning rate of the AdamW optimiser.",
    "warm_up": "The share of the steps over which the learning rate rises. It then falls linearly to zero.",
    "weight_decay": "The weight decay of the AdamW optimiser.",
    "most_valid_lines": "The most held-out lines that a validation of wording uses.",
    "feature_fps": "How many vectors make a second in the .npy files that stand in for videos, if there are any.",
}
_OF_KIND: dict[Kind, dict[str, str]] = {
    "adapter": {
        "base": "The model to adapt, which must be a SmolVLM.",
        "rank": "The rank of the LoRA matrices, which are added to every linear layer of the text decoder.",
        "frames": "How many frames the model sees for each training line.",
        "previous_lines": _PREVIOUS_LINES,
    },
    "timing": {
        "method": "density predicts how many lines to expect on each possible span, and takes the spans with the "
        "highest expected F1. pointer is the paper's proposal generator and pointer network.",
        "step_ms": "The length of a step, in milliseconds. Every span starts and ends on this grid.",
        "window_steps": _WINDOW_STEPS,
        "longest_steps": "The longest span that the model can propose, in steps.",
        "proposals": "For pointer: how many proposed spans the pointer network chooses from. The paper has 100.",
        "proposal_width": "The width of the network that scores spans.",
        "width": "For pointer: the width of the pointer network. The paper has 512.",
        "location_size": "For pointer: the size of the vector that says where a proposal lies. The paper has 100.",
        "gaps": "For pointer: tell it how far each proposal starts from its last pick. This is not in the paper.",
        "relative": "For pointer: subtract the window's mean from the features, so that an unchanging scene does not "
        "drown the action, and tell each step its place in the window. This is not in the paper.",
        "fitted_stop": "For pointer: shift the end mark's score until the model picks as many spans as the training "
        "data has. Without this, as in the paper, it tends to stop after one span.",
        "feature_dropout": "For density, the share of the features that training hides. For pointer, the share of the "
        "windows in which it sees only how much each step resembles its neighbours.",
        "feature_noise": "For density: the noise that training adds to the features, as a multiple of the signal.",
        "windows_per_video": "How many windows an epoch draws from each window's length of video. A video that fits "
        "in one window is repeated only until the epoch has 1,000 windows.",
    },
    "utterance": {
        "encoder": "The Hugging Face id or the folder of a model like BERT, with safetensors weights. If it is empty, "
        "a small encoder is built, with a vocabulary made from the data.",
        "decoder": "The Hugging Face id or the folder of a model like BART. If it is empty, a small decoder is built.",
        "pretrained_encoder": "If false, the encoder starts with random weights, as in the paper's Table 3.",
        "pretrained_decoder": "If false, the decoder starts with random weights, as in the paper's Table 3.",
        "freeze_embeddings": "If true, the word embeddings are not trained.",
        "shortcut": "Also send the features straight to the decoder. Without this, as in the paper, a model that has "
        "learnt from a few hundred lines says the same about every clip.",
        "width": "The width of a small encoder or decoder.",
        "layers": "How many layers a small encoder or decoder has.",
        "video": "span shows the video up to the line's end, past only up to its start, and none not at all, as in "
        "the paper's Figure 3.",
        "seconds_before": "How long before a line the model starts to watch.",
        "most_frames": "The most frames that the model sees for a line.",
        "previous_lines": _PREVIOUS_LINES,
        "beams": "How many beams the search for a line has.",
    },
    "soccer": {
        "features": "What the model sees of a clip: any of the paper's img, flow and vae, or SoccerNet's resnet or "
        "baidu. With none, it learns from the actions alone. The paper's Table 3 leaves out each of its three in turn.",
        "flow": "How optical flow is computed. dis is OpenCV's method. raft needs torchvision, and the state of its "
        "raft_large model saved as raft_large.safetensors in the data folder.",
        "seconds_before": "How long before its action a clip starts. The paper gives no figure.",
        "fitting_frames": "How many frames the optical flow's PCA basis and the inpainting VAE are fitted on.",
        "vae_epochs": "The epochs of the inpainting VAE.",
        "triplet_epochs": "The epochs of the visual network (the paper's Model-FT), which learns from triplets.",
        "transfer": "Start the captioner's visual part from Model-FT. This is TL in the paper's Table 3.",
        "semi_supervised": "Also learn from actions with no caption, each with that of its nearest clip. This is SL "
        "in the paper's Table 3.",
        "nearest": "Train no captioner, and say the caption of the nearest clip. This is 1-NN in the paper's Table 3.",
        "l2_weight": "The weight of the paper's loss L2, by which a clip predicts its caption's significant words. "
        "Set it to 0 for the row of Table 3 without L2.",
        "l3_weight": "The weight of the paper's loss L3, a cross-entropy at the significant words. Set it to 0 for "
        "the row of Table 3 without L3.",
        "width": "The width of the captioner.",
        "dropout": _DROPOUT,
        "least_count": "How often a word must occur to be in the vocabulary.",
        "context": "Tell the model of the actions from 30 s before to 45 s after. This is not in the paper.",
        "samples": "How many captions are sampled for an action, of which the one that agrees best with the rest is "
        "kept. With 1, decoding is greedy, as in the paper.",
        "valid_samples": "The most captions that are sampled for an action during validation.",
    },
    "spotter": {
        "features": "video is the studio's own features, which work on any video. resnet and baidu are SoccerNet's "
        "files, and the spotter then works only on such files.",
        "step_ms": "The length of a step, in milliseconds.",
        "window_steps": _WINDOW_STEPS,
        "width": "The width of the network.",
        "layers": "How many layers the network has. Each doubles how far it looks before and after.",
        "dropout": _DROPOUT,
    },
}


def meaning_of(kind: Kind, name: str) -> str:
    """What the setting `name` does in a run of this kind, in whole sentences."""
    return (_OF_ANY_RUN | _OF_KIND[kind])[name]


def settings_file(config: AnyConfig) -> str:
    """TOML that `train --config` reads back as `config`. Its comments list the presets and explain each value."""
    kind = config.kind
    titles = [f"#   {name}: {preset.title.partition(': ')[2]}" for name, preset in presets()[kind].items()]
    parts = ["\n".join([f"# The presets for {kind}, with the default first:", *titles, f'kind = "{kind}"'])]
    for name, meaning in (_OF_ANY_RUN | _OF_KIND[kind]).items():
        comment = textwrap.fill(meaning, _WIDTH, initial_indent="# ", subsequent_indent="# ")
        value = getattr(config, name)
        # TOML has no null, and writes the other values as JSON does.
        row = f"# {name} =" if value is None else f"{name} = {json.dumps(value, ensure_ascii=False)}"
        parts.append(f"{comment}\n{row}")
    return "\n\n".join(parts)
