"""The page that turns a long video into a short reel."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from commentary_studio.app.features.publish.page import Context, Planner, Target, Task
from commentary_studio.app.features.publish.preset_page import PresetPage, task_for
from commentary_studio.app.widgets.building import choice, configured, hbox, plain_label
from commentary_studio.app.widgets.tick_list import TickList
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.timecodes import parse_span, short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import Match, Span, Track, Video, Voice
from commentary_studio.core.export.batch import likeliest_first, speakable_tracks
from commentary_studio.core.export.forecast import Forecast
from commentary_studio.core.export.highlights import USUAL_LENGTH_MS, Highlights, Moment, best_moments, reel_length_ms
from commentary_studio.core.export.settings import PRESETS, ExportSettings
from commentary_studio.core.jobs.lines import generated_track, with_second_voice
from commentary_studio.core.sports.commentary import composed_origin
from commentary_studio.core.sports.halves import Half
from commentary_studio.core.sports.jobs import CaptionJob

_SHAPES = {"voiced": "As the video is", "short": "Vertical, for a phone"}


class HighlightsPage(PresetPage):
    takes_range = False
    _is_crowded = True

    def __init__(self, context: Context) -> None:
        video = context.video
        self._reel = reel = Highlights(video, context.session.contents.videos, context.time_text(video))
        self._tracks = _tracks_for(video, context.current_id(video), _stories(video, context.preferences.voice, reel))
        self._other_look = context.choices.vertical_look  # That of the shape that is not chosen.
        self._track: Track | None = None
        self._moments: list[Moment] = []
        self.length = configured(QSpinBox(), minimum=10, maximum=3600, singleStep=30, suffix=" s")
        self.length.setValue(USUAL_LENGTH_MS // 1000)
        self.moments = TickList({}, ())
        self.moments.setFixedHeight(120)
        self.ranges = configured(QLineEdit(), placeholderText="Such as 1:05-1:30, 12:00-12:20")
        self.ranges.setText("-".join(map(short_clock, context.marked or ())))
        self.total = plain_label(style="faint")
        self.opening = configured(QLineEdit(reel.opening), placeholderText="None", maxLength=300)
        self.shows_score = QCheckBox("Show the sco&re on the screen")
        self.shows_score.setChecked(reel.has_score and not reel.has_own_scoreboard)
        self.shape = choice(_SHAPES)
        super().__init__(context, "voiced")
        self.word = "highlights"
        self.length.valueChanged.connect(self._choose_best)
        self.moments.itemChanged.connect(self._show_total)
        self.ranges.textChanged.connect(self._show_total)
        self.shape.currentIndexChanged.connect(self._follow_shape)

    @property
    def tracks(self) -> Sequence[Track]:
        return self._tracks

    def tracks_in(self, video: Video) -> Sequence[Track]:
        return _tracks_for(video, self.context.current_id(video), _stories(video, self.context.preferences.voice))

    def forecast(self, video: Video, target: Target) -> Forecast:
        """A reel has no late lines. A batch's moments are not chosen yet, so any take may be among them."""
        spans = None
        with suppress(StudioError):  # The page's own warning tells of a mistyped range.
            spans = None if self.is_many else self._spans()
        return Forecast.of(video, target.tracks[video.id], spans, speaks=self.settings.speaks)._replace(late=())

    def can_batch(self, video: Video) -> bool:
        """Only a match's moments can be chosen without the user."""
        return actions_track(video) is not None

    def planner(self, target: Target, path: Path) -> Planner:
        plan, speaker = self._export_planner(target), self.context.speaker
        videos, voice = self.context.session.contents.videos, self.context.preferences.voice
        shows_score, length_ms = self.shows_score.isChecked(), 1000 * self.length.value()
        spans, opening = [] if self.is_many else self._spans(), self.opening.text()

        def as_chosen(video: Video, output: Path, main: Path | None) -> Task:
            whole = plan(target.tracks[video.id], video, output, main)
            return task_for(self._reel.reel(whole, spans, opening, shows_score=shows_score), speaker)

        def best_of(video: Video, output: Path, main: Path | None) -> Task:
            reel, track = Highlights(video, videos, self.context.time_text(video)), target.tracks[video.id]
            if not track.utterances:
                track = next(story for story in _stories(video, voice, reel) if story.name == track.name)
            best = [moment.span for moment in best_moments(reel.moments(track), length_ms)]
            whole = plan(track, video, output, main)
            return task_for(reel.reel(whole, best, reel.opening, shows_score=shows_score and reel.has_score), speaker)

        return best_of if self.is_many else as_chosen

    def show_target(self, target: Target, *, is_many: bool) -> None:
        track = self._tracks[0] if is_many and self._tracks else target.tracks.get(self.context.video.id)
        if track is not self._track:
            self._track = track
            self._choose_best()
        super().show_target(target, is_many=is_many)

    def remember(self) -> None:
        self._remember_look()

    def refresh(self) -> None:
        super().refresh()
        self._show_rows(self.length, when=self.is_many or bool(self._moments))
        self._show_rows(self.moments, when=bool(self._moments) and not self.is_many)
        self._show_rows(self._ranges, self.opening, when=not self.is_many)
        self._show_rows(self.shows_score, when=self.is_many or self._reel.has_score)
        if self.preview:  # The moments need its room.
            self._show_rows(self.preview, when=self.more.isChecked() or not self._moments)

    @property
    def _is_vertical(self) -> bool:
        return bool(self.shape.currentData() == "short")

    def _first_settings(self) -> ExportSettings:
        return replace(PRESETS["voiced"].settings, crop="follow")

    def _add_own_rows(self) -> None:
        self._ranges = hbox(self.ranges, self.total, stretch=self.ranges)
        self.form.add("Length to &aim at", self.length)
        self.form.add("Moments", self.moments)
        self.form.add("Ran&ges", self._ranges)
        self.form.add("&Opening line", self.opening)
        self.form.add("", self.shows_score)
        self.form.add("Shap&e", self.shape)

    def _follow_shape(self) -> None:
        settings = PRESETS[self.shape.currentData()].settings
        self.subtitles.setCurrentIndex(self.subtitles.findData("burnt" if settings.burn_in else "soft"))
        self.profile.setCurrentIndex(self.profile.findData(settings.subtitle_profile))
        self.loudness.setValue(round(settings.loudness or 0))
        look, self._other_look = self._other_look, self.look.look
        self.look.show_look(look)
        self.refresh()

    def _spans(self) -> list[Span]:
        typed = filter(str.strip, re.split("[,;]", self.ranges.text()))
        return [*(self._moments[int(index)].span for index in self.moments.ticked), *map(parse_span, typed)]

    def _choose_best(self) -> None:
        every = self._reel.moments(self._track) if self._track else []
        best = {(own.time_ms, own.title): own for own in best_moments(every, 1000 * self.length.value())}
        self._moments = [best.get((own.time_ms, own.title), own) for own in every]
        titles = {str(index): f"{short_clock(own.time_ms, 0)}  {own.title}" for index, own in enumerate(every)}
        self.moments.fill(titles, {str(index) for index, own in enumerate(every) if (own.time_ms, own.title) in best})
        self._show_total()

    def _show_total(self) -> None:
        try:
            spans = self._spans()
            self.total.setText(f"{counted(len(spans), 'clip')}, about {short_clock(reel_length_ms(spans), 0)} in all")
            self.warning = self._reel.warning
        except StudioError as error:
            self.warning = str(error)
        self.changed.emit()


def _tracks_for(video: Video, current_id: str, stories: Sequence[Track]) -> list[Track]:
    """The likeliest first. An imported track comes after the match's stories."""
    tracks = [*likeliest_first(speakable_tracks(video), current_id), *stories]
    return sorted(tracks, key=lambda track: track.kind == "reference")


def _stories(video: Video, voice: Voice, reel: Highlights | None = None) -> list[Track]:
    """A match's story for one voice and for two, which is not kept. Without `reel`, they have no lines yet."""
    stories = []
    for has_two in (False, True) if actions_track(video) else ():
        origin = composed_origin(CaptionJob(Half(Match(), ()), two_voices=has_two))
        named = generated_track(origin.as_mapping(), [])
        story = reel.composed_track(two_voices=has_two) if reel else named
        own_voice = with_second_voice(voice) if has_two else voice
        stories.append(replace(story, name=f"{named.name}, written now", voice=own_voice))
    return stories
