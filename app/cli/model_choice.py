"""What the commands that run a commentary model do first."""

from commentary_studio.app.cli.console import say
from commentary_studio.core.generation.playbooks import find_playbook
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.runs.models import find_model
from commentary_studio.core.servers.address import parse_address


def check_before_starting(settings: GenerationSettings) -> None:
    """An unknown name, or a style that the model cannot do, is an error before anything is read."""
    from commentary_studio.core.generation.styles import find_style
    from commentary_studio.core.runs.model_choice import check_can_tell, may_be_larger

    find_model(settings.timing_model, "timing")
    find_style(settings.style, settings.encoding)
    if settings.playbook:
        find_playbook(settings.playbook, settings.encoding)
    if settings.server:
        say_what_is_sent("Frames of the video", settings.server)
    elif not may_be_larger(settings):
        check_can_tell(find_model(settings.utterance_model, "utterance"), settings)


def say_what_is_sent(what: str, server: str) -> None:
    """Says nothing of a server on this computer."""
    address = parse_address(server)
    if not address.is_this_computer:
        say(f"{what} will be sent to {address.place}{'' if address.is_encrypted else ', unencrypted'}.")


def revisions_of(settings: GenerationSettings) -> list[str]:
    """What can change behind the names in the settings, so that finished work is done again."""
    from commentary_studio.core.generation.styles import find_style

    models = [find_model(settings.timing_model, "timing")]
    if not settings.server:
        models.append(find_model(settings.utterance_model, "utterance"))
    playbook = [repr(find_playbook(settings.playbook, settings.encoding))] if settings.playbook else []
    return [*(model.revision for model in models), repr(find_style(settings.style, settings.encoding)), *playbook]
