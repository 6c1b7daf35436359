"""The window asks what a table does not settle."""

from support import cues


def test_a_dropped_table_is_asked_about_until_it_can_be_read(launch, answer, qtbot, tmp_path):
    (table := tmp_path / "words.csv").write_text("start,end,text,length\n0,170,The,3\n170,420,fox,3\n")
    (unsure := tmp_path / "unsure.csv").write_text("start,secs,text\n2,3,A fox runs.\n8,4,It stops.\n")
    shown, times = [], []

    def choosing(box_of, value):
        def fill(dialog):
            qtbot.waitUntil(lambda: not dialog.is_reading)
            dialog.person.setChecked(True)
            box = box_of(dialog)
            shown.append((box.isVisible(), box.currentText(), dialog.accept_button.isEnabled()))
            box.setCurrentIndex(box.findData(value))
            qtbot.waitUntil(dialog.accept_button.isEnabled)
            times.append(dialog.preview.topLevelItem(0).text(4))

        return fill

    app = launch()
    answer(choosing(lambda dialog: dialog.unit, "ms"))
    app.files.open_paths([table])
    assert cues(app.session.track) == [(0, 170, "The"), (170, 420, "fox")]
    answer(choosing(lambda dialog: dialog.columns["duration"], "secs"))
    app.files.open_paths([unsure])
    assert cues(app.session.track) == [(2000, 5000, "A fox runs."), (8000, 12_000, "It stops.")]
    (script := tmp_path / "script.csv").write_text(
        "Time,Video,Text\n0:02-0:05,Wide shot,A fox.\n1:08-1:12,Close up,A hen.\n"
    )
    answer(choosing(lambda dialog: dialog.columns["video"], ""))
    app.files.open_paths([script])
    assert cues(app.session.track) == [(2000, 5000, "A fox."), (68_000, 72_000, "A hen.")]
    assert shown == [(True, "Choose…", False)] * 3
    assert times[-1] == "00:02.0 – 01:12.0"
