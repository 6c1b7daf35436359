"""How long a match takes to caption, a marked action to get its line, and a large tree to list."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from benchmarks.common import DATA, run_cold
from commentary_studio.app.features.matches.dialogs import MatchesDialog
from commentary_studio.app.shell.launch import open_window
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.domain.actions import LABELS
from commentary_studio.core.formats.soccernet_folders import find_matches


def main() -> None:
    application = QApplication()
    with tempfile.TemporaryDirectory() as name:
        folder, os.environ[HOME_VARIABLE] = Path(name), name
        match = next(DATA.glob("soccer/SoccerNet/*/*/*Chelsea 3 - 0 Leicester"))
        print(f"A match, from process start: {run_cold('generate', match, '-o', folder / 'a.json').seconds:.1f} s")

        app, times = open_window(), []
        app.matches.open_sample()
        for number, label in enumerate((LABELS[0], *LABELS)):
            app.playback.seek(3000 * number)
            began = time.perf_counter()
            app.marking.mark(label)
            application.processEvents()
            times.append(1000 * (time.perf_counter() - began))
        print(f"A marked action: median {statistics.median(times[1:]):.0f} ms, slowest {max(times[1:]):.0f} ms")
        print(f"One marked in the instant that the match opens: {times[0]:.0f} ms")

        for number in range(500):
            game = folder / f"tree/league{number % 6}/201{number % 3}-2020/2015-01-01 - 12-00 A{number} 1 - 0 B"
            game.mkdir(parents=True)
            (game / "Labels-v2.json").touch()
        began = time.perf_counter()
        MatchesDialog(app.window, find_matches(folder / "tree")).show()
        application.processEvents()
        print(f"500 matches listed and drawn: {time.perf_counter() - began:.2f} s")
        app.window.close()


if __name__ == "__main__":
    main()
