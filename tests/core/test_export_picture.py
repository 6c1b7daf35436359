"""The subtitles' look."""

import numpy as np
import pytest

import commentary_studio
from commentary_studio import StudioError
from commentary_studio.app.cli.speak import speak
from commentary_studio.core.export.subtitle_look import LOOK_SETTING, USUAL_LOOK, SubtitleLook, look_of
from commentary_studio.core.project.project import Project
from support import clock_video, cues, export, ffmpeg, frame_of, track_of

TRACK = track_of((0, 900, "Up <b> --> it goes."))
LOOK = SubtitleLook(font="DejaVu Serif", size=150, colour="FFCC00", position="top")


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m"])
def test_burnt_in_subtitles_have_their_colour_size_and_place(qapp, tmp_path, matrix):
    ffmpeg("-f", "lavfi", "-i", "color=gray:s=640x360:d=1:r=2", "-colorspace", matrix, video := tmp_path / "a.mp4")
    commentary_studio.write(track_of((0, 900, "█ a")), lines := tmp_path / "a.srt")

    def block(**look):
        speak(lines, output := tmp_path / "b.mp4", str(video), preset="subtitled", subtitle_colour="20e060", **look)
        rows, _ = np.nonzero(np.abs(frame_of(output) - (0x20, 0xE0, 0x60)).max(2) < 8)  # The other matrix is 20 off.
        return rows.mean() / 360, np.ptp(rows)

    (low, small), (high, large) = block(), block(subtitle_position="top", subtitle_size=200)
    assert (low > 0.85, high < 0.15, 1.8 < large / small < 2.5) == (True, True, True)


def test_a_font_is_used_or_refused_by_name(qapp, tmp_path):
    video = clock_video(tmp_path / "a.mp4", seconds=1)
    commentary_studio.write(track_of((0, 900, "illi")), lines := tmp_path / "a.srt")
    widths = []
    for font in ("dejavu sans", "DejaVu Sans Mono"):
        speak(lines, output := tmp_path / "b.mp4", str(video), preset="subtitled", subtitle_font=font)
        widths.append(np.ptp(np.nonzero(frame_of(output).min(2) > 110)[1]))
    assert widths[1] > 1.6 * widths[0]
    with pytest.raises(StudioError, match=r"no font “Dejavu Sens”.*DejaVu Sans"):
        speak(lines, tmp_path / "c.mp4", str(video), preset="subtitled", subtitle_font="Dejavu Sens")


def test_subtitle_tracks_and_files_carry_the_look(tmp_path):
    video = clock_video(tmp_path / "a.mp4", seconds=1)
    for name in ("b.mp4", "b.mkv", "b.vtt", "b.srt"):
        export(TRACK, tmp_path / name, video, sound="original", look=LOOK)
    mp4, mkv = (ffmpeg("-i", tmp_path / name, "-f", "ass", "-").decode() for name in ("b.mp4", "b.mkv"))
    style = next(row for row in mp4.splitlines() if row.startswith("Style:")).split(",")
    assert (style[1:4], style[18]) == (["DejaVu Serif", "24", "&Hccff"], "8")
    assert all(tag in mkv for tag in (r"\an8", r"\fnDejaVu Serif", r"\fs24", r"\c&HCCFF&"))
    vtt = (tmp_path / "b.vtt").read_text()
    assert '::cue { font-family: "DejaVu Serif"; font-size: 150%; color: #ffcc00; }' in vtt and " line:6%\n" in vtt
    for name in ("b.vtt", "b.srt"):
        assert [text for *_, text in cues(commentary_studio.read(tmp_path / name)[0].tracks[0])] == [
            "Up <b> --> it goes."
        ]


@pytest.mark.parametrize("bad", [{"colour": "mauve"}, {"size": 10}, {"position": "left"}, {"font": 'a"; }'}, "text"])
def test_a_bad_look_is_refused_and_a_project_with_one_still_opens(tmp_path, bad):
    with Project(tmp_path / "a.commentary", create=True) as project:
        project.store_setting(LOOK_SETTING, LOOK)
        assert look_of(project) == LOOK
        project.store_setting(LOOK_SETTING, bad)
        assert look_of(project) == USUAL_LOOK
    if isinstance(bad, dict):
        with pytest.raises(StudioError, match=r"colour|size|position|font"):
            SubtitleLook(**bad)
