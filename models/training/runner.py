"""Carrying a run from its folder to its end, stage by stage."""

import importlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import fingerprint
from commentary_studio.core.jobs.messages import Event, Notice, Progress, Report
from commentary_studio.core.runs.data import Dataset, Sample
from commentary_studio.core.runs.run import ModelCard, Run
from commentary_studio.models.features.series import Series, check_fits, read_series
from commentary_studio.models.runtime.devices import is_out_of_memory
from commentary_studio.models.training.loop import Fitting, Stage, Validation, accelerator_for

_OPEN_FILES = 10_240  # The most that macOS allows.
_OUT_OF_MEMORY = (
    "The memory ran out. The last good checkpoint is kept: resume with fewer programs open, "
    "or start a new run with a smaller batch_size and more accumulation."
)


@dataclass
class Workbench:
    """What a recipe is given. It adds to `facts` whatever its model's loader will need."""

    run: Run
    data: Dataset
    accelerator: Accelerator
    report: Report
    facts: dict[str, Any] = field(default_factory=dict)
    baseline: str = ""

    @property
    def device(self) -> torch.device:
        return torch.device(self.accelerator.device)

    @property
    def is_main(self) -> bool:
        return bool(self.accelerator.is_main_process)

    def wait_for_the_others(self) -> None:
        self.accelerator.wait_for_everyone()

    def share_out(self, fill_cache: Callable[[tuple[Sample, ...]], object]) -> None:
        """Several processes each work through their part of the videos first, and then find the rest cached."""
        if (world := self.accelerator.num_processes) > 1:
            fill_cache(self.data.train[self.accelerator.process_index :: world])
            self.wait_for_the_others()

    def each_video(self, samples: list[Sample], doing: str) -> Iterator[tuple[Sample, Report]]:
        """Yields each sample, with a report that shows progress through all of them in place of through one."""
        for number, sample in enumerate(samples):
            path = Path(sample.path)
            progress = Progress("watch", f"{doing} video {number + 1} of {len(samples)}", number, len(samples))
            if not path.is_file() or fingerprint(path) != sample.fingerprint:
                raise StudioError(f"{path}: is missing, or has changed since the run began. Put it back, and resume.")

            def report(event: Event, progress: Progress = progress) -> None:
                self.report(progress if isinstance(event, Progress) and event.stage == "watch" else event)

            self.report(progress)
            yield sample, report

    def series(self, usual_fps: float | None = None) -> dict[str, Series]:
        """Every file's features, by its path."""
        fps = self.run.plan.config.feature_fps or usual_fps
        self.share_out(partial(self._series_of, facts={}, fps=fps))
        return self._series_of((*self.data.train, *self.data.valid), self.facts, fps)

    def _series_of(self, wanted: tuple[Sample, ...], facts: dict[str, Any], fps: float | None) -> dict[str, Series]:
        found: dict[str, Series] = {}
        samples = list({sample.path: sample for sample in wanted}.values())
        for sample, report in self.each_video(samples, "Watching"):
            series = read_series(Path(sample.path), fps, self.device, report)
            found[sample.path] = series
            check_fits(series, facts.setdefault("features", series.facts), sample.path)
            if sample.lines[-1].start_ms >= series.end_ms:
                ends = f"its features end at {series.end_ms / 1000:.0f} s, before its last line begins"
                self.report(Notice(f"{sample.path}: {ends}. If they are imported, check --feature-fps."))
        return found


def train(run: Run, report: Report) -> None:
    _allow_many_open_files()
    config = run.plan.config
    accelerator = accelerator_for(run.plan.device)
    bench = Workbench(run, run.data(), accelerator, report)
    recipe = importlib.import_module(f"commentary_studio.models.training.{config.kind}")

    try:
        for stage in recipe.stages(bench, config):
            Fitting(run, stage, accelerator, report, partial(_write_card, bench, stage)).fit()
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError) or is_out_of_memory(error) or "allocate memory" in str(error):
            raise StudioError(_OUT_OF_MEMORY) from error
        raise
    finally:
        accelerator.end_training()


def _allow_many_open_files() -> None:
    """Each file of features stays mapped, and a data set has more of them than a process may usually open."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else most
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


def _write_card(bench: Workbench, stage: Stage, best: Validation, untuned: float | None) -> None:
    """Only the stage whose score is the model's writes the card."""
    if not stage.untuned:
        return
    plan = bench.run.plan
    trained_on = {sample.fingerprint for sample in bench.data.train}
    if plan.init:
        trained_on.update(Run(Path(plan.init)).card().trained_on)
    card = ModelCard(
        config=plan.config,
        facts=bench.facts,
        trained_on=tuple(sorted(trained_on)),
        metric=next(iter(best.scores)),
        score=best.score,
        untuned=untuned,
        baseline=bench.baseline,
    )
    bench.run.write_card(card)
