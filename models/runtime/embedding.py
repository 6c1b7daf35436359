"""The catalogue's loader for the sentence encoder, which lives in core since scoring uses it too."""

from pathlib import Path

import torch

from commentary_studio.core.evaluation.sentence_encoder import SentenceEncoder


def load(folder: Path, device: torch.device) -> SentenceEncoder:
    """The encoder is small, so it runs on the CPU whatever the device, with the threads that torch was allowed."""
    return SentenceEncoder(folder, threads=torch.get_num_threads())
