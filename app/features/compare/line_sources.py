"""What a generated line came from, and what a check found."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFormLayout, QLabel, QLayout, QScrollArea, QWidget

from commentary_studio.app.widgets.building import NO_MARGINS, hbox, plain_label, vbox, widget_with
from commentary_studio.core.base.timecodes import LONGEST_MS, short_clock
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.details import Details, details_of
from commentary_studio.core.domain.evidence import Finding, evidence_of
from commentary_studio.core.domain.evidence_wording import describe_finding, verdict
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.media.reader import VideoReader

_FRAME_WIDTH = 132
_MOST_FRAMES = 4
_MOST_CLAIMS = 50  # An imported file may hold any number.


class LineSources(QScrollArea):
    def __init__(self, track: Track, line: Utterance, reader: VideoReader | None, threshold: float) -> None:
        super().__init__(widgetResizable=True)
        evidence = evidence_of(line)
        findings = evidence.findings[:_MOST_CLAIMS] if evidence else ()
        details = details_of(line)
        self.facts = {
            "Line": line.text,
            "Check": verdict(line, threshold) if evidence else "",
            "Claims": "\n".join(map(describe_finding, findings)),
            "Model": origin_of(track).utterance_model_title,
            **_generation_facts(details),
        }
        self.setWidget(self._sheet(reader, _frame_times(details, findings)))

    def _sheet(self, reader: VideoReader | None, times_ms: list[int]) -> QWidget:
        form = QFormLayout(verticalSpacing=10, horizontalSpacing=14)
        sheet = widget_with(form)
        if times_ms:
            form.addRow("Frames", _frames(reader, times_ms))
        for title, text in self.facts.items():
            if text:
                label = plain_label(text, wrap=True)
                label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                form.addRow(title, label)
        return sheet


def _generation_facts(details: Details) -> dict[str, str | None]:
    is_generated = details.raw is not None
    return {
        "Delay": "" if details.delay_ms is None else f"{details.delay_ms / 1000:.1f} s after its last frame",
        "Prompt": details.prompt,
        "Previous line": details.previous or ("None" if is_generated else ""),
        "Raw text": details.raw,
        "Alternatives": "\n".join(details.alternatives or ()),
    }


def _frame_times(details: Details, findings: Sequence[Finding]) -> list[int]:
    """The frames that the model saw, or else those that the check used."""
    checked = {time_ms for finding in findings for time_ms in (*finding.drafted_ms, *finding.checked_ms)}
    return [time_ms for time_ms in details.frames_ms or sorted(checked) if 0 <= time_ms <= LONGEST_MS]


def _frames(reader: VideoReader | None, times_ms: list[int]) -> QLayout:
    """Many frames are thinned out evenly, and a few are shown larger."""
    step = math.ceil(len(times_ms) / _MOST_FRAMES)
    width = 2 * _FRAME_WIDTH if len(times_ms) <= _MOST_FRAMES // 2 else _FRAME_WIDTH
    layout = hbox()
    for time_ms in times_ms[::step]:
        caption = plain_label(short_clock(time_ms), "faint")
        layout.addWidget(widget_with(vbox(_picture(reader, time_ms, width), caption, spacing=2, margins=NO_MARGINS)))
    layout.addStretch()
    return layout


def _picture(reader: VideoReader | None, time_ms: int, width: int) -> QLabel:
    label = QLabel("No picture")
    if reader is None:
        return label
    height = max(1, width * reader.info.height // reader.info.width)
    pixels = reader.picture_at(time_ms, (width, height))
    if pixels is not None:
        image = QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB888)
        label.setPixmap(QPixmap.fromImage(image.copy()))
    return label
