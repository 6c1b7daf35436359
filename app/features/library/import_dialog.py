"""Importing commentary: whose work it is, how it is read, and which video each part goes to."""

import codecs
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QFormLayout, QHeaderView, QLineEdit, QRadioButton, QTreeWidget, QTreeWidgetItem, QWidget

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.widgets.building import choice, configured, hbox, plain_label, plain_tip
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.frame_clock import FrameClock
from commentary_studio.core.base.timecodes import short_clock
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import Split, Video
from commentary_studio.core.domain.whole_video import is_untimed
from commentary_studio.core.formats import columns_in, has_columns, json_rows, workbook
from commentary_studio.core.formats.decoding import ENCODINGS, read_source
from commentary_studio.core.formats.options import UNITS, ReadOptions
from commentary_studio.core.formats.sheet import ChoiceNeeded, read_sheet
from commentary_studio.core.formats.table import headerless_columns
from commentary_studio.core.formats.table_columns import with_columns
from commentary_studio.core.formats.timing import Timing, TimingNeeded, timing_needed
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.project.matching import Author, Placement, is_list, placements

_COLUMNS = {"video": "&Video", "start": "&Start", "end": "E&nd", "duration": "&Duration", "text": "&Text"}
_UNITS = {"": "As the table shows"} | {unit: title.capitalize() for unit, title in UNITS.items()}
_UNITS |= {"mm.ss": "Minutes.seconds (1.05 is 1:05)", "mm:ss": "Minutes and seconds (1:05:00 is 1:05)"}
_SPLITS = {"": "As it is, or as the file says", "train": "Train", "valid": "Valid", "test": "Test"}
_RATES = ("23.976", "24", "25", "29.97df", "29.97ndf", "30", "48", "50", "59.94df", "59.94ndf", "60")
_MAY_HAVE_COLUMNS = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", *workbook.SUFFIXES)
_MOST_LISTED = 300


class _Reading(NamedTuple):
    placed: list[Placement]
    warnings: list[str]
    layouts: list[str]
    header: list[str]
    used: dict[str, str]


class _TimingFields:
    """The frame rate and the start of a file's timecodes. Each row is hidden until a file turns out to need it."""

    def __init__(self, form: QFormLayout) -> None:
        self._form = form
        self.fps = choice({"": "Choose…"} | {fps: FrameClock.of(fps).title for fps in _RATES})
        self.start = configured(QLineEdit(), placeholderText="The timecode of the video's first frame")
        for label, field in (("Frame &rate", self.fps), ("Video starts at", self.start)):
            form.addRow(label, field)
            form.setRowVisible(field, False)

    def reveal(self, needed: TimingNeeded) -> None:
        self._form.setRowVisible(self.fps if needed.needs == "fps" else self.start, True)
        if needed.suggestion:
            self.start.setPlaceholderText(f"Such as {needed.suggestion}")

    def answers(self) -> tuple[str | None, str | None]:
        return self.fps.currentData() or None, self.start.text().strip() or None


