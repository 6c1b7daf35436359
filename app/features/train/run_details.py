"""The curves, samples, settings and log of one run, or of several together."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from typing import Any

import pyqtgraph
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QTabWidget

from commentary_studio.app.widgets.building import configured, rich
from commentary_studio.app.widgets.theme import SERIES, colours
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.evaluation.metrics.presenting import aligned
from commentary_studio.core.runs.run import Entry, Run

_LOG_BYTES = 40_000


class RunDetails(QTabWidget):
    def __init__(self) -> None:
        super().__init__(documentMode=True)
        self.setAccessibleName("Details of the run")
        self._shown: object = None
        self._charts = configured(pyqtgraph.GraphicsLayoutWidget(), accessibleName="Curves")
        self.loss, self.score = (self._charts.addPlot(row=row, col=0) for row in (0, 1))
        for plot in (self.loss, self.score):
            plot.setMenuEnabled(False)
            plot.setMouseEnabled(False, False)
            plot.hideButtons()
            plot.showGrid(y=True, alpha=0.15)
            plot.getAxis("left").enableAutoSIPrefix(False)
            plot.getAxis("left").setWidth(60)
        self.score.setXLink(self.loss)
        self._legend = self.loss.addLegend(offset=(-10, 5))
        self.samples, self.settings, self.log = (
            configured(QPlainTextEdit(), readOnly=True, tabChangesFocus=True) for _ in range(3)
        )
        for box in (self.settings, self.log):
            box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.settings.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        for title, page in (
            ("Curves", self._charts),
            ("Samples", self.samples),
            ("Settings", self.settings),
            ("Log", self.log),
        ):
            page.setAccessibleName(title)
            self.addTab(page, title)

    def show_runs(self, runs: Sequence[Run]) -> None:
        state = (
            colours(),
            [(run.folder, *(file.stat().st_size for file in (run.events, run.log) if file.exists())) for run in runs],
        )
        if state != self._shown:
            self._shown, entries = state, {run.name: run.entries() for run in runs}
            self._draw(entries)
            _put(self.samples, "\n\n".join(_samples(name, own) for name, own in entries.items()))
            _put(self.settings, _settings(runs))
            _put(
                self.log,
                "\n".join(
                    run.log.read_bytes()[-_LOG_BYTES:].decode(errors="replace") for run in runs if run.log.exists()
                ),
            )

    def _draw(self, runs: dict[str, list[Entry]]) -> None:
        palette, pens, metrics = colours(), cycle(SERIES), dict[str, None]()
        self._charts.setBackground(palette.base)
        self._legend.setLabelTextColor(palette.text)
        for plot in (self.loss, self.score):
            plot.clear()
            for side in ("left", "bottom"):
                plot.getAxis(side).setPen(palette.border)
                plot.getAxis(side).setTextPen(palette.faint)
        for name, entries in runs.items():
            for stage in dict.fromkeys(entry.stage for entry in entries):
                own, colour = [entry for entry in entries if entry.stage == stage], next(pens)
                losses = [(entry.epoch, entry.loss) for entry in own if entry.loss is not None]
                scores = [(entry.epoch, next(iter(entry.scores.values()))) for entry in own if entry.scores]
                metrics |= {next(iter(entry.scores)): None for entry in own if entry.scores}
                look: dict[str, Any] = {"pen": pyqtgraph.mkPen(colour, width=2), "antialias": True}
                self.loss.plot(*map(list, zip(*losses, strict=True)), name=rich(f"{name}: {stage}"), **look)
                self.score.plot(
                    *map(list, zip(*scores, strict=True)),
                    symbol="o",
                    symbolSize=6,
                    symbolBrush=colour,
                    symbolPen=None,
                    **look,
                )
        self.loss.setLabel("left", "Training loss")
        self.score.setLabel("left", rich(f"Validation {', '.join(metrics)}"))
        self.score.setLabel("bottom", "Epoch")


def _put(box: QPlainTextEdit, text: str) -> None:
    bar = box.verticalScrollBar()
    place, follows = bar.value(), bar.value() == bar.maximum() > 0
    box.setPlainText(text)
    bar.setValue(bar.maximum() if follows else place)


def _samples(name: str, entries: list[Entry]) -> str:
    last = next((entry for entry in reversed(entries) if entry.scores), None)
    if last is None:
        return f"{name}: samples come at the end of each epoch."
    scores = ", ".join(f"{title} {value:.3g}" for title, value in last.scores.items())
    pairs = (f"Wanted:\t{wanted}\nMade:\t{made}" for wanted, made in last.samples)
    return "\n\n".join([f"{name}, after epoch {last.epoch:g}: {scores}", *pairs])


def _settings(runs: Sequence[Run]) -> str:
    """Those that differ come first."""
    columns: dict[str, dict[str, object]] = {}
    for run in runs:
        with suppress(StudioError):
            plan = run.plan
            columns[run.name] = {"data": plan.data_fingerprint, "init": plan.init, **plan.config.as_dict()}
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(str(column.get(name, "")) for column in columns.values())] for name in names]
    sizes = [f"{run.name}: {run.plan.data}" for run in runs if run.name in columns]
    return "\n".join([*sizes, "", aligned([["", *columns], *sorted(rows, key=lambda row: len(set(row[1:])) == 1)])])
