"""Speech in a video, the gaps in it, and fitting lines and subtitles into the time there is."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from commentary_studio import StudioError, Utterance
from commentary_studio.core.base.timecodes import parse_span
from commentary_studio.core.domain.flags import find_flags
from commentary_studio.core.domain.quiet import Quiet, joined_spans, spans_without
from commentary_studio.core.domain.subtitles import PROFILES, Profile, as_subtitles, find_profile
from commentary_studio.core.export.timing import Cut, schedule_with_holds
from commentary_studio.core.listening.soundtrack import listen
from commentary_studio.core.tts.fitting import fit_lines
from commentary_studio.core.tts.schedule import schedule
from support import DATA, clock_video, ffmpeg, ignore, needs_data, talking_video, track_of

SPANS = st.lists(
    st.tuples(st.integers(0, 30_000), st.integers(1, 5000)).map(lambda own: (own[0], sum(own))), max_size=6
)
SPOKEN = st.lists(st.tuples(st.integers(0, 29_000), st.integers(300, 6000)), min_size=1, max_size=6).map(sorted)


def lines_at(spoken):
    return [Utterance(start, start + 1000, "x") for start, _ in spoken], [length for _, length in spoken]


@given(SPANS, SPANS, st.integers(0, 35_000))
def test_every_moment_is_either_quiet_or_in_a_gap(speech, chosen, time_ms):
    def holds(spans):
        return any(start <= time_ms < end for start, end in spans)

    assert holds(Quiet(joined_spans(speech), joined_spans(chosen)).gaps(0, 40_000)) != holds([*speech, *chosen])
    assert holds(spans_without(speech, (10_000, 20_000))) == (holds(speech) and not 10_000 <= time_ms < 20_000)


def test_auto_talks_over_speech_with_hardly_a_gap_but_never_over_a_chosen_span():
    talk = [(0, 9000), (9500, 20_000)]
    spans = [Quiet.of(mode, talk, [(1, 5)], 20_000).spans for mode in ("auto", "avoid", "ignore")]
    assert spans == [((1, 5),), tuple(talk), ((1, 5),)]
    assert Quiet.of("auto", talk, [], 30_000).spans == tuple(talk)


def test_a_line_that_collides_is_flagged_and_the_voice_hurries_to_end_before_speech():
    quiet = Quiet(((2000, 4000),), ((8000, 9000),))
    lines = track_of((0, 1900, "a"), (3000, 5000, "b"), (7000, 8500, "c")).utterances
    assert list(find_flags(lines, quiet=quiet).values()) == [
        "Runs into speech in the video",
        "Runs into a keep-quiet span",
    ]
    first, second, third = schedule(lines, [2400, 900, 2000], 10_000, quiet)
    assert (first.speed, first.problem, second.problem) == (1.2, "", "Spoken over speech in the video")
    assert third.problem.endswith("into a keep-quiet span")


@given(SPOKEN, SPANS)
def test_a_mended_track_has_no_fault_but_those_that_it_owns_up_to(spoken, speech):
    lines, lengths = lines_at(spoken)
    quiet = Quiet(joined_spans(speech))
    fitted, too_long, homeless = fit_lines(lines, lengths, 30_000, quiet)
    assert all(abs(old.start_ms - new.start_ms) <= 2000 for old, new in zip(lines, fitted, strict=True))
    if not (too_long or homeless):
        assert [slot.problem for slot in schedule(fitted, lengths, 30_000, quiet) if slot.problem] == []
        assert fit_lines(fitted, lengths, 30_000, quiet).lines == fitted


@given(SPOKEN, SPANS)
def test_with_holds_no_line_meets_another_or_the_videos_speech(spoken, speech):
    quiet = Quiet(joined_spans(speech))
    slots, holds = schedule_with_holds(*lines_at(spoken), 30_000, quiet)
    cut = Cut(0, 30_000, holds)
    assert all(one.end_ms <= other.start_ms for one, other in pairwise(slots))
    assert slots[-1].end_ms <= cut.length_ms == sum(piece.length_ms for piece in cut.pieces())
    for slot in slots:
        for piece in (own for own in cut.pieces() if not own.is_held):
            start = max(slot.start_ms, piece.output_ms) + piece.source_ms - piece.output_ms
            end = min(slot.end_ms, piece.output_ms + piece.length_ms) + piece.source_ms - piece.output_ms
            assert start >= end or not quiet.collision(start, end)


@given(
    st.text("abc de,.\n東京。\u0e01\u0e34\u00a0", min_size=1, max_size=200).filter(str.strip),
    st.integers(10, 42),
    st.integers(1, 3),
)
def test_subtitles_keep_every_letter_and_fit_their_profile(text, columns, rows):
    cues = as_subtitles([Utterance(1000, 9000, text)], Profile(columns, rows, 99), ignore)
    assert "".join("".join(cue.text for cue in cues).split()) == "".join(text.split())
    assert (cues[0].start_ms, cues[-1].end_ms) == (1000, 9000)
    assert all(one.end_ms == other.start_ms for one, other in pairwise(cues))
    for shown in (cue.text.strip().split("\n") for cue in cues):
        assert len(shown) <= rows
        assert max(len(row.replace("\u0e34", "")) for row in shown) <= columns


def test_subtitles_break_at_clauses_and_get_time_to_be_read():
    long = "The woman in red walks up to the bar, and she lifts it high over her head. The crowd is on its feet."
    warnings = []
    lines = track_of((0, 1000, long), (8000, 8200, "Far too quick to read."), (8500, 9000, "End.")).utterances
    cues = as_subtitles(lines, PROFILES["standard"], warnings.append)
    assert cues[0].text.startswith("The woman in red walks up to the bar,")
    assert [cue.end_ms for cue in cues[1:]] == [50 * len(long), 8500, 9000]
    assert warnings == [
        "1 subtitle must be read faster than 20 characters a second, for lack of time. The first is at 00:08.0."
    ]


@pytest.mark.parametrize(
    ("read", "text"), [(find_profile, "4,2,20"), (find_profile, "wide"), (parse_span, "5-2"), (parse_span, "5")]
)
def test_a_bad_profile_or_span_is_refused(read, text):
    with pytest.raises(StudioError, match=text):
        read(text)


@pytest.mark.parametrize("effect", ["anull", "pan=stereo|c0=c0|c1=-1*c0", "pan=5.1|FC=c0"])
def test_speech_is_found_on_the_pictures_clock_whatever_its_channels(tmp_path, effect):
    video = talking_video(tmp_path / "a.mp4", clock_video(tmp_path / "clock.mp4", seconds=10), 1000, 6000, seconds=10)
    ffmpeg(
        "-i",
        video,
        "-c:v",
        "copy",
        "-af",
        effect,
        "-c:a",
        "flac",
        "-output_ts_offset",
        7,
        late := tmp_path / "late.mkv",
    )
    found = listen(late, None, ignore)
    assert [start for start, _ in found.speech] == pytest.approx([900, 5900], abs=150)
    assert [end for _, end in found.speech] == pytest.approx([3800, 8800], abs=400)
    assert listen(late, None, ignore) == found


@needs_data
def test_a_film_scene_is_speech_and_a_ball_game_is_not():
    [(start, end)] = listen(DATA / "dialogue/friday.mp4", None, ignore).speech
    assert (start < 400, end > 5800, listen(DATA / "videos/baseball.mp4", None, ignore).speech) == (True, True, ())
