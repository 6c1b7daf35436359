"""Kills the real window and its children at random moments, and checks what is left.

    unshare --map-root-user --mount python -m benchmarks.crashes [KILLS]

It needs Linux, a display and PulseAudio. Each project has a small file system of its own, which is sometimes filled.

A kill takes the window alone, all its processes at once, or one child first. The project is then opened, and every row
is compared with what the window had acknowledged. The file systems are in memory, so this does not test a power cut.
"""

import argparse
import multiprocessing
import os
import random
import select
import signal
import sqlite3
import subprocess
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import av
import msgspec
import psutil

import commentary_studio
from benchmarks.crashes.user import Told, User, digest
from commentary_studio import Track, Utterance, Voice
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.base.processes import own_command
from commentary_studio.core.domain.takes import Take
from commentary_studio.core.media.sample_video import sample_video
from commentary_studio.core.project.project import Project

# Each activity's weight, and the most seconds that it goes on for.
_ACTIVITIES = {"edit": (40, 0.8), "record": (25, 3), "export": (25, 4), "generate": (10, 3)}
_KILLS_PER_PROJECT = 25
_FULL_DISK_SHARE = 0.2
_PATIENCE_SECONDS = 120
_CHILDRENS_GRACE_SECONDS = 5


class Window:
    """It is forked from a process that has imported the window's code, which saves a second and a half each time."""

    def __init__(self, project: Path, activity: str, seed: int) -> None:
        self._pipe, writing = os.pipe()
        self._heard = b""
        self.pid = os.fork()
        if not self.pid:
            os.setsid()
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            try:
                User(project, writing, seed).work(activity)
            except BaseException:
                os.write(writing, msgspec.json.encode(Told("error", 0, text=traceback.format_exc())) + b"\n")
            os._exit(0)
        os.close(writing)

    @property
    def told(self) -> list[Told]:
        return [msgspec.json.decode(line, type=Told) for line in self._heard.split(b"\n")[:-1]]

    def listen(self, seconds: float, until: bytes = b"\0") -> bool:
        deadline = time.monotonic() + seconds
        while until not in self._heard and select.select([self._pipe], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (more := os.read(self._pipe, 1 << 16)):
                break
            self._heard += more
        return until in self._heard

    def children(self) -> list[int]:
        found = []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getsid(process.pid) == self.pid != process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process.pid)
        return found

    def reap(self) -> list[int]:
        """Returns the children that outlive it."""
        os.waitpid(self.pid, 0)
        self.listen(0)
        os.close(self._pipe)
        deadline = time.monotonic() + _CHILDRENS_GRACE_SECONDS
        while (left := self.children()) and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        return left


