"""Managing a video's tracks."""

from dataclasses import dataclass

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.domain.commentary import Track, new_id
from commentary_studio.core.project.matching import Author, set_author


def written_track() -> Track:
    return Track("Written", kind="written")


@dataclass(kw_only=True, eq=False)
class TrackCommands(Commands):
    dialogs: Dialogs

    def add(self) -> None:
        self.session.do(library_edits.add_tracks(self._contents, self._video.id, [written_track()]), select=True)

    def duplicate(self) -> None:
        self.session.do(library_edits.duplicate_track(self._contents, self._track.id), select=True)

    def rename(self) -> None:
        track = self._track
        if name := self.dialogs.text("Rename track", "Name", track.name):
            self.session.do(library_edits.change(self._contents, track.id, "Rename track", name=name))

    def delete(self) -> None:
        line_edits.check_unlocked(self._track)
        self.session.do(library_edits.remove(self._contents, self._track.id, "Delete track"))

    def move(self, steps: int) -> None:
        self.session.do(library_edits.move_track(self._contents, self._track.id, steps))

    def shift(self) -> None:
        seconds = self.dialogs.seconds("Shift track", "Seconds later (negative for earlier)")
        if seconds is not None:
            by_ms = round(seconds * 1000)
            self.session.do(line_edits.shift_lines(self._contents, self._track.utterances, by_ms, "Shift track"))

    def toggle_hidden(self, track_id: str | None = None, gesture: str | None = None) -> None:
        track = self._contents.track(track_id or self._track.id)
        label = "Show track" if track.hidden else "Hide track"
        self.session.do(library_edits.change(self._contents, track.id, label, hidden=not track.hidden), gesture)

    def show_all(self) -> None:
        gesture = new_id()
        for track in self._video.tracks:
            if track.hidden:
                self.toggle_hidden(track.id, gesture)

    def toggle_author(self) -> None:
        track = self._track
        author: Author = "person" if track.kind == "generated" else "machine"
        self.session.do(set_author(self._contents, track.name, author))
        self.session.messages.say(f"In every video, “{track.name}” is now a {author}'s work.")

    def toggle_locked(self, track_id: str | None = None) -> None:
        track = self._contents.track(track_id or self._track.id)
        label = "Unlock track" if track.locked else "Lock track"
        self.session.do(library_edits.change(self._contents, track.id, label, locked=not track.locked))

    def step(self, direction: int) -> None:
        shown = [track.id for track in self._video.tracks if not track.hidden]
        self.session.select(shown[(shown.index(self._track.id) + direction) % len(shown)])
