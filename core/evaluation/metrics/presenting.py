"""Scores as text and as JSON."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from commentary_studio.core.evaluation.metrics.evaluation import Evaluation, Result
from commentary_studio.core.evaluation.metrics.scores import Difference, Score

_JSON_VERSION = 1
_ACTION_COLUMNS = (
    "lines",
    "coco_bleu_1",
    "coco_bleu_4",
    "cider",
    "word_precision",
    "word_recall",
    "diversity",
    "normalised",
)
_FRACTIONS = ("similarity", "diversity", "normalised")
SCALE = "Scores are times 100, but for similarity, diversity and the normalised score."


def shown(score: Score | None, *, brief: bool = False) -> str:
    if score is None or score.value is None:
        return "n/a"
    return f"{score.value:,}" if isinstance(score.value, int) else f"{score.value:.{_decimals(score.name, brief)}f}"


def shown_difference(name: str, difference: Difference | None, *, brief: bool = False) -> str:
    if difference is None or difference.value is None:
        return "n/a"
    digits = _decimals(name, brief)
    interval = " [{:+.{d}f}, {:+.{d}f}]".format(*difference.interval, d=digits) if difference.interval else ""
    return f"{difference.value:+.{digits}f}{interval}"


def _decimals(name: str, brief: bool) -> int:
    return 1 if brief and not name.endswith(_FRACTIONS) else 3


def computed(evaluation: Evaluation) -> dict[str, str]:
    """The titles, by name, of the scores that any system has."""
    return {s.name: s.title for result in evaluation.results for s in result.scores.values() if s.value is not None}


def score_table(evaluation: Evaluation, *, brief: bool = False) -> list[list[str]]:
    first, *others = results = evaluation.results
    rows = [["", *(r.system.name for r in results), *(f"{r.system.name} − {first.system.name} [95%]" for r in others)]]
    for name, title in computed(evaluation).items():
        values = (shown(result.scores.get(name), brief=brief) for result in results)
        rows.append([title, *values, *(shown_difference(name, r.differences.get(name), brief=brief) for r in others)])
    for who in dict.fromkeys(who for result in results for who in result.by_annotator):
        rows.append(
            [f"sacreBLEU, {who}", *(shown(r.by_annotator.get(who), brief=brief) for r in results), *[""] * len(others)]
        )
    return rows


def action_table(result: Result) -> list[list[str]]:
    first = next(iter(result.by_action.values()))
    names = [name for name in _ACTION_COLUMNS if name in first]
    rows = [
        [action, *(shown(scores[name], brief=True) for name in names)] for action, scores in result.by_action.items()
    ]
    return [[result.system.name, *(first[name].title for name in names)], *rows]


def statistics_table(sizes: Mapping[str, Sequence[Score]]) -> list[list[str]]:
    titles = {score.name: score.title for scores in sizes.values() for score in scores}
    columns = [{score.name: score for score in scores} for scores in sizes.values()]
    rows = [[title, *(shown(column.get(name)) for column in columns)] for name, title in titles.items()]
    return [["", *sizes], *rows]


def remarks(evaluation: Evaluation) -> list[str]:
    """Why each missing score and interval is missing."""
    reasons: dict[tuple[str, str], list[str]] = {}
    for result in evaluation.results:
        for name, score in result.scores.items():
            difference, who = result.differences.get(name), result.system.name
            if score.value is None:
                is_shared = all(other.scores.get(name) == score for other in evaluation.results)
                reasons.setdefault(("No" if is_shared else f"For {who}, no", score.why), []).append(score.title)
            elif difference and difference.value is not None and difference.interval is None:
                reasons.setdefault(("No interval for", difference.why), []).append(score.title)
    return [f"{start} {_some(titles)}: {why.rstrip('.')}." for (start, why), titles in reasons.items()]


def _some(titles: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(titles))
    return ", ".join(distinct[:3]) + (f" and {len(distinct) - 3} more" if len(distinct) > 3 else "")


def settings_text(settings: Mapping[str, Any]) -> str:
    known = {name: ", ".join(v) if isinstance(v, list) else v for name, v in settings.items() if v is not None}
    return "; ".join(f"{name.replace('_', ' ')}: {value}" for name, value in known.items())


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    )


def as_text(evaluation: Evaluation) -> str:
    sizes = [
        f"{r.system.name}: {len(r.system.pairs):,} paired lines, {len(r.system.cases):,} whole tracks"
        for r in evaluation.results
    ]
    tables = [score_table(evaluation), *(action_table(result) for result in evaluation.results if result.by_action)]
    notes = [*sizes, *remarks(evaluation), SCALE, settings_text(evaluation.settings)]
    return "\n\n".join([*(aligned(table) for table in tables if len(table) > 1), "\n".join(notes)])


def scores_as_json(scores: Iterable[Score]) -> dict[str, Any]:
    listed = list(scores)
    return {
        "scores": {score.name: score.value for score in listed},
        "why_missing": {score.name: score.why for score in listed if score.value is None},
    }


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    def of_result(result: Result) -> dict[str, Any]:
        system = result.system
        return {"name": system.name, "lines": len(system.pairs), "videos": len(system.cases)} | {
            **scores_as_json(result.scores.values()),
            "sacrebleu_by_annotator": {who: score.value for who, score in result.by_annotator.items()},
            "by_action": {action: scores_as_json(scores.values()) for action, scores in result.by_action.items()},
            "difference_from_first": {name: vars(difference) for name, difference in result.differences.items()},
            "warnings": system.warnings,
        }

    return {
        "version": _JSON_VERSION,
        "settings": evaluation.settings,
        "systems": list(map(of_result, evaluation.results)),
    }
