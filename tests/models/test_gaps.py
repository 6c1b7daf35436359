"""Generating for a video that has speech of its own."""

import pytest
from scripted import SCRIPTED_MODEL

import commentary_studio
from commentary_studio import Notes, StudioError
from commentary_studio.app.cli.generate import generate
from commentary_studio.core.domain.quiet import Quiet
from commentary_studio.models.pipeline.gaps import in_a_gap
from support import cues, talking_video, track_of


def test_a_line_is_cut_short_or_moved_a_little_or_left_out():
    quiet = Quiet(((4000, 7000), (20_000, 30_000)))
    wanted = [(0, 6000), (2000, 8000), (5500, 11_000), (21_000, 27_000), (10_000, 16_000)]
    places = [in_a_gap(span, quiet, span[0]) for span in wanted]
    assert places == [(0, 4000), (2000, 4000), (7000, 11_000), None, (10_000, 16_000)]
    assert in_a_gap((2000, 8000), quiet, 1000) == (1000, 4000)


def test_lines_keep_off_speech_and_every_scene_is_still_told(sample, scripted, tmp_path):
    film = talking_video(tmp_path / "film.mp4", sample, 0, 5000, 11_500, 17_000, seconds=24)
    avoiding = commentary_studio.generate(film, utterance_model=SCRIPTED_MODEL, dialogue="avoid")
    speech = Quiet(tuple((start, start + 2600) for start in (0, 5000, 11_500, 17_000)))
    assert [line.text for line in avoiding.utterances if speech.collision(line.start_ms, line.end_ms)] == []
    said = " ".join(line.text for line in avoiding.utterances)
    assert [word in said for word in ("boat", "ball", "rocket")] == [True] * 3
    ignoring = commentary_studio.generate(film, utterance_model=SCRIPTED_MODEL, dialogue="ignore")
    silent = commentary_studio.generate(sample, utterance_model=SCRIPTED_MODEL)
    assert (cues(ignoring), ignoring.origin["dialogue"]) == (cues(silent), "ignore")


def test_with_hardly_a_gap_auto_talks_over_it_and_avoid_says_why_it_is_silent(sample, scripted, tmp_path):
    film = talking_video(tmp_path / "film.mp4", sample, *range(0, 24_000, 3000), seconds=24)
    with pytest.warns(UserWarning, match="hardly a gap"):
        track = commentary_studio.generate(film, utterance_model=SCRIPTED_MODEL, notes=Notes(quiet_ms=((0, 12_000),)))
    assert [start for start, *_ in cues(track)] == [12_000, 18_000]
    with pytest.warns(UserWarning, match="leave no gap"):
        assert not commentary_studio.generate(film, utterance_model=SCRIPTED_MODEL, dialogue="avoid").utterances


def test_subtitles_keep_lines_quiet_and_tell_a_capable_model_what_was_said(sample, scripted, server, tmp_path):
    commentary_studio.write(
        track_of((0, 7000, "Welcome aboard the Marigold."), (19_000, 24_000, "A secret.")),
        said := tmp_path / "said.srt",
    )
    generate([str(sample)], output := tmp_path / "a.json", server=server.url, quiet_from=said, keep_quiet="12-13")
    [video] = commentary_studio.read(output)
    lines = video.tracks[0].utterances
    assert video.notes.quiet_ms == ((0, 7000), (12_000, 13_000), (19_000, 24_000))
    assert [line.start_ms for line in lines] == [7000, 13_000]
    assert [("Marigold" in line.details["prompt"], "secret" in line.details["prompt"]) for line in lines] == [
        (True, False)
    ] * 2
    with pytest.raises(StudioError, match="do not go with --live or --timing-from"):
        generate([str(sample)], output, timing_from=said, quiet_from=said)
