"""The dialog that turns a long video into a short reel."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from commentary_studio.app.features.publish.file_form import FileForm
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.tick_list import TickList
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.files import as_file_name
from commentary_studio.core.base.timecodes import parse_span, short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Span, Track, Video
from commentary_studio.core.export.highlights import USUAL_LENGTH_MS, Highlights, Moment, best_moments, reel_length_ms
from commentary_studio.core.export.job import Export
from commentary_studio.core.export.planning import plan_export
from commentary_studio.core.export.settings import PRESETS, VIDEO_OUTPUTS, Preset


class HighlightsDialog(FileForm):
    def __init__(
        self,
        dialogs: Dialogs,
        video: Video,
        reel: Highlights,
        tracks: Sequence[Track],
        marked: Span | None,
        folder: Path,
    ) -> None:
        """The first of `tracks` is chosen."""
        super().__init__(dialogs, "Export highlights")
        self._video = video
        self._reel = reel
        self._tracks = {track.id: track for track in tracks}
        self._moments: list[Moment] = []
        self.track = choice({track.id: track.name for track in tracks})
        self.length = configured(QSpinBox(), minimum=10, maximum=3600, singleStep=30, suffix=" s")
        self.length.setValue(USUAL_LENGTH_MS // 1000)
        self.moments = configured(TickList({}, ()), minimumHeight=190, accessibleName="Moments")
        self.ranges = configured(QLineEdit(), placeholderText="Such as 1:05-1:30, 12:00-12:20")
        self.ranges.setText("-".join(map(short_clock, marked or ())))
        self.opening = configured(QLineEdit(reel.opening), placeholderText="None", maxLength=300)
        self.shows_score = configured(QCheckBox("Show the &score on the screen"), enabled=reel.has_score)
        self.shows_score.setChecked(reel.has_score and not reel.has_own_scoreboard)
        self.preset = choice({name: own.title for name, own in PRESETS.items() if own.suffixes == VIDEO_OUTPUTS})
        self.file.setText(str(folder / as_file_name(f"{video.name} highlights")) + ".mp4")
        self.total = plain_label(style="faint")
        self._lay_out()
        self._choose_best()
        self.track.currentIndexChanged.connect(self._choose_best)
        self.length.valueChanged.connect(self._choose_best)
        self.moments.itemChanged.connect(self._show_total)
        self.ranges.textChanged.connect(self._show_total)

    @property
    def job(self) -> Export:
        whole = plan_export(self._track, self._path(), self._video, self._preset.settings)
        return self._reel.reel(whole, self._spans(), self.opening.text(), shows_score=self.shows_score.isChecked())

    @property
    def _preset(self) -> Preset:
        return PRESETS[self.preset.currentData()]

    @property
    def _track(self) -> Track:
        return self._tracks[self.track.currentData()]

    def _spans(self) -> list[Span]:
        typed = filter(str.strip, re.split("[,;]", self.ranges.text()))
        return [*(self._moments[int(index)].span for index in self.moments.ticked), *map(parse_span, typed)]

    def _lay_out(self) -> None:
        self.form.addRow("Co&mmentary", self.track)
        self.form.addRow("&Length to aim at", self.length)
        self.form.addRow("Moments", self.moments)
        self.form.addRow("&Ranges", self.ranges)
        self.form.addRow("", self.total)
        self.form.addRow("&Opening line", self.opening)
        self.form.addRow("", self.shows_score)
        self.form.addRow("&Preset", self.preset)
        self._add_file_rows()

    def _choose_best(self) -> None:
        every = self._reel.moments(self._track)
        best = {(own.time_ms, own.title): own for own in best_moments(every, 1000 * self.length.value())}
        self._moments = [best.get((own.time_ms, own.title), own) for own in every]
        titles = {str(index): f"{short_clock(own.time_ms, 0)}  {own.title}" for index, own in enumerate(every)}
        self.moments.fill(titles, {str(index) for index, own in enumerate(every) if (own.time_ms, own.title) in best})
        for widget in (self.moments, self.length):
            self.form.setRowVisible(widget, bool(every))
        self._show_total()

    def _show_total(self) -> None:
        try:
            spans = self._spans()
            self.total.setText(f"{counted(len(spans), 'clip')}, about {short_clock(reel_length_ms(spans), 0)} in all")
            self.problem.setText(self._reel.warning)
        except StudioError as error:
            self.problem.setText(str(error))
