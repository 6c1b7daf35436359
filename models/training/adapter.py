"""Training a LoRA on the video-language model's decoder. The vision tower is frozen, so its tokens are made once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from commentary_studio.core.catalogue import find_model, needed_by
from commentary_studio.core.commentary import Notes
from commentary_studio.core.downloads import model_folder, revision_of
from commentary_studio.core.errors import StudioError
from commentary_studio.core.jobs import Notice, Progress
from commentary_studio.core.media.reader import Picture, VideoReader
from commentary_studio.core.media.suffixes import FEATURES_SUFFIX
from commentary_studio.core.training.config import AdapterConfig
from commentary_studio.core.training.data import Line, Sample
from commentary_studio.core.wording import counted
from commentary_studio.models.backends.adapted import LORA, AdaptedVlm
from commentary_studio.models.backends.base import DRAFTS, Proposal, Request, UtteranceModel
from commentary_studio.models.backends.smolvlm import SmolVlm
from commentary_studio.models.features.series import stream_of
from commentary_studio.models.pipeline.moments import Moment, find_moment
from commentary_studio.models.pipeline.narrator import Narrator
from commentary_studio.models.runtime.devices import precision_for
from commentary_studio.models.runtime.loading import SHELF
from commentary_studio.models.training.loop import Stage, Validation
from commentary_studio.models.training.runner import Workbench
from commentary_studio.models.training.wording import in_context, judged, spread

_VALID_BATCH = 5


@dataclass(frozen=True)
class _Seen:
    line: Line
    previous: tuple[str, ...]
    moment: Moment
    pictures: list[Picture]


def stages(bench: Workbench, config: AdapterConfig) -> Iterator[Stage]:
    row = find_model(config.base, "utterance")
    if row.revision:
        raise StudioError(f"{config.base}: is a run; to go on from it use --init, and keep the base model")
    folder = model_folder(row, bench.report)
    bench.facts["base_revision"] = revision_of(folder)
    base = SmolVlm(folder, bench.device, SHELF.get(needed_by(row)[0], bench.device, bench.report))
    base.prepare("auto" if precision_for(bench.device) == torch.bfloat16 else "full", bench.report)
    model = AdaptedVlm(base, config)
    bench.share_out(lambda own: [base.see(seen.pictures) for seen in _watch(bench, config, base, own)])
    examples = [
        (base.see(seen.pictures), model.question(Notes(), seen.previous), seen.line.text)
        for seen in _watch(bench, config, base, bench.data.train)
    ]
    checked = set(
        spread([(sample.path, line) for sample in bench.data.valid for line in sample.lines], config.most_valid_lines)
    )
    valid = list(_watch(bench, config, base, bench.data.valid, checked))
    if not examples or not valid:
        raise StudioError("There is too little data: the videos show nothing at their lines' times.")
    torch.manual_seed(config.seed)
    tuner = model.add_lora()

    def proposals(writer: UtteranceModel) -> Iterator[Proposal]:
        requests = [
            Request(seen.pictures, Notes(), config.seed, DRAFTS["fast"], previous=seen.previous) for seen in valid
        ]
        for start in range(0, len(requests), _VALID_BATCH):
            yield from writer.propose(requests[start : start + _VALID_BATCH], partial(on_step, start))

    def on_step(start: int, share: float) -> None:
        bench.report(Progress("score", f"Checking line {start + 1} of {len(valid)}"))

    def validate() -> Validation:
        return judged(
            [next(iter(p.whole_lines), "") for p in proposals(model)], [seen.line.text for seen in valid], bench.report
        )

    def untuned() -> float:
        """As Generate would use it, with its drafts cut and chosen."""
        tuner.disable_adapter_layers()
        lines = [
            Narrator(Notes(), (), must_speak=True).say(seen.moment, p)
            for seen, p in zip(valid, proposals(base), strict=True)
        ]
        tuner.enable_adapter_layers()
        return judged(
            [line.text if line else "" for line in lines], [seen.line.text for seen in valid], bench.report
        ).score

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


def _watch(
    bench: Workbench,
    config: AdapterConfig,
    base: SmolVlm,
    samples: tuple[Sample, ...],
    only: set[tuple[str, Line]] | None = None,
) -> Iterator[_Seen]:
    unseen = 0
    for sample, report in bench.each_video(list(samples), "Looking at"):
        if sample.path.lower().endswith(FEATURES_SUFFIX):
            raise StudioError(
                f"{sample.path}: an adapter learns from pictures, so it needs the video and not its features"
            )
        with VideoReader(Path(sample.path)) as watcher, VideoReader(Path(sample.path)) as fetcher:
            stream = stream_of(watcher, bench.device, report)
            for line, previous in in_context(sample, config.previous_lines):
                if only is None or (sample.path, line) in only:
                    report(Progress("watch", ""))
                    moment = find_moment(stream, (line.start_ms, line.end_ms), config.frames, None)
                    fetched = (
                        fetcher.picture_at(time_ms, base.picture_size)
                        for time_ms in (moment.frames_ms if moment else ())
                    )
                    pictures = [picture for picture in fetched if picture is not None]
                    unseen += not pictures
                    yield from [_Seen(line, previous, moment, pictures)] if moment and pictures else ()
    if unseen:
        bench.report(Notice(f"Left out: {counted(unseen, 'line')} after the end of the picture."))
