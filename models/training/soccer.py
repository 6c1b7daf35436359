"""Training the soccer paper's system: its feature extractors, Model-FT and the captioner."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import msgspec
import torch
from torch.nn import functional

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.evaluation.metrics.evaluation import Scorer, ScoringSettings
from commentary_studio.core.evaluation.metrics.systems import Pair
from commentary_studio.core.evaluation.metrics.tokens import soccer_tokens
from commentary_studio.core.jobs.messages import Progress
from commentary_studio.core.runs.config import SoccerConfig
from commentary_studio.core.runs.data import Sample
from commentary_studio.core.runs.run import Run
from commentary_studio.core.soccer.halves import FEATURE_FILES
from commentary_studio.core.soccer.placeholders import as_soccernet
from commentary_studio.core.soccer.wording import true_parts
from commentary_studio.models.runtime.weights import save_tensors
from commentary_studio.models.soccer.clips import ClipFeatures, Moment
from commentary_studio.models.soccer.model import NEIGHBOURS_FILE, NearestCaptioner, SoccerModel
from commentary_studio.models.soccer.network import FeatureTransform
from commentary_studio.models.soccer.vocabulary import IGNORED, Vocabulary
from commentary_studio.models.training import soccer_vision
from commentary_studio.models.training.loop import Stage, Validation
from commentary_studio.models.training.runner import Workbench
from commentary_studio.models.training.soccer_vision import Example
from commentary_studio.models.training.wording import spread

_ONES_WEIGHT = 20  # The paper's `sc`.
_BLIND_SHARE = 0.1  # Of captions that are learnt with no context, as a lone marked action has none.


def stages(bench: Workbench, config: SoccerConfig) -> Iterator[Stage]:
    train, valid = _examples(bench.data.train), spread(_examples(bench.data.valid), config.most_valid_lines)
    clips = ClipFeatures(config, bench.run.folder, bench.device)
    yield from soccer_vision.extractor_stages(bench, config, clips, train, valid)
    for number, (moment, _) in enumerate((*train, *valid) if config.features else ()):
        bench.report(
            Progress(
                "watch", f"Watching clip {number + 1} of {len(train) + len(valid)}", number, len(train) + len(valid)
            )
        )
        for name, clip in clips.of([moment]).items():
            if name in FEATURE_FILES and bench.facts.setdefault("file_size", clip.shape[-1]) != clip.shape[-1]:
                raise StudioError(f"{moment[0].features_file(name)}: is not of the others' size")
    earlier = Run(Path(bench.run.plan.init)).card().facts if bench.run.plan.init else {}
    own = Vocabulary.of([soccer_tokens(caption) for _, caption in train], config.least_count)
    bench.facts["vocabulary"] = earlier.get("vocabulary") or asdict(own)

    torch.manual_seed(config.seed)
    nearest = NearestCaptioner(config, FeatureTransform(config, bench.facts.get("file_size", 0)), clips)
    if config.features and (config.transfer or config.semi_supervised or config.nearest):
        yield soccer_vision.triplet_stage(
            config, nearest, train, lambda: _judged(nearest.captions([m for m, _ in valid]), valid, bench)
        )
        soccer_vision.remember(nearest, train)
    if config.nearest:
        if bench.is_main:
            save_tensors(bench.run.folder / NEIGHBOURS_FILE, {"vectors": nearest.vectors}, {"known": nearest.known})
        return
    if config.semi_supervised and (unsaid := _uncaptioned(bench.data.train)):
        bench.report(Progress("watch", f"Labelling {len(unsaid):,} uncaptioned clips"))
        train += [(moment, captions[0]) for moment, captions in zip(unsaid, nearest.captions(unsaid), strict=True)]

    torch.manual_seed(config.seed)
    model = SoccerModel(config, bench.facts, bench.run.folder, bench.device)
    if config.transfer and model.network.transform:
        model.network.transform.load_state_dict(nearest.transform.state_dict())

    def validate() -> Validation:
        return _judged(
            model.captions([moment for moment, _ in valid], config.seed, min(config.samples, config.valid_samples)),
            valid,
            bench,
        )

    yield Stage(
        name="captioner",
        network=model.network,
        examples=train,
        loss=lambda batch: _loss(model, batch),
        validate=validate,
        config=config,
        untuned=lambda: validate().score,
    )
    if bench.is_main:
        bench.report(Progress("train", "Gathering the lines that are safe to say"))
        card = bench.run.card()
        attested = {(a.label, part) for (_, a), text in train for part in true_parts(soccer_tokens(text), a.label)}
        bench.run.write_card(
            msgspec.structs.replace(card, facts=card.facts | {"phrases": model.safe_phrases(attested)})
        )


def _examples(samples: Sequence[Sample]) -> list[Example]:
    return [
        ((s.half, action), line.text)
        for s in samples
        if s.half
        for action, line in zip(s.subjects, s.lines, strict=True)
    ]


def _uncaptioned(samples: Sequence[Sample]) -> list[Moment]:
    return [(s.half, a) for s in samples if s.half for a in s.half.actions if a.visible and a not in s.subjects]


def _loss(model: SoccerModel, batch: list[Example]) -> torch.Tensor:
    """Equation 3."""
    config, vocabulary, (context, seen) = model.config, model.vocabulary, model.inputs([moment for moment, _ in batch])
    encoded = vocabulary.encode([action.label for (_, action), _ in batch], [soccer_tokens(text) for _, text in batch])
    given, wanted = (part.to(context.device) for part in encoded)
    fused, own = model.network(
        given, context * (torch.rand(len(batch), 1, device=context.device) >= _BLIND_SHARE), seen
    )
    groups = vocabulary.group_of.to(context.device)[wanted.clamp(min=0)]
    loss = functional.cross_entropy(fused.flatten(0, 1).float(), wanted.flatten())
    if config.l3_weight and (groups >= 0).any():
        significant = wanted.masked_fill(groups < 0, IGNORED)
        loss = loss + config.l3_weight * functional.cross_entropy(own.flatten(0, 1).float(), significant.flatten())
    if config.l2_weight and seen is not None:
        present, odds = (
            functional.one_hot(groups + 1, vocabulary.group_count + 1).amax(1)[:, 1:].float(),
            seen.float().sigmoid(),
        )
        loss = loss + config.l2_weight * (
            functional.mse_loss(odds, present) + _ONES_WEIGHT * functional.mse_loss(odds * present, present)
        )
    return loss


def _judged(made: list[list[str]], valid: list[Example], bench: Workbench) -> Validation:
    texts = [
        [as_soccernet(template, half.score_after(action)) for template in (wanted, own[0])]
        for own, ((half, action), wanted) in zip(made, valid, strict=True)
    ]
    scorer = Scorer(ScoringSettings(similarity=False), bench.report, is_soccer=True)
    scores = scorer.of_pairs([Pair(number, own, (wanted,)) for number, (wanted, own) in enumerate(texts)])
    figures = {"Normalised score": scores["normalised"].value or 0.0}  # None until it says a significant word.
    figures |= {
        s.title: s.value for s in map(scores.__getitem__, ("coco_bleu_4", "cider", "diversity")) if s.value is not None
    }
    return Validation(figures, spread([(wanted, own) for wanted, own in texts], 8))
