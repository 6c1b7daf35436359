import sqlite3
from contextlib import closing

import numpy as np
import pytest
import soundfile
from alembic import command, config

from commentary_studio import StudioError, Video
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.takes import recorded_track
from commentary_studio.core.domain.word_times import words_of
from commentary_studio.core.project import connection, schema
from commentary_studio.core.project.project import Project
from commentary_studio.core.project.sounds import Sounds
from commentary_studio.core.recording import take_edits
from commentary_studio.core.recording.microphone import Block
from commentary_studio.core.recording.mixdown import sound_between, write_each_raw
from commentary_studio.core.recording.storing import store_file, store_tape
from commentary_studio.core.recording.tape import Tape, TapeLabel, TapeWriter
from support import cues, ignore, onsets_ms, recorded, spoken_line

RATE, BLOCK = 16_000, 320


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.commentary", create=True) as opened:
        yield opened


def simulated_take(project, seconds, ppm, lost=(), stalls=()):
    """A microphone whose clock is off, which hears a click at every tenth second of the video."""
    dice, true_rate, began = np.random.default_rng(0), RATE * (1 + ppm / 1e6), 5000.0
    sound = np.zeros(int(seconds * true_rate) // BLOCK * BLOCK, np.int16)
    for second in range(10, seconds, 10):
        sound[round((second + 0.2) * true_rate) :][:40] = 20_000  # The picture starts 0.2 s after the sound.
    tape = TapeWriter(project.path, TapeLabel(video=Video("v"), track=recorded_track("Ana", 1), rate=RATE), 0)
    for start in range(0, len(sound), BLOCK):
        due = (start + BLOCK) / true_rate
        arrived = max([due + dice.exponential(0.01), *(end for begin, end in stalls if begin <= due < end)])
        if not any(begin <= due < end for begin, end in lost):
            tape.add(Block(sound[start : start + BLOCK], began + arrived, False))
        tape.sight(max(0, int((due - 0.2) * 25) * 40), began + due + dice.exponential(0.002))
    tape.close()
    return Tape(tape.folder)


@pytest.mark.parametrize(("ppm", "lost"), [(200, []), (-200, [(95, 96.5), (333, 333.1)])])
def test_ten_minutes_stay_in_time_with_a_wrong_clock_dropouts_and_stalls(project, ppm, lost):
    take = store_tape(project.path, simulated_take(project, 600, ppm, lost, stalls=[(200, 203)]), ignore)
    with Sounds(project.path) as sounds:
        clicks = onsets_ms(sound_between(sounds, [take], 0, take.end_ms, RATE), threshold=0.3)
    assert clicks == pytest.approx(range(10_000, 600_000, 10_000), abs=25)
    assert take.dropouts == len(lost)


@pytest.mark.parametrize("kept_bytes", [0, 30, 1001])
def test_a_tape_cut_anywhere_is_recovered(project, kept_bytes):
    tape = simulated_take(project, 3, 0)
    with (tape.folder / "clock.bin").open("r+b") as clock:
        clock.truncate(kept_bytes)
    assert soundfile.info(tape.sound_file).duration == 3
    assert store_tape(project.path, tape, ignore).length_ms == 3000


def test_the_raw_sound_is_kept_to_the_sample_until_its_track_is_deleted(project, tmp_path):
    track = recorded(project, Video("v"), "Ana", [spoken_line(20, "up it goes")], seconds=30)
    project.apply(take_edits.nudge(project.contents, track.id, -50))
    [line], [take] = project.contents.track(track.id).utterances, project.contents.takes(track.id)
    assert (take.start_ms, line.start_ms, line.end_ms, words_of(line)[1].start_ms) == (-50, 0, 1370, 470)
    write_each_raw(project.path, [take], tmp_path / "raw.flac", ignore)
    assert np.array_equal(soundfile.read(tmp_path / "raw.flac")[0], soundfile.read(tmp_path / "p.wav")[0])

    project.apply(library_edits.remove(project.contents, track.id, "Delete"))
    project.close()
    assert b"fLaC" not in project.path.read_bytes()


@pytest.mark.parametrize(("content", "message"), [(b"", "empty"), (b"words", "not a sound file")])
def test_a_file_without_sound_is_refused(project, tmp_path, content, message):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(StudioError, match=message):
        store_file(project.path, tmp_path / "a.wav", 0, ignore)


def test_a_project_from_before_takes_opens_whole(tmp_path):
    path, settings = tmp_path / "old.commentary", config.Config()
    settings.set_main_option("script_location", "commentary_studio.core.project:migrations")
    with connection._connection(path, foreign_keys=False) as old, old.begin():
        settings.attributes["connection"] = old
        command.upgrade(settings, "0001")
    with closing(sqlite3.connect(path)) as old:
        old.executescript(f"""
            PRAGMA application_id = {schema.APPLICATION_ID};
            INSERT INTO videos (id, position, name, offset_ms, notes) VALUES ('v', 0, 'v', 0, '{{}}');
            INSERT INTO tracks VALUES ('t', 'v', 0, 't', 'written', '{{}}', 0, 0, '{{}}');
            INSERT INTO utterances VALUES ('u', 't', 1, 2, 'kept', '', 'accepted', '{{}}', NULL);
        """)
    with Project(path) as project:
        assert cues(project.contents.track("t")) == [(1, 2, "kept")]
    assert path.with_suffix(f".before-{schema.REVISION}.commentary").exists()
