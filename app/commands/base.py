"""What every group of commands works with."""

from typing import TYPE_CHECKING

from commentary_studio.core.commentary import Track, Utterance, Video
from commentary_studio.core.contents import Contents

if TYPE_CHECKING:
    from commentary_studio.app.window import MainWindow


class Commands:
    """An action is enabled only while it has what it needs, so these never come up empty."""

    def __init__(self, window: "MainWindow") -> None:
        self._window, self._session, self._playback = window, window.session, window.playback

    @property
    def _contents(self) -> Contents:
        return self._session.contents

    @property
    def _video(self) -> Video:
        assert self._session.video
        return self._session.video

    @property
    def _track(self) -> Track:
        assert self._session.track
        return self._session.track

    @property
    def _line(self) -> Utterance:
        assert self._session.line
        return self._session.line
