"""What to train, and on which lines."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QPlainTextEdit, QWidget

from commentary_studio.app.widgets.building import choice, configured, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.domain.commentary import Split, Video, commentary_of
from commentary_studio.core.domain.takes import annotator_of, round_of
from commentary_studio.core.formats.soccernet import ECHOES
from commentary_studio.core.jobs.time_left import rough_duration
from commentary_studio.core.runs import data
from commentary_studio.core.runs.config import AnyConfig, Kind, make_config, parse_settings, presets
from commentary_studio.core.runs.estimate import estimate_seconds
from commentary_studio.core.runs.run import list_runs
from commentary_studio.core.runs.soccer_data import samples_from_videos


@dataclass(frozen=True)
class Order:
    config: AnyConfig
    dataset: data.Dataset
    splits: dict[str, Split]
    init: Path | None


class NewRunDialog(FormDialog):
    def __init__(self, parent: QWidget, videos: Sequence[Video], name: str) -> None:
        super().__init__(parent, "New training run", "Train")
        self._videos = videos
        self.order: Order | None = None
        tracks = [track for video in videos for track in commentary_of(video)]
        self.name = QLineEdit(name)
        self.preset = choice({f"{kind}.{key}": p.title for kind, own in presets().items() for key, p in own.items()})
        self.init = choice({})
        self.tracks = configured(
            QListWidget(), selectionMode=QListWidget.SelectionMode.MultiSelection, maximumHeight=110
        )
        self.tracks.addItems(list(dict.fromkeys(track.name for track in tracks)))
        for item in map(self.tracks.item, range(self.tracks.count())):
            item.setSelected(item.text() != ECHOES)
        self.annotator = choice({"": "Anyone"} | {who: who for who in sorted(set(map(annotator_of, tracks))) if who})
        self.round = choice({"": "Any"} | {str(n): str(n) for n in sorted(set(map(round_of, tracks))) if n})
        self.unreviewed = QCheckBox("Also machine text that &nobody has reviewed")
        self.settings = configured(
            QPlainTextEdit(), placeholderText="epochs = 5", tabChangesFocus=True, maximumHeight=56
        )
        self.summary = plain_label(wrap=True)
        self.summary.setMinimumHeight(4 * self.fontMetrics().lineSpacing())
        rows = (("N&ame", self.name), ("&Model", self.preset), ("Start &from", self.init), ("&Tracks", self.tracks))
        filters = (("Annotat&or", self.annotator), ("&Round", self.round), ("", self.unreviewed))
        for title, field in (*rows, *filters, ("Other &settings", self.settings)):
            self.form.addRow(title, field)
        self.form.addRow(self.summary)
        self.setMinimumWidth(600)
        self.preset.currentIndexChanged.connect(self._list_earlier_runs)
        changes = self.tracks.itemSelectionChanged, self.unreviewed.toggled, self.settings.textChanged
        for signal in (*changes, *(box.activated for box in (self.init, self.annotator, self.round))):
            signal.connect(self._plan)
        self._list_earlier_runs()

    def _list_earlier_runs(self) -> None:
        self.init.clear()
        self.init.addItem("The preset's own weights", "")
        self._earlier = {}
        for run in list_runs():
            with suppress(StudioError):
                if (config := run.card().config).kind == self.preset.currentData().partition(".")[0]:
                    self.init.addItem(f"{run.name}, with its settings", str(run.folder))
                    self._earlier[str(run.folder)] = config.as_dict()
        self._plan()

    def _plan(self) -> None:
        kind, _, preset = self.preset.currentData().partition(".")
        notes: list[str] = []
        try:
            init = self.init.currentData()
            config = make_config(
                cast(Kind, kind), preset, self._earlier.get(init, {}), parse_settings(self.settings.toPlainText())
            )
            if kind == "soccer":
                found = samples_from_videos(self._videos, self._selection())
            else:
                found = data.with_files(data.chosen_lines(self._videos, self._selection()), notes.append)
            splits = data.new_splits([video for video, _ in found], self._videos)
            self.order = Order(config, data.split_up(found, splits), splits, Path(init) if init else None)
            seconds = estimate_seconds(config, presets()[kind][preset], self.order.dataset)
            notes.insert(0, f"{self.order.dataset.describe()}. It takes {rough_duration(seconds)} on two cores.")
        except StudioError as error:
            self.order, notes = None, [str(error)]
        self.summary.setText(" ".join(notes))
        self.accept_button.setEnabled(self.order is not None)

    def _selection(self) -> data.Selection:
        if not self.tracks.selectedItems():
            raise StudioError("Choose the tracks to learn from.")
        return data.Selection(
            tracks=tuple(item.text() for item in self.tracks.selectedItems()),
            annotators=tuple(filter(None, [self.annotator.currentData()])),
            rounds=tuple(map(int, filter(None, [self.round.currentData()]))),
            unreviewed=self.unreviewed.isChecked(),
        )
