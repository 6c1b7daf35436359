"""The open project, and what the user is looking at in it. Views watch this; commands change it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.guard import (
    Guard,
)
from commentary_studio.core.domain.commentary import Span, Track, Utterance, Video, is_commentary, new_id
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.doubts import find_doubts
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.domain.flags import find_flags
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.quiet import NOWHERE, Quiet, joined_spans
from commentary_studio.core.domain.tags import SETTING as TAGS_SETTING
from commentary_studio.core.domain.tags import USUAL_TAGS
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.formats import files_of
from commentary_studio.core.project.history import History
from commentary_studio.core.project.project import Project
from commentary_studio.core.project.sounds import Sounds
from commentary_studio.core.review.states import FILTERS, language_of
from commentary_studio.core.tts.lengths import SpokenLengths
from commentary_studio.core.tts.schedule import FASTEST

_Value = TypeVar("_Value")


class _TrackCache(Generic[_Value]):
    """Keeps what was worked out from a track until the track is edited."""

    def __init__(self, work_out: Callable[[Track], _Value]) -> None:
        self._work_out = work_out
        self._tracks: dict[str, Track] = {}
        self._values: dict[str, _Value] = {}

    def of(self, track: Track) -> _Value:
        if self._tracks.get(track.id) is not track:
            self._values[track.id] = self._work_out(track)
            self._tracks[track.id] = track
        return self._values[track.id]

    def clear(self) -> None:
        self._tracks.clear()
        self._values.clear()


class Session(QObject):
    settling = Signal()  # The last moment to commit half-typed text before something else happens.
    winding_up = Signal()  # Before closing, while edits can still be made and shown.
    leaving_video = Signal()
    closing = Signal()
    opened = Signal()
    edited = Signal()
    did = Signal(object, str)  # A new edit and its gesture. Undo and redo send only `edited`.
    video_changed = Signal()
    selection_changed = Signal()  # The current track, or the lines chosen in it.
    flags_changed = Signal()  # Or something else that is known about lines without being in the project.
    drag_changed = Signal()
    hurried = Signal()
    noticed = Signal(str)  # For the banner.
    said = Signal(str)  # For the status bar.

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._video_id: str = ""
        self._track_id: str = ""
        self.selection: frozenset[str] = frozenset()
        self._flags = _TrackCache(self._find_flags)
        self._doubts = _TrackCache(lambda track: find_doubts(track.utterances, self.threshold))
        self.threshold = project.threshold  # The confidence under which a line is doubtful.
        self._speech_flags: dict[str, str] = {}
        self._speech: tuple[Span, ...] = ()
        self._quiet: dict[str | None, Quiet] = {}  # By how a track treats dialogue.
        self.spoken_lengths = SpokenLengths()
        self.dragged: dict[str, Utterance] = {}  # The lines that are being dragged, at the times that they would get.
        self.drag_flags: dict[str, str] = {}
        self._sounds: Sounds | None = None
        self.only_track_id: str | None = None  # While recording by the protocol, nothing else may be seen.
        self.is_recording = False
        self.is_hurrying = False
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
        tracks = self.video.tracks if self.video else ()
        return [track for track in tracks if self.only_track_id in (None, track.id)]

    @property
    def tags(self) -> list[str]:
        """In the order of their keys."""
        return [*USUAL_TAGS, *self.project.setting(TAGS_SETTING, [])]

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
        return not self.filter_name or FILTERS[self.filter_name](line, self.threshold)

    def set_filter(self, name: str) -> None:
        self.settling.emit()
        self.filter_name = name
        self.selection = frozenset(line.id for line in self.selected if self.passes_filter(line))
        self.selection_changed.emit()

    def show_only(self, track_id: str | None) -> None:
        if track_id != self.only_track_id:
            self.settling.emit()
            self.only_track_id = track_id
            self.selection = frozenset()
            self._follow_edit(None)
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

    def guard(self) -> Guard:
        """For a file that the window writes. It keeps the project's videos safe."""
        return Guard().reading(self.project.path, *files_of(self.contents.videos))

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
            if not self.is_hurrying:
                with self.reporting():
                    self.project.store_setting("video", video_id)

    @contextmanager
    def hurrying(self) -> Iterator[None]:
        """For a jump that must be quick. Where the user was looking is not stored, and the menus wait until its end."""
        self.is_hurrying = True
        try:
            yield
        finally:
            self.is_hurrying = False
            self.hurried.emit()

    def select(self, track_id: str, line_ids: Iterable[str] = ()) -> None:
        selection = frozenset(line_ids)
        if (track_id, selection) != (self._track_id, self.selection):
            self.settling.emit()
            self._track_id = track_id
            self.selection = selection
            self.selection_changed.emit()

    def do(self, edit: Edit, gesture: str | None = None, *, select: bool = False) -> None:
        """Edits with the same `gesture` undo as one. `select` selects what the edit adds or changes."""
        if edit:
            gesture = gesture or new_id()
            self.history.do(edit, gesture)
            self._follow_edit(edit if select else None)
            self.did.emit(edit, gesture)

    def attempt(self, make_edit: Callable[[], Edit], gesture: str | None = None, *, select: bool = False) -> bool:
        """Makes and does an edit, telling the user if it is refused."""
        with self.reporting():
            self.do(make_edit(), gesture, select=select)
            return True
        return False

    def undo(self) -> None:
        if self.history.undo_label:
            edit = self.history.undo()
            self._follow_edit(edit)
            self.say(f"Undid {edit.description}.")

    def redo(self) -> None:
        if self.history.redo_label:
            edit = self.history.redo()
            self._follow_edit(edit)
            self.say(f"Redid {edit.description}.")

    def flags(self, track: Track) -> dict[str, str]:
        """What is wrong with each flagged line, by its id."""
        return self._flags.of(track)

    def doubts(self, track: Track) -> dict[str, float]:
        """The confidence of each doubtful line by its id, in time order."""
        return self._doubts.of(track)

    def set_speech_flags(self, flags: dict[str, str]) -> None:
        if flags != self._speech_flags:
            self._speech_flags = flags
            self._renew_flags()

    def note_spoken_lengths(self, track: Track, lengths_ms: dict[str, int]) -> None:
        if self.spoken_lengths.note(track, lengths_ms):
            self._renew_flags()

    def set_video_speech(self, speech: tuple[Span, ...]) -> None:
        if speech != self._speech:
            self._speech = speech
            self._renew_flags()

    def quiet(self, track: Track) -> Quiet:
        """Where this track of the current video should not speak. A person's recording may speak anywhere."""
        video = self.video
        if video is None or track.kind == "recorded" or not is_commentary(track):
            return NOWHERE
        dialogue = origin_of(track).dialogue
        if dialogue not in self._quiet:
            self._quiet[dialogue] = Quiet.of(dialogue, self._speech, video.notes.quiet_ms, video.duration_ms or 0)
        return self._quiet[dialogue]

    def show_drag(self, track_id: str, spans: Mapping[str, Span]) -> None:
        """`track_id` is where the lines would land. With no spans, the drag is over."""
        moved = ((self.contents.line(line_id), span) for line_id, span in spans.items() if line_id in self.contents)
        self.dragged = {line.id: replace(line, start_ms=span[0], end_ms=span[1]) for line, span in moved}
        self.drag_flags = {}
        if self.dragged and track_id in self.contents:
            track = self.contents.track(track_id)
            first_ms = min(span[0] for span in spans.values())
            last_ms = max(span[1] for span in spans.values())
            near = [own for own in track.utterances if own.end_ms > first_ms and own.start_ms < last_ms]
            lines = (*(own for own in near if own.id not in spans), *self.dragged.values())
            self.drag_flags = self._faults_of(replace(track, utterances=lines))
        self.drag_changed.emit()

    def notify(self, text: str) -> None:
        """Shows a message that stays until it is dismissed."""
        self.noticed.emit(text)

    def say(self, text: str) -> None:
        """Shows a passing message."""
        self.said.emit(text)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Shows a `StudioError` to the user instead of raising it."""
        try:
            yield
        except StudioError as error:
            self.notify(str(error))

    def view_state(self, name: str, default: object = None) -> object:
        """Something remembered about how the current video was being looked at."""
        return self.project.setting(f"view/{self._video_id}", {}).get(name, default)

    def remember_view(self, **state: object) -> None:
        if self.video and not self.is_hurrying:
            name = f"view/{self._video_id}"
            with self.reporting():
                self.project.store_setting(name, self.project.setting(name, {}) | state | {"track": self._track_id})

    def _renew_flags(self) -> None:
        self._quiet = {}
        self._flags.clear()
        self.flags_changed.emit()

    def _find_flags(self, track: Track) -> dict[str, str]:
        own_ids = {line.id for line in track.utterances} if self._speech_flags else ()
        return {key: flag for key, flag in self._speech_flags.items() if key in own_ids} | self._faults_of(track)

    def _faults_of(self, track: Track) -> dict[str, str]:
        def is_known_to_fit(line: Utterance) -> bool:
            spoken_ms = self.spoken_lengths.measured_ms(track, line)
            return spoken_ms is not None and spoken_ms <= FASTEST * (line.end_ms - line.start_ms)

        if track.kind == "actions":
            return {}
        # An annotator may talk on after the video.
        end_ms = self.video.duration_ms if self.video and self.video.path and track.kind != "recorded" else None
        return find_flags(track.utterances, language_of(track), self.quiet(track), is_known_to_fit, end_ms)

    def _adopt(self, project: Project) -> None:
        self.project = project
        self.history = History(project)
        self._follow_threshold()
        self._enter_video(project.setting("video", ""))

    def _follow_threshold(self) -> None:
        if self.threshold != self.project.threshold:
            self.threshold = self.project.threshold
            self._doubts.clear()

    def _enter_video(self, video_id: str) -> None:
        first_id = next((row.item.id for row in self.contents.children(None)), "")
        self._video_id = video_id if video_id in self.contents else first_id
        self._track_id = str(self.view_state("track", ""))
        self.selection = frozenset()
        self._speech_flags = {}
        self._speech = ()
        self._quiet = {}
        self._flags.clear()
        self._doubts.clear()
        self._keep_selection_valid()

    def _keep_selection_valid(self) -> None:
        if self.track is None or self.track.hidden:
            self._track_id = next((track.id for track in self.tracks if not track.hidden), "")
            self.selection = frozenset()
        self.selection = frozenset(line_id for line_id in self.selection if line_id in self.contents)

    def _follow_edit(self, edit_to_show: Edit | None) -> None:
        video_id_before = self._video_id
        place_before = self._place()
        self._follow_threshold()
        if self.video is None:
            self._enter_video("")
        if self.video and any(
            quiet.chosen != joined_spans(self.video.notes.quiet_ms) for quiet in self._quiet.values()
        ):
            self._quiet = {}
            self._flags.clear()
        if edit_to_show:
            self._select_lines_of(edit_to_show)
        self._keep_selection_valid()
        if self._video_id != video_id_before:
            self.video_changed.emit()
        self.edited.emit()
        if self._place() != place_before:
            self.selection_changed.emit()

    def _place(self) -> tuple[str, str, frozenset[str]]:
        return self._video_id, self._track_id, self.selection

    def _select_lines_of(self, edit: Edit) -> None:
        rows = [row for row in edit.after if isinstance(row.item, Utterance)]
        tracks = [row.item.id for row in edit.after if isinstance(row.item, Track)]
        if len(tracks) == 1:
            self._select_if_shown(tracks[0], ())
        elif rows and not tracks:
            self._select_if_shown(
                rows[0].parent_id, (row.item.id for row in rows if row.parent_id == rows[0].parent_id)
            )

    def _select_if_shown(self, track_id: str | None, line_ids: Iterable[str]) -> None:
        if track_id and self.contents.parent_id(track_id) == self._video_id:
            self._track_id = track_id
            self.selection = frozenset(line_ids)
