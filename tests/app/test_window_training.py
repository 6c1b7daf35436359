import shutil
import tomllib

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from commentary_studio import Track, Utterance, Video
from commentary_studio.app.features.train.dialogs import NewRunDialog
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.core.domain.library_edits import add_tracks
from commentary_studio.core.runs.run import list_runs
from support import ffmpeg

PATIENCE = 900_000


@pytest.fixture
def corrected(launch, sample, tmp_path, qtbot):
    """A window on two videos, whose generated lines have been corrected by keyboard to one commentator's manner."""
    # One frame of each of two scenes, kept exactly, so that the models have only two pictures to encode.
    slides = tmp_path / "Slides.mp4"
    ffmpeg("-i", sample, "-vf", "fps=1/6,fps=4,scale=640:360", "-t", 12, "-qp", 0, "-preset", "ultrafast", slides)
    other = shutil.copy(slides, tmp_path / "Other.mp4")
    with other.open("ab") as file:
        file.write(b"\0")
    app = launch(slides, other)
    session = app.session
    for video in session.contents.videos:
        session.show_video(video.id)
        lines = tuple(Utterance(1500 * n, 1500 * n + 1450, "A thing", machine_text="A thing") for n in range(8))
        session.do(add_tracks(session.contents, video.id, [Track("Made", lines, kind="generated")]), select=True)
        app.menus.actions["correct"].trigger()
        for thing in ["car"] * 4 + ["boat"] * 4:
            app.script.editor.box.selectAll()
            qtbot.keyClicks(QApplication.focusWidget(), f"Wow, look at that {thing}!")
            qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
        app.menus.actions["correct"].trigger()
    yield app
    for child in psutil.Process().children():
        if child.status() != psutil.STATUS_ZOMBIE and "--queue" in child.cmdline():
            child.kill()


def start(app, answer, preset, settings):
    def fill(dialog):
        dialog.preset.setCurrentIndex(dialog.preset.findData(preset))
        for name, value in tomllib.loads(settings).items():
            dialog.settings.fields[name].setText(str(value))
        summaries.append(dialog.summary.text())

    summaries = []
    answer(fill)
    app.menus.actions["new_run"].trigger()
    assert summaries[0].startswith(
        "8 lines of 1 video to learn from, and 8 lines of 1 video to check on. It takes about"
    )
    return list_runs()[0]


def test_a_new_run_takes_the_corrections_and_no_reference_until_it_is_ticked(qtbot, tmp_path):
    def track(name, kind, **options):
        return Track(name, tuple(Utterance(1000 * n, 1000 * n + 900, name, **options) for n in range(8)), kind=kind)

    videos = []
    for split in ("train", "valid", "test"):
        (file := tmp_path / f"{split}.mp4").write_text(split)
        made = track("Made", "generated", review="corrected", machine_text="A thing")
        tracks = track("Gold", "reference"), track("Mine", "written"), made, track("Raw", "generated")
        videos.append(Video(split, tracks, path=str(file), split=split))
    qtbot.addWidget(dialog := NewRunDialog(None, videos, "Run"))

    def learnt():
        return {line.text for sample in dialog.request.dataset.train for line in sample.lines}

    assert (dialog.tracks.ticked, learnt(), dialog.tracks.item(0).text()) == (["Made"], {"Made"}, "Gold (reference)")
    assert dialog.summary.text().endswith("It learns from “Made”. It takes no reference. Left out: 1 test video.")
    dialog.tracks.item(0).setCheckState(Qt.CheckState.Checked)
    assert (learnt(), "do not score it against “Gold”" in dialog.summary.text()) == ({"Made", "Gold"}, True)


@pytest.mark.slow
def test_from_corrected_lines_to_a_run_to_a_track_in_their_manner(scripted, corrected, launch, qtbot, answer):
    run = start(
        corrected, answer, "adapter.small", "epochs = 3\nbatch_size = 1\nlearning_rate = 1e-3\nmost_valid_lines = 1"
    )
    assert sorted(video.split for video in corrected.session.contents.videos) == ["train", "valid"]
    corrected.window.close()
    qtbot.waitUntil(lambda: not run.status().is_live, timeout=PATIENCE)
    assert run.status().state == "finished", run.log.read_text()

    app = launch()
    panel = app.runs.show()
    qtbot.waitUntil(app.menus.actions["use_run"].isEnabled)
    assert (len(panel.details.loss.listDataItems()), "Wanted:\tWow" in panel.details.samples.toPlainText()) == (1, True)
    offered = []
    answer(lambda dialog: offered.append(dialog.model.currentText()))
    app.menus.actions["use_run"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    assert offered == [f"{run.name} ({run.card().describe()})"]
    assert "untuned" in offered[0]
    track = app.session.video.tracks[-1]
    assert (track.name, track.utterances[0].text.startswith("Wow, look")) == (f"{run.name}, fast", True)


@pytest.mark.slow
def test_runs_queue_stop_resume_and_go(corrected, qtbot, answer, monkeypatch, scripted):
    first = start(corrected, answer, "timing.small", "epochs = 9999\npatience = 9999")
    second = start(corrected, answer, "timing.small", "epochs = 1")
    panel, actions = corrected.runs.built, corrected.menus.actions
    qtbot.waitUntil(lambda: bool(first.entries()), timeout=PATIENCE)
    assert second.status().state == "queued"
    panel.refresh(first)
    actions["stop_run"].trigger()
    qtbot.waitUntil(lambda: second.status().state == "finished", timeout=PATIENCE)
    panel.refresh(first)
    reached = first.entries()[-1].epoch
    actions["resume_run"].trigger()
    qtbot.waitUntil(lambda: any(entry.epoch > reached for entry in first.entries()), timeout=PATIENCE)

    panel.list.selectAll()
    assert panel.details.settings.toPlainText().splitlines()[4].split() == ["epochs", "1", "9999"]
    actions["stop_run"].trigger()
    qtbot.waitUntil(lambda: not panel.states[first.name].is_live, timeout=PATIENCE)
    monkeypatch.setattr(Dialogs, "confirm", lambda *arguments: True)
    actions["delete_run"].trigger()
    assert list_runs() == []
