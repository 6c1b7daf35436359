"""The model-labelled verdicts on lines, and the CSV files that they arrive in."""

import csv
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from benchmarks.truth.results import Line

VERDICTS_FILE = Path(__file__).with_name("verdicts.csv")
VERDICTS = ("true", "false", "cannot tell", "generic")
GRAMMAR = ("ok", "wrong")
TODO_FILE = "todo.csv"
TODO_COLUMNS = ("sheet", "text", "verdict", "grammar", "why")
INDEX_FILE = ".index.csv"  # Kept apart from the file to fill in, because a video's name gives its content away.
INDEX_COLUMNS = ("sheet", "video", "start_ms", "end_ms", "text")


@dataclass(frozen=True)
class Verdict:
    sheet: str
    video: str
    start_ms: int
    end_ms: int
    text: str
    verdict: str
    grammar: str
    why: str


def read_verdicts(path: Path = VERDICTS_FILE) -> dict[str, Verdict]:
    return {row["sheet"]: _to_verdict(row) for row in _read_rows(path)}


def write_verdicts(verdicts: Iterable[Verdict], path: Path = VERDICTS_FILE) -> None:
    ordered = sorted(verdicts, key=lambda verdict: (verdict.video, verdict.start_ms, verdict.sheet))
    _write_rows(path, [field.name for field in fields(Verdict)], [asdict(verdict) for verdict in ordered])


def write_todo(lines: list[Line], folder: Path) -> None:
    """Writes the file to fill in, and adds the lines to the index that says where each is from."""
    _write_rows(folder / TODO_FILE, TODO_COLUMNS, [{"sheet": line.key, "text": line.text} for line in lines])
    index = _read_index(folder) | {line.key: asdict(line) | {"sheet": line.key} for line in lines}
    _write_rows(folder / INDEX_FILE, INDEX_COLUMNS, list(index.values()))


def read_labels(path: Path) -> list[Verdict]:
    """The verdicts in a filled-in file, which lies beside its sheets. Rows with no answers are passed over."""
    if not path.is_file():
        raise SystemExit(f"There is no file {path}.")
    index = _read_index(path.parent)
    verdicts = []
    problems = []
    for number, row in enumerate(_read_rows(path), start=2):
        try:
            verdict = _parse_label(row, index)
        except ValueError as error:
            problems.append(f"{path}, row {number}: {error}")
        else:
            if verdict:
                verdicts.append(verdict)
    if problems:
        raise SystemExit("\n".join(problems))
    return verdicts


def _parse_label(row: dict[str, str], index: dict[str, dict[str, str]]) -> Verdict | None:
    if None in row:
        raise ValueError("there are too many columns: put quotes around text that holds a comma")
    if missing := [column for column in ("sheet", "verdict", "grammar", "why") if column not in row]:
        raise ValueError(f"the column {missing[0]!r} is missing")
    sheet = row["sheet"].strip().removesuffix(".png")
    verdict = row["verdict"].strip().lower()
    grammar = row["grammar"].strip().lower()
    why = row["why"].strip()
    if not (verdict or grammar or why):
        return None
    if sheet not in index:
        raise ValueError(f"no sheet {sheet!r} was drawn in this file's folder")
    if verdict not in VERDICTS:
        raise ValueError(f"the verdict must be one of {', '.join(VERDICTS)}: got {verdict!r}")
    if grammar not in GRAMMAR:
        raise ValueError(f"grammar must be ok or wrong: got {grammar!r}")
    if not why and (verdict != "true" or grammar != "ok"):
        raise ValueError("a line that is not both true and grammatical needs a reason in `why`")
    return _to_verdict(index[sheet] | {"verdict": verdict, "grammar": grammar, "why": why})


def _to_verdict(row: dict[str, str]) -> Verdict:
    times = {"start_ms": int(row["start_ms"]), "end_ms": int(row["end_ms"])}
    return Verdict(**(row | times))


def _read_index(folder: Path) -> dict[str, dict[str, str]]:
    return {row["sheet"]: row for row in _read_rows(folder / INDEX_FILE)}


def _read_rows(path: Path) -> list[dict[str, str]]:
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def _write_rows(path: Path, columns: Iterable[str], rows: list[dict[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(columns), extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