def _table_in(file: Path, encoding: str, chosen: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """A table's headings, and the one that each column is read from, given those that the user has chosen."""
    header: list[str] = []
    used: dict[str, str] = {}
    with suppress(StudioError, OSError):  # The preview says what is wrong.
        if has_columns(source := read_source(file, encoding)) and not headerless_columns(source.text):
            header, used = columns_in(source)
            read = json_rows.read_sheet if json_rows.recognises(source.text) else read_sheet
            sheet = with_columns(read(source.text, (), chosen), needs_text=True)
            header, used = sheet.header, {column: sheet.header[index] for column, index in sheet.columns.items()}
    return header, used


def _times_of(video: Video) -> str:
    lines = [line for track in video.tracks if not is_untimed(track) for line in track.utterances]
    if not lines:
        return ""
    return f"{short_clock(min(line.start_ms for line in lines))} – {short_clock(max(line.end_ms for line in lines))}"


class TimingDialog(FormDialog):
    """Asks what no video could say about one file's timecodes, until the file can be read."""

    def __init__(self, parent: QWidget, read: Callable[[Timing], object], needed: TimingNeeded, path: Path) -> None:
        super().__init__(parent, f"Timecodes in {path.name}", "Import")
        self._read = read
        self.choice: ChoiceNeeded | None = None  # What is still to be asked, once the timecodes are settled.
        self.message = plain_label(wrap=True)
        self.form.addRow(self.message)
        self.fields = _TimingFields(self.form)
        self._explain(needed)

    def accept(self) -> None:
        try:
            self._read(Timing(*self.fields.answers()))
        except StudioError as error:
            if not isinstance(error.__cause__, ChoiceNeeded):
                self._explain(timing_needed(error) or error)
                return
            self.choice = error.__cause__
        super().accept()

    def _explain(self, error: StudioError) -> None:
        if isinstance(error, TimingNeeded):
            self.fields.reveal(error)
        self.message.setText(f"This file {error.doubt}." if isinstance(error, TimingNeeded) else str(error))
        self.adjustSize()


class ImportDialog(FormDialog):
    def __init__(self, parent: QWidget, files: Sequence[Path], videos: Sequence[Video], current: Video | None) -> None:
        super().__init__(parent, "Import commentary", "Import")
        self._files = files
        self._videos = videos
        self._fallback = current if len(files) == 1 or len(videos) == 1 else None
        self._job: BackgroundJob | None = None
        self.placed: list[Placement] = []
        self.warnings: list[str] = []
        is_a_set = len(files) > 1 and len(videos) > 1
        self.name = configured(
            QLineEdit(Path(os.path.commonpath(files)).name if is_a_set else ""), placeholderText="As in the file"
        )
        self.person = QRadioButton("A &person's: a reference, and fit to train on")
        self.machine = QRadioButton("A &machine's: a system to compare")
        self.splits = choice(_SPLITS)
        self.encoding = choice(ENCODINGS)
        self.unit = choice(_UNITS)
        self.columns = {column: choice({}) for column in _COLUMNS}
        self._table = next((own for own in files if own.suffix.lower() in _MAY_HAVE_COLUMNS), None)
        self._chosen: dict[str, str] = {}  # Only these are the user's word; the other boxes show what was found.
        self._layouts: list[str] = []
        self.preview = configured(
            QTreeWidget(), rootIsDecorated=False, uniformRowHeights=True, accessibleName="Matches"
        )
        self.summary = plain_label(wrap=True)
        self._lay_out()
        self.timing.start.textChanged.connect(self._read)
        for box in (self.timing.fps, self.unit):
            box.currentIndexChanged.connect(self._read)
        self.encoding.currentIndexChanged.connect(self._decode_again)
        for column, box in self.columns.items():
            box.currentIndexChanged.connect(partial(self._choose, column))
        for button in (self.person, self.machine):
            button.toggled.connect(self._show_summary)
        self.splits.currentIndexChanged.connect(self._show_summary)
        self._show_columns(*(_table_in(self._table, "", {}) if self._table else ([], {})))
        self._read()

    def take_as_a_persons(self) -> None:
        """A commentator's script is nearly always that, and they have no systems to compare."""
        self.person.setChecked(True)
        self.form.setRowVisible(self._whose, False)
        self.form.setRowVisible(self.splits, False)

    def choose_encoding(self, name: str) -> None:
        """Reads the files in the encoding that Python knows by this name, or in their own if it is empty."""
        name = name and codecs.lookup(name).name
        if self.encoding.findData(name) < 0:
            self.encoding.addItem(name, name)
        self.encoding.setCurrentIndex(self.encoding.findData(name))

    @property
    def split(self) -> Split | None:
        """The one that the user chose for all these videos."""
        return self.splits.currentData() or None

    @property
    def is_list(self) -> bool:
        """Whether the files only name videos, and so can give them nothing but a split."""
        return any(own.target for own in self.placed) and is_list([own.found for own in self.placed])

    @property
    def author(self) -> Author | None:
        return "person" if self.person.isChecked() else "machine" if self.machine.isChecked() else None

    @property
    def is_reading(self) -> bool:
        return self._job is not None

    @property
    def is_new_data_set(self) -> bool:
        """One file about videos that the project does not have. They are then added too."""
        is_readable = all(own.found.tracks for own in self.placed)
        return len(self._files) == 1 and is_readable and not any(own.target for own in self.placed)

    @property
    def _choice(self) -> ChoiceNeeded | None:
        return next(filter(None, (own.choice for own in self.placed)), None)

    def _lay_out(self) -> None:
        self.preview.setHeaderLabels(["From", "Goes to", "Lines", "First line", "Times"])
        self.preview.header().moveSection(4, 3)  # The lines' times show whether the unit is right.
        self.preview.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for number, width in enumerate((170, 220, 50, 200, 130)):
            self.preview.setColumnWidth(number, width)
        self._whose = hbox(self.person, self.machine)
        self.form.addRow("Whose work", self._whose)
        self.form.addRow("Track n&ame", self.name)
        self.form.addRow("Sp&lit", self.splits)
        self.form.addRow("&Encoding", self.encoding)
        for column, box in self.columns.items():
            self.form.addRow(f"{_COLUMNS[column]} column", box)
        self.form.addRow("Times are &in", self.unit)
        self.timing = _TimingFields(self.form)
        self.form.addRow(self.preview)
        self.form.addRow(self.summary)
        self.resize(820, 600)

    def _show_columns(self, header: Sequence[str], used: Mapping[str, str], asked: str = "") -> None:
        """The box of the column that is `asked` about starts with no answer, since None is one too."""
        for column, box in self.columns.items():
            with QSignalBlocker(box):
                box.clear()
                if column == asked:
                    box.addItem("Choose…", None)
                for heading in dict.fromkeys(["", *header]):
                    box.addItem(heading or "None", heading)
                current = self._chosen.get(column, used.get(column, ""))
                box.setCurrentIndex(0 if column == asked else max(0, box.findData(current)))
            self.form.setRowVisible(box, bool(header))
        self.form.setRowVisible(self.unit, bool(header) or asked == "unit")
        self.unit.setItemText(0, "Choose…" if asked == "unit" else _UNITS[""])
        if (field := self.unit if asked == "unit" else self.columns.get(asked)) is not None:
            field.setFocus()

    def _choose(self, column: str, _index: int) -> None:
        if (heading := self.columns[column].currentData()) is not None:
            self._chosen[column] = heading
            self._read()

    def _decode_again(self) -> None:
        self._chosen = {column: heading for column, heading in self._chosen.items() if heading.isascii()}
        self._read()

    def _read(self) -> None:
        encoding, chosen, unit = self.encoding.currentData(), dict(self._chosen), self.unit.currentData() or None
        answers = self.timing.answers()

        def work(report: Report) -> _Reading:
            warnings: list[str] = []
            layouts: list[str] = []
            options = ReadOptions(
                encoding=encoding, headings=chosen, unit=unit, timing=Timing(*answers), tell=layouts.append
            )
            placed = placements(self._files, self._videos, warnings.append, fallback=self._fallback, options=options)
            table = next((own.file for own in placed if own.choice), self._table)
            return _Reading(placed, warnings, layouts, *(_table_in(table, encoding, chosen) if table else ([], {})))

        if self._job:
            self._job.cancel(wait=False)
        job = self._job = BackgroundJob(self, work, lambda: None)
        job.succeeded.connect(lambda result: self._show(result) if job is self._job else None)
        job.failed.connect(self.summary.setText)
        job.start()
        self._show_summary()

    def _show(self, reading: _Reading) -> None:
        self._job = None
        self.placed = placed = reading.placed
        self.warnings, self._layouts = reading.warnings, reading.layouts
        self._show_columns(reading.header, reading.used, self._choice.needs if self._choice else "")
        for needed in filter(None, (own.needed for own in placed)):
            self.timing.reveal(needed)
        kinds = {track.kind for own in placed for track in own.found.tracks}
        if kinds == {"generated"} and self.author is None:  # The format says so.
            self.machine.setChecked(True)
        if self.is_list:
            self.form.setRowVisible(self.splits, True)
        for field in (self.person, self.machine, self.name):
            field.setEnabled(not self.is_list)
        self.preview.clear()
        for own in sorted(placed, key=lambda own: not own.problem)[:_MOST_LISTED]:
            lines = [line for track in own.found.tracks for line in track.utterances]
            is_named_after_file = own.found.name == own.file.stem
            question = own.needed or own.choice
            fate = "A new video" if self.is_new_data_set else f"Left out: {question.doubt if question else own.problem}"
            cells = [
                own.file.name if is_named_after_file else own.found.name,
                ": ".join(filter(None, (own.target.name, own.problem))) if own.target else fate,
                str(len(lines)),
                " ".join(lines[0].text.split()) if lines else "",
                _times_of(own.found),
            ]
            item = QTreeWidgetItem(self.preview, cells)
            for column, text in enumerate(cells):
                item.setToolTip(column, plain_tip(text))
        self._show_summary()

    def _show_summary(self) -> None:
        matched = len(self.placed) if self.is_new_data_set else sum(own.target is not None for own in self.placed)
        parts = [f"{counted(matched, 'video')} will get {'a split' if self.is_list else 'a track'}."]
        if left_out := len(self.placed) - matched:
            parts.append(f"{left_out:,} will be left out.")
        if needed := next(filter(None, (own.needed for own in self.placed)), None):
            parts.append("Choose the frame rate." if needed.needs == "fps" else "Type where the video starts.")
        unread = (f"{own.file.name} {own.encoding.doubt}. Choose its Encoding." for own in self.placed if own.encoding)
        parts += islice(unread, 1)
        if asked := self._choice:
            what = "unit of time" if asked.needs == "unit" else f"{asked.needs} column" if asked.needs else "columns"
            file = next(own.file for own in self.placed if own.choice)
            parts.insert(0, f"{file.name}: {asked.doubt}. Choose the {what}.")
        elif len(self._layouts) == 1:
            parts.append(f"{self._layouts[0].rpartition('; ')[2].capitalize()}.")
        has_split = bool(self.split) or any(own.found.split for own in self.placed)
        is_answered = has_split if self.is_list else self.author is not None
        if not is_answered:
            parts.append("Choose their split." if self.is_list else "Say whose work this is.")
        self.summary.setText("Reading…" if self.is_reading else " ".join([*parts, *self.warnings[:1]]))
        self.accept_button.setEnabled(not self.is_reading and matched > 0 and is_answered)
