"""Training a LoRA on the video-language model's decoder. The vision tower is frozen, so its tokens are made once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.catalogue.downloads import model_folder, revision_of
from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.evaluation.sentence_encoder import ENCODER_ROW
from commentary_studio.core.jobs.messages import Notice, Progress
from commentary_studio.core.media.reader import Picture, VideoReader
from commentary_studio.core.media.suffixes import FEATURES_SUFFIX
from commentary_studio.core.runs.config import AdapterConfig
from commentary_studio.core.runs.data import Line, Sample
from commentary_studio.core.runs.models import find_model
from commentary_studio.models.backends.adapted import LORA, AdaptedVlm
from commentary_studio.models.backends.smolvlm import SmolVlm
from commentary_studio.models.backends.writer import DRAFTS, Request
from commentary_studio.models.features.series import stream_of
from commentary_studio.models.features.typical import typical_frames_ms
from commentary_studio.models.runtime.devices import precision_for
from commentary_studio.models.runtime.loading import model_cache
from commentary_studio.models.training.loop import Stage, Validation
from commentary_studio.models.training.runner import Workbench
from commentary_studio.models.training.untuned import untuned_lines
from commentary_studio.models.training.wording import in_context, judged, spread


@dataclass(frozen=True)
class _SeenLine:
    path: str
    line: Line
    previous: tuple[str, ...]
    pictures: list[Picture]


def stages(bench: Workbench, config: AdapterConfig) -> Iterator[Stage]:
    base = _load_base(bench, config)
    model = AdaptedVlm(base, model_cache.get(ENCODER_ROW, bench.device, bench.report), config)
    bench.share_out(lambda samples: [base.see(seen.pictures) for seen in _watch(bench, config, base, samples)])
    examples = [
        (base.see(seen.pictures), model.question(Notes(), seen.previous), seen.line.text)
        for seen in _watch(bench, config, base, bench.data.train)
    ]
    valid_lines = [(sample.path, line) for sample in bench.data.valid for line in sample.lines]
    checked = set(spread(valid_lines, config.most_valid_lines))
    valid = list(_watch(bench, config, base, bench.data.valid, checked))
    if not examples or not valid:
        raise StudioError("There is too little data: the videos show nothing at their lines' times.")
    torch.manual_seed(config.seed)
    tuner = model.add_lora()

    def on_step(index: int) -> None:
        bench.report(Progress("score", f"Checking line {index + 1} of {len(valid)}"))

    def validate() -> Validation:
        lines = _own_lines(model, valid, on_step)
        return judged(lines, [seen.line.text for seen in valid], bench.report)

    def untuned() -> Validation:
        tuner.disable_adapter_layers()
        lines = untuned_lines(base, [(seen.path, seen.line) for seen in valid], bench, on_step)
        tuner.enable_adapter_layers()
        return judged(lines, [seen.line.text for seen in valid], bench.report)

    yield Stage(
        name="adapter",
        network=model.decoder,
        examples=examples,
        loss=model.loss,
        validate=validate,
        config=config,
        stored=LORA,
        untuned=untuned,
    )


def _own_lines(model: AdaptedVlm, valid: Sequence[_SeenLine], on_step: Callable[[int], None]) -> list[str]:
    """The model follows on from its own lines, as in Generate. The annotator's would give away the answers."""
    config = model.config
    lines: list[str] = []
    first = 0  # The index at which this track begins.
    for index, seen in enumerate(valid):
        if index and (seen.path != valid[index - 1].path or seen.line.start_ms <= valid[index - 1].line.start_ms):
            first = index
        previous = tuple(filter(None, lines[max(first, index - config.previous_lines) :]))
        request = Request(seen.pictures, Notes(), config.seed, DRAFTS["fast"], previous=previous)
        proposal = model.propose(request, partial(on_step, index))
        lines.append(proposal.lines[0] if proposal.lines else "")
    return lines


def _load_base(bench: Workbench, config: AdapterConfig) -> SmolVlm:
    row = find_model(config.base, "utterance")
    if row.revision:
        raise StudioError(f"{config.base}: is a run; to go on from it use --init, and keep the base model")
    folder = model_folder(row, bench.report)
    bench.facts["base_revision"] = revision_of(folder)
    base = SmolVlm(folder, bench.device)
    is_half = bench.device.type == "cuda" and precision_for(bench.device) == torch.bfloat16
    base.prepare("auto" if is_half else "full", bench.report)
    return base


def _watch(
    bench: Workbench,
    config: AdapterConfig,
    base: SmolVlm,
    samples: tuple[Sample, ...],
    only: set[tuple[str, Line]] | None = None,
) -> Iterator[_SeenLine]:
    unseen = 0
    for sample, report in bench.each_video(list(samples), "Looking at"):
        if sample.path.lower().endswith(FEATURES_SUFFIX):
            raise StudioError(
                f"{sample.path}: an adapter learns from pictures, so it needs the video and not its features"
            )
        with VideoReader(Path(sample.path)) as watcher, VideoReader(Path(sample.path)) as fetcher:
            stream = stream_of(watcher, bench.device, report)
            for line, previous in in_context(sample, config.previous_lines):
                if only is not None and (sample.path, line) not in only:
                    continue
                report(Progress("watch", ""))
                times = typical_frames_ms(stream, (line.start_ms, line.end_ms), config.frames)
                fetched = (fetcher.picture_at(time_ms, base.picture_size) for time_ms in times)
                pictures = [picture for picture in fetched if picture is not None]
                if pictures:
                    yield _SeenLine(sample.path, line, previous, pictures)
                else:
                    unseen += 1
    if unseen:
        bench.report(Notice(f"Left out: {counted(unseen, 'line')} after the end of the picture."))
