"""Recording one's own voice to the script."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from commentary_studio.app.features.record.microphone_fields import MicrophoneDialog
from commentary_studio.app.features.record.permission import ask_for_the_microphone
from commentary_studio.app.features.record.recorder import TakePlan
from commentary_studio.app.features.record.tapes import TapeCommands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.playback import Playback
from commentary_studio.app.services.speech import Speech
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Utterance, is_commentary, new_id
from commentary_studio.core.domain.line_edits import check_unlocked
from commentary_studio.core.domain.line_takes import takes_of
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.recording.microphone import list_microphones
from commentary_studio.core.recording.readings import Reading, add_readings, store_readings
from commentary_studio.core.recording.tape import Tape
from commentary_studio.core.tts.lengths import estimated_ms
from commentary_studio.core.tts.speaker import spoken_lines

_LEAST_PRE_ROLL_MS = 1000
_WORTH_A_JUMP_MS = 5000  # Beyond the pre-roll.
_AFTER_THE_LAST_MS = 1200  # The recording runs on for so long, and then for as long as the reader does.
_MOST_OVERRUN_MS = 15_000
_DONE_AFTER_SECONDS = 1.0
_BEFORE_REPLAY_MS = 1000


@dataclass(kw_only=True, eq=False)
class ScriptRecording(TapeCommands[list[Reading]]):
    playback: Playback
    dialogs: Dialogs
    preferences: Preferences
    speech: Speech
    make_way: Callable[[], None]  # Frees the sound device.
    waiting: deque[Utterance] = field(
        default_factory=deque, init=False
    )  # For later passes. Each ends when it is due to.
    _gesture: str = field(default="", init=False)
    _read: list[str] = field(default_factory=list, init=False)  # The ids of the lines with a take from this sitting.
    _jumps_gaps: bool = field(default=False, init=False)
    _is_playhead_newer: bool = field(default=False, init=False)  # Than the selection.

    def __post_init__(self) -> None:
        super().__post_init__()
        self.recorder.heard.connect(self._end_when_read)
        self.playback.jumped.connect(lambda: setattr(self, "_is_playhead_newer", True))
        self.session.selection_changed.connect(lambda: setattr(self, "_is_playhead_newer", False))

    @property
    def lines(self) -> tuple[Utterance, ...]:
        """Those of the running pass. Each ends when it should have been read."""
        return self.recorder.plan.lines if self.recorder.active and self.recorder.plan else ()

    @property
    def skip_target(self) -> Utterance | None:
        """The next line, if it is far enough away for a jump to save time."""
        now_ms = self.playback.position_ms
        upcoming = [line for line in (*self.lines, *self.waiting) if line.end_ms > now_ms] if self.lines else []
        is_far = upcoming and upcoming[0].start_ms - now_ms > self._pre_roll_ms + _LEAST_PRE_ROLL_MS
        return upcoming[0] if is_far else None

    def toggle(self) -> None:
        """Reads on to the end, from the selected line or the playhead, whichever was placed last."""
        if self.recorder.active:
            self.recorder.stop()
            return
        lines = self._script()
        now_ms = self.playback.position_ms
        selected = [line for line in lines if line.id in self.session.selection][:1]
        if self._is_playhead_newer:
            selected = [line for line in selected if line.start_ms <= now_ms < line.end_ms]
        ahead = [line for line in lines if line.end_ms > now_ms]
        first = (selected or ahead or [line for line in lines if not takes_of(line)] or lines)[0]
        self._begin(lines[lines.index(first) :], jumps_gaps=False)

    def record_selected(self) -> None:
        lines = [line for line in self._script() if line.id in self.session.selection]
        if not lines:
            raise StudioError("The selected lines have no words to read.")
        self._begin(lines, jumps_gaps=True)

    def skip(self) -> None:
        if target := self.skip_target:
            self.waiting = deque(line for line in (*self.lines, *self.waiting) if line.start_ms >= target.start_ms)
            self._next_pass()

    def choose_microphone(self) -> None:
        self._prepare()
        dialog = MicrophoneDialog(self.dialogs.parent, self.preferences.recording, list_microphones(rescan=True))
        if dialog.ask():
            self.preferences.recording = dialog.fields.applied_to(self.preferences.recording)
            self.preferences.save()
        self._resume_speech()

    @property
    def _pre_roll_ms(self) -> int:
        return max(_LEAST_PRE_ROLL_MS, self.preferences.recording.count_in_seconds * 1000)

    def _script(self) -> list[Utterance]:
        track = self.session.track
        lines = spoken_lines(track) if track and is_commentary(track) else []
        if not lines:
            raise StudioError("There is no script to read yet. Generate one, type its lines, or paste it.")
        check_unlocked(self._track)
        return lines

    def _prepare(self) -> None:
        ask_for_the_microphone()
        self.playback.pause()
        self.session.remember_view(spoken=self.speech.track_id)
        self.make_way()

    def _resume_speech(self) -> None:
        if not self.recorder.active:
            self.speech.resume()

    def _begin(self, lines: Sequence[Utterance], *, jumps_gaps: bool) -> None:
        self._prepare()
        name = self.preferences.recording.microphone
        if name not in ("", *list_microphones(rescan=True)):
            raise StudioError(f"The microphone “{name}” is not connected. Connect it, or choose another in Microphone.")
        track = replace(self._track, voice=replace(self._track.voice, rate=1))
        self.waiting = deque(
            Utterance(
                line.start_ms,
                line.start_ms + estimated_ms(track, line.text),
                line.text,
                speaker=line.speaker,
                id=line.id,
            )
            for line in lines
        )
        self._gesture = new_id()
        self._read = []
        self._jumps_gaps = jumps_gaps
        self._next_pass()

    def _next_pass(self) -> None:
        """A pass is one tape, recorded while the video plays without a jump."""
        self.recorder.stop()
        if not self.waiting:
            return
        lines = [self.waiting.popleft()]
        longest_gap_ms = self._pre_roll_ms + _WORTH_A_JUMP_MS if self._jumps_gaps else math.inf
        while self.waiting and self.waiting[0].start_ms - lines[-1].end_ms < longest_gap_ms:
            lines.append(self.waiting.popleft())
        start_ms = min(max(0, lines[0].start_ms - self._pre_roll_ms), self.playback.end_ms)
        count_in_seconds = math.ceil((self._pre_roll_ms - lines[0].start_ms + start_ms) / 1000)
        settings = msgspec.structs.replace(self.preferences.recording, count_in_seconds=max(0, count_in_seconds))
        self.recorder.begin(TakePlan(settings, self._track, start_ms, lines=tuple(lines)))

    def _end_when_read(self) -> None:
        if self.lines and self.recorder.state == "recording":
            last = self.lines[-1]
            over_ms = self.playback.position_ms - last.end_ms
            is_done = over_ms > _AFTER_THE_LAST_MS and self.recorder.quiet_seconds > _DONE_AFTER_SECONDS
            if is_done or over_ms > _MOST_OVERRUN_MS:
                with self.session.messages.reporting():
                    self._next_pass()

    def _is_own_kind(self, tape: Tape) -> bool:
        return bool(tape.label.lines)

    def _store_sound(self, project: Path, tape: Tape, report: Report) -> list[Reading]:
        return store_readings(project, tape, report)

    def _add(self, tape: Tape, stored: list[Reading]) -> None:
        self.session.settling.emit()
        self.session.do(add_readings(self._contents, stored), self._gesture or None)
        tape.discard()

    def _follow_up(self, tape: Tape, stored: list[Reading], recovered: bool) -> str:
        kept = [reading for reading in stored if reading.line_id in self._contents]
        for reading in kept:
            if reading.is_broken_off:
                at = short_clock(self._contents.line(reading.line_id).start_ms)
                self.session.messages.notify(
                    f"The line at {at} was broken off, so its new take is kept but not chosen."
                )
        if recovered:
            where = f"“{tape.label.track.name}” of {tape.label.video.name}"
            self.session.messages.notify_everywhere(
                f"An unfinished recording of {where} was recovered, with takes of {counted(len(kept), 'line')}."
            )
            return ""
        self._read += [reading.line_id for reading in kept]
        if self.recorder.active:
            return ""
        read = [line for track in self.session.tracks for line in track.utterances if line.id in self._read]
        if not read:
            self._resume_speech()
            if not self._read and self.playback.position_ms > tape.label.lines[0].end_ms:
                self.session.messages.notify("No speech was heard, so no take was kept. Check the level in Microphone.")
            return "" if self._read else "No line was read."
        with self.session.messages.reporting():
            self.speech.start(tape.label.track.id)
        if not self.playback.playing:
            self.playback.seek(read[0].start_ms - _BEFORE_REPLAY_MS)
        return f"Recorded {counted(len(read), 'line')}. Press Space to listen."
