"""The open project, and what the user is looking at in it. Views watch this; commands change it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, Signal

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Track, Utterance, Video
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.doubts import find_doubts
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.flags import find_flags
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.project.history import History
from commentary_studio.core.project.project import Project
from commentary_studio.core.project.sounds import Sounds
from commentary_studio.core.review.states import FILTERS


class Session(QObject):
    settling = Signal()  # The last moment to commit half-typed text before something else happens.
    winding_up = Signal()  # Before closing, while edits can still be made and shown.
    leaving_video = Signal()
    closing = Signal()
    opened = Signal()
    edited = Signal()
    video_changed = Signal()
    selection_changed = Signal()  # The current track, or the lines chosen in it.
    flags_changed = Signal()
    noticed = Signal(str)

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._video_id: str = ""
        self._track_id: str = ""
        self.selection: frozenset[str] = frozenset()
        self._flags: dict[str, tuple[Track, dict[str, str]]] = {}
        self._doubts: dict[str, tuple[Track, dict[str, float]]] = {}
        self._speech_flags: dict[str, str] = {}
        self._sounds: Sounds | None = None
        self.only_track_id: str | None = None  # While recording by the protocol, nothing else may be seen.
        self.filter_name = ""
        self._adopt(project)

    @property
    def contents(self) -> Contents:
        return self.project.contents

    @property
    def video(self) -> Video | None:
        return self.contents.video(self._video_id) if self._video_id in self.contents else None

    @property
    def track(self) -> Track | None:
        is_shown = self._track_id in self.contents and self.only_track_id in (None, self._track_id)
        return self.contents.track(self._track_id) if is_shown else None

    @property
    def tracks(self) -> list[Track]:
        return [track for track in (self.video.tracks if self.video else ()) if self.only_track_id in (None, track.id)]

    @property
    def takes(self) -> tuple[Take, ...]:
        return self.contents.takes(self.track.id) if self.track else ()

    @property
    def sounds(self) -> Sounds:
        self._sounds = self._sounds or Sounds(self.project.path)
        return self._sounds

    @property
    def listed(self) -> tuple[Utterance, ...]:
        """The current track's lines that pass the filter. A selected one stays, though an edit has made it fail."""
        lines = self.track.utterances if self.track else ()
        if not self.filter_name:
            return lines
        return tuple(line for line in lines if self.passes_filter(line) or line.id in self.selection)

    def passes_filter(self, line: Utterance) -> bool:
        return not self.filter_name or FILTERS[self.filter_name](line)

    def set_filter(self, name: str) -> None:
        self.settling.emit()
        self.filter_name = name
        self.selection = frozenset(line.id for line in self.selected if self.passes_filter(line))
        self.selection_changed.emit()

    def show_only(self, track_id: str | None) -> None:
        if track_id != self.only_track_id:
            self.settling.emit()
            self.only_track_id, self.selection = track_id, frozenset()
            self._after(None)
            self.selection_changed.emit()

    @property
    def selected(self) -> list[Utterance]:
        lines = self.track.utterances if self.track and self.selection else ()
        return [line for line in lines if line.id in self.selection]

    @property
    def line(self) -> Utterance | None:
        """The selected line, if there is just one."""
        line_id = next(iter(self.selection)) if len(self.selection) == 1 else ""
        return self.contents.line(line_id) if line_id in self.contents else None

    def open(self, project: Project) -> None:
        self.close()
        self._adopt(project)
        self.announce()

    def announce(self) -> None:
        for signal in (self.opened, self.video_changed, self.selection_changed):
            signal.emit()

    def close(self) -> None:
        for signal in (self.settling, self.winding_up, self.leaving_video, self.closing):
            signal.emit()
        if self._sounds:
            self._sounds.close()
        self._sounds = None
        self.project.close()

    def show_video(self, video_id: str) -> None:
        if video_id != self._video_id:
            self.settling.emit()
            self.leaving_video.emit()
            self._enter_video(video_id)
            self.video_changed.emit()
            self.selection_changed.emit()
            with self.reporting():
                self.project.store_setting("video", video_id)

    def select(self, track_id: str, line_ids: Iterable[str] = ()) -> None:
        selection = frozenset(line_ids)
        if (track_id, selection) != (self._track_id, self.selection):
            self.settling.emit()
            self._track_id, self.selection = track_id, selection
            self.selection_changed.emit()

    def do(self, edit: Edit, gesture: str | None = None, *, select: bool = False) -> None:
        if edit:
            self.history.do(edit, gesture)
            self._after(edit if select else None)

    def attempt(self, make_edit: Callable[[], Edit], gesture: str | None = None, *, select: bool = False) -> bool:
        """Makes and does an edit, telling the user if it is refused."""
        with self.reporting():
            self.do(make_edit(), gesture, select=select)
            return True
        return False

    def undo(self) -> None:
        if self.history.undo_label:
            self._after(self.history.undo())

    def redo(self) -> None:
        if self.history.redo_label:
            self._after(self.history.redo())

    def flags(self, track: Track) -> dict[str, str]:
        known = self._flags.get(track.id)
        if known is None or known[0] is not track:
            known = self._flags[track.id] = (
                track,
                ({} if track.kind == "actions" else self._speech_flags | find_flags(track.utterances)),
            )
        return known[1]

    def doubts(self, track: Track) -> dict[str, float]:
        """The confidence of each doubtful line by its id, in time order."""
        known = self._doubts.get(track.id)
        if known is None or known[0] is not track:
            known = self._doubts[track.id] = track, find_doubts(track.utterances)
        return known[1]

    def set_speech_flags(self, flags: dict[str, str]) -> None:
        if flags != self._speech_flags:
            self._speech_flags, self._flags = flags, {}
            self.flags_changed.emit()

    def notify(self, text: str) -> None:
        self.noticed.emit(text)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except StudioError as error:
            self.notify(str(error))

    def view_state(self, name: str, default: object = None) -> object:
        """Something remembered about how the current video was being looked at."""
        return self.project.setting(f"view/{self._video_id}", {}).get(name, default)

    def remember_view(self, **state: object) -> None:
        if self.video:
            name = f"view/{self._video_id}"
            with self.reporting():
                self.project.store_setting(name, self.project.setting(name, {}) | state | {"track": self._track_id})

    def _adopt(self, project: Project) -> None:
        self.project, self.history = project, History(project)
        self._enter_video(project.setting("video", ""))

    def _enter_video(self, video_id: str) -> None:
        videos = self.contents.children(None)
        self._video_id = video_id if video_id in self.contents else videos[0].item.id if videos else ""
        self._track_id = str(self.view_state("track", ""))
        self.selection, self._flags, self._speech_flags = frozenset(), {}, {}
        self._doubts = {}
        self._keep_selection_valid()

    def _keep_selection_valid(self) -> None:
        if self.track is None or self.track.hidden:
            self._track_id = next((track.id for track in self.tracks if not track.hidden), "")
            self.selection = frozenset()
        self.selection = frozenset(line_id for line_id in self.selection if line_id in self.contents)

    def _after(self, edit_to_show: Edit | None) -> None:
        before = self._video_id, self._track_id, self.selection
        if self.video is None:
            self._enter_video("")
        if edit_to_show:
            self._select_lines_of(edit_to_show)
        self._keep_selection_valid()
        if self._video_id != before[0]:
            self.video_changed.emit()
        self.edited.emit()
        if (self._video_id, self._track_id, self.selection) != before:
            self.selection_changed.emit()

    def _select_lines_of(self, edit: Edit) -> None:
        rows = [row for row in edit.after if isinstance(row.item, Utterance)]
        tracks = [row.item.id for row in edit.after if isinstance(row.item, Track)]
        track_id = tracks[0] if len(tracks) == 1 else rows[0].parent_id if rows and not tracks else None
        if track_id and self.contents.parent_id(track_id) == self._video_id:
            self._track_id = track_id
            self.selection = frozenset(() if tracks else (row.item.id for row in rows))
