"""What a generated line came from, and what a check found."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QFormLayout, QHBoxLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from commentary_studio.app.widgets.building import configured, plain_label
from commentary_studio.core.base.timecodes import LONGEST_MS, short_clock
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.domain.evidence_wording import describe_finding, verdict
from commentary_studio.core.media.reader import VideoReader

_FRAME_WIDTH, _MOST_FRAMES = 132, 4
_MOST_CLAIMS = 50  # An imported file may hold any number.


class LineSources(QScrollArea):
    def __init__(self, track: Track, line: Utterance, reader: VideoReader | None) -> None:
        super().__init__(widgetResizable=True)
        details, form = line.details, QFormLayout(sheet := QWidget(), verticalSpacing=10, horizontalSpacing=14)
        evidence = evidence_of(line)
        findings = evidence.findings[:_MOST_CLAIMS] if evidence else ()
        seen = sorted({time for finding in findings for time in (*finding.drafted_ms, *finding.checked_ms)})
        times = [time for time in details.get("frames_ms") or seen if isinstance(time, int) and 0 <= time <= LONGEST_MS]
        frames = QHBoxLayout()
        for time_ms in times[:: max(1, -(-len(times) // _MOST_FRAMES))]:
            frames.addWidget(_frame(reader, time_ms, _FRAME_WIDTH * (2 if len(times) < 3 else 1)))
        frames.addStretch()
        self.facts = {
            "Line": line.text,
            "Check": verdict(line) if evidence else "",
            "Claims": "\n".join(map(describe_finding, findings)),
            "Model": track.origin.get("utterance_model_title"),
            "Delay": f"{delay / 1000:.1f} s after its last frame"
            if isinstance(delay := details.get("delay_ms"), int)
            else "",
            "Prompt": details.get("prompt"),
            "Previous line": details.get("previous") or ("None" if "raw" in details else ""),
            "Raw text": details.get("raw"),
            "Alternatives": "\n".join(map(str, details.get("alternatives", ()))),
        }
        if times:
            form.addRow("Frames", frames)
        for title, text in self.facts.items():
            if text:
                label = plain_label(str(text), wrap=True)
                label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                form.addRow(title, label)
        self.setWidget(sheet)


def _frame(reader: VideoReader | None, time_ms: int, width: int) -> QWidget:
    layout, label = configured(QVBoxLayout(holder := QWidget()), spacing=2), QLabel("No picture")
    layout.setContentsMargins(0, 0, 0, 0)
    size = (width, max(1, width * reader.info.height // reader.info.width)) if reader else (0, 0)
    if reader and (picture := reader.picture_at(time_ms, size)) is not None:
        label.setPixmap(
            QPixmap.fromImage(QImage(picture.data, *size, picture.strides[0], QImage.Format.Format_RGB888).copy())
        )
    layout.addWidget(label)
    layout.addWidget(plain_label(short_clock(time_ms), "faint"))
    return holder
