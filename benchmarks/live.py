"""How late live lines are: the real window and the voice, on a stream that ffmpeg serves on this computer.

A movement is timed from its start and from its end. A description is timed from the cut, or else from the frame that it
was drafted from. It needs a display and PulseAudio.
"""

import argparse
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from benchmarks.loopback import serving
from benchmarks.truth import events
from benchmarks.truth.videos import EXCERPT_MS, Case, duration_ms, list_cases
from commentary_studio.app.shell.launch import open_window
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.generation.settings import DEFAULT_WAIT_MS
from commentary_studio.core.live.jobs import CaptureJob
from commentary_studio.core.live.sources import stream_at

GOAL_SECONDS = 2.5
HOLD_MS = 3000  # Each video's last frame stays for so long, so that a late line is counted and not cut off.
# Of the tuning videos, the stream has those with labelled events, and one with a moving camera.
TUNING_PREFIXES = ("one-by-one", "room", "v_ZNV")


@dataclass(frozen=True)
class Part:
    case: Case
    start_ms: int
    length_ms: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("tuning", "held-out"), default="tuning")
    parser.add_argument("--wait", type=float, default=DEFAULT_WAIT_MS / 1000)
    parser.add_argument("--keep", type=Path, help="A folder to keep the stream and the recording in.")
    arguments = parser.parse_args()
    parts = parts_of(arguments.split)
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        video = (arguments.keep or Path(home)) / f"{arguments.split}.mp4"
        if not video.exists():
            join(parts, video)
        lines, lag_ms = comment(video, round(arguments.wait * 1000))
    report(lines, lag_ms, parts)


def parts_of(split: str) -> list[Part]:
    cases = list_cases(split, copies=False, eventful=False)
    parts = []
    start_ms = 0
    for case in (own for own in cases if split != "tuning" or own.name.startswith(TUNING_PREFIXES)):
        length_ms = min(EXCERPT_MS, duration_ms(case.path) // 200 * 200)
        parts.append(Part(case, start_ms, length_ms))
        start_ms += length_ms + HOLD_MS
    return parts


def join(parts: list[Part], video: Path) -> None:
    """One after another, at 768×576 and 25 frames a second, with a tone for sound."""
    fitting = "scale=768:576:force_original_aspect_ratio=decrease,pad=768:576:-1:-1,setsar=1,fps=25"
    chains = [
        f"[{index}:v]setpts=PTS-STARTPTS,{fitting},trim=duration={part.length_ms}ms,tpad=stop_mode=clone:stop=200,"
        f"trim=duration={part.length_ms + HOLD_MS}ms[v{index}]"
        for index, part in enumerate(parts)
    ]
    joining = "".join(f"[v{index}]" for index in range(len(parts))) + f"concat=n={len(parts)}"
    inputs = [word for part in parts for word in ("-i", part.case.path)]
    encoding = ["-pix_fmt", "yuv420p", "-preset", "ultrafast", "-crf", "18", "-g", "50", "-shortest"]
    graph = ["-f", "lavfi", "-i", "sine=f=440", "-filter_complex", ";".join([*chains, joining])]
    graph += ["-map", f"{len(parts)}:a"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *graph, *encoding, video], check=True)


def comment(video: Path, wait_ms: int) -> tuple[list[Utterance], int]:
    """Also returns how far the window's playhead was behind what the server had sent, as a median."""
    application = QApplication([])
    app = open_window([])
    lags_ms: list[float] = []

    def compare(progress: Iterable[str]) -> None:
        for row in progress:
            if row.startswith("out_time_us=") and app.playback.is_live:
                lags_ms.append(int(row.partition("=")[2]) / 1000 - app.playback.position_ms)
        app.window.metaObject().invokeMethod(app.menus.actions["live"], "trigger")

    with serving(video, progress="pipe:1") as (url, server):
        threading.Thread(target=compare, args=[server.stdout], daemon=True).start()
        recording = video.with_name(f"{video.stem}-{os.getpid()}.mkv")
        app.capturing.start(CaptureJob(stream_at(url), str(recording), wait_ms=wait_ms))
        app.jobs.changed.connect(lambda: app.capturing.is_on or application.exit())
        application.exec()
    lines = list(app.session.track.utterances) if app.session.track else []
    print(*app.banner.notices, app.status.label.text(), sep="\n")
    app.window.close()
    return lines, max(0, round(np.median(lags_ms)))


def event_of(line: Utterance) -> tuple[int, int, str]:
    """The start and the end of what a line tells, and its kind.

    A movement lasts as the observers saw it, and a line that tells two is timed by the first. A description has
    no length: it is timed from the cut, or else from the frame that it was drafted from.
    """
    details = details_of(line)
    changed_ms = line.start_ms - details.delay_ms - details.waited_ms
    observed = [own for own in evidence_of(line).findings if own.kept and own.witness in ("pose", "tracker")]
    if observed:
        first = min(observed, key=lambda own: own.drafted_ms[0])
        return first.drafted_ms[0], first.drafted_ms[-1], "movement"
    return changed_ms, changed_ms, "description"


def labelled_delays(lines: list[Utterance], parts: list[Part]) -> list[int | None]:
    """For each labelled fall and entrance, from its start to the first line that names it, however late that is."""
    delays = []
    for part in parts:
        falls = [(own.start_ms, events.FALL) for own in events.known_falls(part.case) or ()]
        entrances = [(own, events.ENTRANCE) for own in events.known_entrances(part.case) if own < part.length_ms]
        for time_ms, words in falls + entrances:
            labelled_ms = part.start_ms + time_ms
            near = (line for line in lines if abs(event_of(line)[0] - labelled_ms) <= events.TOLERANCE_MS)
            delays.append(next((line.start_ms - labelled_ms for line in near if words.search(line.text)), None))
    return delays


def report(lines: list[Utterance], lag_ms: int, parts: list[Part]) -> None:
    rows = [(line, *event_of(line)) for line in lines]
    for line, start_ms, end_ms, kind in rows:
        late = " ".join(f"{(line.start_ms + lag_ms - own) / 1000:4.1f}" for own in (start_ms, end_ms))
        print(f"{line.start_ms / 1000:6.1f}  {late}  {kind:12} {line.text}")
    print(f"Every delay includes the {lag_ms} ms by which the window was behind the server.")
    for kinds in (("movement", "description"), ("movement",), ("description",)):
        chosen = [row for row in rows if row[3] in kinds]
        name = " and ".join(kinds)
        summarise(f"{name}, from the start", [line.start_ms + lag_ms - start for line, start, _, _ in chosen])
        summarise(f"{name}, from the end", [line.start_ms + lag_ms - end for line, _, end, _ in chosen])
    labelled = labelled_delays(lines, parts)
    named = [own + lag_ms for own in labelled if own is not None]
    summarise(f"of {len(labelled)} labelled falls and entrances, from the labelled start", named)


def summarise(name: str, delays_ms: list[int]) -> None:
    seconds = np.array(delays_ms) / 1000
    if not len(seconds):
        print(f"{name}: no lines")
        return
    median, slowest = np.percentile(seconds, [50, 95])
    within = f"{np.sum(seconds <= GOAL_SECONDS)} ({np.mean(seconds <= GOAL_SECONDS):.0%}) within {GOAL_SECONDS} s"
    print(f"{name}: {len(seconds)} lines, median {median:.2f} s, 95th percentile {slowest:.2f} s, {within}")


if __name__ == "__main__":
    main()
