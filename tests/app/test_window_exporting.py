import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QScrollArea
from takes import take_edit

import commentary_studio
from commentary_studio import Match, StudioError, Track, Utterance
from commentary_studio.app.cli.highlights import highlights
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.actions import Action
from commentary_studio.core.export.subtitle_look import SubtitleLook, look_of
from commentary_studio.core.media.videos import describe_video
from support import clock_video, cues, frame_of, heard, onsets_ms, recorded, streams_of, track_of


@pytest.fixture
def export(app, qtbot):
    """Fills in the dialog, presses Export and waits. It returns the problem that kept the dialog open, if any."""

    def run(page="", fill=lambda dialog: None):
        problems = []

        def respond():
            dialog = QApplication.activeModalWidget()
            try:
                fill(dialog)
                dialog.accept_button.click()
            finally:
                if dialog.isVisible():
                    problems.append(dialog.problem.text())
                    dialog.reject()

        QTimer.singleShot(0, respond)
        app.publishing.export(page)
        qtbot.waitUntil(lambda: not app.jobs.busy, timeout=60_000)
        return "".join(problems)

    return run


def pick(box, value):
    assert box.findData(value) >= 0
    box.setCurrentIndex(box.findData(value))


def add_video(app, file, *tracks, **facts):
    video = replace(
        describe_video(clock_video(file, seconds=3 + len(app.session.contents.videos))), tracks=tracks, **facts
    )
    app.session.do(library_edits.add_videos(app.session.contents, [video]))
    return video


def test_export_at_once_gives_a_voiced_video_beside_the_source_under_a_free_name(app, export, tmp_path):
    (tmp_path / "clock voiced.mp4").write_bytes(b"mine")
    app.session.do(take_edit(app.session.project, app.session.track.utterances[1], (4000, 5000), pitch=700))
    assert export() == ""
    output = tmp_path / "clock voiced (2).mp4"
    assert [stream["codec_type"] for stream in streams_of(output)] == ["video", "audio", "subtitle"]
    assert onsets_ms(heard(output)) == pytest.approx([1000, 4000, 7000], abs=100)
    assert 2 * np.abs(np.fft.rfft(heard(output)[16 * 4200 :][:8000])).argmax() == 700
    assert str(output) in app.status.label.text() and "LUFS" in app.status.label.text()


def test_a_short_of_the_marked_range_is_previewed_and_its_choices_are_remembered(app, export, qtbot, tmp_path):
    def yellow_rows(pixels):
        return np.nonzero((pixels[..., :2].min(2) > 150) & (pixels[..., 2] < 90))[0] / len(pixels)

    def fill(dialog):
        page = dialog.page
        assert (dialog.scope.currentData(), page.crop.currentData()) == ("range", "follow")
        pick(page.look.colour, "#ffff00")
        pick(page.look.position, "top")
        page.look.size.setValue(200)
        qtbot.waitUntil(lambda: not page.preview.picture.isNull(), timeout=30_000)
        image = page.preview.grab().toImage()
        pixels = np.array(image.constBits()).reshape(image.height(), -1, 4)[..., 2::-1]
        assert 0.1 < yellow_rows(pixels).mean() < 0.25
        dialog.file.setText(str(tmp_path / "out" / "take 1.5"))

    app.marked.mark(4000, 5000)
    assert export("short", fill) == ""
    frame = frame_of(tmp_path / "out" / "take 1.5.mp4", 0.3)
    assert (frame.shape, 0.1 < yellow_rows(frame).mean() < 0.25) == ((1280, 720, 3), True)
    assert look_of(app.session.project) == SubtitleLook(size=200, colour="yellow", position="top")

    def check(dialog):
        assert (dialog.kind.name, dialog.file.text()) == ("short", str(tmp_path / "out" / "clock short.mp4"))
        assert dialog.page.look.size.value() == 200
        dialog.file.setText("a.wav")

    assert "not as .wav" in export("", check)


def test_a_track_of_audio_description_opens_on_its_package(app, export, tmp_path):
    track = track_of((1000, 2000, "A door opens."), origin={"style": "audio-description"})
    app.session.do(library_edits.add_tracks(app.session.contents, app.session.video.id, [track]), select=True)
    assert export() == ""
    assert sorted(path.suffix for path in (tmp_path / "clock described").iterdir()) == [".docx", ".mp4", ".wav"]
    assert (str(tmp_path / "clock described") in app.status.label.text(), app.preferences.export_preset) == (
        True,
        "voiced",
    )


