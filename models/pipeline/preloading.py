"""Loading models while the user is still choosing settings, so that the first line comes sooner."""

from dataclasses import replace

from commentary_studio.core.domain.commentary import Notes
from commentary_studio.core.generation.jobs import PreloadJob
from commentary_studio.core.jobs.messages import Cancelled, Event, Progress, Report
from commentary_studio.models.language import words
from commentary_studio.models.language.parsing import parse
from commentary_studio.models.pipeline.model_set import ModelSet
from commentary_studio.models.runtime.devices import best_device


def preload(job: PreloadJob, report: Report) -> None:
    def without_downloading(event: Event) -> None:
        if isinstance(event, Progress) and event.stage == "download":
            raise Cancelled  # The user has not agreed to anything yet.
        report(event)

    settings = job.settings
    if settings.device == "auto":  # An unused GPU is told of only once, and nobody hears this job.
        settings = replace(settings, device=str(best_device()))
    if not settings.server:
        models = ModelSet(settings, Notes(), without_downloading)
        _ = models.recognisers, models.detectors.extractor()
    load_word_lists()


def load_word_lists() -> None:
    """They load when they are first used."""
    parse("A man holds two cups.")
    words.inflect("hold", "VBZ")
