from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from takes import take_edit, tones

import commentary_studio
from commentary_studio import StudioError, Utterance, Video
from commentary_studio.core.domain import library_edits, line_edits
from commentary_studio.core.domain.details import Details, details_of, with_details
from commentary_studio.core.domain.line_takes import (
    chosen_take,
    is_of_other_words,
    takes_of,
    with_choice,
    without_chosen_take,
)
from commentary_studio.core.domain.quiet import NOWHERE
from commentary_studio.core.export.mixing import spoken_samples
from commentary_studio.core.jobs.messages import Notice
from commentary_studio.core.media.loudness import SPEECH_LUFS, integrated_loudness
from commentary_studio.core.media.samples import PER_MS, RATE, mix_into
from commentary_studio.core.project.history import History
from commentary_studio.core.project.project import Project
from commentary_studio.core.project.sounds import Sounds
from commentary_studio.core.recording.readings import store_take
from commentary_studio.core.teamwork.merging import copy_sounds, plan_merge
from commentary_studio.core.tts.fitting import fit_lines
from commentary_studio.core.tts.lengths import render_lines
from commentary_studio.core.tts.recordings import NO_RECORDINGS, Recordings
from commentary_studio.core.tts.schedule import ducking, schedule
from commentary_studio.core.tts.speaker import Speaker
from support import export, heard, ignore, loudness_of, onsets_ms, studio, track_of


@pytest.fixture
def project(tmp_path):
    """Both lines have a take. The first reader came in early, and paused between the two halves."""
    with Project(tmp_path / "a.commentary", create=True) as project:
        track = track_of((1000, 3000, "Up it goes, and down again."), (5000, 6000, "Done."), kind="written")
        project.apply(library_edits.add_videos(project.contents, [Video("v", (track,))]))
        project.apply(take_edit(project, lines(project)[0], (800, 1500), (1700, 2900)))
        project.apply(take_edit(project, lines(project)[1], (5200, 5900)))
        yield project


def lines(project, track=0):
    return project.contents.videos[0].tracks[track].utterances


def narration(project, index=0):
    """The track as it is heard, with no voice to fall back on."""
    track = project.contents.videos[0].tracks[index]
    clips = render_lines(track, track.utterances, {}, None, ignore, Recordings.of(project))
    sound = np.zeros(10 * RATE, np.float32)
    for slot, clip in zip(schedule(track.utterances, [clip.length_ms for clip in clips], 10_000), clips, strict=True):
        mix_into(sound, spoken_samples(slot, clip), slot.start_ms * PER_MS)
    return sound


def onsets(project, index=0):
    return pytest.approx(onsets_ms(narration(project, index)[::3]), abs=5)


def change(project, line, **details):
    project.apply(line_edits.rewrite(project.contents, "", [with_details(line, Details(**details))]))


def test_a_take_is_heard_where_it_was_spoken_as_loud_as_the_voice_and_follows_its_line(project):
    assert onsets(project) == [800, 5200]
    assert integrated_loudness([narration(project)]) == pytest.approx(SPEECH_LUFS, abs=1)
    assert project.contents.takes(project.contents.videos[0].tracks[0].id) == ()
    project.apply(line_edits.shift_lines(project.contents, lines(project)[1:], 1500))
    assert onsets(project) == [800, 6700]


def test_trimming_keeps_a_faint_breath_and_a_last_consonant(project):
    faint = tones((700, 900), (2050, 2150), length_ms=4000, pitch=3000, level=0.005, noise=0)
    with Sounds(project.path) as sounds:
        take = store_take(sounds, lines(project)[0], tones((1000, 2000), length_ms=4000, level=0.2) + faint, 0)
    assert (take.offset_ms, take.offset_ms + take.length_ms) == pytest.approx((-330, 1210), abs=15)


def test_a_take_or_a_set_speed_is_flagged_and_never_hurried_moved_or_reworded(project):
    first, second = lines(project)
    crowded = [first, replace(with_choice(second, None), start_ms=2600)]
    slot = schedule(crowded, [2190, 500], 9000)[0]
    assert (slot.speed, slot.problem) == (1, "Take 1 is too long: it runs 0.4 s into the next line's time")
    assert fit_lines(crowded, [2190, 500], 9000, NOWHERE)[1:] == ([], [first])
    slowed = with_details(with_choice(first, None), Details(speed=0.9))
    assert [
        schedule([line, second], [4500, 500], 9000)[0].speed > 1 for line in (with_choice(first, None), slowed)
    ] == [
        True,
        False,
    ]


def test_speed_and_level_apply_to_a_take(project):
    before = narration(project)
    change(project, lines(project)[1], speed=2, level_db=-6)
    old, new = (np.abs(sound[4 * RATE :]) for sound in (before, narration(project)))
    assert np.ptp(np.flatnonzero(new > 0.02)) / PER_MS == pytest.approx(350, abs=30)
    assert new.max() / old.max() == pytest.approx(0.5, abs=0.03)


