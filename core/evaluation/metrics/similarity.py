"""How alike two sentences are in meaning: the cosine of their MiniLM embeddings, run without torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.catalogue.models import SIMILARITY_MODEL, find_pretrained
from commentary_studio.core.evaluation.metrics.scores import Measure, Unscorable, mean_of
from commentary_studio.core.jobs.messages import Progress, Report

_BATCH, _MOST_TOKENS = 32, 256
_MOST_REMEMBERED = 30_000
_remembered: dict[str, np.ndarray] = {}  # So that scoring again after an edit embeds only that line.


class Similarity:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._vectors: dict[str, np.ndarray] = {}
        self._model: tuple[Any, Any] | None = None
        self._fault = ""

    def measure(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Measure:
        """The mean over a line's references. An empty line is like nothing."""
        self.prepare([*hypotheses, *(text for texts in references for text in texts)])
        pairs = zip(hypotheses, references, strict=True)
        return mean_of([np.mean([self._vectors[own] @ self._vectors[text] for text in texts]) for own, texts in pairs])

    def prepare(self, texts: Sequence[str]) -> None:
        self._vectors |= {text: known for text in texts if (known := _remembered.get(text)) is not None}
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        wanted = sorted(set(texts) - self._vectors.keys(), key=len)
        for start in range(0, len(wanted), _BATCH):
            tokenizer, session = self._loaded()
            self._report(Progress("score", "Comparing meanings", start, len(wanted)))
            batch = wanted[start : start + _BATCH]
            encoded = tokenizer.encode_batch(batch)
            ids, mask = np.array([each.ids for each in encoded]), np.array([each.attention_mask for each in encoded])
            states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
            for text, vector in zip(batch, (states * mask[..., None]).sum(1), strict=True):
                unit = (vector / np.linalg.norm(vector) * bool(text.strip())).astype(np.float32)
                self._vectors[text] = _remembered[text] = unit

    def _loaded(self) -> tuple[Any, Any]:
        if self._model is None and not self._fault:
            import onnxruntime
            from tokenizers import Tokenizer

            row = find_pretrained(SIMILARITY_MODEL, "scoring")
            try:
                words, network = (str(model_folder(row, self._report) / name) for name in row.files)
                self._model = Tokenizer.from_file(words), onnxruntime.InferenceSession(network)
                self._model[0].enable_truncation(_MOST_TOKENS)
                self._model[0].enable_padding()
            except StudioError as error:
                self._fault = str(error)
            except Exception:  # Both libraries raise plain exceptions for a damaged file.
                self._fault = f"its model is damaged; `commentary-studio models remove {row.name}` and try again"
        if self._model is None:
            raise Unscorable(self._fault)
        return self._model
