"""Sentences as vectors, which are near one another when they mean the same.

The similarity score and an adapter's choice among its drafts both use it. It runs on ONNX Runtime, because the
window's process computes scores and never loads torch.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.models import DEFAULT_EMBEDDING, find_pretrained

ENCODER_ROW = find_pretrained(DEFAULT_EMBEDDING, "embedding")
_MOST_TOKENS = 256  # The model's makers cut longer texts here too.


class SentenceEncoder:
    def __init__(self, folder: Path, threads: int = 0) -> None:
        """`folder` holds the files of `ENCODER_ROW`. With no `threads` given, it uses every core."""
        import onnxruntime  # These two are imported late, so that the window opens sooner.
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # Leaves the cores free between runs.
        tokenizer_file, network_file = (str(folder / name) for name in ENCODER_ROW.files)
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer_file)
            self._session = onnxruntime.InferenceSession(network_file, options, ["CPUExecutionProvider"])
        except Exception as error:  # Both libraries raise plain exceptions for a damaged file.
            advice = f"`commentary-studio models remove {ENCODER_ROW.name}` and try again"
            raise StudioError(f"{ENCODER_ROW.title} is damaged; {advice}") from error
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.enable_padding()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text, in the direction of the mean of its tokens' states."""
        encodings = self._tokenizer.encode_batch(list(texts))
        ids = np.array([encoding.ids for encoding in encodings])
        mask = np.array([encoding.attention_mask for encoding in encodings])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, inputs)[0]  # (texts, tokens, width)
        sums = (states * mask[..., None]).sum(axis=1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)
