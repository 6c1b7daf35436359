"""Editing by ear and eye, and exporting."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

import commentary_studio
from commentary_studio import Track, Utterance
from commentary_studio.app.timeline.geometry import SOUND_TOP, TRACK_HEIGHT
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.commentary import commentary_of, dialogue_of
from support import clock_video, cues, ffmpeg, second_shown, talking_video, track_of

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000


@pytest.fixture
def film(launch, qtbot, tmp_path):
    """Someone speaks from 5 s to nearly 8 s."""
    video = talking_video(tmp_path / "film.mp4", clock_video(tmp_path / "clock.mp4", seconds=12), 5000, seconds=12)
    commentary_studio.write(track_of((1000, 3000, "Up it goes."), (9000, 11_000, "And down.")), tmp_path / "lines.srt")
    app = launch(video, tmp_path / "lines.srt")
    qtbot.waitUntil(lambda: bool(app.listening.soundtrack.speech), timeout=PATIENCE)
    return app


def drag(qtbot, app, y, from_ms, to_ms, *, release=True):
    viewport = app.timeline.viewport()
    start, end = (QPoint(app.timeline.scale.x(time_ms), y) for time_ms in (from_ms, to_ms))
    qtbot.mousePress(viewport, LEFT, pos=start)
    qtbot.mouseMove(viewport, end)
    if release:
        qtbot.mouseRelease(viewport, LEFT, pos=end)


def flags(app):
    return list(app.session.diagnostics.flags(app.session.track).values())


def test_the_picture_times_and_warnings_follow_a_drag_and_nothing_jumps(film, qtbot):
    editor = film.script.editor
    height = editor.height()
    drag(qtbot, film, film.timeline.track_top(film.session.track.id) + 20, 2000, 6500, release=False)
    assert film.playback.position_ms == pytest.approx(5500, abs=30)
    assert (editor.start.text()[:7], editor.status.warning.text()) in [
        (own, "Runs into speech in the video") for own in ("00:05.4", "00:05.5")
    ]
    assert (cues(film.session.track)[0][0], flags(film)) == (1000, [])
    qtbot.mouseRelease(film.timeline.viewport(), LEFT)
    qtbot.wait(20)
    assert (flags(film), editor.height()) == (["Runs into speech in the video"], height)
    film.menus.actions["talk_over"].trigger()
    assert flags(film) == []


def test_keep_quiet_spans_are_drawn_stored_and_undone(film, qtbot, launch, tmp_path):
    drag(qtbot, film, SOUND_TOP + 10, 8500, 10_000)
    drag(qtbot, film, SOUND_TOP + 10, 10_000, 10_500)
    [span] = film.session.video.notes.quiet_ms
    assert (span == pytest.approx((8500, 10_500), abs=30), flags(film)) == (True, ["Runs into a keep-quiet span"])
    film.playback.seek(9000)
    film.menus.actions["allow"].trigger()
    assert flags(film) == []
    film.menus.actions["undo"].trigger()
    assert film.status.label.text() == "Undid “Allow commentary”."
    commentary_studio.write(track_of((0, 500, "Hello")), tmp_path / "said.vtt")
    film.sound.keep_quiet_from(tmp_path / "said.vtt")
    film.menus.actions["cast"].trigger()
    film.cast.notes.fields["topic"].setFocus()
    qtbot.keyClicks(QApplication.focusWidget(), "a film\r")
    film.window.close()
    notes = launch().session.video.notes
    assert (notes.quiet_ms, notes.topic) == (((0, 500), span), "a film")


def test_a_new_line_grows_with_its_words_until_the_speech(film, qtbot):
    film.menus.actions["select_all"].trigger()
    film.menus.actions["delete"].trigger()
    film.menus.actions["add_line"].trigger()
    ends = []
    for words in (
        "one two three",
        " four five six seven eight nine ten",
        " and many more words than there is room for",
    ):
        qtbot.keyClicks(QApplication.focusWidget(), words)
        film.session.settling.emit()
        ends.append(film.session.line.end_ms)
    assert ends == [3000, 4000, film.listening.soundtrack.speech[0][0]]
    assert "spoken, fits" in film.script.editor.status.pace.text()


def test_undo_works_straight_after_a_time_is_typed(app, qtbot):
    app.menus.actions["next_line"].trigger()
    field = app.script.editor.end
    for ending in ("\r", ""):
        field.setFocus()
        field.selectAll()
        qtbot.keyClicks(field, f"3.5{ending}")
        qtbot.keyClick(field, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
        assert (app.session.line.end_ms, field.text()) == (3000, "00:03.000")
        assert app.status.label.text() == "Undid “Set end” on the line at 00:01.0."


def test_a_new_track_is_scrolled_into_view(app):
    for number in range(8):
        app.session.do(library_edits.add_tracks(app.session.contents, app.session.video.id, [Track(str(number))]))
    assert app.timeline.track_top(app.session.tracks[-1].id) + TRACK_HEIGHT <= app.timeline.viewport().height()


def test_a_project_reopens_at_its_playhead_with_speak_as_it_was(app, launch):
    app.playback.seek(4200)
    app.menus.actions["speak"].trigger()
    app.window.close()
    again = launch()
    assert (again.playback.position_ms, again.menus.actions["speak"].isChecked()) == (4200, True)
    again.menus.actions["speak"].trigger()
    again.window.close()
    assert not launch().speech.track_id


@pytest.mark.slow
def test_one_command_mends_the_lines_and_one_undo_takes_it_back(film, qtbot):
    long = "The woman in the red shirt slowly lifts the heavy bar over her head."
    track = track_of((2000, 2500, "Up it goes, and up."), (3000, 4000, long), (7000, 8500, "And down."))
    film.session.do(library_edits.add_tracks(film.session.contents, film.session.video.id, [track]), select=True)
    film.menus.actions["mend"].trigger()
    qtbot.waitUntil(lambda: not film.jobs.busy, timeout=PATIENCE)
    assert film.status.label.text().startswith("Every line fits: 3 retimed, 1 shortened")
    assert (flags(film), film.banner.notices) == ([], [])
    film.menus.actions["undo"].trigger()
    assert cues(film.session.track) == cues(track)
    film.session.select(track.id, [track.utterances[2].id])
    film.menus.actions["fit_to_speech"].trigger()
    qtbot.waitUntil(lambda: not film.jobs.busy, timeout=PATIENCE)
    assert (
        film.session.line.end_ms
        == 7000 + film.session.diagnostics.spoken_lengths.measured_ms(track, track.utterances[2])
        < 8000
    )


@pytest.mark.slow
def test_the_videos_speech_becomes_a_track_that_is_not_commentary(film, qtbot):
    film.menus.actions["transcribe_video"].trigger()
    qtbot.waitUntil(lambda: not film.jobs.busy, timeout=PATIENCE)
    said = dialogue_of(film.session.video)
    assert (said[0].start_ms == pytest.approx(5000, abs=200), "house" in said[-1].text) == (True, True)
    assert ([track.name for track in commentary_of(film.session.video)], flags(film)) == (["lines"], [])


def test_the_voice_dialog_plays_a_voice_and_gives_each_speaker_one(app, qtbot, answer):
    track = Track("Two", (Utterance(0, 900, "Up it goes.", speaker="Ana"), Utterance(1000, 1900, "Up.", speaker="<b>")))
    app.session.do(library_edits.add_tracks(app.session.contents, app.session.video.id, [track]), select=True)

    def fill(dialog):
        fields = dialog.fields
        box = fields.speakers["Ana"]
        qtbot.waitUntil(lambda: box.count() > 2, timeout=PATIENCE)
        box.setCurrentIndex(box.findText("English (Scotland)"))
        fields.listen_buttons["Ana"].click()
        qtbot.waitUntil(lambda: fields.audition.output is not None, timeout=PATIENCE)
        assert (fields.advice.text(), len(fields.audition.output.ready)) == ("“Up it goes.”", 1)

    answer(fill)
    app.menus.actions["voice"].trigger()
    assert [name.endswith("scotland") for name in app.session.track.voice.speakers.values()] == [True]


@pytest.mark.parametrize("kind", ["av1", "joined"])
def test_a_file_that_qt_cannot_show_is_shown_and_heard(launch, qtbot, tmp_path, kind):
    if kind == "av1":
        video = clock_video(tmp_path / "a.mkv", "-c:v", "libaom-av1", "-cpu-used", 8, sound=True)
    else:
        (video := tmp_path / "a.ts").write_bytes(2 * clock_video(tmp_path / "b.ts", seconds=3, sound=True).read_bytes())
    app = launch(video)
    app.playback.seek(4500)
    picture = app.player.picture.viewport()
    wanted = 4 if kind == "av1" else 1
    qtbot.waitUntil(lambda: second_shown(picture.grab().toImage().pixelColor(picture.rect().center()).red()) == wanted)
    app.playback.play()
    qtbot.waitUntil(lambda: app.playback.file.player.isPlaying() and app.playback.file.player.position() > 5100)
    assert (app.playback.file.player.hasAudio(), app.banner.notices) == (True, [])


def test_a_line_with_nothing_to_say_is_shown_as_unspoken_and_still_plays(launch, qtbot, tmp_path):
    (lines := tmp_path / "lines.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nNARRATOR: [door slams]\n")
    app = launch(clock_video(tmp_path / "clock.mp4", seconds=3), lines)
    [line] = app.session.track.utterances
    app.session.select(app.session.track.id, [line.id])
    assert app.script.editor.status.pace.text().endswith("only labels or symbols, so not spoken")
    app.speech.play_line(line)
    qtbot.waitUntil(lambda: app.playback.position_ms > 0, timeout=PATIENCE)


def test_another_sound_stream_can_be_chosen(launch, qtbot, answer, tmp_path):
    talk = talking_video(tmp_path / "talk.mp4", clock_video(tmp_path / "clock.mp4", sound=True), 1000, seconds=6)
    streams = "-map", 0, "-map", "1:a", "-c", "copy", "-disposition:a:0", 0, "-disposition:a:1", "default"
    ffmpeg("-i", talk, "-i", tmp_path / "clock.mp4", *streams, tmp_path / "two.mkv")
    app = launch(tmp_path / "two.mkv")
    qtbot.waitUntil(
        lambda: app.playback.file.player.activeAudioTrack() == 1 and not app.listening.is_busy, timeout=PATIENCE
    )
    assert not app.listening.soundtrack.speech
    answer(lambda dialog: dialog.setTextValue(dialog.comboBoxItems()[0]))
    app.menus.actions["sound_stream"].trigger()
    qtbot.waitUntil(
        lambda: app.playback.file.player.activeAudioTrack() == 0 and bool(app.listening.soundtrack.speech),
        timeout=PATIENCE,
    )
