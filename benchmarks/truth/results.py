"""A folder of results: one commentary file for each video, and what each cost to make."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import commentary_studio
from benchmarks.common import Cost
from benchmarks.truth.videos import Case

COSTS_FILE = "costs.json"


@dataclass(frozen=True)
class Line:
    """A line to judge. `earlier` holds the text of the lines before it on its track."""

    video: str
    start_ms: int
    end_ms: int
    text: str
    earlier: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """Names the line's sheet and verdict. Versions that write the same line share them."""
        identity = [self.video, self.start_ms, self.end_ms, self.text, self.earlier[-1:]]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]

    def __str__(self) -> str:
        return f"{self.video} {self.start_ms / 1000:.1f}-{self.end_ms / 1000:.1f} s: {self.text}"


Tracks = dict[Case, list[Line]]


def lines_path(folder: Path, case: Case) -> Path:
    return folder / f"{case.name}.json"


def exchanges_path(folder: Path, case: Case) -> Path:
    return folder / f"{case.name}.exchanges"


def read_tracks(folder: Path, cases: list[Case]) -> Tracks:
    """The lines of those cases that the folder has a file for."""
    if not (folder / COSTS_FILE).is_file():
        raise SystemExit(f"{folder} is not a folder that `generate` wrote.")
    return {case: _read_lines(folder, case) for case in cases if lines_path(folder, case).is_file()}


def _read_lines(folder: Path, case: Case) -> list[Line]:
    [video] = commentary_studio.read(lines_path(folder, case))
    lines: list[Line] = []
    for track in video.tracks:
        for said in track.utterances:
            earlier = tuple(line.text for line in lines)
            lines.append(Line(case.name, said.start_ms, said.end_ms, said.text, earlier))
    return lines


def all_lines(tracks: Tracks) -> list[Line]:
    return [line for lines in tracks.values() for line in lines]


def read_costs(folder: Path) -> dict[str, Cost]:
    path = folder / COSTS_FILE
    if not path.is_file():
        return {}
    return {name: Cost(**fields) for name, fields in json.loads(path.read_text(encoding="utf-8")).items()}


def record_cost(folder: Path, case: Case, cost: Cost) -> None:
    costs = read_costs(folder) | {case.name: cost}
    fields = {name: asdict(each) for name, each in costs.items()}
    (folder / COSTS_FILE).write_text(json.dumps(fields, indent=1), encoding="utf-8")