def test_speed_and_level_apply_to_the_synthetic_voice_in_an_export(tmp_path):
    usual = Utterance(0, 3000, "Up it goes, and down again.")
    changed = with_details(Utterance(4000, 7000, usual.text), Details(speed=1.5, level_db=-10))
    export(replace(track_of(), utterances=(usual, changed)), path := tmp_path / "a.wav")
    lengths = [np.ptp(np.flatnonzero(np.abs(half) > 0.005)) for half in np.split(heard(path), [56_000])]
    assert lengths[0] / lengths[1] == pytest.approx(1.5, abs=0.1)
    assert loudness_of(path, "end=3.5") - loudness_of(path, "start=3.5") == pytest.approx(10, abs=1)


def test_the_command_speaks_a_projects_takes_and_fitting_leaves_them_as_they_are(project, tmp_path):
    project.apply(line_edits.set_text(project.contents, lines(project)[0], "Other words."))
    project.apply(line_edits.shift_lines(project.contents, lines(project)[1:], -2400))
    done = studio("speak", project.path, "--fit", "-o", tmp_path / "a.wav")
    said = done.stdout + done.stderr
    assert (done.returncode, said.count("words have changed"), "Take 1 is too long" in said) == (0, 1, True), said
    assert "Shortened" not in said and "Moved" not in said
    sound = heard(tmp_path / "a.wav")
    assert (onsets_ms(sound), np.abs(np.fft.rfft(sound[12_000:][:16_000])).argmax()) == (
        [pytest.approx(800, abs=5)],
        440,
    )


def test_a_line_ducks_by_its_own_amount():
    spoken = [Utterance(n * 3000, n * 3000 + 1000, "x", details={"duck_db": db}) for n, db in enumerate((0, 20, "x"))]
    gains = ducking(schedule(spoken, [1000] * 3, 9000), np.array([500, 3500, 6500]), 0.5)
    assert gains == pytest.approx([1, 0.1, 0.5])


@pytest.mark.parametrize(
    "details", [{"speed": 0}, {"level_db": 1e9}, {"takes": [{"text": "", "excerpts": []}], "take": 1}, {"takes": 3}]
)
def test_impossible_details_from_a_file_read_as_absent(details):
    line = Utterance(0, 1000, "x", details=details)
    assert (details_of(line).speed, details_of(line).level_db, chosen_take(line)) == (None, None, None)


def test_splitting_cuts_a_take_at_its_pause_and_merging_joins_takes(project):
    before = narration(project)
    project.apply(line_edits.split_line(project.contents, lines(project)[0], at_character=11))
    assert np.array_equal(narration(project), before)
    assert lines(project)[1].start_ms + chosen_take(lines(project)[1]).offset_ms == 1600
    project.apply(line_edits.merge_lines(project.contents, lines(project)))
    assert np.array_equal(narration(project), before)
    [line] = lines(project)
    assert not is_of_other_words(chosen_take(line), replace(line, text="up it goes and down again done"))
    assert is_of_other_words(chosen_take(line), replace(line, text="Up it went."))


def test_sounds_last_as_long_as_some_line_has_them(project, tmp_path):
    history, contents = History(project), project.contents
    history.do(take_edit(project, lines(project)[1], (5000, 5500)))
    history.do(line_edits.rewrite(contents, "", [without_chosen_take(lines(project)[1])]))
    history.do(line_edits.delete_lines(contents, lines(project)))
    history.undo()
    history.do(library_edits.duplicate_track(contents, contents.videos[0].tracks[0].id))
    history.do(library_edits.remove(contents, contents.videos[0].tracks[0].id, ""))
    with project.copied_to(tmp_path / "b.commentary") as copy:
        assert onsets(copy) == [800, 5200]
    history.do(line_edits.delete_lines(contents, lines(project)[:1]))
    project.close()
    with Project(project.path) as reopened, Sounds(project.path) as sounds:
        assert (onsets(reopened), len(sounds.ids())) == ([5200], 1)


def test_merging_projects_keeps_both_sides_takes(project, tmp_path):
    with project.copied_to(tmp_path / "b.commentary") as theirs:
        theirs.apply(take_edit(theirs, lines(theirs)[0], (1100, 2000)))
        theirs.apply(take_edit(theirs, lines(theirs)[1], (5100, 5500)))
    project.apply(take_edit(project, lines(project)[1], (5300, 5500)))
    copy_sounds(project.path, project.contents.sound_ids(), theirs.path, ignore)
    project.apply(plan_merge(project, theirs.path).edit)
    assert ([len(takes_of(line)) for line in lines(project)], onsets(project)) == ([2, 3], [1100, 5300])
    assert not plan_merge(project, theirs.path).edit


def test_a_take_without_its_sound_is_never_replaced_in_silence(project, tmp_path):
    commentary_studio.write(project.contents.videos[0].tracks[0], tmp_path / "a.json")
    [track] = commentary_studio.read(tmp_path / "a.json")[0].tracks
    assert (Recordings.read(tmp_path / "a.json"), Recordings.read(project.path)) == (
        NO_RECORDINGS,
        Recordings.of(project),
    )
    events = []
    with closing(Speaker()) as speaker:
        render_lines(track, track.utterances, {}, speaker, events.append)
    assert ["the synthetic voice speaks 2 lines" in event.text for event in events if isinstance(event, Notice)] == [
        True
    ]
    with Project(tmp_path / "b.commentary", create=True) as other, pytest.raises(StudioError, match="lacks the sound"):
        render_lines(track, track.utterances, {}, None, ignore, Recordings.of(other))
