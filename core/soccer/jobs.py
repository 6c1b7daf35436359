"""The job that captions a half's actions."""

from commentary_studio.core.catalogue.models import DEFAULT_SOCCER
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.jobs.messages import UrgentJob
from commentary_studio.core.soccer.halves import Half


class CaptionJob(UrgentJob, frozen=True):
    half: Half
    model: str = DEFAULT_SOCCER
    talkativeness: float = 0.5
    details: bool = False  # Lets the model tell what the labels do not, such as left or right.
    device: str = "auto"
    seed: int = 0
    wanted: tuple[str, ...] | None = None  # The ids of the only actions to tell, each of which then gets a line.
    said: tuple[Utterance, ...] = ()  # Lines that stay, which the new ones must fit around.
    replaced: tuple[Utterance, ...] = ()  # Lines that go, whose wording should not come back.
