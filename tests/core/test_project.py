import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from commentary_studio import StudioError, Video
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.media.videos import describe_video
from commentary_studio.core.project import schema
from commentary_studio.core.project.connection import connect
from commentary_studio.core.project.history import History
from commentary_studio.core.project.project import Project
from support import cues, track_of


@pytest.fixture
def project(tmp_path):
    tracks = tuple(
        track_of(*((n * 3000, n * 3000 + 2000, f"line {n}; DROP TABLE tracks") for n in range(6)), name=name)
        for name in "ab"
    )
    with Project(tmp_path / "p.commentary", create=True) as opened:
        opened.apply(library_edits.add_videos(opened.contents, [Video("v", tracks)]))
        yield opened


def stored(path):
    with Project(path, read_only=True) as project:
        return project.contents.videos


def random_edit(contents, dice):
    video = contents.videos[0]
    track = dice.choice(video.tracks)
    if not track.utterances:
        return line_edits.add_line(contents, track.id, 0)
    line, time_ms = dice.choice(track.utterances), dice.randrange(20_000)
    some = track.utterances[dice.randrange(len(track.utterances)) :][:3]
    edits = [
        lambda: line_edits.add_line(contents, track.id, time_ms),
        lambda: line_edits.delete_lines(contents, some),
        lambda: line_edits.set_text(contents, line, str(time_ms)),
        lambda: line_edits.set_start(contents, line, time_ms),
        lambda: line_edits.set_end(contents, line, time_ms),
        lambda: line_edits.shift_lines(contents, some, time_ms - 5000),
        lambda: line_edits.split_line(contents, line),
        lambda: line_edits.merge_lines(contents, some),
        lambda: line_edits.copy_lines(contents, some, dice.choice(video.tracks).id),
        lambda: line_edits.replace_text(contents, some, line_edits.search_pattern("line"), r"\1"),
        lambda: library_edits.move_track(contents, track.id, dice.choice((-1, 1))),
        lambda: library_edits.add_tracks(contents, video.id, [track]),
        lambda: library_edits.change(contents, track.id, "Lock", locked=not track.locked),
        lambda: library_edits.remove(contents, (track if len(video.tracks) > 1 else line).id, "Delete"),
    ]
    return dice.choice(edits)()


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_undo_to_the_start_and_redo_to_the_end(project, seed):
    history, dice, start = History(project), random.Random(seed), project.contents.videos
    for _ in range(50):
        with suppress(StudioError):
            history.do(random_edit(project.contents, dice), dice.choice([None, "gesture"]))
    end = project.contents.videos
    assert stored(project.path) == end != start
    while history.undo_label:
        history.undo()
    assert stored(project.path) == project.contents.videos == start
    while history.redo_label:
        history.redo()
    assert stored(project.path) == end


EDITOR = """
import os, pathlib, sys
from commentary_studio.core.domain import line_edits
from commentary_studio.core.project.project import Project
for _ in sys.stdin:
    if os.fork():
        os.wait()
        print("dead", flush=True)
        continue
    project = Project(pathlib.Path(sys.argv[1]))
    print(os.getpid(), flush=True)
    while True:
        lines = project.contents.videos[0].tracks[0].utterances
        project.apply(line_edits.shift_lines(project.contents, lines, 1))
        os.write(1, b"%d\\n" % (lines[0].start_ms + 1))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it forks, to start a hundred editors quickly")
@pytest.mark.slow
def test_a_hundred_kills_lose_no_acknowledged_edit_and_tear_none(project):
    project.close()
    dice, shift = random.Random(0), 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", EDITOR, project.path], **pipes) as editors:
        for _ in range(100):
            editors.stdin.write("\n")
            editor = int(editors.stdout.readline())
            time.sleep(dice.uniform(0, 0.05))
            os.kill(editor, 9)
            acknowledged = max([shift, *map(int, iter(editors.stdout.readline, "dead\n"))])
            starts = [start for start, *_ in cues(stored(project.path)[0].tracks[0])]
            shift = starts[0]
            assert shift in (acknowledged, acknowledged + 1)
            assert starts == [shift + n * 3000 for n in range(6)]
    assert shift > 0


def test_migrations_build_the_schema(project):
    with connect(project.path) as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_one_writer_at_a_time(project):
    with pytest.raises(StudioError, match="open in another"):
        Project(project.path)


def test_newer_and_foreign_files_are_refused(project, tmp_path):
    project.close()
    with closing(sqlite3.connect(project.path)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    (other := tmp_path / "other.commentary").write_text("notes")
    for path, message in ((project.path, "newer"), (other, "not a Commentary Studio project")):
        with pytest.raises(StudioError, match=message):
            Project(path, create=True)
    assert other.read_text() == "notes"


def test_a_video_moves_with_its_project(tmp_path, sample):
    (tmp_path / "old/films").mkdir(parents=True)
    shutil.copy(sample, tmp_path / "old/films")
    with Project(tmp_path / "old/p.commentary", create=True) as project:
        project.apply(library_edits.add_videos(project.contents, [describe_video(tmp_path / "old/films/Sample.mp4")]))
    (tmp_path / "old").rename(tmp_path / "new")
    assert stored(tmp_path / "new/p.commentary")[0].path == str(tmp_path / "new/films/Sample.mp4")
