"""Every score of some systems, with the settings that they were made by and the differences between them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from commentary_studio.core.evaluation.metrics import coco, java, soccer, whole_tracks
from commentary_studio.core.evaluation.metrics.sacre import SacreBleu
from commentary_studio.core.evaluation.metrics.scores import (
    RESAMPLES,
    Difference,
    Measure,
    Score,
    Unscorable,
    attempt,
    mean_of,
    paired_difference,
)
from commentary_studio.core.evaluation.metrics.similarity import Similarity
from commentary_studio.core.evaluation.metrics.systems import Case, Pair, System
from commentary_studio.core.evaluation.metrics.timing import spans_of, timing_scores
from commentary_studio.core.evaluation.metrics.tokens import PLACEHOLDER, TokenizerName, tokenizer
from commentary_studio.core.evaluation.sentence_encoder import ENCODER_ROW
from commentary_studio.core.jobs.messages import Progress, Report

InnerName = Literal["rouge_l", "coco_bleu_4", "cider", "similarity", "meteor"]
Scores = dict[str, Score]

TITLES = {f"coco_bleu_{order}": f"COCO BLEU-{order}" for order in range(1, 5)} | {
    "sacrebleu": "sacreBLEU",
    "cider": "CIDEr",
    "rouge_l": "ROUGE-L",
    "similarity": "Similarity",
    "meteor": "METEOR",
    "spice": "SPICE",
    "word_precision": "Significant precision",
    "word_recall": "Significant recall",
    "diversity": "Diversity",
    "normalised": "Normalised score",
}
_PROTOCOLS = (
    ("tiou_matched", "tIoU-matched", whole_tracks.tiou_matched),
    ("soda_c", "SODA-c", whole_tracks.soda_c),
    ("soccernet", "SoccerNet 30 s", whole_tracks.soccernet_windowed),
)


@dataclass(frozen=True, kw_only=True)
class ScoringSettings:
    tokenizer: TokenizerName = "auto"
    significant_words: Path | None = None
    inner: tuple[InnerName, ...] = ("rouge_l",)
    similarity: bool = True
    meteor: bool = False
    spice: bool = False
    seed: int = 0


@dataclass(frozen=True)
class Result:
    system: System
    scores: Scores
    by_annotator: Scores = field(default_factory=dict)  # sacreBLEU
    by_action: dict[str, Scores] = field(default_factory=dict)
    differences: dict[str, Difference] = field(default_factory=dict)  # From the first system.


@dataclass(frozen=True)
class Evaluation:
    results: list[Result]
    settings: dict[str, Any]


class Scorer:
    def __init__(self, settings: ScoringSettings, report: Report, *, is_soccer: bool = False) -> None:
        self.settings, self._report = settings, report
        usual: TokenizerName = "soccer" if is_soccer else "words"
        self.tokenizer_name = usual if settings.tokenizer == "auto" else settings.tokenizer
        self.tokens, self.sacre = tokenizer(self.tokenizer_name), SacreBleu(self.tokenizer_name)
        wants_words = is_soccer or settings.significant_words or self.tokenizer_name == "soccer"
        self.significant = soccer.SignificantWords(settings.significant_words) if wants_words else None
        self.similarity, self._meteor = Similarity(report), java.Meteor()

    @classmethod
    def suited_to(cls, systems: Sequence[System], settings: ScoringSettings, report: Report) -> "Scorer":
        pairs = [pair for system in systems for pair in system.pairs]
        lines = [u for s in systems for case in s.cases for t in (case.track, *case.references) for u in t.utterances]
        is_soccer = any(pair.action or PLACEHOLDER.search(pair.references[0]) for pair in pairs)
        is_soccer = is_soccer or any("action" in line.details or PLACEHOLDER.search(line.text) for line in lines)
        return cls(settings, report, is_soccer=is_soccer)

    def evaluate(self, systems: Sequence[System]) -> Evaluation:
        results: list[Result] = []
        for number, system in enumerate(systems):
            self._report(Progress("score", f"Scoring {system.name}", number, len(systems)))
            scores = self.of_pairs(system.pairs, system.why_no_pairs) | self._of_cases(system)
            first = results[0].scores if results else {}
            differences = {n: paired_difference(first[n], scores[n], self.settings.seed) for n in first if n in scores}
            results.append(Result(system, scores, self._by_annotator(system), self._by_action(system), differences))
        return Evaluation(results, self._described(systems))

    def measure(self, name: str, texts: Sequence[str], references: Sequence[Sequence[str]]) -> Measure:
        if name in ("sacrebleu", "similarity"):
            return (self.sacre if name == "sacrebleu" else self.similarity).measure(texts, references)
        tokens = list(map(self.tokens, texts)), [list(map(self.tokens, others)) for others in references]
        if name.startswith("coco_bleu"):
            return coco.bleu(*tokens)[int(name[-1]) - 1]
        others = {"cider": coco.cider, "rouge_l": coco.rouge_l, "meteor": self._meteor.measure, "spice": java.spice}
        return others[name](*tokens)

    def of_pairs(self, pairs: Sequence[Pair], why_none: str = "", within: Sequence[Pair] = ()) -> Scores:
        """`within` is the whole set that `pairs` are part of, by which CIDEr then weighs their words."""
        texts, references = [pair.text for pair in pairs], [pair.references for pair in pairs]
        tokens = list(map(self.tokens, texts)), [list(map(self.tokens, others)) for others in references]
        bleus, keys = cache(lambda: coco.bleu(*tokens)), [pair.key for pair in pairs]
        weights = tokens[1] if not within else [list(map(self.tokens, pair.references)) for pair in within]
        cider = cache(lambda: coco.Cider(weights).measure(*tokens))
        wanted = {"similarity": self.settings.similarity, "meteor": self.settings.meteor, "spice": self.settings.spice}
        computes: dict[str, Callable[[], Measure | float]] = {
            "sacrebleu": partial(self.measure, "sacrebleu", texts, references),
            **{f"coco_bleu_{n + 1}": partial(lambda order: bleus()[order], n) for n in range(4)},
            "cider": cider,
            "rouge_l": lambda: coco.rouge_l(*tokens),
            **{name: partial(self.measure, name, texts, references) for name in wanted if wanted[name]},
        }
        if significant := self.significant:
            counts = cache(lambda: significant.counts(*tokens))
            meaning = lambda: soccer.precision(counts()), lambda: soccer.recall(counts())
            computes |= {
                "word_precision": meaning[0],
                "word_recall": meaning[1],
                "diversity": lambda: soccer.diversity(*tokens),
                "normalised": lambda: soccer.normalised(bleus()[3], cider(), meaning[0](), meaning[1]()),
            }
        if not pairs:
            return {name: Score(name, TITLES[name], None, why_none) for name in computes}
        return {name: attempt(name, TITLES[name], compute, keys) for name, compute in computes.items()}

    def _of_cases(self, system: System) -> Scores:
        cases, units = system.cases, [case.video.id for case in system.cases]
        if cases:
            scores = timing_scores([(spans_of(c.track), list(map(spans_of, c.references))) for c in cases], units)
        else:
            scores = [Score("f1", "Timing F1", None, system.why_no_cases)]
        for inner in self.settings.inner:
            for name, title, protocol in _PROTOCOLS:
                compute = partial(self._over_videos, system, protocol, inner)
                scores.append(attempt(f"{name}:{inner}", f"{title} {TITLES[inner]}", compute, units))
        return {score.name: score for score in scores}

    def _over_videos(self, system: System, protocol: Callable[..., float], inner: InnerName) -> Measure:
        texts = [line.text for case in system.cases for line in case.track.utterances]
        if not any(map(str.strip, texts)):
            raise Unscorable(system.why_no_cases or "its spans have no text")
        if inner == "similarity":
            self.similarity.prepare(texts + [u.text for c in system.cases for t in c.references for u in t.utterances])
        refusals = []

        def of_video(case: Case) -> float:
            self._report(Progress("score", f"Scoring {system.name}"))
            try:
                return protocol(case.track, case.references, partial(self.measure, inner))
            except Unscorable as error:
                if inner != "cider":
                    raise
                refusals.append(error)
                return 0  # As the official scripts count a video with one line.

        values = [of_video(case) for case in system.cases]
        if len(refusals) == len(values):
            raise refusals[0]
        return mean_of(values)

    def _by_annotator(self, system: System) -> Scores:
        groups = defaultdict(list)
        for pair in system.pairs:
            for annotator, reference in zip(pair.annotators, pair.references, strict=False):
                groups[annotator].append((pair.text, [reference]))
        return {
            name: attempt("sacrebleu", TITLES["sacrebleu"], partial(self.sacre.measure, *zip(*group, strict=True)))
            for name, group in sorted(groups.items())
        }

    def _by_action(self, system: System) -> dict[str, Scores]:
        groups = defaultdict(list)
        for pair in system.pairs:
            if pair.action:
                groups[pair.action].append(pair)
        return {
            action: {"lines": Score("lines", "Lines", len(pairs))} | self.of_pairs(pairs, within=system.pairs)
            for action, pairs in sorted(groups.items(), key=lambda group: -len(group[1]))
        }

    def _described(self, systems: Sequence[System]) -> dict[str, Any]:
        counts = {len(pair.references) for system in systems for pair in system.pairs} or {1}
        significant = self.significant and f"{self.significant.source}, {len(self.significant.groups)} groups"
        return {
            "tokenizer": self.tokenizer_name,
            "sacrebleu": self.sacre.signature(counts.pop() if len(counts) == 1 else -1),
            "similarity_model": ENCODER_ROW.source if self.settings.similarity else None,
            "significant_words": significant,
            "inner_metrics": list(self.settings.inner),
            "resamples": RESAMPLES,
            "seed": self.settings.seed,
        }
