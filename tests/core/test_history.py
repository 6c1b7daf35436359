"""Undo while a job is adding lines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from commentary_studio import Track, Utterance, Video
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.domain.contents import Contents
from commentary_studio.core.domain.edits import Edit, line_rows
from commentary_studio.core.project.history import History
from support import track_of


class InMemory:
    def __init__(self):
        self.contents = Contents()

    def apply(self, edit, undoing=False):
        self.contents.check(edit)
        self.contents.apply(edit)


class Scene:
    def __init__(self):
        project = InMemory()
        self.contents = project.contents
        self.video = Video("v", (track_of((0, 900, "mine")),))
        project.apply(library_edits.add_videos(self.contents, [self.video]))
        self.history = History(project)
        self.history.begin_job("job")
        self.made = Track("Made")

    @property
    def texts(self):
        return [[line.text for line in track.utterances] for track in self.contents.videos[0].tracks]

    def generate(self):
        if self.made.id not in self.contents:
            self.history.do(library_edits.add_tracks(self.contents, self.video.id, [self.made], "Generate"), "job")
        start_ms = 1000 * len(self.texts[1])
        line = Utterance(start_ms, start_ms + 900, "made")
        self.history.do(Edit("Generate", after=line_rows(self.made.id, [line])), "job")

    def type(self, track=0, gesture=None):
        for line in self.contents.videos[0].tracks[track].utterances[-1:]:
            self.history.do(line_edits.set_text(self.contents, line, f"{line.text}!"), gesture)


@pytest.fixture
def scene():
    return Scene()


def test_undo_takes_the_users_edit_and_redo_outlasts_the_next_line(scene):
    scene.type()
    scene.generate()
    scene.type(track=1)
    scene.generate()
    scene.history.undo()
    assert scene.texts == [["mine!"], ["made", "made"]]
    scene.history.undo()
    scene.generate()
    scene.history.redo()
    assert scene.texts == [["mine!"], ["made", "made", "made"]]
    scene.history.undo()
    scene.history.undo()
    assert scene.texts == [["mine"]]


def test_typing_stays_one_step_though_lines_arrive(scene):
    for _ in range(3):
        scene.generate()
        scene.type(gesture="typing")
    scene.history.undo()
    assert scene.texts == [["mine"], ["made", "made", "made"]]


@given(st.lists(st.sampled_from(["generate", "type", "correct", "remove", "undo", "redo"]), max_size=25))
def test_any_mixture_undoes_to_the_start_and_redoes_to_the_end(steps):
    scene = Scene()
    history = scene.history
    for step in steps:
        is_there = scene.made.id in scene.contents
        if step in ("generate", "type"):
            getattr(scene, step)()
        elif step == "correct" and is_there:
            scene.type(track=1)
        elif step == "remove" and is_there:
            history.do(Edit("Delete", before=tuple(scene.contents.with_descendants(scene.made.id))))
        elif getattr(history, f"{step}_label", None):
            getattr(history, step)()
    while history.redo_label:
        history.redo()
    at_the_end = scene.texts
    while history.undo_label:
        history.undo()
    assert scene.texts == [["mine"]]
    while history.redo_label:
        history.redo()
    assert scene.texts == at_the_end
