from dataclasses import replace

import psutil
import pytest
from mock_server import GERMAN, pictures_of
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from commentary_studio.app.features.generate.dialogs import GenerateDialog
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.servers.address import Address

PATIENCE = 120_000


def texts(app):
    return [line.text for line in app.session.track.utterances]


@pytest.mark.slow
def test_from_the_server_page_to_german_lines_that_can_be_shortened(
    launch, qtbot, answer, sample, scripted, server, tmp_path
):
    def press(dialog, button):
        button.click()
        qtbot.waitUntil(lambda: not dialog.is_asking, timeout=PATIENCE)
        outcomes.append(dialog.outcome.text())

    def set_up(dialog):
        dialog.url.setCurrentText(server.url)
        press(dialog, dialog.list_button)
        dialog.key.setText(server.key)
        press(dialog, dialog.list_button)
        dialog.models.setCurrentRow(1)
        press(dialog, dialog.test_button)

    server.models = ["small", "large"]
    server.key = "sk-very-secret"
    server.write = lambda prompt, fact, seed: "Ein Auto." if "Make it shorter" in prompt else GERMAN["car"]
    outcomes = []
    app = launch(sample)
    answer(set_up)
    app.menus.actions["server"].trigger()
    expected = "needs a key", "has 2 models", "large takes pictures. It sees several frames"
    assert [part in outcome for part, outcome in zip(expected, outcomes, strict=True)] == [True] * 3, outcomes
    assert "no keyring" in app.banner.notices[0]

    answer(lambda dialog: dialog.language.setCurrentText("German"))
    app.menus.actions["generate"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    track = app.session.track
    assert (track.name, texts(app)[0]) == ("Play-by-play in German 1", GERMAN["car"])

    app.session.select(track.id, [track.utterances[0].id])
    app.menus.actions["shorter"].trigger()
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=PATIENCE)
    assert texts(app)[0] == "Ein Auto."
    app.menus.actions["undo"].trigger()
    assert texts(app)[0] == GERMAN["car"]

    worker = psutil.Process(app.jobs.worker.process.processId())
    assert server.key not in str([worker.cmdline(), worker.environ()])
    app.window.close()
    assert not any(server.key.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_no_frame_goes_to_another_computer_until_the_user_agrees(launch, qtbot, sample, scripted, server, monkeypatch):
    def agree(*words):
        questions.append(words[2])
        return len(questions) > 1

    # The mock on loopback plays the part of another computer.
    monkeypatch.setattr(Address, "is_this_computer", False)
    monkeypatch.setattr(Dialogs, "confirm", agree)
    questions = []
    served = replace(scripted, server=server.url, utterance_model="large")
    app = launch(sample)
    app.generating.queue(served, [app.session.video] * 2)
    assert (app.jobs.busy, app.jobs.worker.is_running, server.requests) == (False, False, [])
    assert "which is another computer. They are not encrypted" in questions[0]

    for _ in range(2):
        app.generating.start(served, ((0, 4000),))
    assert (len(questions), app.jobs.busy) == (2, True)
    assert not any(map(pictures_of, server.requests))


def test_the_dialog_says_what_a_server_will_be_sent_before_anything_is(launch, sample, server):
    app = launch(sample)
    dialog = GenerateDialog(
        app.window, app.session.video, GenerationSettings(server=server.url, utterance_model="large")
    )
    assert "about 9 requests, with up to 144 pictures" in dialog.download.text()
    dialog.writer.setCurrentIndex(dialog.writer.findData("built-in"))
    assert (dialog.settings.writer, "requests" in dialog.download.text(), server.requests) == ("built-in", False, [])


def test_the_dialog_says_what_the_built_in_model_cannot_do(app):
    dialog = GenerateDialog(app.window, app.session.video, GenerationSettings(device="cpu"))
    said = {}
    for style, language in (("Audio description", "English"), ("Documentary", "English"), ("Play-by-play", "pt-BR")):
        dialog.manner.setCurrentText(style)
        dialog.language.setCurrentText(language)
        said[style] = dialog.accept_button.isEnabled() or dialog.download.text()
    assert said["Audio description"] is True
    assert "cannot follow the brief" in said["Documentary"]
    assert "not Portuguese (Brazil)" in said["Play-by-play"]


def test_a_shipped_style_is_copied_edited_and_offered(app):
    def edit():
        dialog = QApplication.activeModalWidget()
        dialog.source.setCurrentText("Documentary")
        dialog.brief.appendPlainText("Whisper.")
        dialog.accept()

    QTimer.singleShot(0, edit)
    app.menus.actions["styles"].trigger()
    dialog = GenerateDialog(app.window, app.session.video, app.preferences.generation)
    assert (dialog.manner.currentText(), dialog.manner.currentData()) == ("My documentary", "my-documentary")
