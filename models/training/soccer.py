"""Training the soccer paper's system: its feature extractors, Model-FT and the captioner."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
from commentary_studio.core.sports.caption_wording import true_parts
from commentary_studio.core.sports.halves import FEATURE_FILES
from commentary_studio.core.sports.placeholders import as_soccernet
from commentary_studio.models.runtime.weights import save_tensors
from commentary_studio.models.soccer.clips import ClipFeatures, Moment
from commentary_studio.models.soccer.model import NEIGHBOURS_FILE, NearestCaptioner, SoccerModel
from commentary_studio.models.soccer.network import FeatureTransform
from commentary_studio.models.soccer.vocabulary import IGNORED, Vocabulary
from commentary_studio.models.training import soccer_vision
from commentary_studio.models.training.loop import Stage, Validation
from commentary_studio.models.training.runner import Workbench
from commentary_studio.models.training.soccer_vision import Example
from commentary_studio.models.training.wording import SHOWN_SAMPLES, spread

_ONES_WEIGHT = 20  # The paper's `sc`.
_BLIND_SHARE = 0.1  # This share of captions is learnt with no context, since a lone marked action has none.


def stages(bench: Workbench, config: SoccerConfig) -> Iterator[Stage]:
    train = _examples(bench.data.train)
    valid = spread(_examples(bench.data.valid), config.most_valid_lines)
    clips = ClipFeatures(config, bench.run.folder, bench.device)
    yield from soccer_vision.extractor_stages(bench, config, clips, train, valid)
    if config.features:
        _watch_clips(bench, clips, [*train, *valid])
    earlier = Run(Path(bench.run.plan.init)).card().facts if bench.run.plan.init else {}
    vocabulary = Vocabulary.of([soccer_tokens(example.caption) for example in train], config.least_count)
    bench.facts["vocabulary"] = earlier.get("vocabulary") or asdict(vocabulary)

    torch.manual_seed(config.seed)
    nearest = NearestCaptioner(config, FeatureTransform(config, bench.facts.get("file_size", 0)), clips)

    def judge_nearest() -> Validation:
        return _judged(nearest.captions([example.moment for example in valid]), valid, bench)

    if config.features and (config.transfer or config.semi_supervised or config.nearest):
        yield soccer_vision.triplet_stage(config, nearest, train, judge_nearest)
    if config.nearest:
        if bench.is_main:
            with _stoppable(bench, nearest.transform, "Remembering the training clips"):
                soccer_vision.remember(nearest, train)
            save_tensors(bench.run.folder / NEIGHBOURS_FILE, {"vectors": nearest.vectors}, {"known": nearest.known})
        return
    if config.semi_supervised:
        soccer_vision.remember(nearest, train)
        train += _captioned_by_neighbours(bench, nearest)

    torch.manual_seed(config.seed)
    model = SoccerModel(config, bench.facts, bench.run.folder, bench.device)
    if config.transfer and model.network.transform:
        model.network.transform.load_state_dict(nearest.transform.state_dict())
    yield _captioner_stage(bench, model, train, valid)
    if bench.is_main:
        _store_safe_phrases(bench, model, train)


@contextmanager
def _stoppable(bench: Workbench, network: torch.nn.Module, label: str) -> Iterator[None]:
    """A run hears Stop only when it reports, so long work outside the training loop reports at each pass."""
    progress = Progress("train", label)
    with network.register_forward_pre_hook(lambda *_: bench.report(progress)):
        yield
    bench.report(progress)


def _examples(samples: Sequence[Sample]) -> list[Example]:
    return [
        Example(sample.half, action, line.text)
        for sample in samples
        if sample.half
        for action, line in zip(sample.subjects, sample.lines, strict=True)
    ]


def _watch_clips(bench: Workbench, clips: ClipFeatures, examples: list[Example]) -> None:
    """Fills the cache of clips, and notes the size of the vectors in feature files."""
    for number, example in enumerate(examples):
        bench.report(Progress("watch", f"Watching clip {number + 1} of {len(examples)}", number, len(examples)))
        for name, clip in clips.of([example.moment]).items():
            if name in FEATURE_FILES and bench.facts.setdefault("file_size", clip.shape[-1]) != clip.shape[-1]:
                raise StudioError(f"{example.half.features_file(name)}: is not of the others' size")


def _captioned_by_neighbours(bench: Workbench, nearest: NearestCaptioner) -> list[Example]:
    """Each visible action that has no caption, with that of the nearest clip that has one."""
    moments: list[Moment] = [
        (sample.half, action)
        for sample in bench.data.train
        if sample.half
        for action in sample.half.actions
        if action.visible and action not in sample.subjects
    ]
    if not moments:
        return []
    bench.report(Progress("watch", f"Labelling {len(moments):,} uncaptioned clips"))
    return [Example(*moment, captions[0]) for moment, captions in zip(moments, nearest.captions(moments), strict=True)]


def _captioner_stage(bench: Workbench, model: SoccerModel, train: list[Example], valid: list[Example]) -> Stage:
    config = model.config

    def validate() -> Validation:
        samples = min(config.samples, config.valid_samples)
        return _judged(model.captions([example.moment for example in valid], config.seed, samples), valid, bench)

    return Stage(
        name="captioner",
        network=model.network,
        examples=train,
        loss=lambda batch: _loss(model, batch),
        validate=validate,
        config=config,
        untuned=validate,
    )


def _store_safe_phrases(bench: Workbench, model: SoccerModel, train: list[Example]) -> None:
    card = bench.run.card()
    attested = {
        (example.action.label, part)
        for example in train
        for part in true_parts(soccer_tokens(example.caption), example.action.label)
    }
    with _stoppable(bench, model.network, "Gathering the lines that are safe to say"):
        facts = card.facts | {"phrases": model.safe_phrases(attested)}
    bench.run.write_card(msgspec.structs.replace(card, facts=facts))


def _loss(model: SoccerModel, batch: list[Example]) -> torch.Tensor:
    """Equation 3."""
    config = model.config
    vocabulary = model.vocabulary
    context, seen = model.inputs([example.moment for example in batch])
    labels = [example.action.label for example in batch]
    captions = [soccer_tokens(example.caption) for example in batch]
    given, wanted = (part.to(context.device) for part in vocabulary.encode(labels, captions))
    has_context = torch.rand(len(batch), 1, device=context.device) >= _BLIND_SHARE
    fused, unfused = model.network(given, context * has_context, seen)
    groups = vocabulary.group_of.to(context.device)[wanted.clamp(min=0)]
    loss = functional.cross_entropy(fused.flatten(0, 1).float(), wanted.flatten())
    if config.l3_weight and (groups >= 0).any():
        significant = wanted.masked_fill(groups < 0, IGNORED)
        loss = loss + config.l3_weight * functional.cross_entropy(unfused.flatten(0, 1).float(), significant.flatten())
    if config.l2_weight and seen is not None:
        loss = loss + config.l2_weight * _groups_loss(seen, groups, vocabulary.group_count)
    return loss


def _groups_loss(seen: torch.Tensor, groups: torch.Tensor, group_count: int) -> torch.Tensor:
    """How badly the clips foretell which groups of significant words their captions hold."""
    present = functional.one_hot(groups + 1, group_count + 1).amax(1)[:, 1:].float()
    odds = seen.float().sigmoid()
    return functional.mse_loss(odds, present) + _ONES_WEIGHT * functional.mse_loss(odds * present, present)


def _judged(made: list[list[str]], valid: list[Example], bench: Workbench) -> Validation:
    texts = []
    for templates, example in zip(made, valid, strict=True):
        match_score = example.half.score_after(example.action)
        texts.append((as_soccernet(example.caption, match_score), as_soccernet(templates[0], match_score)))
    scorer = Scorer(ScoringSettings(similarity=False), bench.report, is_soccer=True)
    scores = scorer.of_pairs([Pair(number, written, (wanted,)) for number, (wanted, written) in enumerate(texts)])
    figures = {"Normalised score": scores["normalised"].value or 0.0}  # None until it says a significant word.
    for name in ("coco_bleu_4", "cider", "diversity"):
        score = scores[name]
        if score.value is not None:
            figures[score.title] = score.value
    return Validation(figures, spread(texts, SHOWN_SAMPLES))