@pytest.mark.slow
def test_selected_videos_are_exported_and_each_batch_shows_its_progress(app, export, tmp_path):
    first = app.session.video
    gone, second, _ = (
        add_video(app, tmp_path / f"{name}.mp4", track_of((0, 900, name))) for name in ("gone", "b", "c")
    )
    (tmp_path / "gone.mp4").unlink()
    app.session.show_video(first.id)
    app.session.selected_video_ids = {first.id, gone.id, second.id}
    shown = []
    app.jobs.advanced.connect(lambda: shown.append(app.status.bar.value()))
    for page, folder in (("voiced", "one"), ("narration", "two")):
        shown.clear()
        assert export(page, lambda dialog, folder=folder: dialog.file.setText(str(tmp_path / folder))) == ""
        assert (shown == sorted(shown), shown[0], shown[-1] > 800) == (True, 0, True)
    assert sorted(path.name for path in (tmp_path / "one").iterdir()) == ["b voiced.mp4", "clock voiced.mp4"]
    assert any("Not exported: gone" in text for text in app.session.messages.notices)
    assert app.status.label.text() == f"Exported 3 videos to {tmp_path / 'two'}"


def test_scripts_and_tables_go_by_the_typed_suffix_and_replace_nothing_unasked(app, export, tmp_path, monkeypatch):
    def naming(name):
        return lambda dialog: dialog.file.setText(name)

    assert export("script", naming("out.vtt")) == ""
    assert cues(commentary_studio.read(tmp_path / "out.vtt")[0].tracks[0]) == cues(app.session.track)
    questions = []
    monkeypatch.setattr(Dialogs, "confirm", lambda self, title, question, verb: questions.append(question))
    export("script", naming("out.vtt"))
    (tmp_path / "shop.csv").write_text("name,price\ntea,1\n")
    assert ("never replaced" in export("script", naming("shop.csv")), questions) == (
        True,
        ["out.vtt is there already."],
    )

    def as_timecode(dialog):
        pick(dialog.page.file_type, "csv")
        pick(dialog.page.times, "timecode")

    export("script", as_timecode)
    assert "00:00:04:00,00:00:06:00" in (tmp_path / "clock.csv").read_text("utf-8-sig")
    add_video(app, tmp_path / "b.mp4", track_of((0, 900, "B.")))
    export("project", naming("all"))
    assert [video.name for video in commentary_studio.read(tmp_path / "all.json")] == ["clock", "b"]
    export("project", lambda dialog: (pick(dialog.page.file_type, "docx"), dialog.file.setText("scripts")))
    assert sorted(path.name for path in (tmp_path / "scripts").iterdir()) == ["b.docx", "clock.docx"]


def test_recordings_and_the_corrected_set_are_offered_once_there_are_some(app, export, tmp_path):
    with pytest.raises(StudioError, match="no recording"):
        app.publishing.export("recording")
    recorded(
        app.session.project, app.session.video, "Annotator", [Utterance(0, 900, "Yes.", review="accepted")], seconds=2
    )

    app.session.show_workspace("annotate")

    def look_at_each_page(dialog):
        assert dialog.kinds.count() == 11
        for row in range(11):
            dialog.kinds.setCurrentRow(row)
            QApplication.processEvents()
            area = dialog.findChild(QScrollArea)
            assert area.widget().sizeHint().height() <= area.height(), dialog.kind.name
        assert dialog.width() <= 1366 and dialog.height() <= 680

    assert export("", look_at_each_page) == ""
    assert "Yes." in next(tmp_path.glob("* corrected.csv")).read_text("utf-8-sig")
    assert export("recording") == ""
    assert soundfile.info(tmp_path / "clock recording.wav").duration == pytest.approx(2, abs=0.01)


@pytest.mark.slow
def test_each_match_gets_a_reel_from_the_window_and_from_the_command(app, export, tmp_path):
    for name in ("first", "second"):
        actions = Track("Actions", (Action(2000, "Goal", "home").as_line(),), kind="actions")
        match = add_video(app, tmp_path / f"{name}.mp4", actions, match=Match())
    app.session.show_video(match.id)

    def fill(dialog):
        assert (len(dialog.page.moments.ticked), dialog.page.shows_score.isChecked()) == (1, True)
        pick(dialog.scope, "all")
        assert dialog.scope.currentText() == "All 3 videos (1 with nothing to export)"
        dialog.file.setText("window")

    assert export("", fill) == ""
    highlights(app.session.project.path, tmp_path / "command")
    for folder in ("window", "command"):
        reels = sorted((tmp_path / folder).iterdir())
        assert [path.name for path in reels] == ["first highlights.mp4", "second highlights.mp4"]
        assert all(onsets_ms(heard(path)) for path in reels)


def test_the_window_starts_without_opencv_or_the_highlights():
    late = {"cv2", "commentary_studio.core.export.highlights"}
    code = f"import sys, commentary_studio.app.features.publish.commands; sys.exit(bool({late} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
