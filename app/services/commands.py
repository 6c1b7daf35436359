"""The base of a feature's commands. Each subclass lists, as fields, the other services that it needs."""

from dataclasses import dataclass

from commentary_studio.app.services.session import Session
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.contents import Contents


@dataclass(kw_only=True, eq=False)
class Commands:
    """A menu item is enabled only while it has what it needs, so these properties never come up empty."""

    session: Session

    @property
    def _contents(self) -> Contents:
        return self.session.contents

    @property
    def _video(self) -> Video:
        assert self.session.video
        return self.session.video

    @property
    def _track(self) -> Track:
        assert self.session.track
        return self.session.track

    @property
    def _line(self) -> Utterance:
        assert self.session.line
        return self.session.line
