"""The dialog that asks what to export."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QBoxLayout, QCheckBox, QSpinBox

from commentary_studio.app.features.publish.file_form import FileForm
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.widgets.building import choice, configured, hbox, plain_label
from commentary_studio.core.base.files import as_file_name
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Track, Video
from commentary_studio.core.domain.subtitles import AS_TYPED, PROFILES
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.planning import plan_export
from commentary_studio.core.export.settings import (
    AUDIO_OUTPUTS,
    DUCK_RANGE,
    LOUDNESS_RANGE,
    PRESETS,
    SUBTITLE_OUTPUTS,
    VIDEO_LEVEL_RANGE,
    VIDEO_OUTPUTS,
    ExportSettings,
    Preset,
)
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.tts.speaker import spoken_lines

# What the choice of sound comes to, for each kind of file.
_SOUNDS = {
    VIDEO_OUTPUTS: {
        "mixed": "Commentary over the video's sound",
        "second-track": "The video's sound untouched, and the mix as a second track",
        "speech": "Commentary alone",
        "original": "The video's sound alone, with no speech",
    },
    AUDIO_OUTPUTS: {"speech": "Commentary alone", "mixed": "Commentary over the video's sound"},
    SUBTITLE_OUTPUTS: {"original": "None: the times are those on the timeline", "mixed": "Timed to follow the voice"},
}
_USUAL_LOUDNESS = -16
_PROFILES = {name: f"{name.title()}: {profile.summary}" for name, profile in PROFILES.items()} | {AS_TYPED: "As typed"}


class ExportDialog(FileForm):
    def __init__(
        self,
        dialogs: Dialogs,
        preferences: Preferences,
        video: Video,
        tracks: Sequence[Track],
        first: Track,
        marked: Span | None,
    ) -> None:
        super().__init__(dialogs, "Export")
        self._video = video
        self._tracks = {track.id: track for track in tracks}
        self._marked = marked
        offered = {
            name: own.title for name, own in PRESETS.items() if existing_file(video) or own.suffixes != VIDEO_OUTPUTS
        }
        self.preset = choice(offered, preferences.export_preset)
        self.track = choice(
            {own.id: f"{own.name} ({counted(len(spoken_lines(own)), 'line')})" for own in tracks}, first.id
        )
        self.part = choice(_parts(marked))
        self.part.setEnabled(marked is not None)
        self.sound = choice({})
        self.video_level = _spin_box(VIDEO_LEVEL_RANGE, " dB", "Level of the video's sound")
        self.duck = _spin_box(DUCK_RANGE, " dB", "Drop under speech")
        self.loudness = _spin_box(LOUDNESS_RANGE, " LUFS", "Loudness")
        self.soft_subtitles = QCheckBox("As a track that can be turned &off")
        self.burn_in = QCheckBox("&Burnt into the picture")
        self.profile = choice(_PROFILES)
        self.vertical = QCheckBox("&Vertical, 9:16")
        self.pause_video = QCheckBox("&Hold the picture for a line that cannot fit")
        self._suggested = ""
        self._lay_out()
        beside = file.parent if (file := existing_file(video)) else Path.home()
        self.file.setText(str(Path(preferences.export_folder or beside, "_")))
        is_as_last_time = self.preset.currentData() == preferences.export_preset
        self._show_preset(preferences.export_settings if is_as_last_time else None)
        self.preset.currentIndexChanged.connect(lambda: self._show_preset(None))
        self.sound.currentIndexChanged.connect(self._enable_what_applies)

    @property
    def job(self) -> Export:
        is_video = self._preset.suffixes == VIDEO_OUTPUTS
        settings = ExportSettings(
            sound=self.sound.currentData(),
            duck_db=self.duck.value(),
            video_level_db=self.video_level.value(),
            loudness=self.loudness.value(),
            pause_video=self.pause_video.isChecked() and self.pause_video.isEnabled(),
            burn_in=is_video and self.burn_in.isChecked(),
            soft_subtitles=self.soft_subtitles.isChecked(),
            subtitle_profile=self.profile.currentData(),
            vertical=is_video and self.vertical.isChecked(),
        )
        return plan_export(
            self._tracks[self.track.currentData()],
            self._path(),
            self._video,
            settings,
            uses_file=existing_file(self._video) is not None,
            span=self._marked if self.part.currentData() == "marked" else None,
        )

    @property
    def _preset(self) -> Preset:
        return PRESETS[self.preset.currentData()]

    def _lay_out(self) -> None:
        levels = hbox(self.video_level, plain_label("and under speech it drops by", "faint"), self.duck)
        loudness = hbox(self.loudness, plain_label("-14 suits social video, -16 the web and -23 broadcast", "faint"))
        for row in (levels, loudness):
            row.setSpacing(8)
            row.addStretch()
        self.form.addRow("&Preset", self.preset)
        self.form.addRow("&Track", self.track)
        self.form.addRow("P&art", self.part)
        self.form.addRow("&Sound", self.sound)
        self.form.addRow("Video's sound", levels)
        self.form.addRow("Loudness", loudness)
        self.form.addRow(plain_label("Subtitles"), _checks("Subtitles", self.soft_subtitles, self.burn_in))
        self.form.addRow("Subtitle p&rofile", self.profile)
        self.form.addRow(plain_label("Picture"), _checks("Picture", self.vertical, self.pause_video))
        self._add_file_rows()

    def _show_preset(self, changed: ExportSettings | None) -> None:
        preset = self._preset
        settings = changed or preset.settings
        self.sound.clear()
        for name, title in _SOUNDS[preset.suffixes].items():
            self.sound.addItem(title, name)
        self.sound.setCurrentIndex(max(0, self.sound.findData(settings.sound)))
        self.video_level.setValue(round(settings.video_level_db))
        self.duck.setValue(round(settings.duck_db))
        self.loudness.setValue(round(settings.loudness or _USUAL_LOUDNESS))
        self.soft_subtitles.setChecked(settings.soft_subtitles and preset.suffixes == VIDEO_OUTPUTS)
        self.burn_in.setChecked(settings.burn_in)
        self.profile.setCurrentIndex(max(0, self.profile.findData(settings.subtitle_profile)))
        self.vertical.setChecked(settings.vertical)
        self.pause_video.setChecked(settings.pause_video)
        self._suggest_file()
        self._enable_what_applies()

    def _suggest_file(self) -> None:
        """A name that the user chose is kept, with a suffix that suits the preset."""
        current = Path(self.file.text())
        preset = self._preset
        is_own = bool(self._suggested) and current.stem not in (self._suggested, "")
        self._suggested = as_file_name(f"{self._video.name} {preset.word}")
        suffix = current.suffix if current.suffix.lower() in preset.suffixes else preset.suffixes[0]
        self.file.setText(str(current.parent / f"{current.stem if is_own else self._suggested}{suffix}"))

    def _enable_what_applies(self) -> None:
        suffixes = self._preset.suffixes
        sound = self.sound.currentData()
        is_heard = sound != "original" and suffixes != SUBTITLE_OUTPUTS
        for widget in (self.soft_subtitles, self.burn_in, self.vertical):
            widget.setEnabled(suffixes == VIDEO_OUTPUTS)
        for spin_box in (self.video_level, self.duck):
            spin_box.setEnabled(is_heard and sound != "speech")
        self.loudness.setEnabled(is_heard)
        self.profile.setEnabled(suffixes != AUDIO_OUTPUTS)
        self.pause_video.setEnabled(sound != "original")
        self.problem.clear()


def _parts(marked: Span | None) -> dict[str, str]:
    whole = {"whole": "The whole video"}
    return (
        {"marked": f"The marked range, {short_clock(marked[0])} to {short_clock(marked[1])}"} | whole
        if marked
        else whole
    )


def _spin_box(bounds: tuple[int, int], unit: str, name: str) -> QSpinBox:
    return configured(QSpinBox(), minimum=bounds[0], maximum=bounds[1], suffix=unit, accessibleName=name)


def _checks(subject: str, *boxes: QCheckBox) -> QBoxLayout:
    for box in boxes:
        box.setAccessibleName(f"{subject}: {box.text().replace('&', '')}")
    row = hbox(*boxes, spacing=18)
    row.addStretch()
    return row
