"""BLEU-4 by sacrebleu, which the open-domain paper reports. It keeps case and has its own tokenizer, unlike COCO's."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from commentary_studio.core.evaluation.metrics.scores import Measure, Numbers
from commentary_studio.core.evaluation.metrics.tokens import TokenizerName


class SacreBleu:
    def __init__(self, tokenizer: TokenizerName) -> None:
        name = tokenizer if tokenizer in ("none", "ja-mecab") else "13a"
        self._line = BLEU(tokenize=name, effective_order=True)
        self._corpus = BLEU(tokenize=name)

    def signature(self, references: int) -> str:
        """`references` is how many each line has, or -1 if that varies."""
        self._corpus.num_refs = references
        return str(self._corpus.get_signature())

    def line_signature(self) -> str:
        return str(self._line.get_signature())

    def of_line(self, hypothesis: str, reference: str) -> float:
        return self._line.sentence_score(hypothesis, [reference]).score

    def measure(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Measure:
        lines = map(self._line.sentence_score, hypotheses, references)
        counts = np.array([[*line.counts, *line.totals, line.sys_len, line.ref_len] for line in lines], float)
        return Measure(counts, lambda sums: np.apply_along_axis(self._of_sums, -1, sums))

    def _of_sums(self, sums: Numbers) -> float:
        *ngram_counts, length, reference_length = sums.astype(int).tolist()
        bleu = BLEU.compute_bleu(
            correct=ngram_counts[:4],
            total=ngram_counts[4:],
            sys_len=length,
            ref_len=reference_length,
            smooth_method="exp",
        )
        return bleu.score