class Trial:
    """One project, and the kills that it goes through."""

    def __init__(self, folder: Path, seed: int) -> None:
        self._path = folder / "work.commentary"
        self._dice = random.Random(seed)
        lines = tuple(Utterance(4000 * n + 500, 4000 * n + 3000, f"Line {n}.") for n in range(5))
        commentary_studio.add(
            self._path, sample_video(), Track("Mine", lines, kind="written", voice=Voice(name="system"))
        )
        self._rows = self._stored_rows()
        self._spoken_seconds: dict[str, float] = {}  # By the start of each take's id.
        self.counts: Counter[str] = Counter()
        self.lost_seconds = [0.0]

    def kill_once(self) -> None:
        dice = self._dice
        [activity] = dice.choices(list(_ACTIVITIES), [weight for weight, _ in _ACTIVITIES.values()])
        window = Window(self._path, activity, dice.randrange(10**9))
        is_early = dice.random() < 0.05  # While it opens the project, and recovers a take.
        if not is_early and not window.listen(_PATIENCE_SECONDS, until=b'"busy"'):
            self._fault("the window did not get to work", window.told[-3:])
        if activity == "generate" and dice.random() < 0.5:  # Otherwise it is still loading its models.
            self.counts["kills after a generated line"] += window.listen(_PATIENCE_SECONDS, until=b'"Generate"')
        seconds = dice.uniform(0, 0.6 if is_early else _ACTIVITIES[activity][1])
        window.listen(seconds)
        filled_at = self._fill_disk(window) if dice.random() < _FULL_DISK_SHARE else None
        killed_at = self._kill(window)
        if left := window.reap():
            self._fault("a child was left running", left)
        self._path.with_name("filler").unlink(missing_ok=True)
        self.counts.update(["kills", f"kills in {activity}"])
        self._check_rows(window.told)
        self._check_export()
        if began := next((own for own in window.told if own.what == "busy" and own.text), None):
            self._spoken_seconds[began.text] = (filled_at or killed_at) - began.at

    def check_takes(self) -> None:
        window = Window(self._path, "rest", 0)
        window.listen(_PATIENCE_SECONDS)
        window.reap()
        self._check_rows(window.told)
        with Project(self._path, read_only=True) as project:
            items = [project.contents.row(key).item for key in self._rows]
        kept = {item.id[:8]: item.length_ms / 1000 for item in items if isinstance(item, Take)}
        for key, seconds in self._spoken_seconds.items():
            self.counts["takes"] += 1
            self.lost_seconds.append(seconds - kept.get(key, 0))
            if self.lost_seconds[-1] > 1:
                self._fault("over a second of a take was lost", (seconds, kept.get(key)))

    def _fill_disk(self, window: Window) -> float:
        with suppress(OSError), self._path.with_name("filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))
        filled_at = time.monotonic()
        self.counts["kills with a full disk"] += 1
        window.listen(self._dice.uniform(0, 1))
        return filled_at

    def _kill(self, window: Window) -> float:
        way = self._dice.choice(("the window alone", "the window alone", "all at once", "a child first"))
        if way == "a child first" and (children := window.children()):
            with suppress(ProcessLookupError):
                os.kill(self._dice.choice(children), signal.SIGKILL)
            self.counts["kills of a child first"] += 1
            window.listen(self._dice.uniform(0, 1))
        if way == "all at once" and os.getpgid(window.pid) == window.pid:
            os.killpg(window.pid, signal.SIGKILL)
        else:
            os.kill(window.pid, signal.SIGKILL)
        return time.monotonic()

    def _stored_rows(self) -> dict[str, str]:
        with Project(self._path) as project:
            contents = project.contents
            return {row.item.id: digest(row) for own in contents.videos for row in contents.with_descendants(own.id)}

    def _check_rows(self, told: list[Told]) -> None:
        """The one edit that was being saved may be there or not, but not in part."""
        expected: dict[str, str | None] = dict(self._rows)
        saving: dict[str, str | None] = {}
        for own in told:
            if own.what == "saved":
                expected |= saving
                self.counts["acknowledged edits"] += bool(saving)
            if own.what in ("saving", "saved", "refused"):
                saving = own.rows
            if own.what == "error":
                self._fault("an unexpected error", own.text)
            self.counts["edits refused"] += own.what == "refused"
        self.counts["kills inside a save"] += bool(saving)
        with Project(self._path, read_only=True):  # As a command would, before the window has tidied up.
            self._rows = self._stored_rows()
        if self._rows not in [{key: row for key, row in own.items() if row} for own in (expected, expected | saving)]:
            self._fault("an edit was lost or torn", {key for key in expected if expected[key] != self._rows.get(key)})
        with closing(sqlite3.connect(self._path)) as database:
            if (verdict := database.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
                self._fault("the project is damaged", verdict)

    def _check_export(self) -> None:
        if (output := self._path.with_name("voiced.mp4")).exists():
            with av.open(output) as film, av.open(sample_video()) as original:
                if film.duration < 0.99 * original.duration:
                    self._fault("an export is cut short", film.duration)
            self.counts["finished exports"] += 1
            output.unlink()

    def _fault(self, kind: str, detail: object) -> None:
        self.counts[f"FAULT: {kind}"] += 1
        print(f"{kind}: {detail}", flush=True)


@contextmanager
def _small_disk() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "none", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def _run_trial(seed: int) -> tuple[Counter[str], float]:
    with _small_disk() as folder:
        trial = Trial(folder, seed)
        try:
            for _ in range(_KILLS_PER_PROJECT):
                trial.kill_once()
            trial.check_takes()
        except commentary_studio.StudioError as error:
            trial.counts[f"FAULT: a project did not open: {error}"] += 1
    return trial.counts, max(trial.lost_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int, nargs="?", default=1000)
    parser.add_argument("--at-once", type=int, default=3, help="How many windows run at a time.")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    most_lost = 0.0
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        subprocess.run(
            own_command("generate", str(_sample_in_child()), "--utterance-model=smolvlm2-256m"),
            check=True,
            capture_output=True,
        )
        with multiprocessing.get_context("fork").Pool(arguments.at_once) as pool:
            for own, lost in pool.imap_unordered(_run_trial, range(arguments.kills // _KILLS_PER_PROJECT)):
                counts += own
                most_lost = max(most_lost, lost)
                print(f"{counts['kills']} kills", flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:7,} {name}")
    print(f"The most that a take lost was {most_lost:.2f} s.")
    print(f"There were {sum(count for name, count in counts.items() if name.startswith('FAULT'))} faults.")


def _sample_in_child() -> Path:
    """Drawing it starts threads, which a process that forks must not have."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(sample_video)


if __name__ == "__main__":
    main()
