"""Turning timecode on, and saying where a video's begins."""

from dataclasses import dataclass

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.time_display import TimeDisplay
from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.frame_clock import ZERO, FrameClock, parse_rate
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Video, new_id
from commentary_studio.core.domain.library_edits import set_timecode
from commentary_studio.core.media.videos import file_info, frame_clock

_USUAL_RATES = ("23.976", "24", "25", "29.97", "30", "50", "59.94", "60")


class TimecodeDialog(FormDialog):
    def __init__(self, parent: QWidget, video: Video, video_count: int) -> None:
        super().__init__(parent, "Start timecode", "Save")
        clock = frame_clock(video)
        rate = clock.rate_number if clock else "25"
        self.start = configured(QLineEdit(clock.start if clock else ZERO), placeholderText="Such as 01:00:00:00")
        self.rate = choice({text: text for text in (*_USUAL_RATES, rate)}, rate)
        self.rate.setEnabled(file_info(video) is None)
        self.rate.setToolTip("A video's file gives its own rate")
        self.drop_frame = configured(QCheckBox("&Drop-frame"), checked=bool(clock and clock.drop_frame))
        self.problem = plain_label(style="warning", wrap=True)
        about = f"It is for the {counted(video_count, 'selected video')}. " if video_count > 1 else ""
        self.form.addRow("&First frame", self.start)
        self.form.addRow("Frames a &second", self.rate)
        self.form.addRow("", self.drop_frame)
        self.form.addRow(plain_label(f"{about}Lines keep their places in the picture.", "faint", wrap=True))
        self.form.addRow(self.problem)
        self.rate.currentIndexChanged.connect(self._follow_rate)
        self.start.textEdited.connect(self._follow_separator)
        self.start.selectAll()
        self._follow_rate()

    @property
    def clock(self) -> FrameClock:
        return FrameClock(parse_rate(self.rate.currentText()).rate, self.drop_frame.isChecked(), self.start.text())

    def accept(self) -> None:
        try:
            _ = self.clock
        except StudioError as error:
            self.problem.setText(str(error))
        else:
            super().accept()

    def _follow_rate(self) -> None:
        can_drop = FrameClock.of(self.rate.currentText()).can_drop_frames
        self.drop_frame.setEnabled(can_drop)
        self.drop_frame.setChecked(can_drop and self.drop_frame.isChecked())

    def _follow_separator(self, text: str) -> None:
        if ";" in text and self.drop_frame.isEnabled():
            self.drop_frame.setChecked(True)


@dataclass(kw_only=True, eq=False)
class TimecodeCommands(Commands):
    dialogs: Dialogs
    times: TimeDisplay

    def toggle(self) -> None:
        if frame_clock(self._video):
            self.times.show_timecode(self.times.clock is None)
        else:
            self.edit_start()

    def edit_start(self) -> None:
        videos = self.session.selected_videos
        dialog = TimecodeDialog(self.dialogs.parent, self._video, len(videos))
        if dialog.ask():
            clock = dialog.clock
            gesture = new_id()
            for video in videos:
                fps = "" if file_info(video) else clock.fps
                self.session.do(set_timecode(self._contents, video.id, clock.start, fps), gesture)
            self.times.show_timecode(True)
