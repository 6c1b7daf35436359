"""What the commands that run a commentary model do first."""

from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.runs.models import find_model


def check_before_starting(settings: GenerationSettings) -> None:
    """An unknown name is an error before anything is read."""
    find_model(settings.timing_model, "timing")
    find_model(settings.utterance_model, "utterance")


def revisions_of(settings: GenerationSettings) -> list[str]:
    """What can change behind the names in the settings, so that finished work is done again."""
    models = [find_model(settings.timing_model, "timing"), find_model(settings.utterance_model, "utterance")]
    return [model.revision for model in models]
