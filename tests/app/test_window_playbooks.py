import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from commentary_studio.core.generation.playbooks import own_playbooks_folder

MINE = 'title = "my drive"\nsay = ["Off for a <b>drive</b>."]\n'


@pytest.fixture
def app(launch, qtbot, sample, scripted):
    app = launch(sample)
    assert app.activity_bar.isHidden()
    app.generating.start(scripted)
    qtbot.waitUntil(lambda: not app.jobs.busy, timeout=60_000)
    return app


@pytest.mark.slow
def test_one_choice_corrects_what_was_recognised_and_makes_a_new_track(app, qtbot):
    bar, first = app.activity_bar, app.session.track
    assert (bar.isHidden(), bar.label.text(), bar.box.currentText()) == (False, "Recognised", "Nothing that it knows")
    bar.box.setCurrentIndex(bar.box.findData("rocket-launch"))
    bar.box.activated.emit(bar.box.currentIndex())
    qtbot.waitUntil(lambda: len(app.session.tracks) == 2 and not app.jobs.busy, timeout=60_000)
    assert app.session.tracks[0] == first
    assert app.session.track.utterances[0].text == "It's a rocket launch."
    assert (bar.label.text(), bar.box.name, app.preferences.generation.playbook) == ("Told as", "rocket-launch", "")


@pytest.mark.slow
def test_the_editor_refuses_a_faulty_playbook_and_tries_a_good_one_on_the_video(app, qtbot):
    errors = []

    def edit():
        dialog = QApplication.activeModalWidget()
        dialog.name.setText("Drive")
        for text in (f"{MINE}sya = 1", MINE):
            dialog.text.setPlainText(text)
            errors.append(dialog.error.text())
            dialog.accept_button.click()

    QTimer.singleShot(0, edit)
    app.menus.actions["playbooks"].trigger()
    qtbot.waitUntil(lambda: len(app.session.tracks) == 2 and not app.jobs.busy, timeout=60_000)
    assert "unknown field `sya`" in errors[1]
    assert (own_playbooks_folder() / "drive.toml").read_text() == MINE
    assert app.session.track.utterances[0].text == "Off for a <b>drive</b>."
